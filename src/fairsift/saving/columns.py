"""One column that a model reads, and how a file's or a request's cells become it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from types import NoneType
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairsift.common.limits import MAX_CATEGORIES
from fairsift.data.identifiers import lists_people
from fairsift.data.labels import label_key
from fairsift.data.values import column_kind, factorize, spelling
from fairsift.errors import InputError
from fairsift.files.dates import parse_dates
from fairsift.files.features import as_text
from fairsift.files.header import find_column
from fairsift.files.numbers import NumberReader, parse_numbers

# "category" is text as fairsift tidies it; "text" is text as typed; "unknown" is whatever pandas would make of it.
# "banded" is numbers that are cut into groups, among which words such as "not disclosed" may stand.
# "code" is unknown too, but read by its spelling, so 01234 and 1234 differ. CatBoost keeps only their hashes.
Kind = Literal["number", "date", "category", "text", "boolean", "banded", "unknown", "code"]
OPEN_KINDS = ("unknown", "code")  # the file settles these

# fmt: off
PANDAS_MISSING = frozenset([
    "", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>", "N/A", "NA",
    "NULL", "NaN", "None", "n/a", "nan", "null",
])
# fmt: on
_BOOLEANS = ["true", "false"]
_WHOLE = r"\s*[-+]?\d{1,19}\s*"
_ZERO_LED = r"\s*0\d+\s*"
_NUMBER = r"\s*[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[Ii]nf)\s*"
_NO_MONTH = r"(?:1[3-9]|2\d|3[01])[-/.]"
_DAY_FIRST, _MONTH_FIRST = rf"\s*{_NO_MONTH} ?\d", rf"\s*\d\d?[-/.] ?{_NO_MONTH}"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = "unknown"
    dtype: str | None = None  # the pandas type that the model was given
    categories: tuple[Any, ...] | None = None  # if they are few, or their order matters
    real_words: tuple[str, ...] = ()  # texts such as "NA" that are values here, though pandas reads them as missing
    dayfirst: bool | None = None  # if the file in hand shows it
    none_for_gaps: bool = False  # in text. To an encoder, None and NaN are two categories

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
        is_listed = dtype == "category" and kind in ("text", "number", "boolean") and not lists_people(cells)
        has_none = dtype == "object" and has_none_for_gaps(cells[cells.isna()])
        return cls(name, kind, dtype, tuple(values.tolist()) if is_listed else None, words, none_for_gaps=has_none)

    @classmethod
    def from_dtype(cls, name: str, dtype: Any) -> "Column":
        """Of an entry in a mitigator's `dtypes_in_`."""
        if dtype is str:
            return cls(name, "text", "object")
        return cls.from_frame(pd.Series([], dtype=dtype, name=name))

    def read(self, cells: pd.Series, decimal: str | None, dayfirst: bool | None) -> pd.Series:
        """The cells, which may be text, in the type that the model expects."""
        match self.kind:
            case "category":
                return as_text(cells)
            case "number":
                values = exact_numbers(cells, NumberReader(decimal))
            case "banded":
                values, misfits = parse_numbers(cells, decimal)
                if len(misfits):
                    texts = cells.astype("str").str.strip()
                    return values.astype(object).mask(texts.isin(misfits), texts)
            case "date":
                values = _dates(cells, dayfirst if self.dayfirst is None else self.dayfirst)
            case "boolean":
                values = _booleans(cells)
            case "text":
                values = _texts(cells, PANDAS_MISSING.difference(self.real_words))
            case _:
                if holds_file_text(cells):
                    return self.settled(self.clues(cells, decimal), decimal).read(cells, decimal, dayfirst)
                values = cells
        return self._in_dtype(values)

    def accept(self, cells: pd.Series, decimal: str | None, dayfirst: bool | None) -> pd.Series:
        """As `read`, for a caller's own column, which is left alone unless its type is known to be wrong."""
        if str(cells.dtype) == self.dtype:
            return cells
        return self._in_dtype(cells) if self.kind in OPEN_KINDS else self.read(cells, decimal, dayfirst)

    def clues(self, cells: pd.Series, decimal: str | None) -> list[str]:
        """A few of a file's texts, from which `settled` concludes the same as from all of them."""
        if not holds_file_text(cells):
            return []
        texts = pd.Series(cells.cat.remove_unused_categories().cat.categories, dtype="str", name=cells.name)
        if self.kind == "date":
            return [text for order in (_DAY_FIRST, _MONTH_FIRST) for text in texts[texts.str.match(order)][:1]]
        given = texts[~texts.isin(PANDAS_MISSING)]
        is_whole = given.str.fullmatch(_WHOLE)
        words = _misfits(given[~is_whole], decimal)
        examples = (
            given[is_whole],
            given[given.str.fullmatch(_ZERO_LED)] if self.kind == "code" else given[:0],
            given[~is_whole & ~given.isin(words)],
            words,
            words[~words.str.lower().isin(_BOOLEANS)],
        )
        has_gaps = len(given) < len(texts) or cells.hasnans
        return [""] * has_gaps + [text for some in examples for text in some[:1]]

    def settled(self, clues: list[str], decimal: str | None) -> "Column":
        """This column with the order of its dates, or with the kind that pandas would give it."""
        texts = pd.Series(clues, dtype="str", name=self.name)
        if self.kind == "date":
            _dates(texts, None)  # refuses a mixture of orders
            return replace(self, dayfirst=bool(texts.str.match(_DAY_FIRST).any())) if clues else self
        given = texts[texts != ""]
        if len(given) and given.str.lower().isin(_BOOLEANS).all():
            return replace(self, kind="boolean", dtype=self.dtype or "bool")
        if _misfits(given, decimal).empty:
            if self.kind == "code" and len(codes := given[given.str.fullmatch(_ZERO_LED)]):
                raise InputError(
                    f"The column {self.name!r} holds codes such as {codes.iloc[0]!r}, and the model does not show "
                    "whether it learned them as text or as numbers. Save it with MLflow and a signature."
                )
            dtype = "int64" if texts.str.fullmatch(_WHOLE).all() else "float64"
            return replace(self, kind="number", dtype=self.dtype or dtype)
        return replace(self, kind="text")

    def _in_dtype(self, values: pd.Series) -> pd.Series:
        if self.none_for_gaps and (values.dtype.kind == "O" or values.isna().all()):
            return values.astype(object).where(values.notna(), None)
        if self.dtype is None:
            return values
        if self.dtype == "category":
            if self.categories is None:
                typed = values.astype("category")
                names = typed.cat.categories
                is_whole = names.dtype.kind == "f" and not (names % 1).any()
                return typed.cat.rename_categories(names.astype("int64")) if is_whole else typed
            unseen = values[~values.isin(self.categories)].dropna().unique().tolist()
            categories = pd.Index([*self.categories, *unseen])
            codes = categories.get_indexer(values)
            return pd.Series(pd.Categorical.from_codes(codes, categories), values.index, name=values.name)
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
    if isinstance(available, pd.Index) and available.is_unique and name in available:  # quick on a wide table
        return name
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


def exact_numbers(cells: pd.Series, reader: NumberReader) -> pd.Series:
    """Floats, unless they would lose the last digits of whole numbers, as of a hashed code."""
    numbers = reader.require(cells)
    if holds_file_text(cells) and numbers.abs().max() >= 2**53 and cells.astype("str").str.fullmatch(_WHOLE).all():
        return pd.to_numeric(cells.astype("str"))
    return numbers


def is_misread(text: str) -> bool:
    """Whether pandas may read it as a number, a boolean or a gap."""
    return bool(re.fullmatch(_NUMBER, text)) or text.lower() in _BOOLEANS or text in PANDAS_MISSING


def has_none_for_gaps(values: Iterable[Any]) -> bool:
    return {type(value) for value in values if pd.isna(value)} == {NoneType}


def _misfits(texts: pd.Series, decimal: str | None) -> pd.Series:
    """The texts that are no numbers."""
    return parse_numbers(texts, decimal)[1] if decimal == "," else texts[~texts.str.fullmatch(_NUMBER)]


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
