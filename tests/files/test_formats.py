"""Parquet, Feather and JSON lines."""

import datetime
from collections import Counter

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairsift import InputError
from fairsift.files import ReadOptions, open_table, text


def read(path):
    source = open_table(path, [], ReadOptions())
    return source.read(source.columns, [])[0].astype(object).to_dict("list")


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, use_deprecated_int96_timestamps=True)
    return path


@pytest.mark.parametrize("named", ["table", "table/year=2024", "."])
def test_a_delta_lake_folder_is_refused(tmp_path, named):
    write(tmp_path / "table/year=2024/part.parquet", x=[1])
    (tmp_path / "table/_delta_log").mkdir()
    with pytest.raises(InputError, match=r"Delta Lake .* removed"):
        read(tmp_path / named)


def test_a_folders_name_is_a_column_only_below_the_folder_that_was_named(tmp_path):
    path = write(tmp_path / "one/year=2024/t.parquet", year=[2023, 2025])
    assert read(path) == read(path.parent) == pd.read_parquet(path).to_dict("list") == {"year": [2023, 2025]}
    write(tmp_path / "two/year=2024/t.parquet", x=[1])
    assert read(tmp_path / "two") == {"x": [1], "year": [2024]}


def test_files_that_differ_in_a_columns_type(tmp_path):
    write(tmp_path / "1.parquet", x=[1], note=pa.nulls(1))
    write(tmp_path / "2.parquet", x=[2.5], note=pa.array(["a"], pa.large_string()))
    assert (read(tmp_path)["x"], read(tmp_path)["note"][1]) == ([1, 2.5], "a")
    write(tmp_path / "3.parquet", x=["three"], note=["b"])
    with pytest.raises(InputError, match=r"differ in a column's type .* x "):
        read(tmp_path)


def test_text_as_bytes_a_far_date_and_long_numbers(tmp_path):
    never = datetime.datetime(9999, 12, 31)
    table = read(write(tmp_path / "t.parquet", group=[b"a", b"b"], until=[never] * 2, id=[2**62 + 1, None]))
    assert (table["group"], table["until"], table["id"][0]) == (["a", "b"], [never] * 2, str(2**62 + 1))


@pytest.mark.parametrize("name", ["t.parquet", "t.feather"])
def test_stored_batches_are_unchanged(tmp_path, name):
    table = pa.table({"id": [2**62 + 1, None], "visits": [[1], []], "photo": [b"\xff", b""], "town": ["a", None]})
    with (pq.ParquetWriter if name == "t.parquet" else pa.ipc.new_file)(tmp_path / name, table.schema) as writer:
        writer.write_table(table)
    (batch,) = open_table(tmp_path / name, [], ReadOptions()).stored_batches([], Counter())
    assert batch.equals(table)


def test_json_lines_whose_blocks_differ(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_SIZE", 10)
    (tmp_path / "t.jsonl").write_text('{"x": 1, "day": "2025-01-31"}\n\n{"day": "soon", "x": 2.5}\n{"x": 3}')
    table = read(tmp_path / "t.jsonl")
    assert (table["x"], table["day"][:2]) == ([1, 2.5, 3], ["2025-01-31", "soon"])


@pytest.mark.parametrize(
    ("content", "row"), [('{"x": 1}\n{"x": \n', 2), ('{"x": 1}\n{"x": "a"}', 2), ('[{"x": 1}]', 1)]
)
def test_faulty_json_lines_are_named(tmp_path, content, row):
    (tmp_path / "t.json").write_text(content)
    with pytest.raises(InputError, match=rf"JSON lines \(row {row}:"):
        read(tmp_path / "t.json")
