"""Reading a block of a CSV file so that every line is a row, is counted as skipped, or is named in an error.

Arrow reads a block that holds only whole rows. Any other is read line by line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairsift.errors import InputError
from fairsift.files.lines import LineJudge, as_table

_LAST_LINES = 10  # of a block: where totals and footnotes stand
_FEED, _RETURN, _QUOTE = b'\n\r"'


class Piece(NamedTuple):
    table: pa.Table
    first_lines: pd.Index  # where each row starts, from 0
    lines: int


@dataclass(frozen=True)
class BlockReader:
    path: Path
    separator: str
    header: list[str]
    judge: LineJudge

    def read_regular(self, block: str, columns: list[str]) -> Piece | None:
        """None unless the block is whole rows and blank lines."""
        # A quote that is still open swallows the row that is added here, and so shows in the count.
        data = block.encode() + f"{self.separator * (len(self.header) - 1)}end\n".encode()
        if self._may_hold_other_lines(block, data):
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=self.header, block_size=len(data) + 1, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    include_columns=columns,
                    column_types=dict.fromkeys(columns, pa.dictionary(pa.int32(), pa.string())),
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        names = pa.array(list(self.judge.names), pa.string())
        if any(pc.is_in(column.chunk(0).dictionary, names).true_count for column in table.columns[:2]):
            return None  # perhaps a repeated header
        codes = np.frombuffer(data, np.uint8)
        is_end = codes == _FEED
        if _RETURN in data:
            is_end[:-1] |= (codes[:-1] == _RETURN) > is_end[1:]
        lines = int(np.count_nonzero(is_end))
        first_lines = pd.RangeIndex(lines) if len(table) == lines else self._first_lines(data, np.flatnonzero(is_end))
        if first_lines is None or len(first_lines) != len(table):
            return None
        return Piece(table[:-1], first_lines[:-1], lines - 1)

    def _may_hold_other_lines(self, block: str, data: bytes) -> bool:
        for line in block[-(2**14) :].splitlines()[1:][-_LAST_LINES:]:
            cells = next(csv.reader([line], delimiter=self.separator))
            if len(cells) >= len(self.header) and (self.judge.is_header(cells) or self.judge.why_no_row(cells, 0)):
                return True
        if not (re.search(b"otal", data) or re.search(b"OTAL", data)):  # twice as quick as `in`
            return False
        mark = f"\\x{ord(self.separator):02x}"
        return pc.match_substring_regex(pa.scalar(data), rf"(?i)(^|[\r\n]){mark}*[^{mark}\r\n]*total").as_py()

    def _first_lines(self, data: bytes, line_ends: np.ndarray) -> pd.Index | None:
        """Where each row starts, among blank lines and cells of several lines. None if such a cell is doubtful."""
        codes = np.frombuffer(data, np.uint8)
        in_quotes = np.searchsorted(np.flatnonzero(codes == _QUOTE), line_ends) % 2 == 1
        if in_quotes[-1]:
            return None
        last = np.flatnonzero(~in_quotes)
        first = np.append(0, last[:-1] + 1)
        starts = np.append(0, line_ends + 1)
        for start, end in zip(starts[first[last > first]], starts[last[last > first] + 1], strict=True):
            if not self._is_one_row(io.StringIO(data[start:end].decode(), newline="").readlines()):
                return None
        return pd.Index(first[~np.isin(codes[starts[first]], [_FEED, _RETURN])])

    def read_by_line(
        self, block: str, rest: Iterator[str], lines_before: int, columns: list[str], skipped: Counter[str]
    ) -> Piece:
        """A quoted cell may run on into the `rest` of the lines."""
        lines = io.StringIO(block, newline="").readlines()
        block_lines, width = len(lines), len(self.header)

        def further_lines() -> Iterator[str]:
            for line in chain(rest, [""]):  # the empty one shows a quote that never closes
                lines.append(line)
                yield line

        reader = csv.reader(chain(lines[:], further_lines()), delimiter=self.separator)
        rows, first_lines = [], []
        while (start := reader.line_num) < block_lines:
            number = lines_before + start + 1
            try:
                cells = next(reader)
            except csv.Error as error:  # a cell of several megabytes
                raise self.stray_quote(number) from error
            if reader.line_num > start + 1 and not self._is_one_row(lines[start : reader.line_num]):
                raise self.stray_quote(number)
            if reason := self.judge.why_no_row(cells, number):
                if len(cells) > 1 or "".join(cells).strip(" \t\x1a"):  # a blank line holds nothing to count
                    skipped[reason] += 1
            elif len(cells) > width and ("".join(cells[width:]).strip() or self.judge.fit(cells)[1]):
                raise InputError(
                    f"Row {number:,} of {self.path} has {len(cells)} cells, but the header has {width}. "
                    f"Put double quotes around any cell that holds {self.separator!r}."
                )
            else:
                rows.append(cells)
                first_lines.append(start)
        table = as_table(rows, {name: self.header.index(name) for name in columns})
        return Piece(table, pd.Index(first_lines, dtype=int), reader.line_num)

    def _is_one_row(self, lines: list[str]) -> bool:
        """Two stray quotes make one cell of all the rows between them. Its lines then look like rows themselves."""
        try:
            records = list(csv.reader(lines, delimiter=self.separator, strict=True))
        except csv.Error:
            return False
        # Where the quotes swallowed the whole sample, nothing is known of the columns but their number.
        widths = [line.count(self.separator) + 1 for line in lines[1:-1]]
        if widths.count(len(self.header)) >= max(3, 0.8 * len(widths)) and len(self.header) > 1:
            return False
        cells, rows = records[0], self.rows_among(lines)
        if len(records) > 1 or len(rows) > 1:
            return False
        if not rows:
            return True
        # One line of a true row may look like it. That line is not wholly inside the quotes, and it cannot
        # hold all the named cells if the line break falls between them.
        broken = next((at for at, cell in enumerate(cells) if "\n" in cell or "\r" in cell), 0)
        alone = rows[0].split(self.separator)
        holds_all = len(alone) == len(self.header) and self.judge.fit(alone)[0] == len(self.judge.named)
        is_between = min(self.judge.named) < broken < max(self.judge.named)
        return '"' in rows[0] and len(cells) == len(self.header) and not (holds_all and is_between)

    def rows_among(self, lines: Iterable[str]) -> list[str]:
        return [line for line in lines if self.judge.resembles_row(line.split(self.separator))]

    def stray_quote(self, number: int) -> InputError:
        return InputError(
            f"Row {number:,} of {self.path} opens a double quote that runs on over the following rows. "
            'Remove it, or close it. Inside a quoted cell, a quote is written twice ("").'
        )
