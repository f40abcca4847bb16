"""What input an estimator can take, judged by its parts, its settings and what it recorded."""

from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags

from fairsift.data.encoding import TableEncoder
from fairsift.errors import InputError

_RAW_READERS = (ColumnTransformer, FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
# Each names columns, by position or name, so an encoding of ours would move it to the wrong ones.
_PER_COLUMN_SETTINGS = (
    "cat_features",
    "embedding_features",
    "categorical_feature",
    "categorical_features",
    "feature_types",
    "feature_weights",
    "interaction_constraints",
    "interaction_cst",
    "monotone_constraints",
    "monotonic_cst",
    "text_features",
)


def check_classifier(estimator: Any) -> None:
    # A stack has no predict until it is fitted.
    has_methods = (
        not isinstance(estimator, type)
        and all(hasattr(estimator, method) for method in ("fit", "get_params"))
        and (hasattr(estimator, "predict") or (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)))
    )
    if not has_methods or (hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)):
        raise InputError(
            f"The model is {estimator!r}. Give a scikit-learn classifier or Pipeline, such as LogisticRegression()."
        )


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and every estimator inside it."""
    return [estimator, *(part for part in _settings(estimator).values() if hasattr(part, "fit"))]


def has_part_from(estimator: Any, library: str) -> bool:
    kinds = (kind for part in parts_of(estimator) for kind in type(part).__mro__)
    return any(kind.__module__.partition(".")[0] == library for kind in kinds)


def is_catboost(part: Any) -> bool:
    return any(kind.__module__ == "catboost.core" for kind in type(part).__mro__) and hasattr(part, "fit")


def recorded_columns(fitted: Any) -> tuple[Any, ...] | None:
    """The names of the columns that it was fitted on, which each library keeps in its own way."""
    if isinstance(fitted, FrozenEstimator):
        return recorded_columns(fitted.estimator)
    names = getattr(fitted, "feature_names_in_", None)
    if is_catboost(fitted):
        names = None if fitted.feature_names_[0] == "0" else fitted.feature_names_  # made up, for an array
    elif type(fitted).__module__ == "xgboost.core":
        names = fitted.feature_names
    elif type(fitted).__module__ == "lightgbm.basic":
        names = fitted.feature_name()
    elif names is None and hasattr(fitted, "best_estimator_"):
        return recorded_columns(fitted.best_estimator_)
    return None if names is None or list(names[:1]) == ["Column_0"] else tuple(names)  # LightGBM's, for an array


def recorded_width(fitted: Any) -> int | None:
    """A CatBoost model that was loaded from a file says 0."""
    return len(fitted.feature_names_) if is_catboost(fitted) else getattr(fitted, "n_features_in_", None) or None


def encodes_own_input(estimator: Any) -> bool:
    """Whether it has a step that is made for raw columns, or a setting for each column. It must get them untouched."""
    has_reader = any(
        isinstance(part, _RAW_READERS)
        or (hasattr(part, "transform") and not type(part).__module__.startswith(("sklearn.", "imblearn.")))
        for part in parts_of(estimator)[1:]
    )
    return has_reader or any(
        name.rpartition("__")[2] in _PER_COLUMN_SETTINGS
        and value is not None
        and str(value) not in ("from_dtype", "auto")
        for name, value in _settings(estimator).items()
    )


def reads_categories(estimator: Any) -> bool:
    """Whether the columns go straight to a model that takes pandas' categories."""
    if any(hasattr(part, "transform") or hasattr(part, "fit_resample") for part in parts_of(estimator)):
        return False
    settings = {name.rpartition("__")[2]: value for name, value in _settings(estimator).items()}
    is_switched_on = bool(settings.get("enable_categorical")) or settings.get("categorical_features") is not None
    return is_switched_on or has_part_from(estimator, "lightgbm")


def takes_missing_values(estimator: Any) -> bool:
    parts = parts_of(estimator)
    if any(type(part).__module__.startswith("sklearn.impute") for part in parts):
        return True
    innermost = [part for part in parts if len(parts_of(part)) == 1]
    return all(hasattr(part, "__sklearn_tags__") and get_tags(part).input_tags.allow_nan for part in innermost)


def with_encoding(estimator: Any) -> Any:
    """An estimator that takes raw columns: numbers are standardised, and text is one-hot encoded.

    Args:
        estimator: A classifier or Pipeline.

    Returns:
        A Pipeline that ends in it, or the estimator itself if it reads raw columns already.

    Example:
        >>> import pandas as pd
        >>> from sklearn.linear_model import LogisticRegression
        >>> X = pd.DataFrame({"housing": ["rent", "own"], "income": [20_000, 90_000]})
        >>> with_encoding(LogisticRegression()).fit(X, ["no", "yes"]).predict(X).tolist()
        ['no', 'yes']
    """
    if encodes_own_input(estimator):
        return estimator
    return Pipeline([("encode", TableEncoder()), ("classify", estimator)])


def without_encoding(estimator: Any) -> tuple[TableEncoder | None, Any]:
    """The two halves of what `with_encoding` made. A user's own Pipeline is never taken apart."""
    if type(estimator) is Pipeline and len(estimator) == 2 and isinstance(estimator[0], TableEncoder):
        return estimator[0], estimator[1]
    return None, estimator


def _settings(estimator: Any) -> dict[str, Any]:
    return (
        estimator.get_params(deep=True) if hasattr(estimator, "get_params") and not isinstance(estimator, type) else {}
    )
