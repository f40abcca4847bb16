"""Choosing a reader by the file's ending."""

from pathlib import Path

from fairsift.errors import InputError, suggestion
from fairsift.files.source import UNREADABLE, TableSource, unreadable
from fairsift.files.spec import ReadOptions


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
        if file.is_dir() or file.suffix.lower() in (".parquet", ".pq"):
            from fairsift.files.parquet import ParquetTable

            return ParquetTable(file, wanted, options)
        if file.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            from fairsift.files.spreadsheet import Spreadsheet

            return Spreadsheet(file, wanted, options)
        from fairsift.files.delimited import DelimitedFile

        return DelimitedFile(file, wanted, options)
    except (*UNREADABLE, LookupError) as error:  # an unknown encoding is a LookupError
        raise unreadable(file, error) from error
