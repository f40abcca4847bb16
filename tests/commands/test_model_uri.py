"""A model that fairsift had no part in making."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import OWN_FILE, applicants, result_in

ROWS = OWN_FILE[:4]
QUICK = ("tracking.enabled=false", "output_dir=out", "audit.scan=false")


def counts_in(result):
    return {row["group"]: [row[cell] for cell in ("tp", "fp", "fn", "tn")] for row in result["audit"]["groups"]}


def counts_of(model, rows, columns, favorable="yes"):
    truth, decided = rows["hired"] == favorable, model.predict(rows[columns]) == favorable
    cells = [truth & decided, ~truth & decided, truth & ~decided, ~truth & ~decided]
    return {group: [int((cell & (rows["group"] == group)).sum()) for cell in cells] for group in "ab"}


@pytest.fixture
def fitted(here):
    """It reads the group too, and its columns are in another order than the file's."""
    train, columns = applicants(600, seed=1), ["town", "club", "group", "merit"]
    encoder = make_column_transformer((OneHotEncoder(), ["town", "group"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression(class_weight={"yes": 1, "no": 3})).fit(
        train[columns], train["hired"]
    )
    rows = applicants(800)
    rows.assign(hired=rows["hired"].mask(rows.index == 7)).to_csv("t.csv", index=False)
    return model, rows, columns


def test_a_model_logged_with_plain_mlflow_goes_through_every_command(cli, store, fitted, here, monkeypatch):
    import mlflow.sklearn

    model, rows, columns = fitted
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.tracking_uri)
    with mlflow.start_run(experiment_id=store.create_experiment("mine")):
        info = mlflow.sklearn.log_model(model, name="m", serialization_format="cloudpickle", pip_requirements=[])
    uri, expected = f"model_uri={info.model_uri}", counts_of(model, rows.drop(index=7), columns)

    ended = cli("audit", *ROWS, uri, *QUICK)
    assert ended.status == 0, ended.err
    assert counts_in(result_in()) == expected
    assert result_in()["explanation"]
    assert "not trained on" in ended.out
    assert "ran the code" in ended.out

    ended = cli("run", *ROWS, uri, "explain=none", *QUICK)
    assert ended.status == 0, ended.err
    assert counts_in(result_in()) == expected

    assert cli("predict", uri, "input=t.csv", "output=o.csv").status == 0
    assert np.array_equal(pd.read_csv("o.csv")["prediction"], model.predict(rows[columns]))


def test_a_joblib_file_with_the_other_class_favourable(cli, fitted):
    model, rows, columns = fitted
    joblib.dump(model, "m.joblib")
    ended = cli("audit", *ROWS, "dataset.favorable=no", "model_uri=m.joblib", "explain=none", *QUICK)
    assert ended.status == 0, ended.err
    assert counts_in(result_in()) == counts_of(model, rows.drop(index=7), columns, "no")
