"""CSV, TSV and their relatives. Every cell is read as text, and typed later by column."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fairsift.files.csv_blocks import BlockReader, Piece
from fairsift.files.header import HEADER_SEARCH_ROWS, find_header
from fairsift.files.lines import LineJudge
from fairsift.files.numbers import decimal_mark
from fairsift.files.source import Batch, TableSource
from fairsift.files.spec import ReadOptions
from fairsift.files.text import TextFile, blocks

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = HEADER_SEARCH_ROWS + 400
_LONGEST_CELL = 2**22
_PIECE_SIZE = 2**16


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
        decimal = options.decimal or decimal_mark(body) or ("." if self.separator == "," else None)
        super().__init__(path, header, self._text.estimated_lines, decimal)
        self._blocks = BlockReader(path, self.separator, self.columns, LineJudge(header, body, wanted))

        # A stray quote in or above the header must not hide the first rows.
        for start, end in pairwise([0, *line_ends[: position + 1]]):
            if end > start + 1:
                lines = islice(io.StringIO(self._text.start, newline=""), start + 1, end)
                if not body or self._blocks.rows_among(lines):
                    raise self._blocks.stray_quote(start + 1)

    def _batches(self, part: Any, columns: list[str], skipped: Counter[str], rows: int | None) -> Iterator[Batch]:
        with self._text.opened() as file:
            lines_read = len(list(islice(file, self._header_lines)))
            for block in blocks(file):
                pieces = []
                for table, first_lines, lines in self._pieces(block, file, lines_read, columns, skipped):
                    pieces.append((table, first_lines + (lines_read + 1)))
                    lines_read += lines
                yield pa.concat_tables([table for table, _ in pieces]), pieces[0][1].append([n for _, n in pieces[1:]])

    def _pieces(
        self, block: str, rest: IO[str], lines_before: int, columns: list[str], skipped: Counter[str]
    ) -> Iterator[Piece]:
        """The block at once, or else in small pieces, so that only few lines need reading one by one."""
        if whole := self._blocks.read_regular(block, columns):
            yield whole
            return
        inner = io.StringIO(block, newline="")
        for text in blocks(inner, _PIECE_SIZE):
            further = chain(iter(inner.readline, ""), iter(rest.readline, ""))
            piece = self._blocks.read_regular(text, columns)
            piece = piece or self._blocks.read_by_line(text, further, lines_before, columns, skipped)
            lines_before += piece.lines
            yield piece


def _first_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(text[: 2**21], newline=""), delimiter=separator)
    rows, line_ends = [], []
    for row in islice(reader, _SAMPLE_ROWS):
        rows.append(row)
        line_ends.append(reader.line_num)
    return rows or [[]], line_ends or [0]
