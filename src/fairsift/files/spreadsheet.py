"""Excel and OpenDocument workbooks. Cells become text, so that they are typed just as a CSV file's are."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from fairsift.errors import InputError, listing, suggestion
from fairsift.files.header import HEADER_SEARCH_ROWS, find_header
from fairsift.files.lines import LineJudge, as_table
from fairsift.files.numbers import decimal_mark
from fairsift.files.source import Batch, TableSource, unreadable
from fairsift.files.spec import ReadOptions

_SAMPLE_ROWS = 500


class Spreadsheet(TableSource):
    def __init__(self, path: Path, wanted: list[str], options: ReadOptions) -> None:
        try:
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            if options.sheet is not None and str(options.sheet) not in book.sheet_names:
                raise InputError(f"dataset.sheet is {options.sheet!r}. {suggestion(options.sheet, book.sheet_names)}")
            names = book.sheet_names if options.sheet is None else [str(options.sheet)]
            knows_merges = path.suffix.lower() != ".ods"  # the reader does not offer them there
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=knows_merges) for name in names}
        except CalamineError as error:
            raise unreadable(path, error) from error
        fits = {name: find_header(sheet.to_python(nrows=HEADER_SEARCH_ROWS), wanted) for name, sheet in sheets.items()}
        complete = [name for name, (fit, _) in fits.items() if fit[0] == 2 * len(set(wanted))]
        if len(complete) > 1:
            raise InputError(f"The sheets {listing(complete)} all hold these columns. Set dataset.sheet to one.")
        chosen = max(fits, key=lambda name: fits[name][0])
        sheet, header_at = sheets[chosen], fits[chosen][1]
        rows = sheet.to_python()
        if not rows:
            raise InputError(f"{path} is empty. Give a workbook with a header and rows.")
        if knows_merges:
            _fill_merged(rows, sheet, header_at)
        header, body = rows[header_at], rows[header_at + 1 :]
        typed = ([cell for cell in row if isinstance(cell, str)] for row in body[:_SAMPLE_ROWS])
        super().__init__(path, header, len(body), options.decimal or decimal_mark(typed))
        top = sheet.start[0] if sheet.start else 0
        texts = [list(map(_text, row)) for row in body]
        self._judge = LineJudge(list(map(_text, header)), texts[:_SAMPLE_ROWS], wanted)
        self._lines = dict(enumerate(texts, start=top + header_at + 2))  # by the sheet's row numbers

    def _batches(self, part: Any, columns: list[str], skipped: Counter[str], rows: int | None) -> Iterator[Batch]:
        reasons = {number: self._judge.why_no_row(cells, number) for number, cells in self._lines.items()}
        skipped.update(filter(None, reasons.values()))
        kept = [number for number, reason in reasons.items() if reason is None]
        positions = {name: self.columns.index(name) for name in columns}
        yield as_table([self._lines[number] for number in kept], positions), pd.Index(kept, dtype=int)


def _fill_merged(rows: list[list[Any]], sheet: Any, header_at: int) -> None:
    """A cell that is merged over several rows shows its value in all of them, but only the first stores it."""
    top, left = sheet.start
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if first - top > header_at and 0 <= column - left < len(rows[0]):
            for above, row in pairwise(rows[first - top : last - top + 1]):
                row[column - left] = above[column - left]


def _text(cell: Any) -> str:
    text = str(cell)
    if not isinstance(cell, float):
        return text
    # A fourth decimal keeps the true number 1.234 from ever being read as thousands.
    return f"{text}0" if text[-4:-3] == "." else text.removesuffix(".0")
