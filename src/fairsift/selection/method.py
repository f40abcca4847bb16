"""A selection method is four interchangeable parts and their settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from fairsift.clustering.correlation import MARGIN, MEASURES, Correlations, Measure, SampledCorrelations
from fairsift.clustering.grouping import COHESION, GROUPINGS, THRESHOLD, Goal, Grouping
from fairsift.clustering.observations import Observations
from fairsift.clustering.redraws import RedrawnCorrelations
from fairsift.errors import InputError, suggestion
from fairsift.metrics import METRIC_SETS, Metric, MetricChoice, resolve_metrics
from fairsift.selection.samplers import SAMPLERS, Sampler
from fairsift.selection.stopping import MAD_AVERAGES, MAD_SCALES, STOPPING_RULES, StoppingRule

FEWEST_MODELS = 3
_PARTS: dict[str, Mapping[str, Any]] = {
    "sampler": SAMPLERS,
    "correlation": MEASURES,
    "stopping": STOPPING_RULES,
    "grouping": GROUPINGS,
    "mad_scale": MAD_SCALES,
    "mad_average": MAD_AVERAGES,
}
_RANGES: dict[str, tuple[Any, float, float]] = {
    "threshold": (Real, 0, 1),
    "cohesion": (Real, 0, 1),
    "margin": (Real, 0, 10),
    "max_mad": (Real, 0, 1e9),
    "min_metrics": (Integral, 1, 1_000),
    "min_models": (Integral, FEWEST_MODELS, 1_000),
    "max_models": (Integral, FEWEST_MODELS, 1_000),
    "sample_size": (Integral, 10, 10**9),
}


@dataclass(frozen=True, kw_only=True)
class Method:
    """How `select` clusters the metrics. The defaults are `robust`.

    A part is given by name, or as your own object of the same type.

    Args:
        name: What reports and MLflow call it.
        sampler: How a sample's rows are shared among groups and labels: "proportional" or "uniform".
        correlation: "kendall" or "pearson".
        absolute: Whether metrics that move in opposite directions count as alike.
        redraw: Whether each model's counts are redrawn many times, to stand in for other test rows.
        stopping: When to stop sampling models: "varied", "settled", "mad" or "fixed".
        grouping: "cover" or "greedy".
        threshold: The correlation that a member must have with its representative.
        margin: How many standard errors the lower bound lies below a correlation.
        cohesion: "cover" keeps together the metrics that correlate more than this. 1 turns that off.
        min_models: How many models come before the stopping rule is first asked.
        max_models: The most models to sample. With 0, the counts of one full-size model are used.
        sample_size: The training rows of each sampled model.
        max_mad: For "mad": the deviation from its median below which a metric is steady.
        min_metrics: For "mad": how many metrics must be steady.
        mad_scale: For "mad": what divides a deviation. "none", "range" or "max_abs".
        mad_average: For "mad": "mean" or "median".
        pinned: Metrics that must be representatives.
        default_metrics: The set of metrics to use if none is given.

    Example:
        >>> from fairsift.selection import Method
        >>> Method(threshold=0.6, pinned=["disparate_impact"]).pinned
        ('disparate_impact',)
    """

    name: str = "robust"
    sampler: str | Sampler = "proportional"
    correlation: str | Measure = "kendall"
    absolute: bool = True
    redraw: bool = True
    stopping: str | StoppingRule = "varied"
    grouping: str | Grouping = "cover"
    threshold: float = THRESHOLD
    margin: float = MARGIN
    cohesion: float = COHESION
    min_models: int = 5
    max_models: int = 30
    sample_size: int = 1000
    max_mad: float = 0.35
    min_metrics: int = 10
    mad_scale: str = "none"
    mad_average: str = "mean"
    pinned: Iterable[str | Metric] = ()
    default_metrics: str = "standard"

    def __post_init__(self) -> None:
        entries = [self.pinned] if isinstance(self.pinned, str | Metric) else self.pinned or ()
        # A name may be that of a user's own metric, so it is checked only once the metrics are known.
        names = (entry.name if isinstance(entry, Metric) else str(entry) for entry in entries)
        object.__setattr__(
            self, "pinned", tuple(dict.fromkeys(n for name in names for n in METRIC_SETS.get(name, [name])))
        )
        if not self.samples_models and not self.redraw:
            raise InputError("method.redraw is false, but with no sampled model only redraws can vary. Leave it true.")
        for key, known in _PARTS.items():
            value = getattr(self, key)
            if not (callable(value) or isinstance(value, Measure) or (isinstance(value, str) and value in known)):
                raise InputError(f"method.{key} is {value!r}. {suggestion(value, known)}")
        for key, (kind, low, high) in _RANGES.items():
            value = getattr(self, key)
            if key == "max_models" and not self.samples_models:
                continue
            if not isinstance(value, kind) or not low <= value <= high:
                whole = "whole " if kind is Integral else ""
                raise InputError(f"method.{key} is {value!r}. Give a {whole}number from {low:,} to {high:,.0f}.")

    @property
    def samples_models(self) -> bool:
        return self.max_models != 0

    def part(self, key: str) -> Any:
        value = getattr(self, key)
        return _PARTS[key][value] if isinstance(value, str) else value

    def correlate(self, observations: Observations, seed: int = 0) -> Correlations:
        settings = (self.part("correlation"), self.absolute, self.margin)
        if self.redraw:
            return observations.derive(RedrawnCorrelations, *settings, seed)
        return observations.derive(SampledCorrelations, *settings)

    def goal(self, observations: Observations, seed: int) -> Goal:
        return Goal(observations.names, self.threshold, tuple(map(str, self.pinned)), seed, self.cohesion)

    def metrics(self, asked: MetricChoice | None) -> tuple[Metric, ...]:
        metrics = resolve_metrics(self.default_metrics if asked is None else asked)
        names = [metric.name for metric in metrics]
        for name in self.pinned:
            if name not in names:
                raise InputError(f"{name!r} is pinned, but is not among the metrics. {suggestion(name, names)}")
        return metrics


_PUBLISHED: dict[str, Any] = {
    "absolute": False,
    "redraw": False,
    "grouping": "greedy",
    "min_models": 4,
    "default_metrics": "published",
}
METHODS = {
    "robust": Method(),
    "counts": Method(name="counts", max_models=0),
    "base": Method(name="base", sampler="uniform", correlation="pearson", stopping="fixed", **_PUBLISHED),
    "proposed": Method(name="proposed", stopping="mad", **_PUBLISHED),
}


def get_method(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if method not in METHODS:
        raise InputError(f"method is {method!r}. {suggestion(method, METHODS)}")
    return METHODS[method]
