"""Getting rows' weights to the classifier inside any estimator."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fairsift.common.arrays import Floats, Ints
from fairsift.common.seeds import stream
from fairsift.data.inputs import take_rows
from fairsift.errors import InputError
from fairsift.models.inspecting import parts_of


def fit_weighted(estimator: Any, X: Any, y: np.ndarray, weights: Floats, seed: int) -> Any:
    """An estimator that takes no weights gets rows resampled by weight, unless copies could leak across its folds."""
    # A mean of 1 keeps the weights' unit from changing how strongly the model is regularised.
    weights = weights / weights.mean()
    if names := _weight_parameters(estimator):
        with config_context(enable_metadata_routing=False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*does not (appear to accept|support) sample_weight")  # a step does
            return estimator.fit(X, y, **dict.fromkeys(names, weights))
    if _can_be_routed(estimator):
        with suppress(UnsetMetadataPassedError):
            return _fit_with_routing(estimator, X, y, weights)
    if not any("cv" in part.get_params(deep=False) for part in parts_of(estimator)):
        rows = resample_by_weight(weights, seed)
        return estimator.fit(take_rows(X, rows), y[rows])
    raise InputError(
        f"Weights cannot reach the classifier inside this {type(estimator).__name__}, and repeating rows in their "
        "place would put copies in different folds. Give the classifier that it chose, or one that takes sample_weight."
    )


def resample_by_weight(weights: Floats, seed: int) -> Ints:
    """Systematic resampling: each row appears its expected number of times, to within one."""
    marks = (np.arange(len(weights)) + stream(seed, "resample").random()) / len(weights)
    return np.searchsorted(np.cumsum(weights) / weights.sum(), marks, side="right").clip(max=len(weights) - 1)


def _weight_parameters(estimator: Any) -> list[str]:
    """The arguments of `fit` that carry weights to the classifier. Empty if there are none."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return [] if _resamples(estimator) else [f"{name}__{inner}" for inner in _weight_parameters(last)]
    if hasattr(estimator, "refit") and hasattr(estimator, "error_score"):  # a search hands its arguments on
        return _weight_parameters(estimator.estimator)
    if isinstance(estimator, CalibratedClassifierCV) and estimator.estimator is not None:
        inner = _weight_parameters(estimator.estimator)
        return list({*inner, "sample_weight"}) if inner else []
    return ["sample_weight"] if has_fit_parameter(estimator, "sample_weight") else []


def _resamples(estimator: Any) -> bool:
    """Rows that a step adds or removes would no longer line up with their weights."""
    return any(hasattr(part, "fit_resample") and part is not estimator for part in parts_of(estimator))


def _can_be_routed(estimator: Any) -> bool:
    """Wrappers such as FixedThresholdClassifier pass weights on only by scikit-learn's metadata routing."""
    innermost = [part for part in parts_of(estimator) if len(parts_of(part)) == 1 and hasattr(part, "predict")]
    is_sklearns = type(estimator).__module__.startswith("sklearn.") and not _resamples(estimator)
    return is_sklearns and bool(innermost) and all(has_fit_parameter(part, "sample_weight") for part in innermost)


def _fit_with_routing(estimator: Any, X: Any, y: np.ndarray, weights: Floats) -> Any:
    with config_context(enable_metadata_routing=True):
        for part in parts_of(estimator):
            if has_fit_parameter(part, "sample_weight") and hasattr(part, "set_fit_request"):
                part.set_fit_request(sample_weight=is_classifier(part))
            if isinstance(scoring := getattr(part, "scoring", None), str):
                part.scoring = get_scorer(scoring).set_score_request(sample_weight=True)
        return estimator.fit(X, y, sample_weight=weights)
