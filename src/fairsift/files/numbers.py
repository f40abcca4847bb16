"""Numbers as people type them: decimal commas, grouped thousands, currency signs and percentages."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from fairsift.errors import InputError

# A column of numbers or dates reads these as missing. Elsewhere they can be values: "NA" can be a group.
# fmt: off
MISSING_WORDS = (
    "", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "missing", "unknown", "\\n",
    "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "#n/a", "#div/0!", "#value!", "#null!", "#num!",
)
# fmt: on
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_APOSTROPHES = "'\N{RIGHT SINGLE QUOTATION MARK}"
_UNIT = f"[{_SPACES}]*(?:[$€£¥₹%]|USD|EUR|GBP|CHF)[{_SPACES}]*"
_OTHER_MARK = {".": ",", ",": "."}
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # East Asian keyboards type full-width digits
_NO_MISFITS = pd.Series([], dtype="str")
FIRST_ROWS = 10_000  # they settle how a column is read, wherever a batch ends


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's code, and each code's stripped text, which is NaN if it stands for a missing value."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = pd.Series(values).astype("str").str.strip()
    if not texts.str.isascii().all():
        texts = texts.str.translate(_NARROW)
    return codes, texts.mask(texts.str.lower().isin(MISSING_WORDS))


def _read(texts: pd.Series, mark: str) -> pd.Series:
    """The numbers under one decimal mark, NaN where a text does not fit it."""
    bare = texts.str.removeprefix("'").str.replace("\N{MINUS SIGN}", "-")
    bare = bare.str.replace(f"^([-+(]?){_UNIT}", r"\1", regex=True).str.replace(f"{_UNIT}([-)]?)$", r"\1", regex=True)
    bare = bare.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
    grouper = f"[{_OTHER_MARK[mark]}{_SPACES}{_APOSTROPHES}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouper}[0-9]{{2,3}})*{grouper}[0-9]{{3}})"
    fits = bare.str.fullmatch(rf"[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?|-?[Ii]nf")
    plain = bare.where(fits).str.replace(grouper, "", regex=True).str.replace(",", ".")
    is_percent, has_exponent = texts.str.contains("%", regex=False), plain.str.contains("[eEn]")
    # Moving the point in the text, unlike dividing by 100, gives 57% exactly the value of 0.57.
    numbers = plain.mask(is_percent & ~has_exponent, plain + "e-2").astype("float64[pyarrow]").astype(float)
    return numbers.mask(is_percent & has_exponent, numbers / 100)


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


class NumberReader:
    """Reads one column, whole or in batches, and remembers how its numbers are written.

    A number such as 1,770 reads both ways. It follows the column's other numbers, or else the file's `decimal`.
    Once the first rows have settled that, a number that says otherwise is an error.
    """

    def __init__(self, decimal: str | None) -> None:
        self.decimal = decimal
        self.mark: str | None = None  # by which doubtful numbers have been read
        # The first example of each way of writing, by its mark, with its row.
        self._clear: dict[str, str] = {}
        self._doubtful: dict[str, str] = {}
        self._groups_thousands = False
        self._has_started = False

    def parse(self, column: pd.Series) -> tuple[pd.Series, pd.Series]:
        """The column as floats, and the distinct texts that are neither numbers nor missing."""
        if pd.api.types.is_numeric_dtype(column):
            return column, _NO_MISFITS
        is_first, self._has_started = not self._has_started, True
        if (plain := self._parse_plain(column)) is not None:
            return plain, _NO_MISFITS
        if is_first and len(column) > FIRST_ROWS:
            self.parse(column.iloc[:FIRST_ROWS].astype("str"))
        codes, texts = distinct_texts(column)
        point = _read(texts, ".")
        comma = _read(texts, ",") if texts.str.contains("[.,]").any() else point
        doubtful = point.notna() & comma.notna() & (point != comma)
        for mark, ours, theirs in ((".", point, comma), (",", comma, point)):
            has_mark, is_clear = texts.str.contains(mark, regex=False), ours.notna() & theirs.isna()
            for examples, fitting in ((self._clear, is_clear), (self._doubtful, doubtful & has_mark)):
                if mark not in examples and fitting.any():
                    code = fitting.argmax()
                    examples[mark] = f"{texts[code]!r}{in_row(column, codes == code)}"
            self._groups_thousands |= texts[is_clear].str.contains(_OTHER_MARK[mark], regex=False).any()
        if self._doubtful:
            self._settle(column.name, texts[doubtful], point, comma)
        numbers = comma.fillna(point) if self.mark == "," else point.fillna(comma)
        parsed = pd.Series(numbers.to_numpy()[codes], index=column.index, name=column.name)
        return parsed, texts[numbers.isna() & texts.notna()]

    def require(self, column: pd.Series, fix: str = "") -> pd.Series:
        numbers, misfits = self.parse(column)
        if len(misfits):
            where = in_row(column, (column.astype("str").str.strip() == misfits.iloc[0]).to_numpy())
            raise InputError(
                f"The column {column.name!r} must hold numbers, but holds {misfits.iloc[0]!r}{where}. "
                f"Correct or empty such cells{fix}."
            )
        return numbers

    def _parse_plain(self, column: pd.Series) -> pd.Series | None:
        """The usual case, quickly: numbers as programs write them, where no comma has been met."""
        if self.mark == "," or "," in self._clear | self._doubtful:
            return None
        numbers = plain_numbers(column, with_point=self.decimal == "." or "." in self._clear)
        if numbers is not None and not (self._clear and self._doubtful):
            texts = column.cat.categories.astype("str")
            is_doubtful = texts.str.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}([eE].*)?")
            is_clear = texts.str.contains(".", regex=False) & ~is_doubtful
            for examples, fitting in ((self._clear, is_clear), (self._doubtful, is_doubtful)):
                if not examples and (rows := np.append(fitting, False)[column.array.codes]).any():
                    examples["."] = f"{column.iloc[rows.argmax()]!r}{in_row(column, rows)}"
            self.mark = "." if self._doubtful else None
        return numbers

    def _settle(self, name: object, doubtful: pd.Series, point: pd.Series, comma: pd.Series) -> None:
        mark = next(iter(self._clear), self.decimal)
        if len(self._doubtful) > 1 and not self._groups_thousands:
            clash = list(self._doubtful.values())
        elif len(self._clear) > 1:
            clash = list(self._clear.values())
        elif self.mark not in (None, mark):
            clash = [*self._doubtful.values(), *self._clear.values()]
        elif mark is None:
            code = doubtful.index[0]
            raise InputError(
                f"In the column {name!r}, {doubtful[code]!r} could be {point[code]:g} or {comma[code]:g}. "
                "Set dataset.decimal to '.' or ',' to name the decimal mark."
            )
        else:
            self.mark = mark
            return
        raise InputError(
            f"The column {name!r} holds both {clash[0]} and {clash[-1]}, so its decimal mark is unclear. "
            "Write all its numbers with one mark, and name it in dataset.decimal."
        )


def plain_numbers(column: pd.Series, *, with_point: bool) -> pd.Series | None:
    """A file's column as floats, if it is written as programs write numbers."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return None
    decimals = r"(\.[0-9]+)?([eE][-+]?[0-9]+)?" if with_point else ""
    texts = pd.Series(column.cat.categories).astype("str")
    if not texts.str.fullmatch(f"(-?(0|[1-9][0-9]*){decimals})?").all():
        return None
    numbers = texts.mask(texts == "").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return pd.Series(np.append(numbers, np.nan)[column.array.codes], index=column.index, name=column.name)


def in_row(column: pd.Series, chosen: np.ndarray) -> str:
    """For a message: where the first chosen cell is. A file's rows are indexed by their numbers, which start at 1."""
    is_numbered = column.index.dtype.kind == "i" and column.index.min() > 0
    return f" in row {column.index[chosen.argmax()]:,}" if is_numbered else ""


def parse_numbers(column: pd.Series, decimal: str | None) -> tuple[pd.Series, pd.Series]:
    return NumberReader(decimal).parse(column)


def require_numbers(column: pd.Series, decimal: str | None, fix: str = "") -> pd.Series:
    return NumberReader(decimal).require(column, fix)
