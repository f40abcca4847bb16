"""Confusion counts, the rates on them, and the fairness metrics on those. NumPy only."""

from fairsift.metrics.counts import CELLS, FN, FP, TN, TP, confusion_counts
from fairsift.metrics.fairness import IMPACT_RATIO, METRICS
from fairsift.metrics.metric import Metric
from fairsift.metrics.rates import EVALUATION, Rate
from fairsift.metrics.sets import METRIC_SETS, MetricChoice, get_metric, resolve_metrics

__all__ = [
    "CELLS",
    "EVALUATION",
    "FN",
    "FP",
    "IMPACT_RATIO",
    "METRICS",
    "METRIC_SETS",
    "TN",
    "TP",
    "Metric",
    "MetricChoice",
    "Rate",
    "confusion_counts",
    "get_metric",
    "resolve_metrics",
]
