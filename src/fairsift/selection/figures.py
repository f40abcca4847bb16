"""Figures of a selection."""

import numpy as np
import pandas as pd

from fairsift.results.charts import BLUE, GREY, Figures, metric_matrix, named_rows
from fairsift.results.wording import short_metric


def draw_clusters(
    clusters: dict[str, list[str]], members: pd.DataFrame, correlation: pd.DataFrame, threshold: float
) -> Figures:
    order = [name for owner, others in clusters.items() for name in (owner, *others)]
    sizes = [1 + len(others) for others in clusters.values()]
    members = members.set_index("member")
    axis = "correlation with the representative (in bold), and its lower bound"
    figure, axes = named_rows("The clusters", [short_metric(name) for name in order], axis)
    rows = [order.index(name) for name in members.index]
    axes.plot(members["correlation"], rows, "o", color=BLUE)
    axes.hlines(rows, members["lower_bound"].clip(lower=0), members["correlation"], color=BLUE)
    axes.axvline(threshold, color=GREY, linestyle="--", linewidth=0.8)
    axes.hlines(np.cumsum(sizes)[:-1] - 0.5, 0, 1.05, color=GREY, linewidth=0.5)
    axes.set_xlim(0, 1.05)
    for name, tick in zip(order, axes.get_yticklabels(), strict=True):
        tick.set_fontweight("bold" if name in clusters else "normal")
    yield "clusters", figure
    matrix = correlation.loc[order, order]
    yield "correlation_heat_map", metric_matrix("Correlation between metrics, in hundredths", matrix, -1, sizes)
