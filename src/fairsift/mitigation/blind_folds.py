"""Ways to train the user's own estimator, each tried on the same folds of the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.parallel import ordered_map
from fairsift.data.inputs import take_rows
from fairsift.data.splits import assign_folds
from fairsift.errors import InputError
from fairsift.mitigation.base import TrainingRows
from fairsift.mitigation.blind_columns import Blinding
from fairsift.models import Learner, Model

N_FOLDS = 3
# From this size on, one fold is enough to judge by, or three would take too long.
_MANY_ROWS, _MANY_CELLS = 15_000, 1_000_000


@dataclass(frozen=True, eq=False)
class Recipe:
    """With the defaults, the plain model."""

    dropped: tuple[int, ...] = ()  # the places of the columns that it does without
    weights: Floats | None = None  # in place of the rows' own
    margins: Floats | None = None  # (fold, row): a rule's, whose decisions are learned in place of the true outcomes

    def lesson(self, rows: TrainingRows, fold: int | None, used: Ints) -> tuple[Bools, Floats | None]:
        """The labels and weights of the rows `used`, to train without one fold, or with None on all."""
        weights = rows.weights if self.weights is None else self.weights
        if self.margins is None:
            return rows.y[used], None if weights is None else weights[used]
        margins = (self.margins.mean(axis=0) if fold is None else self.margins[fold])[used]
        labels = margins > 0
        labels[margins.argsort()[[0, -1]]] = False, True  # a model needs both, even if every margin is the same
        # A row that the rule is unsure of costs little if the model decides it the other way.
        return labels, np.sqrt(np.abs(margins) + 1e-6) * (1 if weights is None else weights[used])


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A recipe's results on the judged rows, each from a model that did not see the row."""

    recipe: Recipe
    decided: Bools
    scores: Floats
    models: list[Model]  # one for each judged fold


@dataclass(frozen=True, eq=False)
class Folds:
    learner: Learner
    rows: TrainingRows
    seed: int
    n_jobs: int | None

    @cached_property
    def of_row(self) -> Ints:
        y, cells = self.rows.y, self.rows.cells
        if (rarer := min(y.sum(), (~y).sum())) < N_FOLDS:
            raise InputError(f"Only {rarer} training rows have the rarer outcome. Give {N_FOLDS} or more of each.")
        # Ordered by label first, so that even a rare outcome is spread over the folds.
        return assign_folds(y * (cells.max() + 1) + cells, N_FOLDS, self.seed)

    @property
    def is_large(self) -> bool:
        n_rows, n_columns = self.rows.X.shape
        return n_rows >= _MANY_ROWS or (n_rows >= 3_000 and n_rows * n_columns >= _MANY_CELLS)

    @cached_property
    def judged(self) -> Ints:
        """The numbers of the rows that recipes are judged on."""
        return np.flatnonzero(self.of_row < (1 if self.is_large else N_FOLDS))

    def try_out(self, recipes: Sequence[Recipe]) -> list[HeldOut]:
        folds = self.of_row[self.judged]
        tasks = [(recipe, fold) for recipe in recipes for fold in range(folds.max() + 1)]
        results, tried = iter(list(ordered_map(partial(_try_fold, self), tasks, self.n_jobs))), []
        for recipe in recipes:
            decided, scores, models = np.empty(len(folds), dtype=bool), np.empty(len(folds)), []
            for fold in range(folds.max() + 1):
                model, decided[folds == fold], scores[folds == fold] = next(results)
                models.append(model)
            tried.append(HeldOut(recipe, decided, scores, models))
        return tried

    def blinding(self, recipe: Recipe) -> Blinding:
        return Blinding.of(self.rows.X, recipe.dropped, self.learner)

    def features(self, recipe: Recipe, used: Ints | None = None) -> Any:
        """The rows as that recipe's models get them."""
        return self.blinding(recipe)(self.rows.X if used is None else take_rows(self.rows.X, used))

    def fit(self, recipe: Recipe, fold: int | None = None) -> Model:
        """Without one fold, or on all the rows."""
        used = np.arange(len(self.rows.y)) if fold is None else np.flatnonzero(self.of_row != fold)
        labels, weights = recipe.lesson(self.rows, fold, used)
        return self.learner.fit(self.features(recipe, used), labels, seed=self.seed, weights=weights)


def _try_fold(folds: Folds, task: tuple[Recipe, int]) -> tuple[Model, Bools, Floats]:
    recipe, fold = task
    model = folds.fit(recipe, fold)
    return model, *model.decide_and_score(folds.features(recipe, np.flatnonzero(folds.of_row == fold)))
