"""A context is a data set and a kind of model. It trains sampled models, and keeps only their counts."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairsift.clustering.observations import Layout, SampledModel
from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.limits import MAX_OBSERVED_GROUPS
from fairsift.common.seeds import stream
from fairsift.data.encoding import TableEncoder
from fairsift.data.groups import Attribute
from fairsift.data.splits import assign_folds, cells_of
from fairsift.metrics import confusion_counts
from fairsift.models import decisions, encodes_own_input, fit_classifier, take_rows
from fairsift.selection.samplers import Sampler

_ROWS_ENCODED_AT_ONCE = 20_000  # of more training rows, only those that are drawn are encoded
_BLOCKS = 8  # of test rows, counted apart to show how much the split matters


class Context:
    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Bools,
        attributes: Sequence[Attribute],
        split: tuple[Ints, Ints],
        weights: Floats | None = None,
    ) -> None:
        train, test = split
        self._estimator = estimator
        self._X_train, self._X_test, self._encoder = take_rows(X, train), take_rows(X, test), None
        if not encodes_own_input(estimator):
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
        self.layout, observed = _layout(attributes)
        blocks = assign_folds(cells[test], _BLOCKS, seed=0)
        self._tallies = [
            (blocks * len(a.groups) + a.codes[test], len(a.groups), kept)
            for a, kept in zip(attributes, observed, strict=True)
        ]

    def train(self, index: int, *, sampler: Sampler, sample_size: int, seed: int, fresh: bool = False) -> SampledModel:
        """Model number `index`, which depends on nothing but these arguments.

        Fresh models are a separate sequence, for judging a selection on models that it never saw.
        """
        rng = stream(seed, "fresh model" if fresh else "sampled model", index)
        takes = sampler(self._cell_sizes, min(sample_size, len(self._y_train)), rng)
        starts = np.cumsum(self._cell_sizes) - self._cell_sizes
        drawn = np.repeat(starts, takes) + rng.integers(np.repeat(self._cell_sizes, takes))
        rows = rng.permutation(self._rows_by_cell[drawn])
        weights = None if self._train_weights is None else self._train_weights[rows]
        try:
            with warnings.catch_warnings():
                # Thirty copies of one convergence warning help no one. The other filters go too, because
                # a forest sets each of them again for every tree.
                warnings.resetwarnings()
                warnings.simplefilter("ignore")
                X = take_rows(self._X_train, rows)
                X = X if self._encoder is None else self._encoder.transform(X)
                model = fit_classifier(
                    self._estimator, X, self._y_train[rows], seed=int(rng.integers(2**31)), weights=weights
                )
                decided = decisions(model, self._X_test)
        except Exception as error:  # any classifier may fail in any way on an unlucky sample
            return SampledModel(None, f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}")
        counts = [
            confusion_counts(self._y_test, decided, codes, _BLOCKS * size, self._test_weights).reshape(
                _BLOCKS, size, 4
            )[:, kept]
            for codes, size, kept in self._tallies
        ]
        return SampledModel(np.concatenate(counts, axis=1))


def _layout(attributes: Sequence[Attribute]) -> tuple[Layout, list[list[int]]]:
    """Kendall's tau costs the square of the observations, and tiny groups add only noise, so there is a limit."""
    sizes = [np.bincount(a.codes, minlength=len(a.groups)) for a in attributes]
    others = [(position, code) for position, a in enumerate(attributes) for code in a.others]
    largest = set(sorted(others, key=lambda pair: -sizes[pair[0]][pair[1]])[:MAX_OBSERVED_GROUPS])
    groups: list[tuple[str, str]] = []
    comparisons, observed = [], []
    for position, attribute in enumerate(attributes):
        kept = [attribute.reference, *(code for code in attribute.others if (position, code) in largest)]
        comparisons += [(len(groups) + offset, len(groups)) for offset in range(1, len(kept))]
        groups += [(attribute.name, attribute.groups[code]) for code in kept]
        observed.append(kept)
    return Layout(tuple(groups), np.array(comparisons), len(others) - len(largest)), observed
