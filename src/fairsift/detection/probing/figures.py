"""Figures of the adjusted gap, the gaps over time, the subgroups and the scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairsift.metrics import METRICS, Metric
from fairsift.metrics.bounds import Bounds
from fairsift.metrics.metric import Range
from fairsift.results.charts import BLUE, COLOURS, DASHES, GREY, MARKERS, canvas, label, legend, named_rows
from fairsift.results.wording import words

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RED = "#a8260f"
_MOST_ROWS, _MOST_LINES = 12, 4
_SUBGROUP_RATES = {
    "error_rate": "wrong decisions",
    "false_negative_rate": "wrongly refused",
    "false_positive_rate": "wrongly accepted",
}


def draw_adjusted(gaps: pd.DataFrame, metric: Metric, confidence: float) -> Figure:
    gaps = gaps.nlargest(_MOST_ROWS, "n").sort_index()
    names = [f"{row.group} against {row.reference}" for row in gaps.itertuples()]
    figure, axes = named_rows("The gap, raw and adjusted", names, "")
    axes.set_xlabel(label(words(metric.name), 36))
    axes.axvline(metric.ideal, color=GREY, linewidth=0.8)
    handles = _dots(axes, gaps, gaps["raw"])
    legend(figure, handles, ["raw", f"adjusted, {confidence:.0%} interval"])
    return figure


def draw_subgroups(found: pd.DataFrame) -> Figure:
    figure, axes = canvas("Errors in each subgroup, and elsewhere", 0.8 + 0.55 * len(found))
    for position, row in enumerate(found.itertuples()):
        text = label(f"{row.description}: {_SUBGROUP_RATES[row.rate]}", 72)
        axes.text(0.01, position - 0.14, text, fontsize=8, va="bottom", in_layout=False)
    handles = _dots(axes, found, found["elsewhere"])
    axes.set(xlim=(0, 1.02), ylim=(len(found) - 0.7, -0.8), yticks=[])
    axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
    axes.spines["left"].set_visible(False)
    legend(figure, handles, ["elsewhere", "in the subgroup"])
    return figure


def draw_over_time(
    gaps: pd.DataFrame, groups: Sequence[str], metrics: Sequence[Metric], windows: Sequence[Any], tolerances: Bounds
) -> Figure:
    title = f"By {gaps['attribute'].iloc[0]}, against {gaps['reference'].iloc[0]}, over time"
    figure, panels = canvas(title, 0.7 + 1.25 * len(metrics), rows=len(metrics), sharex=True, squeeze=False)
    handles, marks = dict[str, Any](), dict[str, Any]()
    for metric, axes in zip(metrics, panels[:, 0], strict=True):
        rows = gaps[gaps["metric"] == metric.name]
        handles |= _banded_lines(axes, rows, "step", groups, metric, tolerances[metric.name], marker=".")
        if len(alarms := rows[rows["alarm"]]):
            first, steps = alarms.drop_duplicates("group"), alarms["step"].unique()
            ring = axes.plot(first["step"], first["value"], "o", color=_RED, markerfacecolor="none", markersize=10)
            strip = axes.plot(steps, 0 * steps, "s", color=_RED, markersize=3, transform=axes.get_xaxis_transform())
            strip[0].set_clip_on(False)
            marks = {"alarm raised": ring[0], "alarm on": strip[0]}
    ticks = np.unique(np.linspace(0, len(windows) - 1, 4).round().astype(int))
    panels[-1, 0].set_xticks(ticks, [label(windows[step], 12) for step in ticks])
    panels[-1, 0].set_xlim(-0.5 - 0.02 * len(windows), 1.02 * len(windows) - 0.5)
    legend(figure, [*handles.values(), *marks.values()], [*handles, *marks], columns=3)
    return figure


def draw_curves(curves: pd.DataFrame, groups: Sequence[str], tolerances: Bounds, *, is_turned: bool) -> Figure:
    by_metric = curves[np.isfinite(curves["cut_off"])].groupby("metric", sort=False)
    title = f"By {curves['attribute'].iloc[0]}, against {curves['reference'].iloc[0]}"
    figure, panels = canvas(title, 1.1 + 1.1 * len(by_metric), rows=len(by_metric), sharex=True, squeeze=False)
    handles: dict[str, Any] = {}
    for (name, rows), axes in zip(by_metric, panels[:, 0], strict=True):
        # A cut-off between two scores accepts the same people as the more favourable of them.
        steps = "pre" if rows["cut_off"].nunique() <= 20 else None
        handles |= _banded_lines(axes, rows, "cut_off", groups, METRICS[name], tolerances[name], steps=steps)
    panels[-1, 0].set_xlabel(f"cut-off: scores {'up to' if is_turned else 'from'} this are accepted")
    panels[-1, 0].locator_params(axis="x", nbins=5)
    _finish(figure, list(handles.values()), list(handles), above=0.55)
    return figure


def draw_calibration(bins: pd.DataFrame, groups: Sequence[str], diagonal: int) -> Figure:
    """`diagonal` is the slope that true probabilities would have, or 0 if the scores are none."""
    figure, axes = canvas(f"What a score means, by {bins['attribute'].iloc[0]}", 2.9)
    lines, groups = [], groups[: _MOST_LINES + 1]
    for position, group in enumerate(groups):
        rows = bins[bins["group"] == group]
        # The reference comes first, and takes the last style, so that each group looks as it does in the curves.
        style = {"color": COLOURS[position - 1], "linestyle": DASHES[position - 1], "marker": MARKERS[position - 1]}
        lines += axes.plot(rows["score"], rows["favorable_rate"], markersize=3.5, **style)
    if diagonal:
        axes.plot([0, 1], [0, 1][::diagonal], color=GREY, linewidth=0.6)
    axes.set(xlabel="score", ylabel="true outcome favourable", ylim=(-0.03, 1.03))
    axes.locator_params(nbins=5)
    _finish(figure, lines, groups, above=0.35)
    return figure


def _finish(figure: Figure, handles: Sequence[Any], names: Sequence[str], above: float) -> None:
    """Add the legend, and set the margins in inches. Every run draws these, and a solved layout takes twice as long."""
    bare = figure.get_figheight()
    legend(figure, handles, names)
    height, above = figure.get_figheight(), above + 0.17 * figure.get_suptitle().count("\n")
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.13, (0.55 + height - bare) / height, 0.96, 1 - above / height, hspace=0.35)


def _dots(axes: Axes, rows: pd.DataFrame, beside: pd.Series) -> list[Any]:
    """Each value with its interval, and a hollow dot for what it is compared with."""
    places = np.arange(len(rows))
    axes.hlines(places, rows["low"], rows["high"].clip(upper=10), color=BLUE, linewidth=1.6)
    hollow = axes.plot(beside, places, "s", color=GREY, markerfacecolor="none", markersize=7)
    return hollow + axes.plot(rows["value"], places, "o", color=BLUE)


def _banded_lines(
    axes: Axes,
    rows: pd.DataFrame,
    across: str,
    groups: Sequence[str],
    metric: Metric,
    tolerance: Range,
    marker: str = "",
    steps: Any = None,
) -> dict[str, Any]:
    """A line with its band for each group, between the dotted limits."""
    lines = {}
    for group, colour, dash in zip(groups[:_MOST_LINES], COLOURS, DASHES, strict=False):
        points = rows[rows["group"] == group]
        x, value, low, high = (points[column].to_numpy(float) for column in (across, "value", "low", "high"))
        axes.fill_between(x, low, high, color=colour, alpha=0.14, linewidth=0, step=steps)
        style: Any = {"marker": marker, "markersize": 3, "drawstyle": f"steps-{steps}" if steps else "default"}
        (lines[group],) = axes.plot(x, value, color=colour, linestyle=dash, linewidth=1.2, **style)
    axes.axhline(metric.ideal, color=GREY, linewidth=0.6)
    for bound in filter(np.isfinite, tolerance):
        axes.axhline(bound, color="black", linewidth=0.7, linestyle=(0, (1, 2)))
    if metric.is_ratio:  # a band over few rows can reach very high
        axes.set_ylim(top=min(axes.get_ylim()[1], 1.2 * max(2.0, rows["value"].max())))
        axes.set_ylim(bottom=max(axes.get_ylim()[0], -0.05))
    axes.set_title(label(words(metric.name), 50, lines=1), loc="left", y=1)
    axes.locator_params(axis="y", nbins=4)
    return lines
