"""The gate: bounds that every group must meet. An undefined value never passes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairsift.common.arrays import Floats, Ints
from fairsift.detection.counting import FEWEST_SHOWN, GroupCounts
from fairsift.detection.measured import Measured
from fairsift.errors import InputError, amount, suggestion
from fairsift.metrics import EVALUATION, IMPACT_RATIO, METRICS, Metric
from fairsift.metrics.bounds import Bounds, is_within, parse_bounds
from fairsift.metrics.metric import Range
from fairsift.metrics.rates import selection_rate

_RULES = ("value", "clear", "proven")
GATED = (*(name for name, metric in METRICS.items() if metric.in_verdict), IMPACT_RATIO.name, *EVALUATION)


@dataclass(frozen=True)
class Gate:
    """`value` fails a value beyond its bounds, `clear` only a whole interval, and `proven` any part of one."""

    bounds: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    rule: str = "value"
    on: str = "plain"  # in a run: "plain", or "mitigated" for the saved model

    def __post_init__(self) -> None:
        if self.rule not in _RULES:
            raise InputError(f"audit.gate_rule is {self.rule!r}. {suggestion(self.rule, _RULES)}")
        if self.on not in ("plain", "mitigated"):
            raise InputError(f"audit.gate_on is {self.on!r}. Give plain or mitigated.")

    def parsed(self, metrics: Sequence[Metric] = ()) -> Bounds:
        """`metrics` may hold the user's own."""
        return parse_bounds(self.bounds, "gate", [*GATED, *(metric.name for metric in metrics if metric.in_verdict)])


@dataclass(frozen=True)
class Breach:
    attribute: str
    group: str
    metric: str
    value: float
    low: float  # the bounds
    high: float
    reason: str | None = None  # why the value is undefined
    interval: Range = (np.nan, np.nan)
    is_private: bool = False  # a group is so small that the value could give a person's outcome away

    @property
    def check(self) -> str:
        """Which of the gate's checks it fails."""
        return self.metric

    def __str__(self) -> str:
        if self.is_private:
            state = f"undefined or outside (with under {FEWEST_SHOWN} rows, no figure is shown)"
        elif self.reason:
            state = f"undefined ({self.reason}), so not within"
        elif is_within(self.value, (self.low, self.high)):
            state = (
                f"{self.value:.4g}, but its interval, {self.interval[0]:.3g} to {self.interval[1]:.3g}, is not within"
            )
        else:
            state = f"{self.value:.4g}, outside"
        return f"{self.metric} for {self.attribute} = {self.group} is {state} [{self.low:g}, {self.high:g}]"


def find_breaches(audit: Measured, gate: Gate) -> list[Breach]:
    return [
        breach
        for name, bounds in gate.parsed(audit.audited).items()
        for attribute in audit.counts
        for breach in _breaches(audit, attribute, name, bounds, gate.rule)
    ]


def gate_in_words(checks: Sequence[str], breaches: Sequence[Breach], subject: str) -> str:
    if not breaches:
        return f"Passed for {subject}, on {', '.join(checks)}."
    failed = dict.fromkeys(breach.check for breach in breaches)
    passed = [name for name in checks if name not in failed]
    text = f"Failed for {subject}, on {', '.join(failed)}, with {amount(len(breaches), 'value')} out of bounds."
    return text + (f" Passed on {', '.join(passed)}." if passed else "")


def _breaches(audit: Measured, attribute: GroupCounts, name: str, bounds: Range, rule: str) -> Iterator[Breach]:
    metric = None if name in EVALUATION else audit.metric(name)
    pairs = _pairs(attribute, metric)
    if metric is None:
        values, low, high = audit.resampler.alone(attribute, EVALUATION[name])
    else:
        values, low, high = audit.resampler.between(attribute, metric, pairs)
    excuse = None
    if not audit.has_labels and (metric.needs_labels if metric else name != "selection_rate"):
        excuse = "there are no true outcomes"
    elif metric and audit.is_constant:
        excuse = "every row got the same decision"
    passes = _passes(values, low, high, bounds, rule) & (excuse is None)
    for at in np.flatnonzero(~passes):
        reason = excuse
        if reason is None and np.isnan(values[at]):
            reason = metric.why_undefined(*attribute.counts[pairs[at]]) if metric else "its denominator is 0"
        value, interval = (np.nan, (np.nan, np.nan)) if reason else (float(values[at]), (low[at], high[at]))
        is_private = excuse is None and bool(attribute.sizes[pairs[at]].min() < FEWEST_SHOWN)
        yield Breach(attribute.name, attribute.groups[pairs[at, 0]], name, value, *bounds, reason, interval, is_private)


def _pairs(attribute: GroupCounts, metric: Metric | None) -> Ints:
    """Each gated group, beside the group that it is compared with."""
    if metric is None:
        return np.column_stack([np.arange(len(attribute.groups))] * 2)
    groups, other = np.array(attribute.others, dtype=int), attribute.reference
    if metric == IMPACT_RATIO and len(attribute.known) > 1:
        other = attribute.benchmarks[np.nan_to_num(selection_rate(attribute.counts[attribute.benchmarks])).argmax()]
        groups = attribute.known[attribute.known != other]
    return np.column_stack([groups, np.full(len(groups), other)])


def _passes(values: Floats, low: Floats, high: Floats, bounds: Range, rule: str) -> np.ndarray:
    if rule == "proven":
        return is_within(low, bounds) & is_within(high, bounds)
    if rule == "clear":
        return is_within(values, bounds) | ((low <= bounds[1]) & (high >= bounds[0]))
    return is_within(values, bounds)
