"""A Parquet file, or a folder of them. Runs of row groups are its parts."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from fairsift.errors import InputError
from fairsift.files.source import TableSource
from fairsift.files.spec import ReadOptions

_BATCH_ROWS = 2**20
_PART_ROWS = 2**22


class ParquetTable(TableSource):
    is_typed = True

    def __init__(self, path: Path, wanted: list[str], options: ReadOptions) -> None:
        dataset = ds.dataset(path.absolute(), format="parquet", partitioning="hive")
        fragments = sorted(dataset.get_fragments(), key=lambda fragment: fragment.path)
        if not fragments:
            raise InputError(f"The folder {path} holds no Parquet files. Name a file, or a folder of them.")
        self._schema = dataset.schema
        self._parts = [
            (fragment.path, row_groups, ds.get_partition_keys(fragment.partition_expression))
            for fragment in fragments
            for row_groups in _runs_of_row_groups(fragment.metadata)
        ]
        rows = sum(fragment.metadata.num_rows for fragment in fragments)
        super().__init__(path, dataset.schema.names, rows, options.decimal or ".")

    def parts(self) -> list[Any]:
        return self._parts

    def _batches(self, part: Any, columns: list[str], skipped: Counter[str]) -> Iterator[pa.Table]:
        path, row_groups, partition = part
        fields = {name: self._schema.field(self.columns.index(name)) for name in columns}
        stored = [field.name for field in fields.values() if field.name not in partition]
        if absent := set(stored) - set(pq.read_schema(path).names):
            raise InputError(f"{path} lacks the column {absent.pop()!r}. Give every file the same columns.")
        texts = [f.name for f in fields.values() if f.name in stored and f.type in (pa.string(), pa.large_string())]
        with pq.ParquetFile(path, read_dictionary=texts, pre_buffer=False) as file:
            for batch in file.iter_batches(_BATCH_ROWS, row_groups, stored, use_threads=False):
                yield pa.table(
                    {
                        name: pa.repeat(pa.scalar(partition[field.name], field.type), len(batch))
                        if field.name in partition
                        else _plain(batch[field.name])
                        for name, field in fields.items()
                    }
                )


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_decimal(column.type):
        return column.cast(pa.float64())
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        return pa.nulls(len(column), pa.float32())  # no feature; as an empty column, it is reported as left out
    return column


def _runs_of_row_groups(metadata: pq.FileMetaData) -> Iterator[list[int]]:
    run, rows = [], 0
    for index in range(metadata.num_row_groups):
        run.append(index)
        rows += metadata.row_group(index).num_rows
        if rows >= _PART_ROWS or index == metadata.num_row_groups - 1:
            yield run
            run, rows = [], 0
