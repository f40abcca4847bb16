"""Whether XGBoost will find a column's categories under the codes that it learned.

From version 3.1 it records their names, and matches by them. But it cuts UTF-8 by the lengths in characters, which
garbles a name that is not ASCII and all that follow. Where names fail, it silently goes by position.
"""

from itertools import accumulate, pairwise
from typing import Any

import pandas as pd
import pyarrow as pa

from fairsift.errors import InputError

Recorded = list[Any] | None  # bytes for text, or whole numbers. None if it recorded none


def recorded_categories(booster: Any) -> dict[str, Recorded]:
    """For each column that it was given as pandas' categories."""
    if not (booster.feature_names and "c" in (booster.feature_types or ())):
        return {}
    recorded: dict[str, Recorded] = {}
    arrays = booster.get_categories(export_to_arrow=True).to_arrow()
    for name, kind, (_, names) in zip(booster.feature_names, booster.feature_types, arrays, strict=True):
        if names is not None:
            recorded[name] = (names.cast(pa.binary()) if pa.types.is_string(names.type) else names).to_pylist()
        elif kind == "c" and "q" not in booster.feature_types:  # "q" is typed by hand, beside columns of codes
            recorded[name] = None
    return recorded


def legible(recorded: Recorded) -> list[Any] | None:
    """The categories, if the record can be trusted."""
    if recorded is None or not all(isinstance(name, int) or name.isascii() for name in recorded):
        return None
    return [name if isinstance(name, int) else name.decode() for name in recorded]


def check_categories(column: pd.Series, recorded: Recorded) -> None:
    """Refuse a column whose categories would be taken for others."""
    fix = "Call fairsift.run(..., prefit=True) in Python, with the column in its training dtype."
    if recorded is None:
        raise InputError(
            f"This XGBoost model did not record the categories of {column.name!r}, as none did before version 3.1. "
            f"Train it again with a later version. Or else: {fix}"
        )
    names = [str(name) for name in column.astype("category").cat.categories]
    text = "".join(names).encode()
    garbled = [text[start:stop] for start, stop in pairwise(accumulate(map(len, names), initial=0))]
    if garbled != recorded and not {name.encode() for name in names} <= set(recorded):
        raise InputError(
            f"XGBoost matches the categories of {column.name!r} by position, since some are not ASCII, and the file's "
            f"{len(names)} are not its {len(recorded)} in sorted order. Give rows with every category. Or else: {fix}"
        )
