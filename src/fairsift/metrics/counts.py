"""From rows to confusion counts. Positive always means the favourable outcome."""

import numpy as np

from fairsift.common.arrays import Bools, Counts, Floats, Ints

CELLS = ("tp", "fp", "fn", "tn")
TP, FP, FN, TN = range(4)


def confusion_counts(
    y_true: Bools, y_pred: Bools, codes: Ints, n_groups: int, weights: Floats | Ints | None = None
) -> Counts:
    """Count each group's outcomes. `codes` gives each row's group; the result is shaped (group, 4)."""
    cells = codes.astype(np.intp)
    cells *= 4
    cells += ~y_pred * np.uint8(2) + ~y_true
    return np.bincount(cells, weights, minlength=4 * n_groups).reshape(n_groups, 4)
