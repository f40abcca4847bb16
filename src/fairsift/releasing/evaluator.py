"""The evaluator "fairsift" of `mlflow.models.evaluate`. MLflow loads it for every evaluation, so it imports little."""

import math
from collections.abc import Mapping
from typing import Any

from mlflow.models.evaluation import EvaluationResult, ModelEvaluator

from fairsift.errors import InputError, check_keys, suggestion

_AUDIT_ARGUMENTS = ("pos_label", "reference", "unknown", "metrics", "tolerance", "intersections", "confidence")
# With no `evaluators`, MLflow gives every evaluator the same config, so these may be meant for its own.
_MLFLOWS_KEYS = ("sample_weights", "label_list", "average", "metric_prefix", "env_manager")


class FairnessEvaluator(ModelEvaluator):
    """Logs an audit, and returns `gap/<metric>`: the size of the worst gap, where 0 is fair.

    MLflow's thresholds are one-sided and let NaN pass, so gaps have no sign, and an undefined one is left out.
    """

    @classmethod
    def can_evaluate(cls, *, model_type: str | None, evaluator_config: Mapping[str, Any], **_: Any) -> bool:
        return model_type in ("classifier", None) and "sensitive" in (evaluator_config or {})

    def evaluate(
        self, *, model_type: str | None, dataset: Any, run_id: str, evaluator_config: Any, **given: Any
    ) -> EvaluationResult:
        from fairsift.detection import audit

        ours = [key for key in evaluator_config if not key.startswith(("log_", "explainability_", "max_classes"))]
        check_keys(dict.fromkeys(ours), ["sensitive", *_AUDIT_ARGUMENTS, *_MLFLOWS_KEYS], "evaluator_config")
        result = audit(
            dataset.labels_data,
            _decisions(given.get("model"), dataset, given.get("predictions")),
            sensitive_features=_groups(dataset.features_data, evaluator_config["sensitive"]),
            sample_weight=evaluator_config.get("sample_weights"),
            **{key: evaluator_config[key] for key in _AUDIT_ARGUMENTS if key in evaluator_config},
        )
        prefix = evaluator_config.get("metric_prefix", "")
        result.log_to_mlflow(run_id=run_id, prefix=prefix)
        gaps = {name: value for name, value in result.record().metrics.items() if name.startswith("gap/")}
        return EvaluationResult({prefix + name: gap for name, gap in gaps.items() if math.isfinite(gap)}, {}, run_id)


def _groups(features: Any, sensitive: Any) -> Any:
    """`sensitive` names columns of the data, or holds each row's group itself."""
    names = [sensitive] if isinstance(sensitive, str) else sensitive
    if not isinstance(names, list | tuple) or len(names) == len(features):
        return sensitive
    columns = list(getattr(features, "columns", ()))
    for name in names:
        if name not in columns:
            hint = suggestion(name, columns) if columns else "Give a DataFrame, or each row's group in its place."
            raise InputError(f"evaluator_config names the sensitive column {name!r}, which the data lacks. {hint}")
    return {name: features[name].to_numpy() for name in names}


def _decisions(model: Any, dataset: Any, column: str | None) -> Any:
    from fairsift.models.inspecting import recorded_columns

    if model is None:
        return dataset.predictions_data
    features = dataset.features_data
    # The sensitive column is in the data, but a model that was fitted without it would refuse it.
    try:
        names = recorded_columns(model.get_raw_model())
    except (AttributeError, NotImplementedError):
        names = None
    decided = model.predict(features[list(names)] if names is not None and hasattr(features, "columns") else features)
    if column is not None and hasattr(decided, "columns"):
        decided = decided[column]
    return decided.to_numpy() if hasattr(decided, "to_numpy") else decided
