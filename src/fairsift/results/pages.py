"""HTML pages. Each is one file that loads nothing, and everything put into it is escaped."""

import base64
import html
import json
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from fairsift.metrics import METRICS
from fairsift.metrics.rates import RATES
from fairsift.results.wording import percent, shown, words

_HERE = Path(__file__).parent
_MEANINGS = {
    **{name: f"The {rate.meaning}." for name, rate in RATES.items()},
    "recall": "Another name for the true positive rate.",
    "balanced_accuracy": "The mean of the accuracy where the true outcome is favourable, and where it is not.",
    "f1": "The harmonic mean of precision and recall.",
    "roc_auc": "The chance that a row whose true outcome is favourable scores above one whose outcome is not.",
    **{name: metric.meaning for name, metric in METRICS.items()},
}


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def in_frame(page: str) -> str:
    """For a notebook, so that the page's styles and the notebook's leave each other alone."""
    source = html.escape(page)
    return f'<iframe sandbox title="fairsift" style="width:100%;height:40em;border:0" srcdoc="{source}"></iframe>'


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_HERE / "templates", _HERE.parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shown": shown,
        "words": words,
        "where": _where,
        "span": _span,
        "breakable": _breakable,
        "percent": percent,
        "data_uri": lambda svg: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
        "as_json": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    }
    environment.globals |= {"meanings": _MEANINGS}
    return environment


def _where(table: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    for column, values in wanted.items():
        table = table[table[column].isin(values if isinstance(values, list) else [values])]
    return table


def _span(low: float, high: float) -> str:
    """An interval in percent, with enough decimals to tell its ends apart."""
    decimals = next((places for places in range(3) if 100 * (high - low) >= 4 * 10.0**-places), 3)
    return f"{100 * low:.{decimals}f} to {100 * high:.{decimals}f}"


def _breakable(text: object) -> Markup:
    """Lets a name such as false_positive_rate wrap at its underscores."""
    return escape(text).replace("_", Markup("_<wbr>"))
