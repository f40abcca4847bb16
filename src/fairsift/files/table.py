"""A user's table as the `dataset.*` keys describe it: one file, or two that are joined."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairsift.errors import InputError
from fairsift.files.counts import count_hints, read_counts
from fairsift.files.joining import UNMATCHED, SecondFile
from fairsift.files.numbers import NumberReader
from fairsift.files.opening import open_table
from fairsift.files.source import TableSource
from fairsift.files.spec import FileSpec
from fairsift.files.tally import ROWS


class Rows(NamedTuple):
    table: pd.DataFrame  # indexed by the file's row numbers. With a column ROWS, it is a table of counts
    skipped: Counter[str]
    warnings: list[str]


class UserTable:
    def __init__(self, spec: FileSpec, also_wanted: Sequence[str] = ()) -> None:
        spec.require(
            path="your CSV, Parquet or Excel file",
            sensitive="the column that holds the groups, or a list of such columns",
        )
        if spec.key is not None:
            spec.require(join="the second file, which dataset.key joins to the first")
        if spec.every is not None:
            spec.require(time="the column of dates that dataset.every cuts into windows")
        self.source = open_table(spec.path, [*spec.needed, *also_wanted], spec)
        self.second = None if spec.join is None else SecondFile(self.source, spec)
        self.columns = [*self.source.columns, *(self.second.columns if self.second else ())]
        self.spec = spec.spelled_as(self.columns)
        self.name = spec.name or self.source.path.name

    def source_of(self, column: str) -> TableSource:
        return self.second.source if self.second and column in self.second.columns else self.source

    def decimal(self, column: str) -> str | None:
        return self.source_of(column).decimal

    def read(self, columns: list[str]) -> Rows:
        """Every row. A table of counts becomes a row for each person, if that is within `max_rows`."""
        spec = self.spec
        in_first = [name for name in columns if name in self.source.columns]
        table, skipped = self.source.read(in_first, spec.needed)
        warnings = count_hints(table, spec) if self.second is None else []
        if self.second:
            # A person has one group, however many decisions; but an outcome belongs to one decision.
            has_outcomes = not spec.roles.keys().isdisjoint(self.second.columns)
            table, warnings = self.second.joined(table, one_to_one=has_outcomes)
            if not has_outcomes:
                del table[UNMATCHED]  # such rows stay, with their groups missing
        if spec.count is not None:
            people = read_counts(table, spec, NumberReader(self.decimal(spec.count)))
            if not people.any():
                raise InputError(f"The count column {spec.count!r} is 0 in every row. Give a table with people in it.")
            if people.sum() <= spec.max_rows:
                table = table.iloc[np.repeat(np.arange(len(table)), people)]
            else:
                table = table.assign(**{ROWS: people})[people > 0]
        return Rows(table, skipped, warnings)
