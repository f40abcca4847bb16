"""Figures of fixes beside the plain model."""

from itertools import cycle

import numpy as np
import pandas as pd

from fairsift.detection.stories import story_of
from fairsift.fixing.attempt import PLAIN
from fairsift.metrics.metric import Metric, Range
from fairsift.results.charts import BLUE, COLOURS, GREY, MARKERS, ORANGE, Figures, bars, canvas, legend
from fairsift.results.wording import words

_SCORES = {"balanced_accuracy": "Balanced accuracy", "f1": "F1", "roc_auc": "ROC-AUC"}


def draw_trials(rows: pd.DataFrame, metric: Metric, limit: Range) -> Figures:
    """`rows` are those of the search's table."""
    figure, axes = canvas("Every candidate, on the training rows", 3.2)
    handles, labels = [], []
    for row, marker in zip(rows.itertuples(), cycle(MARKERS + "hp<>")):
        colour = COLOURS[-1] if row.method == PLAIN else ORANGE if row.needs_sensitive else BLUE
        fill = "none" if row.needs_sensitive else colour
        handles += axes.plot(
            100 * row.gap, 100 * row.accuracy, marker, color=colour, markerfacecolor=fill, markersize=7
        )
        labels.append(row.candidate + " (needs the group)" * row.needs_sensitive + " (chosen)" * row.chosen)
        if row.chosen:
            axes.plot(100 * row.gap, 100 * row.accuracy, "o", color=colour, markerfacecolor="none", markersize=16)
    if ends := [end for end in limit if np.isfinite(end)]:
        handles.append(axes.axvline(100 * metric.gap(np.array(ends)).max(), color=GREY, linestyle=":", linewidth=1))
        labels.append("the limit")
    unit = "% of the higher rate" if metric.is_ratio else "points"
    axes.margins(0.12)
    axes.set(xlabel=f"widest gap in {story_of(metric).subject}, {unit}", ylabel="accuracy, %", xlim=0)
    legend(figure, handles, labels, columns=1)
    yield "search", figure


def draw_methods(rows: pd.DataFrame, saved: str, metric: str, frontier: pd.DataFrame, confidence: float) -> Figures:
    """`rows` are those of the comparison's summary."""
    names = [
        ("plain model" if method == PLAIN else words(method)) + " (saved)" * (method == saved)
        for method in rows["method"]
    ]
    figure, axes = canvas("Accuracy against the gap, on the test rows", 3.2)
    handles, labels = [], list(names)
    for row, marker, colour in zip(rows.itertuples(), cycle(MARKERS), cycle((COLOURS[-1], *COLOURS[:-1]))):
        axes.hlines(row.accuracy, row.gap_low, row.gap_high, color=colour, linewidth=0.6)
        axes.vlines(row.gap, row.accuracy_low, row.accuracy_high, color=colour, linewidth=0.6)
        handles += axes.plot(row.gap, row.accuracy, marker, color=colour, markersize=7)
    if not frontier.empty:
        frontier = frontier[frontier["accuracy"] > rows["accuracy"].min() - 0.1]  # without the constant decision
        handles += axes.plot(frontier["gap"], frontier["accuracy"], color=GREY, linestyle="--", linewidth=1, zorder=0)
        labels.append("thresholds' frontier on training folds")
    axes.set(xlabel=f"worst gap in {metric}", ylabel="accuracy", xlim=0)
    legend(figure, handles, labels)
    yield "trade_off", figure
    if len(rows) > 3:
        axis = f"with its {confidence:.0%} interval"
        for name, title in (_SCORES | {"gap": f"The worst gap in {metric}"}).items():
            yield name, bars(title, names, rows[name], axis, low=rows[f"{name}_low"], high=rows[f"{name}_high"])
