"""CSV, TSV and their relatives. Every cell is read as text, and typed later by column."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from fairsift.errors import InputError
from fairsift.files.header import HEADER_SEARCH_ROWS, find_header
from fairsift.files.numbers import decimal_mark
from fairsift.files.source import TableSource
from fairsift.files.spec import ReadOptions

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 2**23
_SAMPLE_ROWS = HEADER_SEARCH_ROWS + 400
_BLOCK_BYTES = 2**22  # also the longest row


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"The zip file holds {len(names)} files. Unpack it and name the one to read.")
    return archive.open(names[0])


_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": lambda file: io.BufferedReader(pa.CompressedInputStream(file, "zstd")),
}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    with path.open("rb") as raw:
        yield raw, _DECOMPRESSORS.get(path.suffix.lower(), lambda file: file)(raw)


class DelimitedFile(TableSource):
    def __init__(self, path: Path, wanted: list[str], options: ReadOptions) -> None:
        with _opened(path) as (raw, file):
            # The sample ends with a whole line; in UTF-16 a zero byte is part of the line's end.
            sample = file.read(_SAMPLE_BYTES) + file.readline(_BLOCK_BYTES)
            sample += b"\0" * (file.read(1) == b"\0")
            share_read = raw.tell() / max(1, path.stat().st_size)
        self.encoding = options.encoding or _encoding(path, sample)
        text = sample.decode(self.encoding).removeprefix("\ufeff")
        if not text.strip():
            raise InputError(f"{path} is empty. Give a file with a header and rows.")

        readings = {separator: _first_rows(text, separator) for separator in _SEPARATORS}
        fits = {separator: find_header(rows, wanted) for separator, (rows, _) in readings.items()}
        self.separator = max(fits, key=lambda separator: fits[separator][0])
        (rows, line_ends), position = readings[self.separator], fits[self.separator][1]
        header, body = rows[position], [row for row in rows[position + 1 :] if len(row) > 1]
        self.header_lines = line_ends[position]
        # A closing separator may stand on the header alone, or on the rows alone.
        width = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
        if not any(cell.strip() for row in (header, *body) for cell in row[min(width, len(header)) :]):
            header = (header + [""] * width)[:width]

        decimal = options.decimal or decimal_mark(body) or ("." if self.separator == "," else None)
        lines = max(text.count("\n"), text.count("\r"))
        super().__init__(path, header, round(lines / share_read), decimal)

    def _batches(self, part: Any, columns: list[str], skipped: Counter[str]) -> Iterator[pa.Table]:
        misfits = []

        def on_misfit(row: Any) -> str:
            if not row.text.strip(f'{self.separator} \t"\x1a'):
                return "skip"
            if row.actual_columns == 1 and row.text.count('"') % 2 == 0:
                skipped["a line of text with a single cell"] += 1
                return "skip"
            misfits.append(row)
            return "error"

        try:
            with _opened(self.path) as (_, file):
                for batch in pyarrow.csv.open_csv(
                    file,
                    pyarrow.csv.ReadOptions(
                        skip_rows=self.header_lines,
                        column_names=self.columns,
                        encoding=self.encoding,
                        block_size=_BLOCK_BYTES,
                        use_threads=False,  # with threads, a faulty row has no number
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.separator, newlines_in_values=True, invalid_row_handler=on_misfit
                    ),
                    pyarrow.csv.ConvertOptions(
                        include_columns=columns,
                        column_types=dict.fromkeys(columns, pa.dictionary(pa.int32(), pa.string())),
                    ),
                ):
                    yield pa.Table.from_batches([batch])
        except pa.ArrowInvalid as error:
            if misfits:
                row = misfits[0]
                raise InputError(
                    f"Row {row.number} of {self.path} has {row.actual_columns} cells, but the header has "
                    f"{row.expected_columns}. Give every row all its cells, and put double quotes around "
                    f"any cell that holds {self.separator!r}."
                ) from error
            if "Empty CSV" in str(error) or "Could not skip" in str(error):
                raise self.no_rows() from error
            raise


def _encoding(path: Path, sample: bytes) -> str:
    # Without a short list, the guess is often wrong on small files.
    match = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Set dataset.encoding, or if it is a "
            "Parquet, Excel or compressed file, give it the matching ending."
        )
    return match.encoding


def _first_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(text[: 2**21], newline=""), delimiter=separator)
    rows, line_ends = [], []
    try:
        for row in islice(reader, _SAMPLE_ROWS):
            rows.append(row)
            line_ends.append(reader.line_num)
    except csv.Error:
        pass  # a wrong separator can run a quoted cell on past the module's size limit
    return rows or [[]], line_ends or [0]
