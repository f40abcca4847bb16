"""Which rows of a user's table count."""

from collections import Counter

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Ints
from fairsift.data.values import factorize
from fairsift.errors import InputError

NOTHING_NAMED = "no value in any column that was named"


class RowFilter:
    """Drops rows for stated reasons, and counts every one. An entry may stand for several rows."""

    def __init__(self, size: int, skipped: Counter[str], frequencies: Ints | None = None) -> None:
        self.kept = np.ones(size, dtype=bool)
        self._frequencies = np.ones(size, dtype=int) if frequencies is None else frequencies
        self.dropped = dict(skipped)
        self.rows_read = int(self._frequencies.sum()) + skipped.total()

    def drop(self, rows: Bools, reason: str) -> None:
        if count := int(self._frequencies[rows & self.kept].sum()):
            self.dropped[reason] = self.dropped.get(reason, 0) + count
        self.kept &= ~rows
        if not self.kept.any():
            reasons = "; ".join(f"{count:,} for {reason}" for reason, count in self.dropped.items())
            raise InputError(f"No rows are left. Dropped: {reasons}. Check the columns and labels you named.")


def is_blank(column: pd.Series) -> Bools:
    return column.isna().to_numpy() if column.dtype.kind in "biufM" else factorize(column)[0] < 0


def blank_rows(table: pd.DataFrame) -> Bools:
    blank = np.ones(len(table), dtype=bool)
    for _, column in table.items():
        if blank.any():
            blank[blank] = is_blank(column[blank])
    return blank
