"""Scores for the methods that adjust a model's output: each from a model that did not see the row."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.frozen import FrozenEstimator

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.parallel import ordered_map
from fairsift.common.progress import tracked
from fairsift.data.inputs import take_rows
from fairsift.data.splits import assign_folds
from fairsift.errors import InputError
from fairsift.mitigation.base import Mitigator, TrainingRows
from fairsift.mitigation.rules import MeanScore
from fairsift.models import Learner, Model


class Scorer:
    """Pickles of release 0.1.0 name this class at this path. `released.py` turns it into a `MeanScore`."""


@dataclass(frozen=True)
class HeldOutScores:
    """A scorer, with the scores of its own training rows. Given as `estimator`, it saves fitting again."""

    scorer: MeanScore
    scores: Floats


def cross_fit(
    learner: Learner,
    X: Any,
    y: Bools,
    cells: Ints,
    weights: Floats | None,
    *,
    n_folds: int,
    seed: int,
    n_jobs: int | None,
) -> HeldOutScores:
    if min(y.sum(), (~y).sum()) < 2 or len(y) < n_folds:
        raise InputError(f"{n_folds} folds need {n_folds} rows or more, and two of each outcome. Give more rows.")
    # Ordered by label first, so that even a rare outcome is spread over the folds.
    folds = assign_folds(y * (cells.max() + 1) + cells, n_folds, seed)
    fit = partial(_fit_fold, learner, X, y, weights, folds, seed)
    scores, models = np.empty(len(y)), []
    for fold, (model, held_out) in enumerate(
        tracked(ordered_map(fit, range(n_folds), n_jobs), "Fitting folds", n_folds)
    ):
        scores[folds == fold] = held_out
        models.append(model)
    return HeldOutScores(MeanScore(tuple(models), (1 / n_folds,) * n_folds), scores)


def _fit_fold(
    learner: Learner, X: Any, y: Bools, weights: Floats | None, folds: Ints, seed: int, fold: int
) -> tuple[Model, Floats]:
    train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
    model = learner.fit(take_rows(X, train), y[train], seed=seed, weights=None if weights is None else weights[train])
    return model, model.score(take_rows(X, test))


class PostProcessor(Mitigator):
    """Adjusts a model's decisions by group. An estimator in scikit-learn's FrozenEstimator counts as `prefit`."""

    needs_sensitive_features: ClassVar[bool] = True

    estimator: Any
    prefit: bool
    cv: int
    n_jobs: int | None

    def _held_out_scores(self, estimator: Any, rows: TrainingRows) -> HeldOutScores:
        if isinstance(estimator, HeldOutScores):
            return estimator
        if self.prefit or isinstance(estimator, FrozenEstimator):
            scorer = MeanScore((Model.of(estimator, self.labels_),), (1.0,))
            return HeldOutScores(scorer, scorer(rows.X))
        self._require_number("cv", 2, 100, int)
        return cross_fit(
            self._learner(estimator, rows),
            rows.X,
            rows.y,
            rows.cells,
            rows.weights,
            n_folds=self.cv,
            seed=self.seed_,
            n_jobs=self.n_jobs,
        )

    def __sklearn_clone__(self) -> Self:
        copy = super().__sklearn_clone__()
        if self.prefit:  # cloning has unfitted it
            copy.estimator = self.estimator
        return copy
