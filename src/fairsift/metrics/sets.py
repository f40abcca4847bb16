"""Named sets of metrics, and look-up by name."""

from collections.abc import Iterable

from fairsift.errors import InputError, suggestion
from fairsift.metrics.fairness import METRICS, Metric


def _all_but(*prefixes: str) -> tuple[str, ...]:
    return tuple(name for name in METRICS if not name.startswith(prefixes))


METRIC_SETS = {
    "standard": _all_but("error_count", "equalized_odds"),
    "published": _all_but("error_rate", "equalized_odds"),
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


def resolve_metrics(metrics: str | Iterable[str]) -> tuple[Metric, ...]:
    """The metrics that a set's name, a metric's name, or a list of either stands for."""
    asked = (
        list(map(str, metrics)) if isinstance(metrics, Iterable) and not isinstance(metrics, str) else [str(metrics)]
    )
    if not asked:
        raise InputError("metrics is empty. Give 'standard', 'published' or a list of metric names.")
    names = (name for entry in asked for name in METRIC_SETS.get(entry, (entry,)))
    return tuple(get_metric(name) for name in dict.fromkeys(names))
