"""When enough models have been sampled. A rule looks at the observations after each model."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fairsift.clustering.grouping import Goal, cover_size
from fairsift.clustering.observations import Observations
from fairsift.common.arrays import Floats

if TYPE_CHECKING:
    from fairsift.selection.method import Method

MAD_SCALES: dict[str, Callable[[Floats], Floats | float]] = {
    "none": lambda values: 1.0,
    "range": lambda values: np.nanmax(values, axis=0) - np.nanmin(values, axis=0),
    "max_abs": lambda values: np.nanmax(np.abs(values), axis=0),
}
MAD_AVERAGES: dict[str, Callable[..., Floats]] = {"mean": np.nanmean, "median": np.nanmedian}


@dataclass(frozen=True)
class Check:
    reason: str | None = None  # why to stop, or None to go on
    trace: dict[str, float] = field(default_factory=dict)


StoppingRule = Callable[[Observations, "Method", Goal], Check]


def fixed(observations: Observations, method: "Method", goal: Goal) -> Check:
    """Always train `max_models`."""
    if len(observations.models) < method.max_models:
        return Check()
    return Check(f"the method trains a fixed {method.max_models} models")


def mad(observations: Observations, method: "Method", goal: Goal) -> Check:
    """Stop once `min_metrics` metrics deviate from their median by less than `max_mad`."""
    deviations = observations.derive(_deviations, method.mad_scale, method.mad_average)
    steady = int((deviations < method.max_mad).sum())
    trace = {f"mad/{name}": value for name, value in zip(goal.names, deviations.tolist(), strict=True)}
    reason = f"{steady} metrics had a MAD below {method.max_mad:g}" if steady >= method.min_metrics else None
    return Check(reason, {"steady_metrics": steady, **trace})


def _deviations(observations: Observations, scale: str, average: str) -> Floats:
    values = observations.values.reshape(-1, len(observations.metrics))
    with warnings.catch_warnings(action="ignore"):  # a metric that is never defined gives NaN, and is not steady
        deviation = MAD_AVERAGES[average](np.abs(values - np.nanmedian(values, axis=0)), axis=0)
        return np.where(deviation == 0, 0, deviation / MAD_SCALES[scale](values))


def settled(observations: Observations, method: "Method", goal: Goal) -> Check:
    """Stop once doubt costs nothing: the lower bounds need no more clusters than the estimates do."""
    correlations = method.correlate(observations)
    strength = correlations.strength
    sure, likely = (cover_size(strength, m >= goal.threshold, goal) for m in (correlations.lower_bound, strength))
    # A metric that has not varied yet is unknown, not settled.
    unknown = int(np.isnan(strength.diagonal()).sum())
    reason = "the grouping was settled" if sure <= likely and not unknown else None
    return Check(reason, {"clusters_sure": sure, "clusters_likely": likely, "metrics_unknown": unknown})


STOPPING_RULES: dict[str, StoppingRule] = {"fixed": fixed, "mad": mad, "settled": settled}
