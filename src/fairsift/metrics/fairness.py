"""The fairness metrics. Each compares a group's counts with the reference group's, and broadcasts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairsift.common.arrays import Counts, Floats
from fairsift.metrics import rates
from fairsift.metrics.counts import CELLS
from fairsift.metrics.rates import Rate, divide, total

DIFFERENCE_TOLERANCE = (-0.1, 0.1)
RATIO_TOLERANCE = (0.8, 1.25)  # the four-fifths rule, in both directions


@dataclass(frozen=True)
class Metric:
    name: str
    formula: Callable[[Counts, Counts], Floats]
    rates: tuple[Rate, ...]
    meaning: str
    direction: int  # +1 if a value above the ideal favours the group, -1 if the reference, 0 if unsigned
    is_ratio: bool = False
    in_verdict: bool = True
    size: Callable[..., Floats] | None = None  # of an unsigned metric: how its rates' gaps make one number

    def __call__(self, group: Counts, reference: Counts) -> Floats:
        """The metric's value, NaN where it is undefined."""
        return self.formula(group, reference)

    def __reduce__(self) -> tuple[Callable[[str], "Metric"], tuple[str]]:
        # Formulas are closures, so a metric is pickled by name.
        return _named, (self.name,)

    @property
    def ideal(self) -> float:
        return 1.0 if self.is_ratio else 0.0

    @property
    def tolerance(self) -> tuple[float, float]:
        """The range that counts as fair unless the user sets another."""
        return RATIO_TOLERANCE if self.is_ratio else DIFFERENCE_TOLERANCE

    @property
    def needs_labels(self) -> bool:
        return self.rates != (rates.selection_rate,)

    @property
    def terms(self) -> frozenset[str]:
        """The confusion cells that the formula names. A plain row count names none."""
        parts = (part for rate in self.rates for part in (rate.numerator, rate.denominator))
        return frozenset(CELLS[cell] for part in parts if part != rates.ALL for cell in part)

    def why_undefined(self, group: Counts, reference: Counts) -> str:
        """The reason for a NaN from one group's and its reference's counts."""
        for rate in self.rates:
            for who, counts in (("group", group), ("reference group", reference)):
                if total(counts, rate.denominator) == 0:
                    return f"the {who} has no {rate.population}"
        return f"the reference group's {self.rates[0].name.replace('_', ' ')} is 0"


def _named(name: str) -> Metric:
    return METRICS[name]


def _difference(name: str, rate: Rate) -> Metric:
    meaning = f"The {rate.meaning}: the group's minus the reference's."
    return Metric(name, lambda group, ref: rate(group) - rate(ref), (rate,), meaning, rate.direction)


def _ratio(name: str, rate: Rate) -> Metric:
    meaning = f"The {rate.meaning}: the group's over the reference's."
    return Metric(name, lambda group, ref: divide(rate(group), rate(ref)), (rate,), meaning, rate.direction, True)


def _odds(name: str, combine: Callable[[Floats, Floats], Floats], meaning: str, direction: int) -> Metric:
    fpr, tpr = rates.false_positive_rate, rates.true_positive_rate

    def formula(group: Counts, ref: Counts) -> Floats:
        return combine(fpr(group) - fpr(ref), tpr(group) - tpr(ref))

    return Metric(name, formula, (fpr, tpr), meaning, direction, size=None if direction else combine)


def _error_count(name: str, *, is_ratio: bool) -> Metric:
    """These grow with a group's size even for a fair model, so they never enter a verdict."""

    def formula(group: Counts, ref: Counts) -> Floats:
        # A group with no rows has no errors, which must not read as a result.
        rows = np.where((total(group) == 0) | (total(ref) == 0), 0, total(group) + total(ref))
        ours, theirs = (divide(total(side, rates.error_rate.numerator), rows) for side in (group, ref))
        return divide(ours, theirs) if is_ratio else ours - theirs

    comparison = "over" if is_ratio else "minus"
    meaning = f"Wrong decisions as a share of both groups' rows: the group's {comparison} the reference's."
    return Metric(name, formula, (rates.error_rate,), meaning, -1, is_ratio, in_verdict=False)


METRICS = {
    metric.name: metric
    for metric in (
        _difference("statistical_parity_difference", rates.selection_rate),
        _ratio("disparate_impact", rates.selection_rate),
        _difference("equal_opportunity_difference", rates.true_positive_rate),
        _difference("false_negative_rate_difference", rates.false_negative_rate),
        _ratio("false_negative_rate_ratio", rates.false_negative_rate),
        _difference("false_positive_rate_difference", rates.false_positive_rate),
        _ratio("false_positive_rate_ratio", rates.false_positive_rate),
        _difference("false_discovery_rate_difference", rates.false_discovery_rate),
        _ratio("false_discovery_rate_ratio", rates.false_discovery_rate),
        _difference("false_omission_rate_difference", rates.false_omission_rate),
        _ratio("false_omission_rate_ratio", rates.false_omission_rate),
        _difference("predictive_parity_difference", rates.precision),
        _odds(
            "average_odds_difference",
            lambda fpr, tpr: (fpr + tpr) / 2,
            "The mean of the gaps in acceptance among the qualified and the unqualified. They can cancel.",
            +1,
        ),
        _odds(
            "average_abs_odds_difference",
            lambda fpr, tpr: (np.abs(fpr) + np.abs(tpr)) / 2,
            "The mean size of the gaps in acceptance among the qualified and the unqualified.",
            0,
        ),
        _error_count("error_count_difference", is_ratio=False),
        _error_count("error_count_ratio", is_ratio=True),
        _difference("error_rate_difference", rates.error_rate),
        _ratio("error_rate_ratio", rates.error_rate),
        _odds(
            "equalized_odds_difference",
            lambda fpr, tpr: np.maximum(np.abs(fpr), np.abs(tpr)),
            "The larger of the gaps in acceptance among the qualified and the unqualified.",
            0,
        ),
    )
}
