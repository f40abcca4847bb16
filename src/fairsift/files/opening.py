"""Choosing a reader by the file's ending."""

from collections.abc import Callable
from pathlib import Path

from fairsift.errors import InputError, suggestion
from fairsift.files.source import UNREADABLE, TableSource, unreadable
from fairsift.files.spec import ReadOptions

_JSON_ENDINGS = {".jsonl", ".ndjson", ".json"}  # a compressed file has one more


def open_table(path: object, wanted: list[str], options: ReadOptions) -> TableSource:
    """Open a file whose header holds the `wanted` columns."""
    file = Path(str(path)).expanduser()
    if not file.exists():
        siblings = [entry.name for entry in file.parent.iterdir()] if file.parent.is_dir() else []
        hint = suggestion(file.name, siblings) if siblings else "Check the path."
        raise InputError(f"There is no file {str(file)!r}. {hint}")
    if options.decimal not in (None, ".", ","):
        raise InputError(f"dataset.decimal is {options.decimal!r}. Give '.' or ','.")
    try:
        return _reader_of(file)(file, wanted, options)
    except (*UNREADABLE, LookupError) as error:  # an unknown encoding is a LookupError
        raise unreadable(file, error) from error


def _reader_of(file: Path) -> Callable[[Path, list[str], ReadOptions], TableSource]:
    """Each is imported only when it is needed."""
    ending = file.suffix.lower()
    if file.is_dir() or ending in (".parquet", ".pq", ".parq"):
        from fairsift.files.columnar import ParquetTable

        return ParquetTable
    if ending in (".feather", ".arrow", ".ipc"):
        from fairsift.files.columnar import FeatherFile

        return FeatherFile
    if ending in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        from fairsift.files.spreadsheet import Spreadsheet

        return Spreadsheet
    if ending not in (".csv", ".tsv") and _JSON_ENDINGS & {suffix.lower() for suffix in file.suffixes[-2:]}:
        from fairsift.files.json_lines import JsonLines

        return JsonLines
    from fairsift.files.delimited import DelimitedFile

    return DelimitedFile
