"""The gate: bounds that every group must meet. An undefined value never passes."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairsift.detection.counting import GroupCounts
from fairsift.detection.tables import is_within
from fairsift.errors import InputError, suggestion
from fairsift.metrics import EVALUATION, METRICS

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


def parse_bounds(given: Any, argument: str, known: Collection[str]) -> dict[str, tuple[float, float]]:
    """Check a mapping of metric names to [low, high]. None leaves that side open."""
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"{argument} is {given!r}. Give [low, high] for each metric by name.")
    bounds = {}
    for name, pair in (given or {}).items():
        if name not in known:
            raise InputError(f"{argument} cannot bound {name!r}. {suggestion(name, known)}")
        try:
            low, high = [pair] if isinstance(pair, str) else pair
            low, high = -math.inf if low is None else float(low), math.inf if high is None else float(high)
        except (TypeError, ValueError):
            low = high = math.nan
        if not low <= high:
            raise InputError(f"{argument} for {name} is {pair!r}. Give two numbers, the lower first: [low,high].")
        bounds[name] = (low, high)
    return bounds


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
