"""From encoded rows to each attribute's confusion counts."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fairsift.common.arrays import Counts
from fairsift.data.groups import Attribute, intersect
from fairsift.data.outcomes import Outcomes
from fairsift.metrics import confusion_counts


@dataclass(frozen=True)
class GroupCounts:
    """One attribute's counts, each shaped (group, 4). Without weights the three are the same."""

    name: str
    groups: tuple[str, ...]
    reference: int
    reference_given: bool
    is_intersection: bool
    rows: Counts
    counts: Counts
    squares: Counts

    @property
    def others(self) -> list[int]:
        return [code for code in range(len(self.groups)) if code != self.reference]


def with_intersections(outcomes: Outcomes) -> list[Attribute]:
    """The attributes, each pair of them, and all of them together."""
    attributes = outcomes.attributes
    crossings = [*combinations(attributes, 2), *([attributes] if len(attributes) > 2 else [])]
    return [*attributes, *(intersect(crossing, outcomes.frequencies) for crossing in crossings)]


def count_groups(outcomes: Outcomes, attribute: Attribute, *, is_intersection: bool = False) -> GroupCounts:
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
        is_intersection,
        rows,
        counts,
        squares,
    )
