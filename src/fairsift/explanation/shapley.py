"""SHAP values by the fastest route that suits the model, summed back to the user's columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.pipeline import Pipeline

from fairsift.common.arrays import Floats
from fairsift.common.seeds import stream
from fairsift.data.encoding import TableEncoder
from fairsift.models import favorable_scores

LOG_ODDS, SCORE = "log odds", "score"
_BACKGROUND_ROWS = 8  # each is paired with one order of the features and its reverse
_CELLS_AT_ONCE = 2_000_000
_FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier")


@dataclass(frozen=True)
class Subject:
    """A fitted model, asked about rows in the user's columns."""

    model: Any
    is_turned: bool  # its first class is the favourable one
    takes_array: bool = False

    def scores(self, rows: pd.DataFrame) -> Floats:
        scores = favorable_scores(self.model, self.readable(rows))
        return 1 - scores if self.is_turned else scores

    def readable(self, rows: pd.DataFrame) -> Any:
        return rows.to_numpy() if self.takes_array else rows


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


def exact_explainer(subject: Subject) -> str | None:
    """The name of the exact method for this model, if there is one."""
    classifier = _parts(subject.model)[1]
    kind = type(classifier).__name__
    if kind == "XGBClassifier" and classifier.booster in (None, "gbtree") and classifier.objective == "binary:logistic":
        return "boosted trees"
    if kind in _FORESTS:
        return "trees"
    return "linear" if kind in ("LogisticRegression", "LogisticRegressionCV") else None


def shap_values(subject: Subject, rows: pd.DataFrame, background: pd.DataFrame, seed: int) -> Attributions:
    explainer = exact_explainer(subject)
    if explainer is None:
        return _by_permutation(subject, rows, background, seed)
    encoder, classifier = _parts(subject.model)
    encoded = subject.readable(rows) if encoder is None else encoder.transform(rows)
    if explainer == "boosted trees":
        import xgboost

        # XGBoost has TreeSHAP built in, which saves the seconds that importing shap takes.
        matrix = xgboost.DMatrix(encoded, missing=classifier.missing, enable_categorical=True)
        trees = (0, getattr(classifier, "best_iteration", -1) + 1)
        found = classifier.get_booster().predict(matrix, pred_contribs=True, iteration_range=trees).astype(float)
        values, base, unit = found[:, :-1], found[0, -1], LOG_ODDS
    elif explainer == "trees":
        import shap

        trees_explainer = shap.TreeExplainer(classifier)
        values, base, unit = trees_explainer.shap_values(encoded)[..., 1], trees_explainer.expected_value[1], SCORE
    else:
        centre = np.asarray(background if encoder is None else encoder.transform(background), dtype=float).mean(axis=0)
        values = (np.asarray(encoded, dtype=float) - centre) * classifier.coef_[0]
        base, unit = centre @ classifier.coef_[0] + classifier.intercept_[0], LOG_ODDS
    if encoder is not None:
        values = np.add.reduceat(values, np.searchsorted(encoder.sources_, range(rows.shape[1])), axis=1)
    if subject.is_turned:
        values, base = -values, (unit == SCORE) - base
    return Attributions(values, float(base), unit, explainer)


def _parts(model: Any) -> tuple[TableEncoder | None, Any]:
    """Only our own encoder says which column each of its outputs came from."""
    if isinstance(model, Pipeline) and len(model) == 2 and isinstance(model[0], TableEncoder):
        return model[0], model[1]
    return None, model


def _by_permutation(subject: Subject, rows: pd.DataFrame, background: pd.DataFrame, seed: int) -> Attributions:
    """Walk from a background row to each row, one column at a time, and credit each column with its step.

    This is shap's permutation method, without the seconds that it spends compiling itself in each process.
    """
    rng, width = stream(seed, "shap"), rows.shape[1]
    starts = background.iloc[rng.choice(len(background), _BACKGROUND_ROWS)]
    pool = pd.concat([starts, rows], ignore_index=True)
    ends = subject.scores(pool)
    values = np.zeros(rows.shape)
    at_once = max(1, _CELLS_AT_ONCE // (2 * _BACKGROUND_ROWS * width**2))
    for first in range(0, len(rows), at_once):
        own = np.arange(first, min(first + at_once, len(rows))) + _BACKGROUND_ROWS
        turns = rng.permuted(np.broadcast_to(np.arange(width), (len(own), _BACKGROUND_ROWS, width)), axis=-1)
        turns = np.concatenate([turns, width - 1 - turns], axis=1)  # (row, walk, column): when each is switched
        origin = np.tile(np.arange(_BACKGROUND_ROWS), 2)
        path = np.empty((*turns.shape[:2], width + 1))
        path[..., 0], path[..., -1] = ends[origin], ends[own, None]
        if width > 1:
            steps = np.arange(1, width)
            mixed = {
                name: column.array.take(
                    np.where(turns[..., at, None] < steps, own[:, None, None], origin[:, None]).ravel()
                )
                for at, (name, column) in enumerate(pool.items())
            }
            path[..., 1:-1] = subject.scores(pd.DataFrame(mixed)).reshape(*turns.shape[:2], -1)
        values[own - _BACKGROUND_ROWS] = np.take_along_axis(np.diff(path), turns, axis=-1).mean(axis=1)
    return Attributions(values, float(ends[:_BACKGROUND_ROWS].mean()), SCORE, "permutation")
