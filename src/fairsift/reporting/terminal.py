"""The summary that a command prints at its end."""

from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from fairsift.reporting.report import Report
from fairsift.reporting.wording import printable, shown, words

_MOST_ROWS, _MOST_FINDINGS = 14, 4


def print_summary(report: Report) -> None:
    # Markup is off, so that a group named [red] stays text.
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    rows = f" ({report.data.rows_used:,} rows, {report.data.rows_audited:,} audited)" if report.data else ""
    console.print(printable(f"fairsift {report.command}: {report.title}{rows}"), style="bold")
    _lines(console, report.data_notes)
    for name, result in report.results.items():
        console.print(Text(f"\n{report.question(name)}", "bold"))
        _lines(console, [result.verdict])
        _DETAILS.get(name, lambda *_: None)(console, result, report)
    if report.gate_verdict:
        console.print(Text("\nGate", "bold"))
        _lines(console, [report.gate_verdict])
    console.print()
    where = {"Report": f"{report.folder}/report.html", "Model": report.model_uri, "MLflow run": report.run_id}
    for label, place in where.items():
        if place:
            console.print(printable(f"{label}: {place}"), soft_wrap=True)


def _lines(console: Console, lines: list[Any]) -> None:
    for line in lines:
        if console.is_terminal:
            console.print(Padding(Text(printable(line)), (0, 0, 0, 2), expand=False))
        else:  # unbroken, so that a log can be searched
            console.print(f"  {printable(line)}", soft_wrap=True)


def _table(console: Console, rows: pd.DataFrame, **headings: str) -> None:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True)
    for name, column in rows.items():
        table.add_column(
            headings.get(name, words(name)), justify="left" if column.dtype.kind == "O" else "right", overflow="fold"
        )
    for row in rows.head(_MOST_ROWS).astype(object).itertuples(index=False):
        table.add_row(*(Text(printable(shown(value))) for value in row))
    if len(rows) > _MOST_ROWS:
        table.caption = f"and {len(rows) - _MOST_ROWS:,} more in the report"
    console.print(table)


def _audit(console: Console, audit: Any, report: Report) -> None:
    groups = audit.groups[audit.groups["attribute"].isin(audit.attributes)]
    rates = {
        "selection_rate": "selected",
        "false_positive_rate": "FPR",
        "false_negative_rate": "FNR",
        "accuracy": "accuracy",
    }
    shares = {name: groups[name].map("{:.2%}".format, na_action="ignore") for name in rates if name in groups}
    _table(console, groups[["attribute", "group", "n"]].assign(**shares), **rates)
    others = [f for f in audit.findings if f.text != audit.verdict]
    remarks = [f for f in others if f.group is None or f.code in ("missing_values", "default_reference")]
    gaps = [f for f in others if f not in remarks]
    kept = [
        *gaps[: _MOST_FINDINGS - 1],
        *report.findings[:1],
        *(f for f in remarks if f.attribute in (None, *audit.attributes)),
    ]
    more = len(others) + len(report.findings) - len(kept)
    _lines(
        console,
        [*(f"- {finding}" for finding in kept), *([f"- {more:,} more findings are in the report."] * bool(more))],
    )


def _selection(console: Console, selection: Any, report: Report) -> None:
    rows = [(owner, ", ".join(members) or "only itself") for owner, members in selection.clusters.items()]
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("watch", no_wrap=True)
    table.add_column("it stands for", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console.print(table)
    _lines(console, selection.notes)


def _mitigation(console: Console, comparison: Any, report: Report) -> None:
    columns = ["method", "accuracy", "balanced_accuracy", "gap", "needs_sensitive", "flags"]
    _table(console, comparison.summary[columns], needs_sensitive="needs group")
    _lines(console, comparison.remarks)


def _tuning(console: Console, tuning: Any, report: Report) -> None:
    if "front" in tuning.tables():
        _table(console, tuning.front.drop(columns="override"))
    else:
        headings = {
            name: words(name).replace("variance", "var.").replace("correlation", "corr.") for name in tuning.trials
        }
        _table(console, tuning.trials.head(10).drop(columns="excluded"), **headings)
    console.print(f"  Paste into `fairsift run`:\n  {tuning.override}", soft_wrap=True)


def _comparison(console: Console, comparison: Any, report: Report) -> None:
    tables = comparison.tables()
    if "methods" in tables:
        _table(console, tables["methods"])
    if "mitigation" in tables:
        _table(console, comparison.mitigation_overview)


_DETAILS = {
    "audit": _audit,
    "selection": _selection,
    "mitigation": _mitigation,
    "tuning": _tuning,
    "comparison": _comparison,
}
