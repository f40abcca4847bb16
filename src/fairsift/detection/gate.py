"""The gate: bounds that every group must meet. An undefined value never passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairsift.detection.counting import GroupCounts
from fairsift.metrics import EVALUATION, METRICS
from fairsift.metrics.bounds import is_within, parse_bounds

GATED = (*(name for name, metric in METRICS.items() if metric.in_verdict), *EVALUATION)


@dataclass(frozen=True)
class Breach:
    attribute: str
    group: str
    metric: str
    value: float
    low: float
    high: float
    reason: str | None = None  # why the value is undefined

    def __str__(self) -> str:
        found = f"undefined ({self.reason}), so not within" if self.reason else f"{self.value:.4g}, outside"
        return f"{self.metric} for {self.attribute} = {self.group} is {found} [{self.low:g}, {self.high:g}]"


def find_breaches(attributes: Sequence[GroupCounts], gate: Any, has_labels: bool) -> list[Breach]:
    breaches = []
    for name, bounds in parse_bounds(gate, "gate", GATED).items():
        metric = METRICS.get(name)
        is_computable = has_labels or (not metric.needs_labels if metric else name == "selection_rate")
        for attribute in attributes:
            counts, reference = attribute.counts, attribute.counts[attribute.reference]
            values = metric(counts, reference) if metric else EVALUATION[name](counts)
            for code in attribute.others if metric else range(len(counts)):
                value = float(values[code]) if is_computable else np.nan
                if is_within(value, bounds):
                    continue
                reason = None
                if not is_computable:
                    reason = "there are no true outcomes"
                elif np.isnan(value):
                    reason = metric.why_undefined(counts[code], reference) if metric else "its denominator is 0"
                breaches.append(Breach(attribute.name, attribute.groups[code], name, value, *bounds, reason))
    return breaches
