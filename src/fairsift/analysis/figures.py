"""Figures of a comparison of runs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairsift.analysis.audits import GAPS
from fairsift.analysis.mitigations import SETTING
from fairsift.results.charts import BLUE, ORANGE, Figures, bars, legend, metric_matrix, named_rows
from fairsift.results.wording import percent, short_metric, words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_METHODS, _MOST_SETTINGS, _MOST_ROWS = 4, 3, 30
_BOXES = {"models": "Models used", "groups": "Groups formed", "seconds": "Seconds taken"}


def draw_audits(audits: pd.DataFrame) -> Figures:
    newest = audits.head(_MOST_ROWS)
    names = [f"{number}. {name}" for number, name in enumerate(newest["name"], start=1)]
    for column in GAPS:
        if newest[column].notna().any():
            yield column, _shares(f"The worst {words(column)}", names, newest[column], "0 is fair; the newest is first")


def draw_mitigations(overview: pd.DataFrame) -> Figures:
    settings = overview.groupby(SETTING)
    largest = sorted(settings, key=lambda entry: -entry[1]["mitigator"].nunique())[:_MOST_SETTINGS]
    for number, (setting, rows) in enumerate(largest, start=1):
        charts = {f"balanced_accuracy_{number}": ("Balanced accuracy", "balanced_accuracy", rows)}
        for position, (attribute, gaps) in enumerate(list(rows.groupby("attribute"))[:_MOST_SETTINGS], start=1):
            charts[f"parity_gap_{number}_{position}"] = (f"Parity gap by {attribute}", "parity_gap", gaps)
        for name, (title, column, table) in charts.items():
            once = table.drop_duplicates("mitigator")
            heading = f"{title}: {', '.join(setting[:2])}"
            yield name, _shares(heading, list(once["mitigator"].map(words)), once[column], "mean over seeds")


def draw_selections(tables: dict[str, pd.DataFrame]) -> Figures:
    yield from _side_by_side(tables["methods"].head(_MOST_ROWS))
    for number, method in enumerate(tables["methods"].nlargest(_MOST_METHODS, "contexts")["method"], start=1):
        runs, pairs, roles = (
            tables[name][tables[name]["method"] == method] for name in ("runs", "co_occurrence", "roles")
        )
        contexts = list(runs.groupby(["dataset", "model"]))[:_MOST_ROWS]
        for column, title in _BOXES.items():
            if column == "models" and runs[column].nunique() == 1:
                continue
            figure, axes = named_rows(f"{title}: {method}", [", ".join(key) for key, _ in contexts], "over the seeds")
            values = [seeds[column] for _, seeds in contexts]
            median = {"color": BLUE, "linewidth": 2}
            axes.boxplot(
                values, positions=range(len(values)), orientation="horizontal", manage_ticks=False, medianprops=median
            )
            yield f"{column}_{number}", figure
        order = pairs["metric"].unique()
        matrix = pairs.pivot(index="metric", columns="other", values="share").loc[order, order]
        yield (
            f"co_occurrence_{number}",
            metric_matrix(f"Percent of contexts in which two metrics share a group: {method}", matrix, 0),
        )
        for role, title in (
            ("represents", "How often a metric represents"),
            ("alone", "How often a metric stands alone"),
        ):
            overall = roles[roles["scope"] == "overall"].sort_values(role, ascending=False)
            yield (
                f"{role}_{number}",
                _shares(f"{title}: {method}", list(overall["metric"].map(short_metric)), overall[role], "of contexts"),
            )


def _side_by_side(methods: pd.DataFrame) -> Figures:
    names, rows = list(methods["method"]), np.arange(len(methods))
    figure, axes = named_rows("The methods side by side", names, "")
    handles = [
        *axes.plot(methods["correlation"], rows, "o", color=BLUE),
        *axes.plot(methods["fresh_correlation"], rows, "^", color=ORANGE),
    ]
    axes.set_xlim(0, 1)
    axes.set_xlabel("correlation with representatives")
    legend(figure, handles, ["claimed", "on fresh draws"])
    yield "methods_correlation", figure
    for column, title in _BOXES.items():
        yield f"methods_{column}", bars(f"{title}, by method", names, methods[column], "mean over contexts")


def _shares(title: str, names: Sequence[str], values: pd.Series, axis: str) -> "Figure":
    figure = bars(title, names, values, axis)
    (axes,) = figure.axes
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:.3g}%")
    for text, value in zip(axes.texts, values, strict=True):
        text.set_text(percent(value))
    return figure
