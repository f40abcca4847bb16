"""The built-in fairness metrics."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fairsift.common.arrays import Counts, Floats
from fairsift.metrics import rates
from fairsift.metrics.metric import Metric
from fairsift.metrics.rates import divide, total

PARITY = "statistical_parity_difference"
Combine = Callable[[Floats, Floats], Floats]
_ODDS = (rates.false_positive_rate, rates.true_positive_rate)
_IN_BOTH = "gaps in acceptance where the true outcome is favourable, and where it is not"


def _odds(name: str, combine: Combine, meaning: str, direction: int) -> Metric:
    return Metric(name, partial(_odds_gaps, combine), _ODDS, meaning, direction, size=None if direction else combine)


def _odds_gaps(combine: Combine, group: Counts, reference: Counts) -> Floats:
    return combine(*(rate(group) - rate(reference) for rate in _ODDS))


def _mean(one: Floats, other: Floats) -> Floats:
    return (one + other) / 2


def _mean_size(one: Floats, other: Floats) -> Floats:
    return _mean(np.abs(one), np.abs(other))


def _larger_size(one: Floats, other: Floats) -> Floats:
    return np.maximum(np.abs(one), np.abs(other))


def _error_count(name: str, *, is_ratio: bool) -> Metric:
    """These grow with a group's size even for a fair model, so they never enter a verdict."""
    comparison = "over" if is_ratio else "minus"
    meaning = f"Wrong decisions as a share of both groups' rows: the group's {comparison} the reference's."
    formula = partial(_error_shares, divide if is_ratio else np.subtract)
    return Metric(name, formula, (rates.error_rate,), meaning, -1, is_ratio, in_verdict=False)


def _error_shares(combine: Combine, group: Counts, reference: Counts) -> Floats:
    # A group with no rows has no errors, which must not read as a result.
    rows = np.where((total(group) == 0) | (total(reference) == 0), 0, total(group) + total(reference))
    return combine(*(divide(total(side, rates.error_rate.numerator), rows) for side in (group, reference)))


METRICS = {
    metric.name: metric
    for metric in (
        Metric.difference("statistical_parity_difference", rates.selection_rate),
        Metric.ratio("disparate_impact", rates.selection_rate),
        Metric.difference("equal_opportunity_difference", rates.true_positive_rate),
        Metric.ratio("true_positive_rate_ratio", rates.true_positive_rate),
        Metric.difference("false_negative_rate_difference", rates.false_negative_rate),
        Metric.ratio("false_negative_rate_ratio", rates.false_negative_rate),
        Metric.difference("false_positive_rate_difference", rates.false_positive_rate),
        Metric.ratio("false_positive_rate_ratio", rates.false_positive_rate),
        Metric.difference("false_discovery_rate_difference", rates.false_discovery_rate),
        Metric.ratio("false_discovery_rate_ratio", rates.false_discovery_rate),
        Metric.difference("false_omission_rate_difference", rates.false_omission_rate),
        Metric.ratio("false_omission_rate_ratio", rates.false_omission_rate),
        Metric.difference("predictive_parity_difference", rates.precision),
        _odds("average_odds_difference", _mean, f"The mean of the {_IN_BOTH}. They can cancel.", +1),
        _odds("average_abs_odds_difference", _mean_size, f"The mean size of the {_IN_BOTH}.", 0),
        _error_count("error_count_difference", is_ratio=False),
        _error_count("error_count_ratio", is_ratio=True),
        Metric.difference("error_rate_difference", rates.error_rate),
        Metric.ratio("error_rate_ratio", rates.error_rate),
        _odds("equalized_odds_difference", _larger_size, f"The larger of the {_IN_BOTH}.", 0),
    )
}

# As disparate impact, but against the group with the highest rate in place of the reference.
IMPACT_RATIO = Metric(
    "impact_ratio",
    METRICS["disparate_impact"].formula,
    (rates.selection_rate,),
    "The share given the favourable decision: the group's over that of the group with the highest share.",
    is_ratio=True,
)
