"""What a fairness metric is: a function of a group's counts and the reference group's, which broadcasts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fairsift.common.arrays import Counts, Floats
from fairsift.metrics.counts import CELLS
from fairsift.metrics.rates import ALL, Rate, divide, selection_rate, total

Range = tuple[float, float]
DIFFERENCE_TOLERANCE = (-0.1, 0.1)
RATIO_TOLERANCE = (0.8, 1.25)  # the four-fifths rule, in both directions


@dataclass(frozen=True)
class Metric:
    """A fairness metric. Put your own in the `metrics` of `audit`, `select` or `run`.

    Args:
        name: What tables, tolerances and gates call it.
        formula: From a group's counts and the reference's to the value, or NaN where it is undefined. Counts
            are arrays shaped (..., 4), in the order TP, FP, FN, TN.
        rates: The rates that it compares, if it is made of any. Their gaps get the sharper test.
        meaning: One sentence for the report.
        direction: +1 if a value above the ideal favours the group, -1 if the reference, 0 if it has no sign.
        is_ratio: Whether the ideal is 1, in place of 0.
        in_verdict: False for a metric that is shown but never judged.
        size: For a metric with no sign: how the gaps in its rates make one number.

    Attributes:
        ideal: The value for two groups that are treated alike.
        tolerance: The range that counts as fair, unless an audit sets another.

    Example:
        >>> import fairsift
        >>> def wrongly_refused(group, reference):
        ...     return group[..., 2] / group.sum(-1) - reference[..., 2] / reference.sum(-1)
        >>> metric = fairsift.Metric("wrongly_refused", wrongly_refused, direction=-1)
        >>> audit = fairsift.audit([1, 1, 1, 1], [1, 1, 1, 0], sensitive_features=list("aabb"), metrics=[metric])
        >>> audit.worst("wrongly_refused")
        0.5
    """

    name: str
    formula: Callable[[Counts, Counts], Floats] = field(compare=False)
    rates: tuple[Rate, ...] = ()
    meaning: str = ""
    direction: int = +1
    is_ratio: bool = False
    in_verdict: bool = True
    size: Callable[..., Floats] | None = field(default=None, compare=False)

    @classmethod
    def difference(cls, name: str, rate: Rate) -> "Metric":
        meaning = f"The {rate.meaning}: the group's minus the reference's."
        return cls(name, partial(_compare, np.subtract, rate), (rate,), meaning, rate.direction)

    @classmethod
    def ratio(cls, name: str, rate: Rate) -> "Metric":
        meaning = f"The {rate.meaning}: the group's over the reference's."
        return cls(name, partial(_compare, divide, rate), (rate,), meaning, rate.direction, is_ratio=True)

    def __call__(self, group: Counts, reference: Counts) -> Floats:
        """The metric's value, NaN where it is undefined."""
        if self.rates:
            return self.formula(group, reference)
        with np.errstate(divide="ignore", invalid="ignore"):  # a user's formula may simply divide
            value = self.formula(group, reference)
        return np.where(np.isfinite(value), value, np.nan)

    @property
    def ideal(self) -> float:
        return 1.0 if self.is_ratio else 0.0

    @property
    def tolerance(self) -> Range:
        return RATIO_TOLERANCE if self.is_ratio else DIFFERENCE_TOLERANCE

    @property
    def needs_labels(self) -> bool:
        return self.rates != (selection_rate,)

    @property
    def terms(self) -> frozenset[str]:
        """The confusion cells that the formula names. A plain row count names none."""
        parts = (part for rate in self.rates for part in (rate.numerator, rate.denominator))
        return frozenset(CELLS[cell] for part in parts if part != ALL for cell in part)

    def gap(self, values: Floats | float) -> Floats:
        """The size of the gap, where 0 is fair. For a ratio, how far the lower rate falls short of the higher."""
        if not self.is_ratio:
            return np.abs(np.asarray(values))
        return np.abs(np.subtract(values, 1)) / np.maximum(values, 1)

    def strain(self, values: Floats | float, tolerance: Range | None = None) -> Floats:
        """The distance from the ideal over the tolerance's, on a log scale for ratios. Above 1 is a breach."""
        low, high = tolerance or self.tolerance
        with np.errstate(divide="ignore", invalid="ignore"):
            offset, below, above = (
                np.log(np.maximum(side, 0)) if self.is_ratio else np.asarray(side) for side in (values, low, high)
            )
            room = np.where(offset < 0, -below, above).clip(min=0)
            strain = np.where((offset == 0) | np.isinf(room), 0, np.abs(offset) / room)
        # Rounded, so that a value on the edge is within it.
        return np.where(np.isnan(offset), np.nan, strain.round(9))

    def why_undefined(self, group: Counts, reference: Counts) -> str:
        """The reason for a NaN from one group's and its reference's counts."""
        if not self.rates:
            return "its formula gives no number for these counts"
        for rate in self.rates:
            for who, counts in (("group", group), ("reference group", reference)):
                if total(counts, rate.denominator) == 0:
                    return f"the {who} has no {rate.population}"
        return f"the reference group's {self.rates[0].name.replace('_', ' ')} is 0"


def _compare(operation: Callable[[Floats, Floats], Floats], rate: Rate, group: Counts, reference: Counts) -> Floats:
    return operation(rate(group), rate(reference))
