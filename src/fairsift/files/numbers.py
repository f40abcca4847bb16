"""Numbers as people type them: decimal commas, grouped thousands, currency signs and percentages."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from fairsift.errors import InputError

# Only a column of numbers or dates reads these as missing. Elsewhere they are values: "NA" can be a group.
# fmt: off
_MISSING_WORDS = [
    "", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "missing", "unknown", "\\n",
    "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "#n/a", "#div/0!", "#value!", "#null!", "#num!",
]
# fmt: on
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
_OTHER_MARK = {".": ",", ",": "."}


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's code, and each code's stripped text, which is NaN if it stands for a missing value."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    texts = pd.Series(found).astype("str").str.strip()
    return codes, texts.mask(texts.str.lower().isin(_MISSING_WORDS))


def _read(texts: pd.Series, mark: str) -> pd.Series:
    """The numbers under one decimal mark, NaN where a text does not fit it."""
    bare = texts.str.replace(r"^'|\s*[$€£¥₹%]\s*|^(?:USD|EUR|GBP|CHF) ?| ?(?:USD|EUR|GBP|CHF)$", "", regex=True)
    bare = bare.str.replace("\N{MINUS SIGN}", "-").str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
    grouper = f"[{_OTHER_MARK[mark]}{_SPACES}]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{grouper}\d{{2,3}})*{grouper}\d{{3}})"
    fits = bare.str.fullmatch(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|-?[Ii]nf")
    plain = bare.where(fits).str.replace(grouper, "", regex=True).str.replace(",", ".")
    # Moving the point in the text, unlike dividing by 100, gives 57% exactly the value of 0.57.
    is_percent = texts.str.contains("%", regex=False) & ~plain.str.contains("[eE]")
    return plain.mask(is_percent, plain + "e-2").astype("float64[pyarrow]").astype(float)


def decimal_mark(rows: Iterable[Sequence[str]]) -> str | None:
    """The mark that a file's unambiguous numbers use, if they agree."""
    texts = pd.Series(list({cell.strip() for row in rows for cell in row if "." in cell or "," in cell}), dtype="str")
    point, comma = (_read(texts, mark).notna() for mark in ".,")
    marks = [
        mark
        for mark, only in ((".", point & ~comma), (",", comma & ~point))
        if texts[only].str.contains(mark, regex=False).any()
    ]
    return marks[0] if len(marks) == 1 else None


def parse_numbers(column: pd.Series, decimal: str | None) -> tuple[pd.Series, pd.Series]:
    """The column as floats, and the distinct texts that are neither numbers nor missing."""
    if pd.api.types.is_numeric_dtype(column):
        return column, pd.Series([], dtype="str")
    codes, texts = distinct_texts(column)
    if texts.dropna().str.fullmatch(r"-?\d+" if decimal != "." else r"-?\d+(\.\d+)?").all():
        numbers = texts.astype("float64[pyarrow]").astype(float)  # the usual case needs no choice
    else:
        point, comma = _read(texts, "."), _read(texts, ",")
        differ = point.notna() & comma.notna() & (point != comma)
        mark = decimal if point.count() == comma.count() else ".,"[int(comma.count() > point.count())]
        if mark is None and differ.any():
            text = texts[differ].iloc[0]
            raise InputError(
                f"In the column {column.name!r}, {text!r} could be {point[differ].iloc[0]:g} or "
                f"{comma[differ].iloc[0]:g}. Set dataset.decimal to '.' or ',' to name the decimal mark."
            )
        numbers = comma if mark == "," else point
        if not differ.any():  # then a column typed with both marks is still clear
            numbers = point.fillna(comma)
    parsed = pd.Series(numbers.to_numpy()[codes], index=column.index, name=column.name)
    return parsed, texts[numbers.isna() & texts.notna()]


def require_numbers(column: pd.Series, decimal: str | None, fix: str = "") -> pd.Series:
    numbers, misfits = parse_numbers(column, decimal)
    if len(misfits):
        raise InputError(
            f"The column {column.name!r} must hold numbers, but holds {misfits.iloc[0]!r}. "
            f"Correct or empty such cells{fix}."
        )
    return numbers
