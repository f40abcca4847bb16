"""The sampled models' counts, seen as observations of the metrics."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from fairsift.common.arrays import Counts, Floats, Ints
from fairsift.common.limits import MAX_OBSERVED_GROUPS
from fairsift.metrics import Metric
from fairsift.metrics.rates import selection_rate

T = TypeVar("T")


@dataclass(frozen=True)
class Layout:
    """What the group axis of the counts means."""

    groups: tuple[tuple[str, str], ...]  # attribute, group
    comparisons: Ints  # (comparison, 2): the positions of a group and of its reference
    unobserved: int  # groups beyond the largest MAX_OBSERVED_GROUPS, which take no part
    row_weights: Floats | None = None  # (group, 4): the typical weight of a row in each cell


def lay_out(
    comparisons: Ints, sizes: Counts, counts: Counts, squares: Counts, groups: Sequence[tuple[str, str]] = ()
) -> tuple[Layout, list[int]]:
    """The layout of the largest groups and their references, and the positions that these had before.

    Kendall's tau costs the square of the observations, and tiny groups add only noise, so there is a limit.
    """
    largest = comparisons[np.sort(np.argsort(-sizes[comparisons[:, 0]], kind="stable")[:MAX_OBSERVED_GROUPS])]
    observed = list(dict.fromkeys(largest[:, ::-1].ravel().tolist()))
    counts, squares = counts[observed], squares[observed]
    layout = Layout(
        groups=tuple(groups[at] for at in observed) if groups else (),
        comparisons=np.array([[observed.index(at) for at in pair] for pair in largest.tolist()]),
        unobserved=len(comparisons) - len(largest),
        row_weights=np.divide(squares, counts, out=np.ones(counts.shape), where=counts > 0),
    )
    return layout, observed


class Groups(Protocol):
    """A sensitive attribute's groups."""

    @property
    def groups(self) -> Sequence[str]: ...
    @property
    def reference(self) -> int: ...
    @property
    def unknown(self) -> Sequence[int]: ...


def comparisons_of(attributes: Sequence[Groups]) -> Ints:
    """Each group and its reference, as positions among all attributes' groups.

    Groups that mean "not known" are left out, unless an attribute has no other.
    """
    comparisons, start = [], 0
    for attribute in attributes:
        others = [code for code in range(len(attribute.groups)) if code != attribute.reference]
        known = [code for code in others if code not in attribute.unknown]
        comparisons += [(start + code, start + attribute.reference) for code in known or others]
        start += len(attribute.groups)
    return np.array(comparisons)


@dataclass(frozen=True)
class SampledModel:
    counts: Counts | None  # (block, group, 4), or None if the model failed
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Observations:
    """Each model and comparison (a group with its reference) is one observation of every metric."""

    models: tuple[SampledModel, ...]  # every model that was tried, in order
    layout: Layout
    metrics: tuple[Metric, ...]
    _memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(metric.name for metric in self.metrics)

    @cached_property
    def errors(self) -> list[str]:
        return [model.error for model in self.models if model.error is not None]

    @property
    def n_usable(self) -> int:
        return len(self.models) - len(self.errors)

    @cached_property
    def counts(self) -> Counts:
        """Shaped (usable model, block of test rows, group, 4)."""
        return np.array([model.counts for model in self.models if model.counts is not None])

    @property
    def n_one_class(self) -> int:
        return int(np.isin(selection_rate(self.counts.sum(axis=(1, 2))), (0, 1)).sum())

    @cached_property
    def values(self) -> Floats:
        """Shaped (usable model, comparison, metric)."""
        return self.evaluate(self.counts.sum(axis=1))

    def values_without_each_block(self) -> list[Floats]:
        blocks = range(self.counts.shape[1])
        return [self.evaluate(np.delete(self.counts, block, axis=1).sum(axis=1)) for block in blocks]

    def derive(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(self, *arguments)`, computed once: tuning asks the same of them in every trial."""
        key = (function, arguments)
        if key not in self._memo:
            self._memo[key] = function(self, *arguments)
        return self._memo[key]

    def evaluate(self, counts: Counts) -> Floats:
        """From (..., group, 4) to (..., comparison, metric)."""
        group, reference = (counts[..., side, :] for side in self.layout.comparisons.T)
        # Rounding error must not break a tie, since ranks and "constant" depend on ties.
        return np.stack([metric(group, reference) for metric in self.metrics], axis=-1).round(12)


def accumulate(models: Iterable[SampledModel], layout: Layout, metrics: tuple[Metric, ...]) -> Iterator[Observations]:
    """What has been observed after each model."""
    seen: tuple[SampledModel, ...] = ()
    for model in models:
        seen = (*seen, model)
        yield Observations(seen, layout, metrics)
