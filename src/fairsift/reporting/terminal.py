"""The summary that a command prints at its end."""

from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from fairsift.reporting.report import Report
from fairsift.results.wording import printable, shown, words

_MOST_ROWS = 14


def print_summary(report: Report) -> None:
    # Markup is off, so that a group named [red] stays text.
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    rows = f" ({report.data.rows_used:,} rows, {report.data.rows_audited:,} audited)" if report.data else ""
    console.print(printable(f"fairsift {report.command}: {report.title}{rows}"), style="bold")
    _lines(console, report.data_notes)
    for result in report.sections():
        if not result.section.question and not result.printed():
            continue
        console.print(Text(f"\n{result.heading}", "bold"))
        _lines(console, [result.verdict])
        for part in result.printed():
            if isinstance(part, str):
                _lines(console, [part])
            else:
                _table(console, part)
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


def _table(console: Console, rows: pd.DataFrame) -> None:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True)
    for name, column in rows.items():
        table.add_column(words(name), justify="left" if column.dtype.kind == "O" else "right", overflow="fold")
    for row in rows.head(_MOST_ROWS).astype(object).itertuples(index=False):
        table.add_row(*(Text(printable(shown(value))) for value in row))
    if len(rows) > _MOST_ROWS:
        table.caption = f"and {len(rows) - _MOST_ROWS:,} more in the report"
    console.print(table)
