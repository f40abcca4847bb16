"""Users' own files: CSV, TSV and JSON lines (compressed too), Parquet, Feather and workbooks."""

from fairsift.files.opening import open_table
from fairsift.files.predictions import Predictions, read_predictions
from fairsift.files.spec import FileSpec, ReadOptions
from fairsift.files.training import load_file

__all__ = ["FileSpec", "Predictions", "ReadOptions", "load_file", "open_table", "read_predictions"]
