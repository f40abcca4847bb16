"""`log_model`: a fitted model into MLflow."""

from typing import Any

from fairsift.saving.fair_model import FairModel
from fairsift.saving.packaging import model_files
from fairsift.tracking.record import Record
from fairsift.tracking.writing import Logged, log_record


def log_model(fitted: Any, name: str = "model") -> Logged:
    """Log a model to the active MLflow run, or else to a new one. It can then be registered and served.

    If the model decides by group, the group is one more column of its input, under the name that it had in
    `sensitive_features`.

    Args:
        fitted: A fitted mitigator, or the `model` of a report from `fairsift.run`.
        name: The model's name in the run.

    Returns:
        The `run_id` and the `model_uri`.

    Example:
        >>> import mlflow
        >>> from sklearn.linear_model import LogisticRegression
        >>> from fairsift import log_model
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import FairThresholds
        >>> rows = demo_table(1000)
        >>> fair = FairThresholds(LogisticRegression(), pos_label="approved")
        >>> fair = fair.fit(rows[["credit_score", "housing"]], rows["decision"], sensitive_features=rows["sex"])
        >>> uri = log_model(fair).model_uri
        >>> sorted(set(mlflow.pyfunc.load_model(uri).predict(rows).tolist()))
        ['approved', 'declined']
    """
    model = fitted if isinstance(fitted, FairModel) else FairModel.of(fitted)
    return log_record(Record(name, model_files=model_files(model), model_name=name))
