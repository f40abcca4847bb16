"""CSV, TSV and their relatives. Every cell is read as text, and typed later by column.

Arrow reads a block in which each line is one whole row. Any other block is read line by line, so that every
line is a row, is counted as skipped, or is named in an error.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairsift.errors import InputError
from fairsift.files.header import HEADER_SEARCH_ROWS, find_header
from fairsift.files.lines import LineJudge, as_table
from fairsift.files.numbers import decimal_mark
from fairsift.files.source import Batch, TableSource
from fairsift.files.spec import ReadOptions
from fairsift.files.text import TextFile, blocks

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = HEADER_SEARCH_ROWS + 400
_LONGEST_CELL = 2**22
_LAST_LINES = 10  # of a block: where totals and footnotes stand


class DelimitedFile(TableSource):
    def __init__(self, path: Path, wanted: list[str], options: ReadOptions) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        self._text = TextFile(path, options.encoding)
        readings = {separator: _first_rows(self._text.start, separator) for separator in _SEPARATORS}
        fits = {separator: find_header(rows, wanted) for separator, (rows, _) in readings.items()}
        self.separator = max(fits, key=lambda separator: fits[separator][0])
        (rows, line_ends), position = readings[self.separator], fits[self.separator][1]
        header, body = rows[position], [row for row in rows[position + 1 :] if len(row) > 1]
        self._header_lines = line_ends[position]
        # A closing separator may stand on the header alone, or on the rows alone.
        width = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
        if not any(cell.strip() for row in (header, *body) for cell in row[min(width, len(header)) :]):
            header = (header + [""] * width)[:width]
        self._judge = LineJudge(header, body, wanted)
        # A stray quote in or above the header must not hide the first rows.
        for start, end in pairwise([0, *line_ends[: position + 1]]):
            if end > start + 1 and not body:
                raise self._stray_quote(start + 1)
            if end > start + 1:
                lines = list(islice(io.StringIO(self._text.start, newline=""), start + 1, end))
                self._refuse_swallowed_rows(lines, start + 1, least=1)

        decimal = options.decimal or decimal_mark(body) or ("." if self.separator == "," else None)
        super().__init__(path, header, self._text.estimated_lines, decimal)

    def _batches(self, part: Any, columns: list[str], skipped: Counter[str], rows: int | None) -> Iterator[Batch]:
        with self._text.opened() as file:
            lines_read = len(list(islice(file, self._header_lines)))
            for block in blocks(file):
                if (table := self._read_regular(block, columns)) is not None:
                    numbers, lines = pd.RangeIndex(len(table)) + lines_read + 1, len(table)
                else:
                    table, numbers, lines = self._read_by_line(block, file, lines_read, columns, skipped)
                lines_read += lines
                yield table, numbers

    def _read_regular(self, block: str, columns: list[str]) -> pa.Table | None:
        """None unless each line is one whole row."""
        # A quote that is still open swallows the row that is added here, and so shows in the count.
        data = (block + self.separator * (len(self.columns) - 1) + "end\n").encode()
        if self._may_hold_other_lines(block, data):
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=self.columns, block_size=len(data) + 1, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    include_columns=columns,
                    column_types=dict.fromkeys(columns, pa.dictionary(pa.int32(), pa.string())),
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        names = pa.array([name for name in self._judge.header if name], pa.string())
        for chunk in (chunk for column in table.columns[:2] for chunk in column.chunks):
            if pc.any(pc.is_in(chunk.dictionary, names)).as_py():  # a repeated header
                return None
        return table.slice(0, len(table) - 1) if len(table) == _count_lines(data) else None

    def _may_hold_other_lines(self, block: str, data: bytes) -> bool:
        for line in block[-(2**14) :].splitlines()[1:][-_LAST_LINES:]:
            cells = next(csv.reader([line], delimiter=self.separator))
            if self._judge.is_header(cells) or self._judge.why_no_row(cells, 0):
                return True
        if b"otal" not in data and b"OTAL" not in data:
            return False
        mark = f"\\x{ord(self.separator):02x}"
        return pc.match_substring_regex(pa.scalar(data), rf"(?i)(^|[\r\n]){mark}*[^{mark}\r\n]*total").as_py()

    def _read_by_line(
        self, block: str, rest: IO[str], lines_before: int, columns: list[str], skipped: Counter[str]
    ) -> tuple[pa.Table, pd.Index, int]:
        """The block's rows, their numbers, and how many lines that took. A quoted cell may run on into `rest`."""
        lines = io.StringIO(block, newline="").readlines()
        block_lines, width = len(lines), len(self.columns)

        def further_lines() -> Iterator[str]:
            for line in chain(iter(rest.readline, ""), [""]):  # the empty one shows a quote that never closes
                lines.append(line)
                yield line

        reader = csv.reader(chain(lines[:], further_lines()), delimiter=self.separator)
        rows, numbers = [], []
        while (start := reader.line_num) < block_lines:
            number = lines_before + start + 1
            try:
                cells = next(reader)
                if reader.line_num > start + 1:
                    list(csv.reader(lines[start : reader.line_num], delimiter=self.separator, strict=True))
                    self._refuse_swallowed_rows(lines[start : reader.line_num], number, 1 + (len(cells) == width))
            except csv.Error as error:
                raise self._stray_quote(number) from error
            if reason := self._judge.why_no_row(cells, number):
                if len(cells) > 1 or "".join(cells).strip(" \t\x1a"):  # a blank line holds nothing to count
                    skipped[reason] += 1
            elif len(cells) > width and ("".join(cells[width:]).strip() or not self._judge.fits_wholly(cells)):
                raise InputError(
                    f"Row {number:,} of {self.path} has {len(cells)} cells, but the header has {width}. "
                    f"Put double quotes around any cell that holds {self.separator!r}."
                )
            else:
                rows.append(cells)
                numbers.append(number)
        table = as_table(rows, {name: self.columns.index(name) for name in columns})
        return table, pd.Index(numbers, dtype=int), reader.line_num

    def _refuse_swallowed_rows(self, lines: list[str], number: int, least: int) -> None:
        """Two stray quotes make one cell of all the rows between them. `least` such rows show it."""
        if sum(self._judge.resembles_row(line.split(self.separator)) for line in lines) >= least:
            raise self._stray_quote(number)

    def _stray_quote(self, number: int) -> InputError:
        return InputError(
            f"Row {number:,} of {self._text.path} opens a double quote that runs on over the following rows. "
            'Remove it, or close it. Inside a quoted cell, a quote is written twice ("").'
        )


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    is_feed = codes == ord("\n")
    lone_returns = np.count_nonzero((codes[:-1] == ord("\r")) > is_feed[1:]) if b"\r" in data else 0
    return int(np.count_nonzero(is_feed) + lone_returns)


def _first_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(text[: 2**21], newline=""), delimiter=separator)
    rows, line_ends = [], []
    for row in islice(reader, _SAMPLE_ROWS):
        rows.append(row)
        line_ends.append(reader.line_num)
    return rows or [[]], line_ends or [0]
