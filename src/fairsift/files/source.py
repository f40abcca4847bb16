"""What every kind of file offers once it is open: named columns, read in batches."""

import lzma
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fairsift.errors import InputError
from fairsift.files.header import column_names

UNREADABLE = (OSError, EOFError, UnicodeError, pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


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
    def _batches(self, part: Any, columns: list[str], skipped: Counter[str]) -> Iterator[pa.Table]: ...

    def frames(self, part: Any, columns: list[str], skipped: Counter[str]) -> Iterator[pd.DataFrame]:
        """One part, a batch at a time, with text as categories. Lines that are no rows are added to `skipped`."""
        for batch in self._checked(part, columns, columns, skipped):
            yield to_frame(batch)

    def read(self, columns: list[str], needed: list[str]) -> tuple[pd.DataFrame, Counter[str]]:
        """All rows, and the lines that were skipped. A `needed` column must not be ambiguous."""
        skipped: Counter[str] = Counter()
        batches = [batch for part in self.parts() for batch in self._checked(part, columns, needed, skipped)]
        if not any(map(len, batches)):
            raise self.no_rows()
        return to_frame(pa.concat_tables(batches)), skipped

    def stored_batches(self, needed: list[str], skipped: Counter[str]) -> Iterator[pa.Table]:
        """Every column of every row, in order and as stored."""
        for part in self.parts():
            yield from self._checked(part, self.columns, needed, skipped)

    def no_rows(self) -> InputError:
        return InputError(f"{self.path} has a header but no rows. Give a file with data in it.")

    def _checked(self, part: Any, columns: list[str], needed: list[str], skipped: Counter[str]) -> Iterator[pa.Table]:
        twins = {twin: first for twin, first in self.twins.items() if first in needed}
        try:
            for batch in self._batches(part, list(dict.fromkeys([*columns, *twins])), skipped):
                for twin, first in twins.items():
                    if not batch[twin].equals(batch[first]):
                        raise InputError(
                            f"{self.path} has two columns named {first!r} that differ. Rename or remove one."
                        )
                yield batch.select(columns)
        except UNREADABLE as error:
            raise unreadable(self.path, error) from error


def unreadable(path: Path, error: Exception) -> InputError:
    cause = (str(error) or type(error).__name__).splitlines()[0][:200]
    return InputError(
        f"{path} could not be read ({cause}). Check that it is complete and that its ending matches its "
        "format. For text in an unusual encoding, set dataset.encoding."
    )


def to_frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(
        strings_to_categorical=True,
        date_as_object=False,
        ignore_metadata=True,
        split_blocks=True,
        use_threads=False,
    )
