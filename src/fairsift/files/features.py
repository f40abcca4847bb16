"""Deciding what each remaining column is: a number, a date, a category, or no feature at all."""

import re

import numpy as np
import pandas as pd

from fairsift.data.values import factorize, spelling
from fairsift.errors import InputError
from fairsift.files.dates import parse_dates
from fairsift.files.numbers import distinct_texts, parse_numbers, require_numbers
from fairsift.files.source import TableSource
from fairsift.files.spec import FileSpec

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|no|nr|number|index|row)($|[\W_])|^\(column |^unnamed)|I[Dd]$")
_FEW_VALUES = 20


def type_features(
    table: pd.DataFrame, source: TableSource, spec: FileSpec, *, strict: bool
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The usable columns, typed, and the reason for leaving out each of the others.

    A column that cannot be read is an error if `strict`, and is otherwise left out.
    """
    features, left_out = {}, {}
    for name, column in table.items():
        if name in spec.roles:
            if spec.roles[name] != "target":
                left_out[name] = f"the {spec.roles[name]}"
        elif name in spec.listed("drop"):
            left_out[name] = "listed in dataset.drop"
        elif name in spec.listed("sensitive") and not spec.keep_sensitive:
            left_out[name] = "sensitive attribute"
        elif name in source.twins and column.equals(table[source.twins[name]]):
            left_out[name] = f"a copy of {source.twins[name]!r}"
        else:
            try:
                typed = (
                    as_text(column)
                    if name in spec.listed("categorical")
                    else _typed(column, source.decimal, spec.dayfirst)
                )
            except InputError as error:
                if strict:
                    raise
                left_out[name] = f"unreadable. {error}"
                continue
            if (reason := _why_useless(typed, insisted=name in spec.listed("categorical"))) is None:
                features[name] = typed
            elif typed.count() or not name.startswith("(column "):
                left_out[name] = reason
    return pd.DataFrame(features, index=table.index), left_out


def as_text(column: pd.Series) -> pd.Series:
    """Categories in their commonest spelling, with blank cells missing."""
    codes, found = factorize(column)
    values = pd.Categorical.from_codes(codes, pd.Index([spelling(value) for value in found], dtype="str"))
    return pd.Series(values, index=column.index, name=column.name)


def _typed(column: pd.Series, decimal: str | None, dayfirst: bool | None) -> pd.Series:
    if pd.api.types.is_bool_dtype(column):
        return as_text(column)
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    texts = distinct_texts(column)[1].dropna()
    if texts.str.contains(r"\d").mean() < 0.9 or texts.str.fullmatch(r"0\d+").any():  # 01234 is a code
        return as_text(column)
    numbers, misfits = parse_numbers(column, decimal)
    if misfits.empty:
        return numbers
    if len(texts) > _FEW_VALUES and len(misfits) < 0.1 * len(texts):
        # A few typos must not turn a column of numbers into categories.
        require_numbers(column, decimal, ", or list the column in dataset.categorical or dataset.drop")
    dates = parse_dates(column, dayfirst)
    return as_text(column) if dates is None else dates


def _why_useless(column: pd.Series, *, insisted: bool) -> str | None:
    filled, distinct = column.count(), column.nunique()
    if filled == 0:
        return "empty, or not plain values"
    if distinct == 1 and filled == len(column):
        return "the same in every row"
    if insisted or distinct <= _FEW_VALUES / 2:
        return None
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "an identifier or free text: most values differ" if distinct > filled / 2 else None
    if pd.api.types.is_numeric_dtype(column) and distinct == len(column) and not np.any(column % 1):
        # Row numbers stay mostly consecutive when some rows have been dropped.
        is_numbering = np.median(np.diff(np.sort(column))) == 1
        if is_numbering or _ID_NAME.search(str(column.name)):
            return "an identifier: a different whole number in every row"
    return None
