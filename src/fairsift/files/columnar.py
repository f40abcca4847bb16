"""Parquet and Feather, which store typed columns. Runs of row groups are a Parquet table's parts."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from fairsift.errors import InputError
from fairsift.files.source import Batch, TableSource
from fairsift.files.spec import ReadOptions

_BATCH_ROWS = 2**20
_PART_ROWS = 2**22
_OLD_TIMESTAMPS = "us"  # in nanoseconds, the INT96 date 9999-12-31 overflows into 1816
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


class _Part(NamedTuple):
    path: str
    row_groups: list[int]
    partition: dict[str, Any]  # the values that its folders' names give
    rows_before: int


class ParquetTable(TableSource):
    """A file, or a folder of them."""

    is_typed = True

    def __init__(self, path: Path, wanted: list[str], options: ReadOptions) -> None:
        if path.is_dir():
            _refuse_versioned(path)
        dataset = ds.dataset(
            path.absolute(),
            format=ds.ParquetFileFormat(coerce_int96_timestamp_unit=_OLD_TIMESTAMPS),
            partitioning="hive" if path.is_dir() else None,
        )
        fragments = sorted(dataset.get_fragments(), key=lambda fragment: fragment.path)
        if not fragments:
            raise InputError(f"The folder {path} holds no Parquet files. Name a file, or a folder of them.")
        self._schema = _common_schema(path, [dataset.schema, *(fragment.physical_schema for fragment in fragments)])
        self._parts, rows = [], 0
        for fragment in fragments:
            partition = ds.get_partition_keys(fragment.partition_expression)
            for row_groups, size in _runs_of_row_groups(fragment.metadata):
                self._parts.append(_Part(fragment.path, row_groups, partition, rows))
                rows += size
        super().__init__(path, self._schema.names, rows, options.decimal or ".")

    def parts(self) -> list[Any]:
        return self._parts

    def _batches(self, part: _Part, columns: list[str], skipped: Counter[str], rows: int | None) -> Iterator[Batch]:
        fields = {name: self._schema.field(self.columns.index(name)) for name in columns}
        in_file = pq.read_schema(part.path).names
        stored = [field.name for field in fields.values() if field.name in in_file]
        if absent := [field.name for field in fields.values() if field.name not in (*in_file, *part.partition)]:
            raise InputError(f"{part.path} lacks the column {absent[0]!r}. Give every file the same columns.")
        # Text is far quicker to count as codes. Small batches are for passing on, so they stay as stored.
        texts = [] if rows else [name for name in stored if _is_text(self._schema.field(name).type)]
        first = part.rows_before + 1
        with pq.ParquetFile(
            part.path, read_dictionary=texts, pre_buffer=False, coerce_int96_timestamp_unit=_OLD_TIMESTAMPS
        ) as file:
            for batch in file.iter_batches(rows or _BATCH_ROWS, part.row_groups, stored, use_threads=False):
                arrays = [
                    batch[field.name].cast(
                        pa.dictionary(pa.int32(), pa.string()) if field.name in texts else field.type
                    )
                    if field.name in stored
                    else pa.repeat(pa.scalar(part.partition[field.name], field.type), len(batch))
                    for field in fields.values()
                ]
                yield pa.table(arrays, names=columns), pd.RangeIndex(first, first + len(batch))
                first += len(batch)


class FeatherFile(TableSource):
    is_typed = True

    def __init__(self, path: Path, wanted: list[str], options: ReadOptions) -> None:
        dataset = ds.dataset(path, format="feather")
        super().__init__(path, dataset.schema.names, dataset.count_rows(), options.decimal or ".")

    def _batches(self, part: Any, columns: list[str], skipped: Counter[str], rows: int | None) -> Iterator[Batch]:
        positions = sorted(map(self.columns.index, columns))
        first = 1
        with pa.OSFile(str(self.path)) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=positions))
            for index in range(reader.num_record_batches):
                table = pa.table(reader.get_batch(index).columns, names=[self.columns[at] for at in positions])
                yield table, pd.RangeIndex(first, first + len(table))
                first += len(table)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def _refuse_versioned(folder: Path) -> None:
    for log, name in _TABLE_LOGS.items():
        # A folder of one partition, or of the data alone, has the log above it.
        tables = [
            folder,
            *(inner.parent for inner in (folder, *folder.parents) if "=" in inner.name or inner.name == "data"),
        ]
        if any(any(table.glob(log)) for table in tables) or any(folder.glob(f"*/{log}")):
            raise InputError(
                f"{folder} is part of a {name} table. It also keeps the files of rows that were changed or removed, "
                "which would be counted. Export the table's current version as Parquet, and name that."
            )


def _common_schema(folder: Path, schemas: list[pa.Schema]) -> pa.Schema:
    """One that holds every file's values: whole numbers in one file may be floats in another."""
    if all(schema.equals(schemas[0]) for schema in schemas):
        return schemas[0]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(
            f"The files in {folder} differ in a column's type ({error}). Save it with one type in all of them."
        ) from error


def _runs_of_row_groups(metadata: pq.FileMetaData) -> Iterator[tuple[list[int], int]]:
    """Each run, and its number of rows."""
    run, rows = [], 0
    for index in range(metadata.num_row_groups):
        run.append(index)
        rows += metadata.row_group(index).num_rows
        if rows >= _PART_ROWS or index == metadata.num_row_groups - 1:
            yield run, rows
            run, rows = [], 0
