"""One column that a model reads, and how a file's or a request's cells become it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairsift.common.limits import MAX_CATEGORIES
from fairsift.data.labels import label_key
from fairsift.data.values import column_kind, factorize, spelling
from fairsift.errors import InputError
from fairsift.files.dates import parse_dates
from fairsift.files.features import as_text
from fairsift.files.header import find_column
from fairsift.files.numbers import parse_numbers, require_numbers

# "category" is text as fairsift tidies it; "text" is text as typed; "unknown" is whatever pandas would make of it.
Kind = Literal["number", "date", "category", "text", "boolean", "unknown"]

# fmt: off
PANDAS_MISSING = frozenset([
    "", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>", "N/A", "NA",
    "NULL", "NaN", "None", "n/a", "nan", "null",
])
# fmt: on


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = "unknown"
    dtype: str | None = None  # the pandas type that the model was given
    categories: tuple[Any, ...] | None = None  # if they are few enough to list
    real_words: tuple[str, ...] = ()  # texts such as "NA" that are values here, though pandas reads them as missing

    @classmethod
    def from_file(cls, cells: pd.Series) -> "Column":
        """Of a column that fairsift itself typed."""
        if (kind := column_kind(cells)) != "category":
            return cls(str(cells.name), "date" if kind == "date" else "number")
        known = sorted(set(map(label_key, factorize(cells)[1])))
        return cls(str(cells.name), "category", categories=tuple(known) if len(known) <= MAX_CATEGORIES else None)

    @classmethod
    def from_frame(cls, cells: pd.Series) -> "Column":
        """Of a column as the user gave it."""
        name, dtype = str(cells.name), str(cells.dtype)
        values = cells.cat.categories if dtype == "category" else cells
        kinds: dict[str, Kind] = {"string": "text", "boolean": "boolean", "datetime64": "date"}
        kinds |= dict.fromkeys(("integer", "floating", "mixed-integer-float"), "number")
        kind = kinds.get(pd.api.types.infer_dtype(values), "unknown")
        words = tuple(sorted(set(values[values.isin(PANDAS_MISSING)]))) if kind == "text" else ()
        # A model may read a category by its code, so their order is part of the type.
        is_listed = dtype == "category" and kind in ("text", "number", "boolean")
        return cls(name, kind, dtype, tuple(values.tolist()) if is_listed else None, words)

    def read(self, cells: pd.Series, decimal: str | None, dayfirst: bool | None) -> pd.Series:
        """The cells, which may be text, in the type that the model expects."""
        match self.kind:
            case "category":
                return as_text(cells)
            case "number":
                values = require_numbers(cells, decimal)
            case "date":
                values = _dates(cells, dayfirst)
            case "boolean":
                values = _booleans(cells)
            case "text":
                values = _texts(cells, PANDAS_MISSING.difference(self.real_words))
            case _:
                is_text = (settled := self.settled(cells, decimal)).kind != "unknown"
                return settled.read(cells, decimal, dayfirst) if is_text else cells
        return self._in_dtype(values)

    def settled(self, cells: pd.Series, decimal: str | None) -> "Column":
        """This column with the kind that pandas would give the cells, if they are a file's text."""
        if self.kind != "unknown" or not holds_file_text(cells):
            return self
        texts = pd.Series(cells.cat.categories, name=cells.name)
        given = texts[~texts.isin(PANDAS_MISSING)]
        if len(given) and given.str.lower().isin(["true", "false"]).all():
            return replace(self, kind="boolean", dtype=self.dtype or "bool")
        if _are_numbers(given, decimal):
            is_whole = len(given) == len(texts) and given.str.fullmatch(r"\s*[-+]?\d{1,18}\s*").all()
            return replace(self, kind="number", dtype=self.dtype or ("int64" if is_whole else "float64"))
        return replace(self, kind="text")

    def _in_dtype(self, values: pd.Series) -> pd.Series:
        if self.dtype is None:
            return values
        if self.dtype == "category":
            if self.categories is None:
                is_whole = self.kind == "number" and not (values.dropna() % 1).any()
                return (values.astype("Int64") if is_whole else values).astype("category")
            codes = pd.Index(self.categories).get_indexer(values)
            return pd.Series(pd.Categorical.from_codes(codes, self.categories), values.index, name=values.name)
        dtype = pd.api.types.pandas_dtype(self.dtype)
        if self.kind == "date":
            return pd.to_datetime(values, utc=True).dt.tz_convert(getattr(dtype, "tz", None)).astype(dtype)
        try:
            typed = values.astype(dtype)
        except (ValueError, TypeError):
            return values
        # A gap, a fraction or a large number does not fit every type, and must not be cut to fit.
        return values if dtype.kind in "biu" and not (typed == values).all() else typed


def read_columns(
    columns: Sequence[Column], table: pd.DataFrame, decimal: str | None, dayfirst: bool | None
) -> pd.DataFrame:
    """Just these columns of the table, under their own names and in their own types."""
    return pd.DataFrame({c.name: c.read(table[find_input(c.name, table.columns)], decimal, dayfirst) for c in columns})


def find_input(name: str, available: Iterable[Any]) -> Any:
    """Which of the available columns is the one that the model calls `name`."""
    labels = list(available)
    if labels.count(name) > 1:
        raise InputError(f"There are two columns named {name!r}. Rename or remove one.")
    if name in labels:
        return name
    spelled = {spelling(label): label for label in labels}
    # LightGBM writes a name's spaces as underscores.
    underscored = {text.replace(" ", "_"): label for text, label in spelled.items()}
    if name in underscored:
        return underscored[name]
    return spelled[find_column(name, list(spelled), "A column that the model needs")]


def holds_file_text(cells: pd.Series) -> bool:
    """files/ gives text as categories."""
    return isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.inferred_type in ("string", "empty")


def _are_numbers(texts: pd.Series, decimal: str | None) -> bool:
    if decimal == ",":
        return parse_numbers(texts, decimal)[1].empty
    return bool(texts.str.fullmatch(r"\s*[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[Ii]nf)\s*").all())


def _texts(cells: pd.Series, missing: frozenset[str]) -> pd.Series:
    codes, values = pd.factorize(cells)
    # A workbook, or JSON with gaps, holds the code 12 as 12.0.
    spelled = [f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value) for value in values]
    texts = pd.array([None if text in missing else text for text in spelled], dtype="str")
    return pd.Series(texts.take(codes, allow_fill=True), cells.index, name=cells.name)


def _booleans(cells: pd.Series) -> pd.Series:
    codes, texts = pd.factorize(_texts(cells, PANDAS_MISSING))
    keys = [label_key(text) for text in texts]
    if misfits := [text for text, key in zip(texts, keys, strict=True) if key not in ("0", "1")]:
        raise InputError(f"The column {cells.name!r} must hold true or false, but holds {misfits[0]!r}. Correct it.")
    values = np.array([*(key == "1" for key in keys), np.nan], dtype=object)
    return pd.Series(values[codes], cells.index, name=cells.name).infer_objects()


def _dates(cells: pd.Series, dayfirst: bool | None) -> pd.Series:
    if (dates := parse_dates(cells, dayfirst)) is None:
        raise InputError(f"The column {cells.name!r} must hold dates, as in training. Write them like 2024-12-31.")
    return dates
