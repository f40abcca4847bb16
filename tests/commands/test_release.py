"""The flow of docs/releasing.md, on an MLflow server backed by PostgreSQL. The tests start and stop both."""

import os
import re
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg2
import pytest
from support import BARE, OWN_FILE, ROOT, applicants, free_port, result_in, runs_of, serving, unavailable, wait_for

from fairsift.data.demo import demo_table
from fairsift.tracking.record import Record
from fairsift.tracking.writing import log_record

PASSWORD = "hunter2"
AUDIT = ("audit", *OWN_FILE[:4], "dataset.prediction=guess", "audit.scan=false", "output_dir=out")


@pytest.fixture(scope="module")
def postgres():
    """The URL of a server that asks for a password, with the databases `postgres` and `optuna`."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        unavailable("PostgreSQL is not installed")
    port, as_user = free_port(), {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    url = f"postgresql+psycopg2://me:{PASSWORD}@127.0.0.1:{port}"

    def connected():
        with suppress(psycopg2.OperationalError):
            return psycopg2.connect(f"{url.replace('+psycopg2', '')}/postgres")

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if as_user:
            shutil.chown(folder, **as_user)
        words = ["-D", "data", "-U", "me", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"]
        subprocess.run([initdb, *words], cwd=folder, check=True, **as_user)
        words = ["-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with subprocess.Popen([Path(initdb).with_name("postgres"), *words], cwd=folder, **as_user) as process:
            try:
                connection = wait_for(connected)
                connection.autocommit = True
                connection.cursor().execute("create database optuna")
                connection.close()
                yield url
            finally:
                process.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def address(postgres, tmp_path_factory):
    port = free_port()
    words = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    with serving(
        [*words, "--backend-store-uri", f"{postgres}/postgres"], tmp_path_factory.mktemp("server"), port
    ) as up:
        yield up


@pytest.fixture
def server(address, here, monkeypatch):
    from mlflow import MlflowClient

    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    applicants(1500).to_csv("t.csv", index=False)
    return MlflowClient(address)


def versions_of(client, name):
    return {version.version: version for version in client.search_model_versions(f"name = '{name}'")}


def test_the_page_then_a_less_fair_model(server, cli):
    import mlflow
    from sklearn.ensemble import HistGradientBoostingClassifier

    demo_table(4000).to_csv("loans.csv", index=False)
    page = (ROOT / "docs/releasing.md").read_text()
    for language, text in re.findall(r"^```(sh|python|yaml)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(text, {})
        elif language == "yaml":
            Path("conf/dataset").mkdir(parents=True)
            Path("conf/dataset/held_out.yaml").write_text(text)
        else:
            ended = cli(*shlex.split(text.replace("\\\n", ""))[1:])
            assert (ended.status, "Registered: models:/loans/" in ended.out) == (0, True), ended.err
    versions, rows = versions_of(server, "loans"), pd.read_csv("held_out.csv")
    assert set(versions) == {"1", "2"}
    live = mlflow.sklearn.load_model("models:/loans@live")
    rates = pd.Series(live.predict(rows[live.feature_names_in_]) == "approved").groupby(rows["sex"]).mean()
    tags = versions["2"].tags
    assert float(tags["gap/statistical_parity_difference"]) == pytest.approx(rates.max() - rates.min(), rel=1e-3)
    assert (tags["gate"], "baseline" in versions["2"].description) == ("passed", True)
    assert "<html" in mlflow.artifacts.load_text(tags["report"])

    train = pd.read_csv("loans.csv").iloc[:1200].astype({"sex": "category"})
    biased = np.where(train["credit_score"] > np.where(train["sex"] == "female", 720, 620), "approved", "declined")
    worse = HistGradientBoostingClassifier().fit(train[["credit_score", "sex"]], biased)
    with mlflow.start_run():
        options = {"serialization_format": "cloudpickle", "pip_requirements": []}
        mlflow.sklearn.log_model(worse, name="model", registered_model_name="loans-candidate", **options)
    snippet = re.search(r"run: >\n(.*?)\n-", page, re.DOTALL)[1]
    ended = cli(*snippet.split()[1:], "explain=none")
    assert (ended.status, "female" in ended.err, "Not registered" in ended.out) == (3, True, True), ended.err
    assert set(versions_of(server, "loans")) == {"1", "2"}


def test_a_run_registers_the_saved_model_and_the_gate_judges_that_one(server, cli):
    import mlflow

    bound = "statistical_parity_difference=[-0.15,0.15]"
    words = ("run", *OWN_FILE, *BARE, f"gate.{bound}", "tracking.register=hiring", "output_dir=out")
    assert cli(*words).status == 3
    assert not versions_of(server, "hiring")
    fixed = ("mitigation=thresholds", "mitigation.constraints.statistical_parity_difference=[-0.02,0.02]")
    assert "would have no effect" in cli(*words, *fixed, "audit.gate_on=plain").err
    ended = cli(*words, *fixed)
    assert ended.status == 0, ended.err
    (version,) = versions_of(server, "hiring").values()
    fresh = applicants(4000, seed=5)
    rates = (
        pd.Series(mlflow.pyfunc.load_model("models:/hiring/1").predict(fresh) == "yes").groupby(fresh["group"]).mean()
    )
    assert abs(rates["a"] - rates["b"]) < 0.15
    run, model = server.get_run(version.run_id), server.get_logged_model(version.source.removeprefix("models:/"))
    saved = {metric.key: metric for metric in model.metrics}["saved/gap/statistical_parity_difference"]
    assert saved.value == pytest.approx(float(version.tags["gap/statistical_parity_difference"]), rel=1e-3)
    assert saved.value < 0.15 < run.data.metrics["gap/statistical_parity_difference"]
    assert saved.dataset_digest == run.inputs.dataset_inputs[0].dataset.digest == result_in()["data"]["fingerprint"]
    assert model.tags["mlflow.note.content"]

    assert cli(*(word for word in words if not word.startswith("gate."))).status == 0
    assert versions_of(server, "hiring")["2"].tags["gate"] == "none"
    ended = cli(
        "audit", *OWN_FILE[:4], f"model_uri={result_in()['model_uri']}", "explain=none", "tracking.register=again"
    )
    assert ended.status == 0, ended.err
    assert versions_of(server, "again")["1"].source == versions_of(server, "hiring")["2"].source


def test_a_release_that_cannot_be_made_is_an_error(cli):
    applicants(200).to_csv("t.csv", index=False)
    Path("mlflow.db").write_text("not a database")
    ended = cli("run", *OWN_FILE, *BARE, "tracking.register=hiring", "output_dir=out")
    assert (ended.status, "was not registered" in ended.err) == (2, True)
    assert result_in()["audit"]
    assert "needs a model" in cli(*AUDIT, "tracking.register=hiring").err
    with pytest.raises(sqlite3.DatabaseError):
        sqlite3.connect("mlflow.db").execute("select * from runs")


def test_tuning_resumes_on_postgresql_and_its_trials_are_out_of_sight(server, postgres, cli):
    words = ("tune", *OWN_FILE, "tune.models=[logit]", "method.max_models=6", "tune.fresh_models=3", "output_dir=out")
    words += (f"tune.storage={postgres}/optuna", "tune.max_mad=[0.2,0.4]", "tune.min_metrics=[10]")
    results = []
    for _ in range(2):
        ended = cli(*words, "tracking.experiment=tuning")
        assert ended.status == 0, ended.err
        assert PASSWORD not in ended.out + ended.err + Path("out/result.json").read_text()
        results.append(result_in())
    assert [result["models_trained"] for result in results] == [9, 0]
    assert results[0]["trials"] == results[1]["trials"]
    experiment = server.get_experiment_by_name("tuning").experiment_id
    printed = cli("ui", "tracking.experiment=tuning").out
    assert f"/#/experiments/{experiment}/runs?" in printed
    view = server.get_experiment(experiment).tags[
        f"mlflow.sharedViewState.{printed.split('viewStateShareKey=')[1].strip()}"
    ]
    assert "tags.trial IS NULL" in view
    assert (len(runs_of(server, "tuning")), len(server.search_runs([experiment], "tags.trial IS NULL"))) == (6, 2)


def test_mlflows_own_variables_are_honoured(server, cli, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "named")
    assert cli(*AUDIT).status == 0
    (run,) = runs_of(server, "named")
    assert run.data.tags["mlflow.user"]
    assert cli("compare", "output_dir=compared").status == 0

    mine = server.create_run(run.info.experiment_id, tags={"dataset": "mine"}, run_name="mine").info.run_id
    server.log_param(mine, "seed", 7)
    server.log_text(mine, "mine", "config.json")
    monkeypatch.setenv("MLFLOW_RUN_ID", mine)
    for _ in range(2):
        assert (cli(*AUDIT).status, result_in()["run_id"]) == (0, mine)
    run = server.get_run(mine)
    assert (run.info.status, run.info.run_name, run.data.params["seed"]) == ("RUNNING", "mine", "7")
    assert run.data.tags["dataset"] == "mine"
    assert "gap/statistical_parity_difference" in run.data.metrics
    assert Path(server.download_artifacts(mine, "config.json", ".")).read_text() == "mine"
    assert "fairsift/report.html" in {artifact.path for artifact in server.list_artifacts(mine, "fairsift")}


def test_the_library_writes_into_the_active_run_or_a_new_one(server, monkeypatch):
    import mlflow

    before = dict(os.environ)
    with mlflow.start_run() as active:
        assert log_record(Record(metrics={"a": 1.0, "undefined": np.nan})).run_id == active.info.run_id
        run = server.get_run(active.info.run_id)
        assert (run.info.status, run.data.metrics) == ("RUNNING", {"a": 1.0})
    assert server.get_run(log_record(Record("new")).run_id).info.status == "FINISHED"
    assert dict(os.environ) == before
