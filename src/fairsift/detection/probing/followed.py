"""Which metrics are adjusted, and which can raise an alarm."""

from collections.abc import Sequence

from fairsift.metrics import METRICS, Metric
from fairsift.metrics.bounds import Bounds

MAIN_METRICS = (
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "false_positive_rate_difference",
)


def followed_metrics(asked: Sequence[Metric], tolerances: Bounds) -> list[Metric]:
    """The four main metrics, and any whose tolerance the user set. A list that lacks a main one is taken as it is.

    Only a metric of one rate can be followed. The choice rests on the settings alone, so new rows never change it.
    """
    possible = [metric for metric in asked if metric.in_verdict and len(metric.rates) == 1 and metric.direction]
    if {metric.name for metric in possible}.issuperset(MAIN_METRICS):
        return [m for m in possible if m.name in MAIN_METRICS or tuple(tolerances[m.name]) != m.tolerance]
    return possible or [METRICS[name] for name in MAIN_METRICS]
