"""A report as files."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from fairsift.common.formats import RESULT_FORMAT
from fairsift.reporting.report import Report
from fairsift.results import Result, plain
from fairsift.results.pages import render

RESULT_FILE = "result.json"
_FORMULA = r"[\t\r]|\s*[=+\-@]"
_NUMBER = r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?%?|-"


def report_files(report: Report, also_listed: Sequence[str] = ()) -> dict[str, bytes]:
    """By name, with result.json first."""
    page = render(
        "reporting/report.html",
        report=report,
        title=report.title,
        answers=report.verdicts,
        results=list(report.results.values()),
    )
    files = {
        "report.html": page.encode(),
        "config.json": _json(report.config),
    }
    for name, result in report.results.items():
        files |= table_files(name, result)
        files |= {f"figures/{name}_{title}.svg": picture.svg for title, picture in result.pictures.items()}
    return {RESULT_FILE: _json(result_record(report) | {"files": [*files, *also_listed]}), **files}


def table_files(name: str, result: Result) -> dict[str, bytes]:
    return {
        f"tables/{name}_{title}.csv": csv_bytes(table) for title, table in result.tables().items() if not table.empty
    }


def result_record(report: Report) -> dict[str, Any]:
    """The content of result.json, which docs/tracking.md describes."""
    results = dict(report.results)
    record: dict[str, Any] = {
        "format_version": RESULT_FORMAT,
        "run_id": report.run_id,
        "command": report.command,
        "invocation": report.invocation,
        "verdicts": report.verdicts,
    }
    if report.data:
        done = report.data.preparation
        record["data"] = {key: value for key, value in vars(report.data).items() if value is not done} | vars(done)
    for name in ("tuning", "comparison"):
        if name in results:
            record |= results.pop(name).to_dict()
    if "audit" in results:
        comparison = results.pop("mitigation", None)
        record |= {"selection": None, **{name: result.to_dict() for name, result in results.items()}}
        record["audit"]["findings"] += report.findings
        record["mitigation"] = comparison.records() if comparison else []
        record["mitigation_comparison"] = comparison
        record["model_uri"] = report.model_uri
        gate = {"bounds": report.gate, "on": report.gate_on, "passed": not report.breaches, "breaches": report.breaches}
        record["gate"] = gate if report.gate else None
    return record | {
        "notes": report.notes,
        "seconds": report.seconds,
        "config": report.config,
        "versions": report.versions,
    }


def csv_bytes(table: pd.DataFrame, separator: str = ",") -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.set_axis(_as_text(pd.Series(table.columns, dtype="str")), axis=1)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, _as_text(table.iloc[:, position].astype("str")))
    return safe.to_csv(sep=separator, index=False).encode()


def _as_text(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.match(_FORMULA) & ~cells.str.fullmatch(_NUMBER), "'" + cells)


def _json(value: Any) -> bytes:
    return json.dumps(plain(value), indent=1, ensure_ascii=False, allow_nan=False).encode()
