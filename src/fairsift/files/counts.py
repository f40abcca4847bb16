"""Tables of counts, in which a row stands for several people."""

import re

import numpy as np
import pandas as pd

from fairsift.common.arrays import Ints
from fairsift.errors import InputError
from fairsift.files.numbers import FIRST_ROWS, NumberReader, in_row
from fairsift.files.rows import blank_rows
from fairsift.files.spec import FileSpec

_COUNT_NAME = re.compile(
    r"n|counts?|freq(uency)?|people|persons|applicants|((n|num|number)[ _.](of[ _.])?people)", re.I
)
_MOST_PEOPLE = 10**12


def read_counts(table: pd.DataFrame, spec: FileSpec, reader: NumberReader) -> Ints:
    """How many people each row stands for. A row that is empty throughout is one row."""
    column = table[spec.count]
    numbers = reader.require(column).to_numpy(float, copy=True)
    if (is_blank := np.isnan(numbers)).any():
        numbers[is_blank] = np.where(blank_rows(table.loc[is_blank, spec.needed]), 1, np.nan)
    if (is_wrong := ~((numbers >= 0) & (numbers <= _MOST_PEOPLE) & (numbers == np.round(numbers)))).any():
        raise InputError(
            f"The count column {spec.count!r} holds {str(column[is_wrong].iloc[0])!r}{in_row(column, is_wrong)}. "
            "A count of people is a whole number of 0 or more. Give sampling weights as dataset.weight."
        )
    return numbers.astype(np.int64)


def count_hints(table: pd.DataFrame, spec: FileSpec) -> list[str]:
    """A hint if the table's first rows look like a table of counts that was not named as one."""
    if spec.count is not None:
        return []
    table = table.head(FIRST_ROWS)
    unnamed = [name for name in table if name not in spec.needed and _COUNT_NAME.fullmatch(name)]
    for name in [*spec.listed("weight"), *unnamed]:
        numbers = pd.to_numeric(
            table[name].astype("str").str.replace(r"[,' ]", "", regex=True), errors="coerce"
        ).dropna()
        if numbers.empty or (numbers % 1).any() or numbers.max() <= 1:
            continue
        # A table of counts has one row for each combination of a few values.
        others = table.drop(columns=name)
        is_tally = not others.duplicated().any() and others.nunique().max() <= len(table) / 2
        if is_tally or (name == spec.weight and _COUNT_NAME.fullmatch(name)):
            effect = "As dataset.weight, it gives intervals" if name == spec.weight else "As it is, the figures are"
            return [
                f"The column {name!r} looks like a count of people. {effect} for one person to a row. "
                f"If it is a count, give it as dataset.count={name}."
            ]
    return []
