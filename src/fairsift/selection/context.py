"""A context is a data set and a kind of model. It trains sampled models, and keeps only their counts."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairsift.clustering.observations import SampledModel, comparisons_of, lay_out
from fairsift.common.arrays import Bools, Counts, Floats, Ints
from fairsift.common.seeds import stream
from fairsift.common.text import cause_of
from fairsift.data.encoding import TableEncoder
from fairsift.data.groups import Attribute
from fairsift.data.inputs import take_rows
from fairsift.data.splits import assign_folds, cells_of
from fairsift.metrics import FP, TP, confusion_counts
from fairsift.models import Learner
from fairsift.selection.samplers import Sampler

_ROWS_ENCODED_AT_ONCE = 20_000  # of more training rows, only those that are drawn are encoded
_BLOCKS = 8  # of test rows, counted apart to show how much the split matters


class Context:
    def __init__(
        self,
        learner: Learner,
        X: Any,
        y: Bools,
        attributes: Sequence[Attribute],
        split: tuple[Ints, Ints],
        weights: Floats | None = None,
    ) -> None:
        train, test = split
        self._learner = learner
        self._X_train, self._X_test, self._encoder = take_rows(X, train), take_rows(X, test), None
        if learner.encoding == "numbers":  # done once, and not for each model
            self._learner = replace(learner, encoding="none")
            encoder = TableEncoder().fit(self._X_train)
            self._X_test = encoder.transform(self._X_test)
            if len(train) <= _ROWS_ENCODED_AT_ONCE:
                self._X_train = encoder.transform(self._X_train)
            else:
                self._encoder = encoder
        self._y_train, self._y_test = y[train], y[test]
        self._train_weights = None if weights is None else weights[train]
        self._test_weights = None if weights is None else weights[test]

        cells = cells_of(y, attributes)
        sizes = np.bincount(cells[train])
        self._cell_sizes = sizes[sizes > 0]
        self._rows_by_cell = np.argsort(cells[train], kind="stable")
        blocks = assign_folds(cells[test], _BLOCKS, seed=0)
        self._tallies = [(blocks * len(a.groups) + a.codes[test], len(a.groups)) for a in attributes]
        self.layout, self._observed = lay_out(
            comparisons_of(attributes),
            np.concatenate([np.bincount(a.codes, minlength=len(a.groups)) for a in attributes]),
            self._weight_by_outcome(power=1),
            self._weight_by_outcome(power=2),
            [(a.name, group) for a in attributes for group in a.groups],
        )

    def train_on_all(self, seed: int) -> SampledModel:
        """The full-size model."""
        return self._fit_and_count(np.arange(len(self._y_train)), seed)

    def train(self, index: int, *, sampler: Sampler, sample_size: int, seed: int, fresh: bool = False) -> SampledModel:
        """Model number `index`, which depends on nothing but these arguments.

        Fresh models are a separate sequence, for judging a selection on models that it never saw.
        """
        rng = stream(seed, "fresh model" if fresh else "sampled model", index)
        takes = sampler(self._cell_sizes, min(sample_size, len(self._y_train)), rng)
        starts = np.cumsum(self._cell_sizes) - self._cell_sizes
        drawn = np.repeat(starts, takes) + rng.integers(np.repeat(self._cell_sizes, takes))
        rows = rng.permutation(self._rows_by_cell[drawn])
        return self._fit_and_count(rows, int(rng.integers(2**31)))

    def _fit_and_count(self, rows: Ints, seed: int) -> SampledModel:
        weights = None if self._train_weights is None else self._train_weights[rows]
        try:
            with warnings.catch_warnings():
                # Thirty copies of one convergence warning help no one. The other filters go too, because
                # a forest sets each of them again for every tree.
                warnings.resetwarnings()
                warnings.simplefilter("ignore")
                X = take_rows(self._X_train, rows)
                X = X if self._encoder is None else self._encoder.transform(X)
                model = self._learner.fit(X, self._y_train[rows], seed=seed, weights=weights)
                decided = model.decide(self._X_test)
        except Exception as error:  # any classifier may fail in any way on an unlucky sample
            return SampledModel(None, cause_of(error))
        return SampledModel(self._count(decided, self._test_weights)[:, self._observed])

    def _count(self, decided: Bools, weights: Floats | None) -> Counts:
        """Shaped (block, group, 4), over all attributes' groups."""
        by_attribute = [
            confusion_counts(self._y_test, decided, codes, _BLOCKS * size, weights).reshape(_BLOCKS, size, 4)
            for codes, size in self._tallies
        ]
        return np.concatenate(by_attribute, axis=1)

    def _weight_by_outcome(self, power: int) -> Counts:
        """The test weights' summed powers, by group and true outcome, which no model changes. Shaped (group, 4)."""
        weights = None if self._test_weights is None else self._test_weights**power
        return self._count(np.ones_like(self._y_test), weights).sum(axis=0)[:, [TP, FP, TP, FP]]
