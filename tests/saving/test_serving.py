"""A saved model registers and serves, and every way of asking it gives the same decisions."""

import json
import sys
import urllib.request
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
from mlflow.pyfunc import scoring_server
from sklearn.linear_model import LogisticRegression
from support import applicants, fetch, free_port, serving

import fairsift
from fairsift.mitigation import FairThresholds

RUN = "run dataset.path=t.csv dataset.target=hired dataset.favorable=yes dataset.sensitive=group model=logit"
RUN += " method=none explain=none audit.scan=false tracking.enabled=false mitigation=thresholds output_dir=out"


def coded_rows(seed):
    """The outcome turns on codes that pandas would misread."""
    rows, rng = applicants(groups=("NA", "01"), seed=seed), np.random.default_rng(seed)
    place, zone = rng.integers(3, size=(2, len(rows)))
    hired = rows["merit"] + 2 * (place == 0) + 2 * (zone == 0) + rows["club"] > 2
    codes = {"place": np.array(["NA", "", "EU"])[place], "zone": np.array(["01234", "1234", "00501"])[zone]}
    return rows[["group", "merit", "club"]].assign(**codes, hired=np.where(hired, "yes", "no"))


def test_a_logged_mitigator_registers_and_serves_json_and_csv(store, here, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.tracking_uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "mine")
    train, new = coded_rows(0), coded_rows(1)
    features = ["merit", "club", "place", "zone"]
    fair = FairThresholds(LogisticRegression(), pos_label="yes")
    fair.fit(train[features], train["hired"], sensitive_features=train["group"])
    expected = fair.predict(new[features], sensitive_features=new["group"]).tolist()
    with mlflow.start_run() as run:
        logged = fairsift.log_model(fair, name="fair")
    assert logged.run_id == run.info.run_id
    mlflow.register_model(logged.model_uri, "hiring")
    port = free_port()
    words = [sys.executable, "-m", "mlflow", "models", "serve", "-m", "models:/hiring/1", "--env-manager=local"]
    with serving([*words, "-h", "127.0.0.1", "-p", str(port)], here, port) as address:
        body = json.dumps({"dataframe_records": new.to_dict("records")}).encode()
        assert json.loads(fetch(f"{address}/invocations", body))["predictions"] == expected
        text = new.to_csv(index=False).encode()
        request = urllib.request.Request(f"{address}/invocations", text, {"Content-Type": "text/csv"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
            assert json.load(response)["predictions"] == expected


def test_a_runs_model_reads_csv_requests_as_predict_does_and_no_other_models(cli, monkeypatch):
    monkeypatch.setattr(scoring_server, "parse_csv_input", scoring_server.parse_csv_input)
    coded_rows(0).to_csv("t.csv", index=False)
    coded_rows(1).to_csv("new.csv", index=False)
    assert cli(*RUN.split()).status == 0
    assert cli("predict", "model_uri=out/model", "input=new.csv", "output=o.csv").status == 0
    model = mlflow.pyfunc.load_model("out/model")
    reply = scoring_server.invocations(
        Path("new.csv").read_text(), "text/csv", model, model.metadata.get_input_schema()
    )
    assert json.loads(reply.response)["predictions"] == pd.read_csv("o.csv")["prediction"].tolist()
    assert scoring_server.parse_csv_input("new.csv").equals(pd.read_csv("new.csv"))


def test_a_model_keeps_its_reading_options(cli):
    days = pd.Series(pd.to_datetime({"year": 2020, "month": np.arange(600) % 12 + 1, "day": np.arange(600) // 50 + 1}))
    rows = applicants().assign(day=days.dt.strftime("%d/%m/%Y"), hired=np.where(days.dt.month > 6, "yes", "no"))
    rows[["group", "day", "hired"]].to_csv("t.csv", index=False)
    assert cli(*RUN.split(), "dataset.dayfirst=true", "dataset.features=[day]").status == 0
    new = pd.DataFrame({"group": "a", "day": ["01/12/2020", "12/01/2020"]})
    assert mlflow.pyfunc.load_model("out/model").predict(new).tolist() == ["yes", "no"]
    new.to_csv("new.csv", index=False)
    for words, expected in (((), ["yes", "no"]), (("dataset.dayfirst=false",), ["no", "yes"])):
        assert cli("predict", "model_uri=out/model", "input=new.csv", "output=o.csv", *words).status == 0
        assert pd.read_csv("o.csv")["prediction"].tolist() == expected
