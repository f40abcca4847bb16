"""Old names, until their callers have moved."""

from fairsift.reporting.report import RESULT_FILE, Report
from fairsift.results.spreadsheets import csv_bytes

__all__ = ["RESULT_FILE", "csv_bytes", "report_files"]
report_files = Report.files
