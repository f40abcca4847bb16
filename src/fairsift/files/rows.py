"""Which rows of a user's table count, and the groups that they fall into."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Ints
from fairsift.data.labels import label_key
from fairsift.data.rules import GroupRule
from fairsift.data.values import factorize, spelling
from fairsift.errors import InputError, listing
from fairsift.files.numbers import distinct_texts, parse_numbers
from fairsift.files.spec import FileSpec, as_list, as_number

_MOST_NUMERIC_GROUPS = 15


class RowFilter:
    """Drops rows for stated reasons, and counts every one. An entry may stand for several rows."""

    def __init__(self, size: int, skipped: Counter[str], frequencies: Ints | None = None) -> None:
        self.kept = np.ones(size, dtype=bool)
        self._frequencies = np.ones(size, dtype=int) if frequencies is None else frequencies
        self.dropped = dict(skipped)
        self.rows_read = int(self._frequencies.sum()) + skipped.total()

    def drop(self, rows: Bools, reason: str) -> None:
        if count := int(self._frequencies[rows & self.kept].sum()):
            self.dropped[reason] = count
        self.kept &= ~rows
        if not self.kept.any():
            reasons = "; ".join(f"{count:,} for {reason}" for reason, count in self.dropped.items())
            raise InputError(f"No rows are left. Dropped: {reasons}. Check the columns and labels you named.")

    def drop_blank(self, column: pd.Series) -> None:
        self.drop(factorize(column)[0] < 0, f"no value in {column.name!r}")

    def keep_two_labels(self, column: pd.Series, spec: FileSpec) -> None:
        """Drop rows whose label is blank, or is one that `dataset.unfavorable` leaves out."""
        self.drop_blank(column)
        codes, found = factorize(column)
        keys = [label_key(value) for value in found]
        present = [found[code] for code in np.unique(codes[self.kept])]
        if spec.unfavorable is None:
            if len({label_key(value) for value in present}) > 2:
                raise InputError(
                    f"The column {column.name!r} has {len(present):,} values: {listing(present)}. Set "
                    "dataset.favorable and dataset.unfavorable to the ones to keep; other rows are dropped."
                )
            return
        spec.require(favorable=f"the favourable one of {listing(present)}")
        unfavorable = [label_key(value) for value in as_list(spec.unfavorable)]
        if label_key(spec.favorable) in unfavorable:
            raise InputError(f"{str(spec.favorable)!r} is given as both favourable and unfavourable. Choose one.")
        for key, values in (("favorable", [spec.favorable]), ("unfavorable", as_list(spec.unfavorable))):
            for value in values:
                if label_key(value) not in keys:
                    raise InputError(
                        f"dataset.{key} is {str(value)!r}, but {column.name!r} holds {listing(present)}. "
                        "Give one of those."
                    )
        others = [code for code, key in enumerate(keys) if key not in (label_key(spec.favorable), *unfavorable)]
        reason = f"{column.name!r} is {listing((spelling(found[code]) for code in others), most=5)}"
        self.drop(np.isin(codes, others), reason)


def as_labels(column: pd.Series, spec: FileSpec) -> pd.Series:
    """A label column without stray spaces, with whole numbers as numbers, and one unfavourable value."""
    codes, found = factorize(column)
    values: list[Any] = [value if isinstance(value, bool) else spelling(value) for value in found]
    unfavorable = as_list(spec.unfavorable)
    if len(unfavorable) > 1:
        keys = {label_key(value) for value in unfavorable}
        values = [" or ".join(map(spelling, unfavorable)) if label_key(v) in keys else v for v in values]
    if all(isinstance(v, str) and v.removeprefix("-").isdecimal() and str(int(v)) == v for v in values):
        values = [int(value) for value in values]
    return pd.Series(values).take(codes).set_axis(column.index).rename(column.name)


def group_rules(spec: FileSpec, table: pd.DataFrame, decimal: str | None) -> dict[str, GroupRule]:
    """A rule for every sensitive or banded column. `table` may be only the first rows."""
    bins: Any = spec.bins or {}
    if not isinstance(bins, Mapping):
        edges = as_list(bins)
        if len(edges) == len(spec.listed("sensitive")) and all(isinstance(e, list | tuple | None) for e in edges):
            bins = dict(zip(spec.listed("sensitive"), edges, strict=True))
        else:
            owners = [
                name
                for name in spec.listed("sensitive")
                if len(spec.listed("sensitive")) == 1 or is_continuous(table[name], decimal)
            ]
            if len(owners) != 1:
                raise InputError("dataset.bins does not say which column it cuts. Give dataset.bins.<column>=[25,60].")
            bins = {owners[0]: bins}
    return {name: GroupRule(name, _edges(bins.get(name))) for name in dict.fromkeys([*spec.listed("sensitive"), *bins])}


def _edges(given: Any) -> tuple[float, ...]:
    if given is None:
        return ()
    if not isinstance(given, list | tuple):
        raise InputError(f"dataset.bins is {given!r}. List the values at which bands start, such as [25,60].")
    edges = tuple(as_number(edge, "An edge in dataset.bins") for edge in given)
    if any(low >= high for low, high in pairwise(edges)):
        raise InputError(f"dataset.bins is {list(given)}. List the edges in rising order, each once.")
    return edges


def is_continuous(column: pd.Series, decimal: str | None) -> bool:
    texts = distinct_texts(column)[1].dropna()
    if len(texts) <= _MOST_NUMERIC_GROUPS or texts.str.fullmatch(r"0\d+").any():
        return False
    return parse_numbers(texts, decimal or ".")[0].nunique() > max(_MOST_NUMERIC_GROUPS, len(texts) / 2)


def refuse_continuous(table: pd.DataFrame, rules: Mapping[str, GroupRule], spec: FileSpec) -> None:
    for name in spec.listed("sensitive"):
        if (
            rules[name] == GroupRule(name)
            and name not in spec.listed("categorical")
            and is_continuous(table[name], spec.decimal)
        ):
            raise InputError(
                f"The sensitive column {name!r} holds {table[name].nunique():,} different numbers. Cut it into "
                f"bands with dataset.bins, such as 'dataset.bins.{name}=[25,60]'. If the numbers are codes, "
                "list the column in dataset.categorical."
            )


def blank_rows(table: pd.DataFrame) -> Bools:
    blank = np.ones(len(table), dtype=bool)
    for _, column in table.items():
        if blank.any():
            blank[blank] = factorize(column[blank])[0] < 0
    return blank
