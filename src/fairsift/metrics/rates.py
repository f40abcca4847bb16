"""What one group's confusion counts say on their own. Everything here broadcasts over (..., 4)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fairsift.common.arrays import Counts, Floats
from fairsift.metrics.counts import FN, FP, TN, TP

ALL = (TP, FP, FN, TN)


def divide(numerator: Counts, denominator: Counts) -> Floats:
    """Division in which a zero denominator gives NaN, our mark for undefined: never 0 or infinity."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def total(counts: Counts, cells: tuple[int, ...] = ALL) -> Counts:
    # Adding slices is several times faster than a sum over a short last axis.
    return reduce(np.add, (counts[..., cell] for cell in cells))


@dataclass(frozen=True)
class Rate:
    """The share of the `denominator` cells that falls in the `numerator` cells."""

    name: str
    numerator: tuple[int, ...]
    denominator: tuple[int, ...]
    meaning: str
    population: str  # who the denominator counts: the rate is undefined when a group has none
    direction: int  # +1 if a higher rate means that the model treats the group more kindly, -1 if less

    def __call__(self, counts: Counts) -> Floats:
        return divide(total(counts, self.numerator), total(counts, self.denominator))

    @property
    def sides(self) -> frozenset[frozenset[int]]:
        """The two sets of cells that it tells apart. A rate and its complement have the same."""
        return frozenset({frozenset(self.numerator), frozenset(self.denominator) - frozenset(self.numerator)})


_POSITIVES = "rows whose true outcome is favourable"
_NEGATIVES = "rows whose true outcome is unfavourable"
_SELECTED = "rows given the favourable decision"
_REFUSED = "rows given the unfavourable decision"

# fmt: off
base_rate = Rate(
    "base_rate", (TP, FN), ALL, "share whose true outcome is favourable", "rows", +1)
selection_rate = Rate(
    "selection_rate", (TP, FP), ALL, "share given the favourable decision", "rows", +1)
true_positive_rate = Rate(
    "true_positive_rate", (TP,), (TP, FN), "share accepted where the true outcome is favourable", _POSITIVES, +1)
false_negative_rate = Rate(
    "false_negative_rate", (FN,), (TP, FN), "share refused where the true outcome is favourable", _POSITIVES, -1)
false_positive_rate = Rate(
    "false_positive_rate", (FP,), (FP, TN), "share accepted where the true outcome is not favourable", _NEGATIVES, +1)
true_negative_rate = Rate(
    "true_negative_rate", (TN,), (FP, TN), "share refused where the true outcome is not favourable", _NEGATIVES, -1)
precision = Rate(
    "precision", (TP,), (TP, FP), "share of the accepted whose true outcome is favourable", _SELECTED, -1)
false_discovery_rate = Rate(
    "false_discovery_rate", (FP,), (TP, FP), "share of the accepted with an unfavourable true outcome", _SELECTED, +1)
false_omission_rate = Rate(
    "false_omission_rate", (FN,), (FN, TN), "share of the refused whose true outcome is favourable", _REFUSED, -1)
error_rate = Rate(
    "error_rate", (FP, FN), ALL, "share of decisions that are wrong", "rows", -1)
accuracy = Rate(
    "accuracy", (TP, TN), ALL, "share of decisions that are right", "rows", +1)
# fmt: on

RATES = {
    rate.name: rate
    for rate in (
        base_rate,
        selection_rate,
        true_positive_rate,
        true_negative_rate,
        false_positive_rate,
        false_negative_rate,
        precision,
        false_discovery_rate,
        false_omission_rate,
        error_rate,
        accuracy,
    )
}


def balanced_accuracy(counts: Counts) -> Floats:
    return (true_positive_rate(counts) + true_negative_rate(counts)) / 2


def f1(counts: Counts) -> Floats:
    return divide(total(counts, (TP, TP)), total(counts, (TP, TP, FP, FN)))


EVALUATION: dict[str, Callable[[Counts], Floats]] = {
    **RATES,
    "balanced_accuracy": balanced_accuracy,
    "recall": true_positive_rate,
    "f1": f1,
}
