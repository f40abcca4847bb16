"""HTML pages. Each is one file that loads nothing, and everything put into it is escaped."""

import base64
import html
import json
from functools import cache
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from fairsift.metrics import METRICS
from fairsift.metrics.rates import RATES
from fairsift.reporting.figures import Picture, drawn
from fairsift.reporting.kinds import kind_of
from fairsift.reporting.report import Report
from fairsift.reporting.wording import shown, words
from fairsift.results import Result

_MEANINGS = {
    **{name: f"The {rate.meaning}." for name, rate in RATES.items()},
    "recall": "Another name for the true positive rate.",
    "balanced_accuracy": "The mean of the accuracy on the qualified and on the unqualified.",
    "f1": "The harmonic mean of precision and recall.",
    "roc_auc": "The chance that a qualified row scores above an unqualified one.",
    **{name: metric.meaning for name, metric in METRICS.items()},
}


def report_page(report: Report, pictures: dict[str, dict[str, Picture]]) -> str:
    return _environment().get_template("page.html").render(report=report, pictures=pictures)


def result_page(result: Result) -> str:
    name = {"runs": "comparison", "stopping_search": "tuning", "mitigation_search": "tuning"}.get(
        kind_of(result), kind_of(result)
    )
    return report_page(Report(name, type(result).__name__, {name: result}), {name: drawn(result)})


def notebook_view(result: Result) -> str:
    """In a frame of its own, so that its styles and the notebook's leave each other alone."""
    page = html.escape(result_page(result))
    return f'<iframe sandbox title="fairsift" style="width:100%;height:40em;border:0" srcdoc="{page}"></iframe>'


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fairsift.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shown": shown,
        "words": words,
        "kind": kind_of,
        "where": _where,
        "breakable": _breakable,
        "percent": lambda value: "undefined" if pd.isna(value) else f"{value:.1%}",
        "data_uri": lambda svg: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
        "as_json": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    }
    environment.globals |= {"meanings": _MEANINGS}
    return environment


def _where(table: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    for column, values in wanted.items():
        table = table[table[column].isin(values if isinstance(values, list) else [values])]
    return table


def _breakable(text: object) -> Markup:
    """Lets a name such as false_positive_rate wrap at its underscores."""
    return escape(text).replace("_", Markup("_<wbr>"))
