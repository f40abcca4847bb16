"""From correlations to clusters. A grouping gives, for each metric, the position of its representative."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairsift.clustering.correlation import Correlations
from fairsift.clustering.covers import minimal_covers, separate_parts
from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.seeds import stream
from fairsift.metrics.sets import INCOMPATIBLE_SETS, fame
from fairsift.metrics.significance import normal_p_value

THRESHOLD = 0.5
COHESION = 0.6
# The weights of a tie-break, in units of one member's lower bound.
_CERTAINTY_WEIGHT = 5.0
_WELL_KNOWN_WEIGHT = 3.0


@dataclass(frozen=True)
class Goal:
    """What a grouping must achieve."""

    names: tuple[str, ...]
    threshold: float
    pinned: tuple[str, ...]
    seed: int
    cohesion: float = np.inf  # a cover does not part metrics whose mean correlation is above this

    @cached_property
    def pinned_at(self) -> set[int]:
        return {self.names.index(name) for name in self.pinned}

    @cached_property
    def forbidden(self) -> list[list[int]]:
        """The positions of each incompatible set."""
        return [[self.names.index(name) for name in names] for names in INCOMPATIBLE_SETS if names <= set(self.names)]


Grouping = Callable[[Correlations, Goal], Ints]


def random_greedy(correlations: Correlations, goal: Goal) -> Ints:
    """A random unassigned metric claims every unassigned metric that reaches the threshold."""
    pinned = [goal.names.index(name) for name in goal.pinned]
    owners = np.full(len(goal.names), -1)
    owners[pinned] = pinned
    for metric in [*pinned, *stream(goal.seed, "grouping").permutation(len(goal.names))]:
        if owners[metric] in (-1, metric):
            owners[(owners < 0) & (correlations.strength[metric] >= goal.threshold)] = metric
            owners[metric] = metric
    return owners


def smallest_cover(correlations: Correlations, goal: Goal) -> Ints:
    """The fewest representatives such that every member's lower bound reaches the threshold, and no bundle is parted.

    Ties go to the cover whose members are surest to hold, whose clusters are tightest, and whose
    representatives are best known. Those change less from seed to seed than any one correlation does.
    """
    excess = np.nan_to_num(correlations.strength) - goal.threshold
    certainty = 1 - normal_p_value(excess / np.maximum(correlations.error, 1e-9)) / 2
    gain = np.nan_to_num(_CERTAINTY_WEIGHT * certainty + correlations.lower_bound)
    renown = _WELL_KNOWN_WEIGHT * np.array([fame(name) for name in goal.names])
    reaches = correlations.lower_bound >= goal.threshold
    bundles = tight_bundles(correlations.strength, reaches, goal)

    owners = np.arange(len(goal.names))
    for part in separate_parts(reaches):
        covers = minimal_covers(part, reaches, bundles, gain, goal.pinned_at, goal.forbidden)  # (cover, metric)
        surety = np.where(covers == part, renown[part], gain[covers, part]).sum(axis=1)
        are_together = covers[:, :, None] == covers[:, None]
        tightness = (are_together * np.triu(excess[np.ix_(part, part)], 1)).sum(axis=(1, 2))
        owners[part] = covers[(surety + tightness).round(9).argmax()]
    return owners


def cover_size(strength: Floats, reaches: Bools, goal: Goal) -> int:
    bundles, gain = tight_bundles(strength, reaches, goal), np.zeros(reaches.shape)
    return sum(
        len(set(minimal_covers(part, reaches, bundles, gain, goal.pinned_at, goal.forbidden, most=1)[0]))
        for part in separate_parts(reaches)
    )


def tight_bundles(strength: Floats, reaches: Bools, goal: Goal) -> Ints:
    """Each metric's bundle, by average linkage. A bundle could always be a cluster of its own.

    Parting near twins, such as a rate's difference and its ratio, can save a representative. But such a
    cover hangs on borderline correlations, so another seed gives another one, and its members hold less often.
    """
    reaches, strength = reaches | np.eye(len(reaches), dtype=bool), np.nan_to_num(strength)

    def could_be_a_cluster(members: list[int]) -> bool:
        pinned = goal.pinned_at.intersection(members)
        is_led = any(reaches[leader, members].all() for leader in pinned or members)
        return is_led and len(pinned) < 2 and not any(set(barred) <= set(members) for barred in goal.forbidden)

    bundles = np.arange(len(reaches))
    while True:
        holds = np.unique(bundles)[:, None] == bundles
        shares = holds / holds.sum(axis=1, keepdims=True)
        linkage = np.triu(shares @ strength @ shares.T, 1).round(12)
        pairs = sorted(np.argwhere(linkage > goal.cohesion).tolist(), key=lambda pair: -linkage[*pair])
        unions = (np.flatnonzero(holds[pair].any(axis=0)).tolist() for pair in pairs)
        if (union := next(filter(could_be_a_cluster, unions), None)) is None:
            return holds.argmax(axis=0)
        bundles[union] = union[0]


def named_clusters(names: tuple[str, ...], owners: Ints) -> dict[str, list[str]]:
    """Each representative, with the other metrics that it stands for. The largest cluster is first."""
    clusters = {
        names[owner]: [names[member] for member in np.flatnonzero(owners == owner) if member != owner]
        for owner in np.unique(owners)
    }
    return dict(sorted(clusters.items(), key=lambda cluster: -len(cluster[1])))


GROUPINGS: dict[str, Grouping] = {"greedy": random_greedy, "cover": smallest_cover}
