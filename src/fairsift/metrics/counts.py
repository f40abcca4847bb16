"""From rows to confusion counts. Positive always means the favourable outcome."""

import numpy as np

from fairsift.common.arrays import Bools, Counts, Floats, Ints

CELLS = ("tp", "fp", "fn", "tn")
TP, FP, FN, TN = range(4)
_FEW_CODES = 24  # up to here, a pass for each code beats counting them all in one
_ROWS_AT_ONCE = 2**16  # few enough to stay in the processor's cache


def confusion_counts(
    y_true: Bools, y_pred: Bools, codes: Ints, n_groups: int, weights: Floats | Ints | None = None
) -> Counts:
    """Count each group's outcomes. `codes` gives each row's group; the result is shaped (group, 4)."""
    size = 4 * n_groups
    cells = codes.astype(np.min_scalar_type(size))
    cells *= 4
    cells += ~y_pred * np.uint8(2) + ~y_true
    return tally(cells, size, weights).reshape(n_groups, 4)


def tally(codes: Ints, size: int, weights: Floats | Ints | None = None) -> Counts:
    """As `np.bincount`, but up to several times quicker on many rows."""
    if weights is None and size <= _FEW_CODES and len(codes) > _ROWS_AT_ONCE:
        return np.array([np.count_nonzero(codes == code) for code in range(size)])
    step = max(_ROWS_AT_ONCE, 8 * size)
    chunks = (slice(start, start + step) for start in range(0, max(len(codes), 1), step))
    return np.sum([np.bincount(codes[rows], None if weights is None else weights[rows], size) for rows in chunks], 0)
