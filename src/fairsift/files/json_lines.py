"""JSON lines: one object on each line. The keys of the first lines are the columns."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from fairsift.errors import InputError
from fairsift.files.source import Batch, TableSource
from fairsift.files.spec import ReadOptions
from fairsift.files.text import TextFile, blocks


class JsonLines(TableSource):
    is_typed = True

    def __init__(self, path: Path, wanted: list[str], options: ReadOptions) -> None:
        self._text = TextFile(path, options.encoding)
        self._schema = pa.schema([])
        first = self._parse(self._text.start, 0).schema
        self._keys = first.names
        # Text that looks like a date stays text, so that every block, and every format, is typed by one rule.
        self._schema = pa.schema(
            (field.name, pa.string())
            for field in first
            if pa.types.is_timestamp(field.type) or field.type == pa.string()
        )
        super().__init__(path, self._keys, self._text.estimated_lines, options.decimal or ".")

    def _batches(self, part: Any, columns: list[str], skipped: Counter[str], rows: int | None) -> Iterator[Batch]:
        keys = {name: self._keys[self.columns.index(name)] for name in columns}
        rows_read = 0
        with self._text.opened() as file:
            for block in filter(str.strip, blocks(file)):
                table = self._parse(block.removeprefix("\ufeff"), rows_read)
                if late := [key for key in table.column_names if key not in self._keys]:
                    raise InputError(
                        f"The key {late[0]!r} first appears after row {rows_read:,} of {self.path}. "
                        "Give it in the first row too, as null."
                    )
                present = dict(zip(table.column_names, table.columns, strict=True))
                picked = pa.table({name: present.get(key, pa.nulls(len(table))) for name, key in keys.items()})
                yield picked, pd.RangeIndex(len(table)) + rows_read + 1
                rows_read += len(table)

    def _parse(self, block: str, rows_before: int) -> pa.Table:
        data = block.encode()
        try:
            return pyarrow.json.read_json(
                pa.BufferReader(data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                pyarrow.json.ParseOptions(explicit_schema=self._schema),
            )
        except pa.ArrowInvalid as error:
            cause, _, row = str(error).removeprefix("JSON parse error: ").rpartition(" in row ")
            where = f"row {rows_before + int(row) + 1:,}: {cause.rstrip('.')}" if row.isdecimal() else row
            raise InputError(
                f"{self._text.path} could not be read as JSON lines ({where}). Write one object on each line, "
                "with one type of value for each key."
            ) from error
