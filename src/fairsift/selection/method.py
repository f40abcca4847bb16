"""A selection method is four interchangeable parts and their settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from fairsift.clustering.correlation import MEASURES, Correlations, Measure
from fairsift.clustering.grouping import GROUPINGS, Grouping
from fairsift.clustering.observations import Observations
from fairsift.errors import InputError, suggestion
from fairsift.metrics import Metric, resolve_metrics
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
    "min_metrics": (Integral, 1, 19),
    "min_models": (Integral, FEWEST_MODELS, 1_000),
    "max_models": (Integral, FEWEST_MODELS, 1_000),
    "sample_size": (Integral, 10, 10**9),
}


@dataclass(frozen=True, kw_only=True)
class Method:
    """The defaults are `robust`. A part is given by name, or as your own object of the same type."""

    name: str = "robust"
    sampler: str | Sampler = "proportional"
    correlation: str | Measure = "kendall"
    absolute: bool = True  # whether metrics that move in opposite directions count as alike
    stopping: str | StoppingRule = "settled"
    grouping: str | Grouping = "cover"
    threshold: float = 0.5
    margin: float = 1.28  # standard errors below the estimate: a one-sided 90% bound
    cohesion: float = 0.6  # `cover` keeps together the metrics that correlate more than this; 1 turns that off
    min_models: int = 11  # before the stopping rule is first asked
    max_models: int = 30
    sample_size: int = 1000
    max_mad: float = 0.35
    min_metrics: int = 10
    mad_scale: str = "none"
    mad_average: str = "mean"
    pinned: Iterable[str] = ()  # metrics that must be representatives
    default_metrics: str = "standard"

    def __post_init__(self) -> None:
        object.__setattr__(self, "pinned", tuple(m.name for m in resolve_metrics(self.pinned)) if self.pinned else ())
        for key, known in _PARTS.items():
            value = getattr(self, key)
            if not (callable(value) or isinstance(value, Measure) or (isinstance(value, str) and value in known)):
                raise InputError(f"method.{key} is {value!r}. {suggestion(value, known)}")
        for key, (kind, low, high) in _RANGES.items():
            value = getattr(self, key)
            if not isinstance(value, kind) or not low <= value <= high:
                whole = "whole " if kind is Integral else ""
                raise InputError(f"method.{key} is {value!r}. Give a {whole}number from {low:,} to {high:,.0f}.")

    def part(self, key: str) -> Any:
        value = getattr(self, key)
        return _PARTS[key][value] if isinstance(value, str) else value

    def correlate(self, observations: Observations) -> Correlations:
        return observations.derive(Correlations, self.part("correlation"), self.absolute, self.margin)

    def metrics(self, asked: str | Iterable[str] | None) -> tuple[Metric, ...]:
        metrics = resolve_metrics(self.default_metrics if asked is None else asked)
        names = [metric.name for metric in metrics]
        for name in self.pinned:
            if name not in names:
                raise InputError(f"{name!r} is pinned, but is not among the metrics. {suggestion(name, names)}")
        return metrics


_PUBLISHED: dict[str, Any] = {"absolute": False, "grouping": "greedy", "min_models": 4, "default_metrics": "published"}
METHODS = {
    "robust": Method(),
    "base": Method(name="base", sampler="uniform", correlation="pearson", stopping="fixed", **_PUBLISHED),
    "proposed": Method(name="proposed", stopping="mad", **_PUBLISHED),
}


def get_method(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if method not in METHODS:
        raise InputError(f"method is {method!r}. {suggestion(method, METHODS)}")
    return METHODS[method]
