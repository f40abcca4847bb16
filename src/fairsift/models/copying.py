"""Unfitted copies of the user's classifier."""

from copy import deepcopy
from functools import partial
from types import SimpleNamespace
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from fairsift.models.inspecting import has_part_from, is_catboost, parts_of

# A copy must not print each tree, write over the user's training logs, or resume from their snapshot.
_CATBOOST_OUTPUT = ("verbose", "silent", "logging_level", "metric_period", "save_snapshot", "allow_writing_files")


def unfitted(estimator: Any) -> Any:
    """scikit-learn's `clone`, which by itself refuses a CatBoost model that has a list among its settings."""
    if has_part_from(estimator, "catboost"):
        # `deepcopy` takes these in place of the parts with the same ids.
        parts = parts_of(estimator)
        swaps = {id(part): _stand_in(part) for part in parts if is_catboost(part)}
        estimator = deepcopy(estimator, swaps | {id(part): part for part in parts if isinstance(part, FrozenEstimator)})
    return clone(estimator)


def seeded(estimator: Any, seed: int) -> Any:
    """A copy in which every `random_state` that was left open is `seed`."""
    copy = unfitted(estimator)
    settings = copy.get_params(deep=True)
    open_seeds = [
        name for name, value in settings.items() if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(open_seeds, seed)) if open_seeds else copy


def _stand_in(model: Any) -> SimpleNamespace:
    return SimpleNamespace(__sklearn_clone__=partial(_unfitted_catboost, model))


def _unfitted_catboost(model: Any) -> Any:
    settings = {name: value for name, value in model.get_params().items() if name not in _CATBOOST_OUTPUT}
    for kind in ("cat", "text", "embedding") if model.is_fitted() else ():
        if positions := getattr(model, f"get_{kind}_feature_indices")():  # they may have been given to `fit`
            settings[f"{kind}_features"] = positions
    return type(model)().set_params(**settings, verbose=False, allow_writing_files=False)
