"""Writing batches of rows to CSV, TSV or Parquet, with each cell as it came."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

SEPARATORS = {".csv": ",", ".tsv": "\t", ".parquet": None}
# What a spreadsheet would work out or run. A phone number such as +44 (20) 7946-0000, or an @name, is left alone.
_FORMULA = r"^\s*(?:=.|[-+@].*(?:[A-Za-z]\(|[|!*&^=]|[^eE]\+))"


def write_batches(batches: Iterator[pa.Table], path: Path, separator: str | None) -> int:
    """Returns how many cells got a leading apostrophe, so that a spreadsheet takes them for text."""
    first = next(batches)
    if separator is None:
        with pq.ParquetWriter(path, _plain_text(first).schema) as writer:
            for batch in chain([first], batches):
                writer.write_table(_plain_text(batch).cast(writer.schema))
        return 0
    header, n_escaped = pa.table({name: [name] for name in first.column_names}), 0
    with path.open("wb") as file:
        for batch in chain([header, first], batches):
            columns, counts = zip(
                *(_cells(column.combine_chunks(), separator) for column in batch.columns), strict=True
            )
            lines = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0]
            file.writelines([text.as_buffer(), b"\n"])
            n_escaped += sum(counts)
    return n_escaped


def _plain_text(batch: pa.Table) -> pa.Table:
    """Text is read as a dictionary only for speed."""
    types = [field.type.value_type if pa.types.is_dictionary(field.type) else field.type for field in batch.schema]
    return batch.cast(pa.schema(zip(batch.column_names, types, strict=True)))


def _cells(column: pa.Array, separator: str) -> tuple[pa.Array, int]:
    """The column as it stands in a line, and how many of its cells were formulas."""
    if pa.types.is_nested(column.type):
        values = column.to_pylist()
        column = pa.array([value if value is None else json.dumps(value, default=str) for value in values], pa.string())
    elif pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        column = pa.array([value if value is None else value.hex() for value in column.to_pylist()], pa.string())
    elif pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.string()), 0
    column = column.dictionary_encode()
    texts = column.dictionary.cast(pa.string())
    is_formula, n_formulas = pc.match_substring_regex(texts, _FORMULA), 0
    if is_formula.true_count:
        texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
        n_formulas = is_formula.take(column.indices).true_count
    if (needs_quotes := pc.match_substring_regex(texts, f'["\r\n{separator}]')).true_count:
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(needs_quotes, quoted, texts)
    return texts.take(column.indices), n_formulas
