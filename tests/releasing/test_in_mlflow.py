"""Results in the user's own run, and the evaluator as MLflow's validation sees it."""

import subprocess
import sys

import mlflow
import pytest
from mlflow.models import MetricThreshold
from mlflow.models.evaluation.validation import ModelValidationFailedException
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from support import applicants

import fairsift

TABLE = applicants(2000)
GAP = "gap/statistical_parity_difference"


@pytest.fixture
def run(store, here):
    mlflow.set_tracking_uri(f"sqlite:///{here}/mlflow.db")
    experiment = store.create_experiment("mine", artifact_location=str(here / "artifacts"))
    with mlflow.start_run(experiment_id=experiment, run_name="training") as active:
        yield active.info.run_id
    mlflow.set_tracking_uri(None)


def test_every_result_logs_into_the_active_run_which_stays_open(run, store):
    X, y, groups = TABLE[["merit", "club"]], TABLE["hired"] == "yes", {"sensitive_features": TABLE["group"]}
    report = fairsift.run(LogisticRegression(), X, y, **groups, method="counts")
    for result in (report.selection, report.mitigation, report.explanation, report.scan, report):
        assert result.log_to_mlflow() == run
    report.audit.log_to_mlflow(prefix="again/")
    logged = store.get_run(run)
    assert (mlflow.active_run().info.run_id, logged.info.status, logged.info.run_name) == (run, "RUNNING", "training")
    assert logged.data.metrics[GAP] == logged.data.metrics[f"again/{GAP}"] == abs(report.audit.worst(GAP[4:]))
    assert {"report.html", "result.json", "scan.html", "again"} <= {file.path for file in store.list_artifacts(run)}


def evaluated(estimator, columns):
    model = estimator.fit(TABLE[columns], TABLE["hired"])
    uri = mlflow.sklearn.log_model(model, name="m", pip_requirements=[], serialization_format="cloudpickle").model_uri
    config = {"sensitive": "group", "pos_label": "yes"}
    data = TABLE[["merit", "club", "group", "hired"]]
    result = mlflow.models.evaluate(
        uri, data, targets="hired", model_type="classifier", evaluators="fairsift", evaluator_config=config
    )
    return result, model.predict(TABLE[columns]) == "yes"


def test_mlflows_validation_stops_an_unfair_and_a_constant_model(run, store):
    (fair, _), (constant, _) = evaluated(LogisticRegression(), ["merit"]), evaluated(DummyClassifier(), ["merit"])
    unfair, decided = evaluated(LogisticRegression(), ["merit", "club"])
    is_a = TABLE["group"] == "a"
    assert unfair.metrics[GAP] == pytest.approx(decided[is_a].mean() - decided[~is_a].mean())
    assert store.get_run(run).data.metrics[GAP] == unfair.metrics[GAP]
    absolute = {GAP: MetricThreshold(threshold=0.1, greater_is_better=False)}
    relative = {GAP: MetricThreshold(min_absolute_change=0.01, greater_is_better=False)}
    mlflow.validate_evaluation_results(absolute, fair)
    mlflow.validate_evaluation_results(relative, fair, unfair)
    for arguments in ((absolute, unfair), (absolute, constant), (relative, constant, unfair), (relative, unfair, fair)):
        with pytest.raises(ModelValidationFailedException):
            mlflow.validate_evaluation_results(*arguments)


def test_a_table_of_decisions_and_a_misspelt_column(run):
    arguments = {
        "data": TABLE,
        "targets": "hired",
        "predictions": "guess",
        "model_type": "classifier",
        "evaluators": "fairsift",
    }
    result = mlflow.models.evaluate(**arguments, evaluator_config={"sensitive": ["group", "town"], "pos_label": "yes"})
    rates = (TABLE["guess"] == "yes").groupby(TABLE["group"]).mean()
    assert result.metrics["gap/disparate_impact"] == pytest.approx(1 - rates.min() / rates.max())
    with pytest.raises(fairsift.InputError, match="Did you mean 'group'"):
        mlflow.models.evaluate(**arguments, evaluator_config={"sensitive": "grop", "pos_label": "yes"})


def test_it_declines_unless_configured_and_loads_none_of_the_rest():
    code = """
import sys
from mlflow.models.evaluation.base import list_evaluators, resolve_evaluators_and_configs
assert "fairsift" in list_evaluators()
assert "fairsift" not in [one.name for one in resolve_evaluators_and_configs(None, None, "classifier")]
assert "fairsift.detection" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
