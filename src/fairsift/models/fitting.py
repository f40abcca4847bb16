"""Seeding, encoding and weighting for classifiers that we know nothing else about."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils.validation import has_fit_parameter

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.seeds import stream
from fairsift.data.encoding import TableEncoder
from fairsift.errors import InputError

_RAW_READERS = (ColumnTransformer, FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)


def check_classifier(estimator: Any) -> None:
    has_methods = all(hasattr(estimator, method) for method in ("fit", "predict", "get_params"))
    if (
        not has_methods
        or isinstance(estimator, type)
        or (hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator))
    ):
        raise InputError(
            f"The model is {estimator!r}. Give a scikit-learn classifier or Pipeline, such as LogisticRegression()."
        )


def encodes_own_input(estimator: Any) -> bool:
    """Whether some step of the estimator is made for raw columns, which it must then get untouched."""
    return any(
        isinstance(part, _RAW_READERS)
        or (hasattr(part, "transform") and not type(part).__module__.startswith("sklearn."))
        for part in estimator.get_params(deep=True).values()
    )


def with_encoding(estimator: Any) -> Any:
    """An estimator that takes raw columns."""
    if encodes_own_input(estimator):
        return estimator
    return Pipeline([("encode", TableEncoder()), ("classify", estimator)])


def able_to_read(estimator: Any, X: Any) -> Any:
    """The estimator as it is if `X` is all numbers, as scikit-learn users expect, and otherwise with encoding."""
    if isinstance(X, pd.DataFrame):
        is_plain = all(dtype.kind in "biuf" for dtype in X.dtypes) and not X.isna().any(axis=None)
        is_plain &= not X.columns.astype(str).str.contains(r"[\[\]<]").any()  # XGBoost refuses such names
    else:
        is_plain = X.dtype.kind in "biuf"
    return estimator if is_plain else with_encoding(estimator)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` that was left open is `seed`."""
    model = clone(estimator)
    open_seeds = [
        name
        for name, value in model.get_params(deep=True).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**dict.fromkeys(open_seeds, seed))


def take_rows(X: Any, rows: Ints) -> Any:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def fit_classifier(estimator: Any, X: Any, y: Bools, *, seed: int, weights: Floats | None = None) -> Any:
    """Fit a seeded copy. A model that takes no weights gets rows resampled by weight instead."""
    with warnings.catch_warnings():
        # scikit-learn's networks swallow Ctrl-C, and would hand back a half-trained model.
        warnings.filterwarnings("error", "Training interrupted by user")
        try:
            return _fit(seeded(estimator, seed), X, y, weights, seed)
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise


def _fit(model: Any, X: Any, y: Bools, weights: Floats | None, seed: int) -> Any:
    labels = y.astype(np.int64)  # XGBoost takes only 0 and 1
    if weights is None:
        return model.fit(X, labels)
    if parameter := _weight_parameter(model):
        # A mean of 1 keeps the weights' unit from changing how strongly the model is regularised.
        with config_context(enable_metadata_routing=False):
            return model.fit(X, labels, **{parameter: weights / weights.mean()})
    rows = resample_by_weight(weights, seed)
    return model.fit(take_rows(X, rows), labels[rows])


def resample_by_weight(weights: Floats, seed: int) -> Ints:
    """Systematic resampling: each row appears its expected number of times, to within one."""
    marks = (np.arange(len(weights)) + stream(seed, "resample").random()) / len(weights)
    return np.searchsorted(np.cumsum(weights) / weights.sum(), marks, side="right").clip(max=len(weights) - 1)


def _weight_parameter(model: Any) -> str | None:
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        inner = _weight_parameter(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else None
