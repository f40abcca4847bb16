"""Readable conditions on one column, and the bins on which the search counts them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.values import column_kind, factorize, spelling

BINS = 32  # for each column. Bin 0 holds the missing values
FEWEST_ROWS = 30
_CUTS = 19
_FEW_VALUES = 10  # a number with no more values than this may also be asked to equal one


@dataclass(frozen=True)
class Condition:
    column: int
    relation: str
    value: str
    bins: Bools  # those that meet it


@dataclass(frozen=True)
class Binned:
    name: str
    codes: Ints
    conditions: list[Condition]


def bin_column(name: str, column: pd.Series, position: int, searched: Ints) -> Binned:
    """The cuts come from the `searched` rows. No condition names a category of under 30 rows."""
    bins, name = np.arange(BINS), f"column {name}" if name.isdigit() else name
    if column_kind(column) == "category":
        codes, names = _bin_categories(column)
        tests = [("=", text, bins == code) for code, text in enumerate(names, start=1)]
        if len(names) > 2:
            tests += [("!=", text, (bins != code) & (bins > 0)) for code, text in enumerate(names, start=1)]
    else:
        numbers, cuts, names, is_exact = _cut(column, searched)
        codes = np.where(np.isnan(numbers), 0, np.searchsorted(cuts, numbers) + 1)
        tests = [("=", text, bins == code) for code, text in enumerate(names, start=1) if is_exact]
        for code, text in enumerate(names[: len(names) - is_exact], start=1):
            tests += [("<=", text, (bins <= code) & (bins > 0)), (">", text, bins > code)]
    tests.append(("is", "missing", bins == 0))
    return Binned(name, codes.astype(np.uint8), [Condition(position, *test) for test in tests])


def describe(conditions: Sequence[Condition], columns: Sequence[Binned]) -> str:
    ordered = sorted(conditions, key=lambda condition: (condition.column, condition.relation != ">"))
    return " and ".join(f"{columns[c.column].name} {c.relation} {c.value}" for c in ordered)


def meets(conditions: Sequence[Condition], codes: Ints) -> Bools:
    """Which rows meet them all. `codes` is shaped (column, row)."""
    members = np.ones(codes.shape[1], dtype=bool)
    for condition in conditions:
        members &= condition.bins[codes[condition.column]]
    return members


def _bin_categories(column: pd.Series) -> tuple[Ints, list[str]]:
    """The commonest categories have a bin each, and the rest share the last."""
    codes, values = factorize(column.astype("str") if column.dtype == object else column)  # a cell may be a list
    sizes = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    named = [code for code in np.argsort(-sizes, kind="stable")[: BINS - 2] if sizes[code] >= FEWEST_ROWS]
    bins = np.append(np.full(len(values), BINS - 1), 0)
    bins[named] = np.arange(1, len(named) + 1)
    return bins[codes], [spelling(values[code]) for code in named]


def _cut(column: pd.Series, searched: Ints) -> tuple[Floats, Floats, list[str], bool]:
    """The numbers, the cuts, the cuts as text, and whether the cuts are all the values that occur."""
    is_date = column_kind(column) == "date"
    if is_date:
        column = (column.dt.tz_localize(None) - pd.Timestamp(0)).dt.days
    numbers = column.to_numpy(float, na_value=np.nan)
    sample = np.sort(numbers[searched])
    sample = sample[np.isfinite(sample)]
    cuts = sample[np.append(True, np.diff(sample) > 0)] if len(sample) else sample
    is_exact = len(cuts) <= _FEW_VALUES and bool((np.isin(numbers, cuts) | np.isnan(numbers)).all())
    if len(cuts) > _CUTS:
        cuts = np.unique(sample[np.arange(1, _CUTS + 1) * len(sample) // (_CUTS + 1)])
        cuts = cuts if is_date else _rounded(cuts)
    if is_date:
        return numbers, cuts, [str(np.datetime64(int(day), "D")) for day in cuts], is_exact
    return numbers, cuts, [np.format_float_positional(cut + 0, trim="-") for cut in cuts], is_exact


def _rounded(cuts: Floats) -> Floats:
    """As round as each can be while it stays nearer to its place than to a neighbour's."""
    if len(cuts) < 2:
        return cuts
    steps = np.diff(cuts)
    room = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    return np.unique([round(cut, -int(np.floor(np.log10(gap)))) for cut, gap in zip(cuts.tolist(), room, strict=True)])
