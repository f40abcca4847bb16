"""How values and names are written for people."""

import unicodedata
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

_SHORT = {
    "false_negative_rate": "FNR",
    "false_positive_rate": "FPR",
    "false_discovery_rate": "FDR",
    "false_omission_rate": "FOR",
    "difference": "diff",
    "average": "avg",
}


def shown(value: Any, column: str = "") -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return "\N{EN DASH}"
    if isinstance(value, Integral):
        return f"{value:,}"
    if not isinstance(value, Real):
        return str(value)
    if column == "p_value":
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    return f"{value:,.0f}" if abs(float(value)) >= 1000 else f"{value:z.3f}"


def percent(share: float) -> str:
    """With enough decimals that a rare rate does not read as 0, nor a near-certain one as 100%."""
    if pd.isna(share):
        return "undefined"
    return f"{share:.2%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.1%}"


def about(count: float) -> str:
    """A whole number, rounded to two figures from 100 up."""
    return f"{round(round(count), 2 - len(str(round(count))) if count >= 100 else 0):,}"


def quoted(text: object) -> str:
    return f"\u201c{text}\u201d"


def and_list(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def words(name: str) -> str:
    return name.replace("_", " ")


def short_metric(name: str) -> str:
    for long, short in _SHORT.items():
        name = name.replace(long, short)
    return words(name)


def printable(text: object) -> str:
    """Without control characters, which a terminal would obey and an SVG file cannot hold."""
    return "".join(" " if unicodedata.category(char) == "Cc" else char for char in str(text))
