"""Figures of an audit."""

import numpy as np
import pandas as pd

from fairsift.detection.tables import OVERALL
from fairsift.results.charts import COLOURS, DASHES, GREY, Figures, bars, canvas, legend

_MOST_BARS = 60


def draw_roc(curves: pd.DataFrame, evaluation: pd.DataFrame, attributes: list[str]) -> Figures:
    areas = evaluation[evaluation["metric"] == "roc_auc"].set_index(["attribute", "group"])["value"]
    for number, attribute in enumerate(attributes, start=1):
        figure, axes = canvas(f"ROC curves by {attribute}", 3.2)
        lines, names = [], []
        own = curves[curves["attribute"].isin([OVERALL, attribute])].groupby(["attribute", "group"], sort=False)
        for (key, curve), colour, dash in zip(own, COLOURS, DASHES, strict=False):
            points = [np.append(0, curve[rate]) for rate in ("false_positive_rate", "true_positive_rate")]
            lines += axes.plot(*points, color=colour, linestyle=dash)
            names.append(f"{'everyone' if key[0] == OVERALL else key[1]} ({areas[key]:.2f})")
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
        axes.set(xlabel="accepted, of unfavourable true outcomes", ylabel="accepted, of favourable true outcomes")
        legend(figure, lines, names)
        yield f"roc_{number}", figure


def draw_selection_rates(evaluation: pd.DataFrame, attributes: list[str], confidence: float) -> Figures:
    rates = evaluation[evaluation["metric"] == "selection_rate"]
    for number, attribute in enumerate(attributes, start=1):
        own = rates[rates["attribute"] == attribute].nsmallest(_MOST_BARS, "value")
        axis = f"share given the favourable decision, with its {confidence:.0%} interval"
        title = f"Selection rate by {attribute}"
        yield (
            f"selection_rate_{number}",
            bars(title, own["group"], own["value"], axis, low=own["low"], high=own["high"]),
        )
