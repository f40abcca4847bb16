"""Ranges that a metric must stay within: tolerances, gates and constraints."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from fairsift.errors import InputError, suggestion
from fairsift.metrics.fairness import METRICS
from fairsift.metrics.metric import Range

Bounds = dict[str, Range]
_SYMMETRIC = ("statistical_parity_difference", "error_rate_difference", "average_odds_difference")


def parse_bounds(given: object, argument: str, known: Collection[str]) -> Bounds:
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


def is_within(value: Any, bounds: Range) -> Any:
    """False for NaN. A value on a bound is within it, whatever rounding did to it."""
    return (value >= bounds[0] - 1e-12) & (value <= bounds[1] + 1e-12)


def are_symmetric(bounds: Mapping[str, Range]) -> bool:
    """Whether they ask the same whichever label is the favourable one."""
    return all(METRICS[name].size or (name in _SYMMETRIC and low == -high) for name, (low, high) in bounds.items())
