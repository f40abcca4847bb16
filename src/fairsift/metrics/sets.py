"""Named sets of metrics, and look-up by name."""

from collections.abc import Iterable

from fairsift.errors import InputError, suggestion
from fairsift.metrics.fairness import METRICS
from fairsift.metrics.metric import Metric

MetricChoice = str | Metric | Iterable[str | Metric]

_IN_BOTH_SETS = (
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "false_negative_rate_difference",
    "false_negative_rate_ratio",
    "false_positive_rate_difference",
    "false_positive_rate_ratio",
    "false_discovery_rate_difference",
    "false_discovery_rate_ratio",
    "false_omission_rate_difference",
    "false_omission_rate_ratio",
    "predictive_parity_difference",
    "average_odds_difference",
    "average_abs_odds_difference",
)
METRIC_SETS = {
    "standard": (*_IN_BOTH_SETS, "error_rate_difference", "error_rate_ratio"),
    "published": (*_IN_BOTH_SETS, "error_count_difference", "error_count_ratio"),
}

# When base rates differ, no useful model can satisfy all three of one of these sets.
INCOMPATIBLE_SETS = (
    frozenset({"statistical_parity_difference", "average_abs_odds_difference", "predictive_parity_difference"}),
    frozenset({"false_positive_rate_difference", "false_negative_rate_ratio", "predictive_parity_difference"}),
)

_WELL_KNOWN = (
    "statistical_parity_difference",
    "equal_opportunity_difference",
    "false_positive_rate_difference",
    "predictive_parity_difference",
    "average_abs_odds_difference",
    "false_omission_rate_difference",
    "error_rate_difference",
    "average_odds_difference",
)


def fame(name: str) -> float:
    """From 1 for the best-known metric down to 0, to choose among metrics that would serve alike."""
    return 1 - _WELL_KNOWN.index(name) / len(_WELL_KNOWN) if name in _WELL_KNOWN else 0


def get_metric(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"There is no metric {name!r}. {suggestion(name, [*METRICS, *METRIC_SETS])}")
    return METRICS[name]


def resolve_metrics(metrics: MetricChoice) -> tuple[Metric, ...]:
    """The metrics that a set's name, a metric's name, a `Metric`, or a list of any of them stands for."""
    asked = list(metrics) if isinstance(metrics, Iterable) and not isinstance(metrics, str) else [metrics]
    if not asked:
        raise InputError("metrics is empty. Give 'standard', 'published' or a list of metric names.")
    by_name: dict[str, Metric] = {}
    for entry in asked:
        if not isinstance(entry, Metric):
            by_name |= {name: get_metric(name) for name in METRIC_SETS.get(str(entry), (str(entry),))}
        elif (METRICS | by_name).get(entry.name, entry) == entry:
            by_name[entry.name] = entry
        else:
            raise InputError(f"There is already a metric named {entry.name!r}. Give yours another name.")
    return tuple(by_name.values())
