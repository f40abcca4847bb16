"""When enough models have been sampled. A rule looks at the observations after each model."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from fairsift.clustering.correlation import Correlations
from fairsift.clustering.grouping import Goal, cover_size
from fairsift.clustering.observations import Observations
from fairsift.common.arrays import Floats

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


class Settings(Protocol):
    """What a rule reads of the selection method."""

    min_models: int
    max_models: int
    redraw: bool
    max_mad: float
    min_metrics: int
    mad_scale: str
    mad_average: str

    def correlate(self, observations: Observations, seed: int) -> Correlations: ...


StoppingRule = Callable[[Observations, Settings, Goal], Check]


def fixed(observations: Observations, method: Settings, goal: Goal) -> Check:
    """Always train `max_models`."""
    if len(observations.models) < method.max_models:
        return Check()
    return Check(f"the method trains a fixed {method.max_models} models")


def mad(observations: Observations, method: Settings, goal: Goal) -> Check:
    """Stop once `min_metrics` metrics deviate from their median by less than `max_mad`."""
    deviations = observations.derive(_deviations, method.mad_scale, method.mad_average)
    steady = int((deviations < method.max_mad).sum())
    trace = {f"mad/{name}": value for name, value in zip(goal.names, deviations.tolist(), strict=True)}
    reason = (
        f"{steady} metrics typically varied by less than {method.max_mad:g}" if steady >= method.min_metrics else None
    )
    return Check(reason, {"steady_metrics": steady, **trace})


def _deviations(observations: Observations, scale: str, average: str) -> Floats:
    values = observations.values.reshape(-1, len(observations.metrics))
    with warnings.catch_warnings(action="ignore"):  # a metric that is never defined gives NaN, and is not steady
        deviation = MAD_AVERAGES[average](np.abs(values - np.nanmedian(values, axis=0)), axis=0)
        return np.where(deviation == 0, 0, deviation / MAD_SCALES[scale](values))


def varied(observations: Observations, method: Settings, goal: Goal) -> Check:
    """Stop once `min_models` models have made both decisions, or twice as many have been tried."""
    deciding = observations.n_usable - observations.n_one_class
    reason = None
    if deciding >= method.min_models:
        reason = (
            "that was enough, since each one's counts are redrawn many times" if method.redraw else "that was enough"
        )
    elif observations.n_usable >= 2 * method.min_models:
        reason = "most of them gave everyone the same decision, so more would add little"
    return Check(reason, {"models_with_both_decisions": deciding})


def settled(observations: Observations, method: Settings, goal: Goal) -> Check:
    """Stop once the correlations' lower bounds give no more clusters than the correlations themselves do."""
    correlations = method.correlate(observations, goal.seed)
    strength = correlations.strength
    sure, likely = (cover_size(strength, m >= goal.threshold, goal) for m in (correlations.lower_bound, strength))
    # A metric that has not varied yet is unknown, not settled.
    unknown = int(np.isnan(strength.diagonal()).sum())
    reason = "more were unlikely to change the clusters" if sure <= likely and not unknown else None
    return Check(reason, {"clusters_sure": sure, "clusters_likely": likely, "metrics_unknown": unknown})


STOPPING_RULES: dict[str, StoppingRule] = {"fixed": fixed, "mad": mad, "varied": varied, "settled": settled}
