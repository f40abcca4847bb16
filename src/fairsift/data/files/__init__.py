"""Users' own files: CSV and TSV (compressed too), Parquet and Excel."""

from fairsift.data.files.opening import open_table
from fairsift.data.files.predictions import Predictions, read_predictions
from fairsift.data.files.spec import FileSpec, ReadOptions
from fairsift.data.files.training import load_file

__all__ = ["FileSpec", "Predictions", "ReadOptions", "load_file", "open_table", "read_predictions"]
