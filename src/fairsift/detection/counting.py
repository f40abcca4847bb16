"""From encoded rows to each attribute's confusion counts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from fairsift.common.arrays import Counts, Ints
from fairsift.data.groups import Attribute, intersect
from fairsift.data.outcomes import Outcomes
from fairsift.metrics import confusion_counts
from fairsift.metrics.rates import total

FEWEST_SHOWN = 5  # the figures of a smaller group could give one person's outcome away
SMALL_GROUP = 30
SMALL_SHARE = 0.02  # a rarer group is never the benchmark of an impact ratio
_MOST_BENCHMARKS = 50


@dataclass(frozen=True, eq=False)
class GroupCounts:
    """One attribute's counts, each shaped (group, 4). Without weights the three are the same."""

    name: str
    groups: tuple[str, ...]
    reference: int
    reference_given: bool
    unknown: tuple[int, ...]
    crossed: tuple[str, ...]
    rows: Counts
    counts: Counts
    squares: Counts

    @property
    def is_intersection(self) -> bool:
        return bool(self.crossed)

    @property
    def others(self) -> list[int]:
        return [code for code in range(len(self.groups)) if code != self.reference]

    @cached_property
    def sizes(self) -> Ints:
        return total(self.rows)

    @cached_property
    def known(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.groups)), self.unknown)

    @cached_property
    def comparable(self) -> Ints:
        """The groups that a verdict may speak of."""
        return self.known[self.sizes[self.known] >= FEWEST_SHOWN]

    @cached_property
    def benchmarks(self) -> Ints:
        """The groups whose rate may stand as the highest in an impact ratio."""
        groups = self.comparable if len(self.comparable) else self.known
        common = groups[self.sizes[groups] >= SMALL_SHARE * self.sizes[self.known].sum()]
        return common if len(common) else groups[np.argsort(-self.sizes[groups], kind="stable")[:_MOST_BENCHMARKS]]

    def overlaps(self, other: "GroupCounts") -> bool:
        """Whether the two have a sensitive column in common."""
        return not set(self.crossed or [self.name]).isdisjoint(other.crossed or [other.name])


def with_intersections(outcomes: Outcomes) -> list[Attribute]:
    """The attributes, each pair of them, and all of them together."""
    attributes = outcomes.attributes
    crossings = [*combinations(attributes, 2), *([attributes] if len(attributes) > 2 else [])]
    return [*attributes, *(intersect(crossing, outcomes.frequencies) for crossing in crossings)]


def count_groups(outcomes: Outcomes, attribute: Attribute) -> GroupCounts:
    """With no true labels, every decision is counted as right, and only the selection rate has a meaning."""
    y_true = outcomes.y_pred if outcomes.y_true is None else outcomes.y_true

    def summed(amounts: np.ndarray | None) -> Counts:
        return confusion_counts(y_true, outcomes.y_pred, attribute.codes, len(attribute.groups), amounts)

    rows: Counts = summed(outcomes.frequencies).astype(np.int64)
    counts = squares = rows
    if outcomes.weights is not None:
        counts = summed(outcomes.weights)
        squares = summed(outcomes.weights**2 if outcomes.squares is None else outcomes.squares)
    return GroupCounts(
        attribute.name,
        attribute.groups,
        attribute.reference,
        attribute.reference_given,
        attribute.unknown,
        attribute.crossed,
        rows,
        counts,
        squares,
    )
