"""What every kind of file offers once it is open: named columns, read in batches."""

import lzma
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairsift.errors import InputError
from fairsift.files.header import column_names

UNREADABLE = (OSError, EOFError, UnicodeError, pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_STORED_BATCH_ROWS = 2**17
_EXACT_FLOATS = 2**53

Batch = tuple[pa.Table, pd.Index]  # rows, and the numbers by which a user finds them in the file


class TableSource(ABC):
    is_typed = False  # True if the format stores numbers as numbers, so that its text is really text

    def __init__(self, path: Path, header: Sequence[object], estimated_rows: int, decimal: str | None) -> None:
        self.path = path
        self.columns, self.twins = column_names(header)
        self.estimated_rows = estimated_rows
        self.decimal = decimal  # for numbers such as 1,234 that read both ways; None if the file gives no clue

    def parts(self) -> list[Any]:
        """Pieces of the file that can be read independently."""
        return [None]

    @abstractmethod
    def _batches(self, part: Any, columns: list[str], skipped: Counter[str], rows: int | None) -> Iterator[Batch]:
        """The columns as stored. `rows` is a wish for small batches."""

    def frames(self, part: Any, columns: list[str], skipped: Counter[str]) -> Iterator[pd.DataFrame]:
        """One part, a batch at a time, indexed by row number. Lines that are no rows are added to `skipped`."""
        for table, numbers in self._checked(part, columns, columns, skipped):
            yield to_frame(table).set_axis(numbers)

    def read(self, columns: list[str], needed: list[str], most: int | None = None) -> tuple[pd.DataFrame, Counter[str]]:
        """All rows or the first `most`, and the lines that were skipped. A `needed` column must not be ambiguous."""
        skipped: Counter[str] = Counter()
        batches, rows = [], 0
        for batch in (batch for part in self.parts() for batch in self._checked(part, columns, needed, skipped, most)):
            batches.append(batch)
            rows += len(batch[0])
            if most is not None and rows >= most:
                break
        if not batches:
            raise self.no_rows()
        try:
            table = pa.concat_tables([table for table, _ in batches], promote_options="permissive")
        except pa.ArrowException as error:
            raise unreadable(self.path, error) from error
        numbers = np.concatenate([numbers for _, numbers in batches])
        return to_frame(table[:most]).set_axis(numbers[:most]), skipped

    def stored_batches(self, needed: list[str], skipped: Counter[str]) -> Iterator[pa.Table]:
        """Every column of every row, in order and as stored."""
        for part in self.parts():
            for table, _ in self._checked(part, self.columns, needed, skipped, _STORED_BATCH_ROWS):
                yield from (table.slice(at, _STORED_BATCH_ROWS) for at in range(0, len(table), _STORED_BATCH_ROWS))

    def no_rows(self) -> InputError:
        return InputError(f"{self.path} has a header but no rows. Give a file with data in it.")

    def _checked(
        self, part: Any, columns: list[str], needed: list[str], skipped: Counter[str], rows: int | None = None
    ) -> Iterator[Batch]:
        twins = {twin: first for twin, first in self.twins.items() if first in needed}
        try:
            for table, numbers in self._batches(part, list(dict.fromkeys([*columns, *twins])), skipped, rows):
                for twin, first in twins.items():
                    if not table[twin].equals(table[first]):
                        raise InputError(
                            f"{self.path} has two columns named {first!r} that differ. Rename or remove one."
                        )
                if len(table):
                    yield table.select(columns), numbers
        except UNREADABLE as error:
            raise unreadable(self.path, error) from error


def unreadable(path: Path, error: Exception) -> InputError:
    cause = (str(error) or type(error).__name__).splitlines()[0][:200]
    return InputError(
        f"{path} could not be read ({cause}). Check that it is complete and that its ending matches its "
        "format. For text in an unusual encoding, set dataset.encoding."
    )


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Numbers, dates, and text as categories. A column of anything else is empty."""
    return pa.table([_plain(column) for column in table.columns], names=table.column_names).to_pandas(
        strings_to_categorical=True,
        date_as_object=False,
        split_blocks=True,
        use_threads=False,
    )


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return column if kind.value_type == pa.string() else _plain(column.cast(kind.value_type))
    if types.is_integer(kind) and column.null_count:
        # pandas would make floats of them, and long numbers would run together.
        largest = max(abs(end.as_py() or 0) for end in pc.min_max(column).values())
        return column.cast(pa.string()) if largest > _EXACT_FLOATS else column
    if types.is_decimal(kind) or types.is_float16(kind):
        return column.cast(pa.float64())
    if types.is_duration(kind):
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), _per_day(kind.unit))
    if types.is_primitive(kind) and not (types.is_time(kind) or types.is_interval(kind) or types.is_null(kind)):
        return column
    try:
        return column.cast(pa.string())
    except pa.ArrowException:  # lists, records, and bytes that are not text
        return pa.chunked_array([pa.nulls(len(column), pa.float32())])


def _per_day(unit: str) -> float:
    return float(pd.Timedelta(days=1) / pd.Timedelta(1, unit))
