"""Scores for the methods that adjust a model's output: each from a model that did not see the row."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.frozen import FrozenEstimator

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.parallel import ordered_map
from fairsift.common.progress import tracked
from fairsift.data.splits import assign_folds
from fairsift.errors import InputError
from fairsift.mitigation.base import Mitigator, TrainingRows
from fairsift.models import check_classifier, favorable_scores, favors_first_class, fit_classifier, take_rows
from fairsift.models.fitting import able_to_read


@dataclass(frozen=True)
class Scorer:
    """A weighted mean of fitted models' scores for the favourable outcome."""

    members: tuple[tuple[Any, float, bool], ...]  # model, weight, whether its scores must be turned round

    def __call__(self, X: Any) -> Floats:
        total = np.zeros(X.shape[0])
        for model, weight, is_turned in self.members:
            scores = favorable_scores(model, X)
            total += weight * (1 - scores if is_turned else scores)
        return total


@dataclass(frozen=True)
class HeldOutScores:
    """A scorer, with the scores of its own training rows. Given as `estimator`, it saves fitting again."""

    scorer: Scorer
    scores: Floats


def cross_fit(
    estimator: Any,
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
    fit = partial(_fit_fold, able_to_read(estimator, X), X, y, weights, folds, seed)
    scores, members = np.empty(len(y)), []
    for fold, (model, held_out) in enumerate(
        tracked(ordered_map(fit, range(n_folds), n_jobs), "Fitting folds", n_folds)
    ):
        scores[folds == fold] = held_out
        members.append((model, 1 / n_folds, False))
    return HeldOutScores(Scorer(tuple(members)), scores)


def _fit_fold(
    estimator: Any, X: Any, y: Bools, weights: Floats | None, folds: Ints, seed: int, fold: int
) -> tuple[Any, Floats]:
    train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
    own_weights = None if weights is None else weights[train]
    model = fit_classifier(estimator, take_rows(X, train), y[train], seed=seed, weights=own_weights)
    return model, favorable_scores(model, take_rows(X, test))


class PostProcessor(Mitigator):
    """Adjusts decisions by group. These parameters are shared:

    estimator: A classifier or Pipeline. `cv` copies are fitted, and their mean score decides.
    prefit: The estimator is already fitted, and the rows given to `fit` are ones that it never saw.
        Wrapping it in scikit-learn's FrozenEstimator means the same.
    n_jobs: Worker processes for the folds.
    """

    needs_sensitive_features: ClassVar[bool] = True

    estimator: Any
    prefit: bool
    cv: int
    n_jobs: int | None

    def _held_out_scores(self, estimator: Any, rows: TrainingRows) -> HeldOutScores:
        if isinstance(estimator, HeldOutScores):
            return estimator
        if self.prefit or isinstance(estimator, FrozenEstimator):
            is_turned = favors_first_class(estimator, self.classes_[int(self.favors_second_class_)])
            scorer = Scorer(((estimator, 1.0, is_turned),))
            return HeldOutScores(scorer, scorer(rows.X))
        check_classifier(estimator)
        self._require_number("cv", 2, 100, int)
        return cross_fit(
            estimator, rows.X, rows.y, rows.cells, rows.weights, n_folds=self.cv, seed=self.seed_, n_jobs=self.n_jobs
        )

    def __sklearn_clone__(self) -> Self:
        copy = super().__sklearn_clone__()
        if self.prefit:  # cloning has unfitted it
            copy.estimator = self.estimator
        return copy
