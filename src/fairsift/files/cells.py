"""The steps that look at one row at a time, and so give the same result in any batches."""

from typing import Any

import pandas as pd

from fairsift.data.labels import label_key
from fairsift.errors import InputError
from fairsift.files.counts import read_counts
from fairsift.files.dates import without_time_of_day
from fairsift.files.groups import band_numbers, group_rules
from fairsift.files.joining import UNMATCHED
from fairsift.files.labels import Cut
from fairsift.files.numbers import FIRST_ROWS, NumberReader, distinct_texts
from fairsift.files.scores import threshold_cut
from fairsift.files.spec import FileSpec
from fairsift.files.table import UserTable
from fairsift.files.tally import ROWS

DECISION = "\0decision"  # made from the score, as "1" or "0"


class CellReader:
    """Turns the named columns into what is counted: numbers, bands, days, and cut outcomes."""

    def __init__(self, user: UserTable, start: pd.DataFrame, spec: FileSpec | None = None) -> None:
        """`start` holds the first rows, or all of them. A `spec` replaces the table's own."""
        self.spec = spec = spec or user.spec
        start = start.head(FIRST_ROWS)
        self.rules = group_rules(spec, start, user.source.decimal)
        self.decimals = {name: user.decimal(name) for name in user.columns}
        self.cut = Cut.of(spec)
        self.cut_columns = [] if self.cut is None else self._columns_to_cut(start, self.cut)
        self._numbers = {name: NumberReader(user.decimal(name)) for name in spec.needed}
        self(start)  # so that every part of a streamed file starts from the same decimal marks

    def __call__(self, table: pd.DataFrame) -> pd.DataFrame:
        spec = self.spec
        columns: dict[str, Any] = {name: table[name] for name in (*spec.needed, ROWS, UNMATCHED) if name in table}
        for name in spec.listed("sensitive"):
            if (rule := self.rules[name]).edges:
                columns[name] = rule.banded(band_numbers(table[name], rule, self._numbers[name]))
        for name in (*spec.listed("score"), *spec.listed("weight")):
            columns[name] = self._numbers[name].require(table[name])
        for name in self.cut_columns:
            assert self.cut is not None
            fix = "" if name == spec.target else ". If they are labels, name the good one in dataset.favorable"
            columns[name] = self.cut.apply(self._numbers[name].require(table[name], fix))
        if spec.threshold is not None and spec.score is not None:
            columns[DECISION] = threshold_cut(spec).apply(columns[spec.score])
        if spec.time is not None:
            columns[spec.time] = without_time_of_day(table[spec.time])
        return pd.DataFrame(columns, copy=False)

    def with_counts(self, table: pd.DataFrame) -> pd.DataFrame:
        """For a batch of a streamed file, whose counts are not yet read."""
        if (count := self.spec.count) is not None:
            people = read_counts(table, self.spec, self._numbers[count])
            table = table.assign(**{ROWS: people})[people > 0]
        return self(table)

    def _columns_to_cut(self, start: pd.DataFrame, cut: Cut) -> list[str]:
        """The target, and the decisions too if they are predicted amounts."""
        spec = self.spec
        decisions = [*spec.listed("prediction"), *spec.listed("baseline")]
        has_labels = spec.favorable is not None or spec.unfavorable is not None
        if (has_labels and not (decisions and spec.target)) or not (decisions or spec.target):
            raise InputError(
                "dataset.at_least and dataset.at_most cut a numeric dataset.target, in place of dataset.favorable "
                "and dataset.unfavorable. Give one or the other. For a score, give dataset.threshold."
            )
        amounts = []
        for name in () if has_labels else decisions:
            if not {label_key(text) for text in distinct_texts(start[name])[1].dropna().head(5)} <= {"0", "1"}:
                amounts.append(name)
            elif cut.apply(pd.Series([0, 1])).tolist() == ["1", "0"]:
                raise InputError(
                    f"The column {name!r} holds only 0 and 1, which could be decisions or amounts. "
                    "Set dataset.favorable to the one that is good."
                )
        return [*spec.listed("target"), *amounts]
