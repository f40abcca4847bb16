"""Plain, weighted and tallied rows in one form: how much each entry counts, and which group it is in."""

from dataclasses import dataclass

import numpy as np

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.labels import label_key
from fairsift.data.outcomes import Outcomes
from fairsift.detection.counting import GroupCounts


@dataclass(frozen=True)
class Masses:
    people: Ints
    weights: Floats  # summed over the entry's people, and 1 for an average person
    squares: Floats  # their summed squared weights

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Masses":
        people = np.ones(len(outcomes.y_pred), dtype=int) if outcomes.frequencies is None else outcomes.frequencies
        return cls.weighted(people, outcomes.weights, outcomes.squares)

    @classmethod
    def weighted(cls, people: Ints, weights: Floats | None = None, squares: Floats | None = None) -> "Masses":
        if weights is None:
            weights = people.astype(float)
            return cls(people, weights, weights)
        unit = weights.sum() / people.sum()
        return cls(people, weights / unit, (weights**2 / people if squares is None else squares) / unit**2)

    def take(self, rows: Ints | Bools) -> "Masses":
        return Masses(self.people[rows], self.weights[rows], self.squares[rows])


def rows_by_group(outcomes: Outcomes, counted: GroupCounts, order: Ints | None = None) -> list[Ints]:
    """The rows of each of an audit's groups: all that have a weight, or those of `order`, in that order.

    Groups are matched by name, since a sample of a streamed file may lack some.
    """
    attribute = next(attribute for attribute in outcomes.attributes if attribute.name == counted.name)
    rows = np.arange(len(attribute.codes)) if order is None else order
    rows = rows[np.argsort(attribute.codes[rows], kind="stable")]
    if outcomes.weights is not None:
        rows = rows[outcomes.weights[rows] > 0]
    ends = np.bincount(attribute.codes[rows], minlength=len(attribute.groups)).cumsum()
    by_key = dict(zip(map(label_key, attribute.groups), np.split(rows, ends[:-1]), strict=True))
    return [by_key.get(label_key(group), rows[:0]) for group in counted.groups]
