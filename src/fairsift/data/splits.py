"""Splits that keep each cell's share. A cell is one group with one label."""

from collections.abc import Sequence

import numpy as np

from fairsift.common.arrays import Bools, Ints
from fairsift.common.seeds import stream
from fairsift.data.groups import Attribute, intersect
from fairsift.errors import InputError


def cells_of(y: Bools, attributes: Sequence[Attribute]) -> Ints:
    return intersect(attributes).codes.astype(np.intp) * 2 + y


def _shuffled_by_cell(cells: Ints, rng: np.random.Generator) -> Ints:
    order = rng.permutation(len(cells))
    return order[np.argsort(cells[order], kind="stable")]


def split_rows(cells: Ints, test_size: float, seed: int) -> tuple[Ints, Ints]:
    """Training and test row numbers. Unlike scikit-learn's split, a cell may have a single row."""
    if not isinstance(test_size, float) or not 0 < test_size < 1:
        raise InputError(f"test_size is {test_size!r}. Give a share between 0 and 1, such as 0.3.")
    order = _shuffled_by_cell(cells, stream(seed, "split"))
    # Taking rows at an even pace along the sorted cells gives each its share to within one row.
    is_test = np.diff(np.floor(np.arange(len(cells) + 1) * test_size + 0.5)) > 0
    # A cell's only row trains, so that no test row is of a group that the model has never seen.
    starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    is_test[starts[np.logical_and.reduceat(is_test, starts)]] = False
    if not is_test.any():
        raise InputError(f"{len(cells)} rows are too few to set any aside for testing. Give more rows.")
    return np.sort(order[~is_test]), np.sort(order[is_test])


def assign_folds(cells: Ints, n_folds: int, seed: int) -> Ints:
    """Each row's fold, with every cell spread evenly over the folds."""
    folds = np.empty(len(cells), dtype=np.intp)
    folds[_shuffled_by_cell(cells, stream(seed, "folds"))] = np.arange(len(cells)) % n_folds
    return folds
