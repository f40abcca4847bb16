"""SHAP values by the fastest route that suits the model, summed back to the user's columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from fairsift.common.arrays import Floats, Ints
from fairsift.common.seeds import stream
from fairsift.data.inputs import mix_rows, take_rows
from fairsift.data.values import as_table
from fairsift.models import Model

LOG_ODDS, SCORE = "log odds", "score"
_BACKGROUND_ROWS = 8  # each is paired with one order of the features and its reverse
_CELLS_AT_ONCE = 2_000_000
_FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier")


@dataclass(frozen=True)
class Attributions:
    values: Floats  # (row, feature); each row's values and `base` add up to its output
    base: float
    unit: str
    explainer: str

    def in_score_units(self) -> Floats:
        """Each row's values, scaled to add up to its score less the base score."""
        if self.unit == SCORE:
            return self.values
        moved = self.values.sum(axis=1)
        moved = np.where(np.abs(moved) < 1e-6, 1e-6, moved)
        return self.values * ((expit(self.base + moved) - expit(self.base)) / moved)[:, None]


def exact_explainer(model: Model) -> str | None:
    """The name of the exact method for this model, if there is one."""
    classifier = model.estimator
    kind = type(classifier).__name__
    if len(getattr(classifier, "classes_", ())) != 2:
        return None
    if kind == "XGBClassifier" and classifier.booster in (None, "gbtree") and classifier.objective == "binary:logistic":
        return "boosted trees"
    if kind in _FORESTS:
        return "trees"
    return "linear" if kind in ("LogisticRegression", "LogisticRegressionCV") else None


def shap_values(model: Model, X: Any, rows: Ints, background: Ints, seed: int) -> Attributions:
    """`rows` and `background` are positions in `X`."""
    explainer = exact_explainer(model)
    if explainer is None:
        return _by_permutation(model, X, rows, background, seed)
    classifier, inputs = model.estimator, model.inputs(take_rows(X, rows))
    if explainer == "boosted trees":
        import xgboost

        # XGBoost has TreeSHAP built in, which saves the seconds that importing shap takes.
        matrix = xgboost.DMatrix(inputs, missing=classifier.missing, enable_categorical=True)
        trees = (0, getattr(classifier, "best_iteration", -1) + 1)
        parts = classifier.get_booster().predict(matrix, pred_contribs=True, iteration_range=trees).astype(float)
        values, base, unit = parts[:, :-1], parts[0, -1], LOG_ODDS
    elif explainer == "trees":
        import shap

        by_tree = shap.TreeExplainer(classifier)
        values, base, unit = by_tree.shap_values(_dense(inputs))[..., 1], by_tree.expected_value[1], SCORE
    else:
        centre = _dense(model.inputs(take_rows(X, background))).mean(axis=0)
        values = (_dense(inputs) - centre) * classifier.coef_[0]
        base, unit = centre @ classifier.coef_[0] + classifier.intercept_[0], LOG_ODDS
    if model.encoder is not None:
        values = np.add.reduceat(values, np.searchsorted(model.encoder.sources_, range(X.shape[1])), axis=1)
    if model.favors_first_class:
        values, base = -values, 1 - base if unit == SCORE else -base
    return Attributions(values, float(base), unit, explainer)


def _dense(inputs: Any) -> Floats:
    return as_table(inputs).to_numpy(float, na_value=np.nan)


def _by_permutation(model: Model, X: Any, rows: Ints, background: Ints, seed: int) -> Attributions:
    """Walk from a background row to each row, one column at a time, and credit each column with its step.

    This is shap's permutation method, without the seconds that it spends compiling itself in each process.
    """
    rng, width = stream(seed, "shap"), X.shape[1]
    pool = take_rows(X, np.concatenate([background[rng.choice(len(background), _BACKGROUND_ROWS)], rows]))
    ends = model.score(pool)
    values = np.zeros((len(rows), width))
    at_once = max(1, _CELLS_AT_ONCE // (2 * _BACKGROUND_ROWS * width**2))
    for first in range(0, len(rows), at_once):
        batch = np.arange(first, min(first + at_once, len(rows))) + _BACKGROUND_ROWS
        turns = rng.permuted(np.broadcast_to(np.arange(width), (len(batch), _BACKGROUND_ROWS, width)), axis=-1)
        turns = np.concatenate([turns, width - 1 - turns], axis=1)  # (row, walk, column): when each is switched
        origin = np.tile(np.arange(_BACKGROUND_ROWS), 2)
        path = np.empty((*turns.shape[:2], width + 1))
        path[..., 0], path[..., -1] = ends[origin], ends[batch, None]
        if width > 1:
            is_switched = np.moveaxis(turns, -1, 0)[..., None] < np.arange(1, width)  # (column, row, walk, step)
            donors = np.where(is_switched, batch[:, None, None], origin[:, None]).reshape(width, -1)
            path[..., 1:-1] = model.score(mix_rows(pool, donors)).reshape(*turns.shape[:2], -1)
        values[batch - _BACKGROUND_ROWS] = np.take_along_axis(np.diff(path), turns, axis=-1).mean(axis=1)
    return Attributions(values, float(ends[:_BACKGROUND_ROWS].mean()), SCORE, "permutation")
