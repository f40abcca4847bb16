"""Figures of mitigations beside the plain model."""

from typing import Any

import pandas as pd

from fairsift.metrics import METRICS
from fairsift.results.charts import COLOURS, GREY, MARKERS, Figures, bars, canvas, legend
from fairsift.results.wording import short_metric, words

_SCORES = {"balanced_accuracy": "Balanced accuracy", "f1": "F1", "roc_auc": "ROC-AUC"}


def figures(comparison: Any) -> Figures:
    rows = comparison.summary[comparison.summary["error"].isna()]
    names = ["plain model" if method == "none" else words(method) for method in rows["method"]]
    metric = short_metric(comparison.lead_metric)
    figure, axes = canvas("Accuracy against the gap, on the test rows", 3.2)
    handles = []
    for position, row in enumerate(rows.itertuples()):
        colour = COLOURS[(position - 1) % len(COLOURS)]
        axes.hlines(row.accuracy, row.gap_low, row.gap_high, color=colour, linewidth=0.6)
        axes.vlines(row.gap, row.accuracy_low, row.accuracy_high, color=colour, linewidth=0.6)
        handles += axes.plot(row.gap, row.accuracy, MARKERS[position], color=colour, markersize=7)
    labels = list(names)
    if not (frontier := comparison.tables()["frontier"]).empty and len(comparison.constraints) == 1:
        frontier = frontier[frontier["accuracy"] > rows["accuracy"].min() - 0.1]  # without the constant decision
        handles += axes.plot(frontier["gap"], frontier["accuracy"], color=GREY, linestyle="--", linewidth=1, zorder=0)
        labels.append("thresholds' frontier on training folds")
    axes.set(xlabel=f"worst gap in {metric}", ylabel="accuracy", xlim=0)
    legend(figure, handles, labels)
    yield "trade_off", figure
    if len(rows) <= 2:
        return
    interval = f"with its {comparison.plain.confidence:.0%} interval"
    for name, title in _SCORES.items():
        yield name, bars(title, names, rows[name], interval, low=rows[f"{name}_low"], high=rows[f"{name}_high"])
    for number, attribute in enumerate(comparison.plain.attributes, start=1):
        worst = pd.DataFrame(
            _worst_group(a.metrics, attribute, comparison.lead_metric) for a in comparison.audits.values()
        )
        axis = f"the worst group, {interval}"
        yield (
            f"gap_{number}",
            bars(f"{metric} by {attribute}", names, worst["value"], axis, low=worst["low"], high=worst["high"]),
        )


def _worst_group(metrics: pd.DataFrame, attribute: str, name: str) -> pd.Series:
    rows = metrics[(metrics["attribute"] == attribute) & (metrics["metric"] == name)]
    return rows.iloc[(rows["value"] - METRICS[name].ideal).abs().to_numpy().argmax()]
