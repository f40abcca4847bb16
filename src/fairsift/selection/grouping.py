"""From correlations to clusters. A grouping gives, for each metric, the position of its representative."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtr

from fairsift.arrays import Bools, Floats, Ints
from fairsift.metrics.sets import INCOMPATIBLE_SETS, fame
from fairsift.seeds import stream
from fairsift.selection.correlation import Correlations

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
    """The fewest representatives such that every member's lower bound reaches the threshold.

    Ties go to the cover whose members are surest to hold, whose clusters are tightest, and whose
    representatives are best known. Those change less from seed to seed than any one correlation does.
    """
    excess = np.nan_to_num(correlations.strength) - goal.threshold
    certainty = ndtr(excess / np.maximum(correlations.error, 1e-9))
    gain = _CERTAINTY_WEIGHT * certainty + correlations.lower_bound
    renown = np.array([fame(name) for name in goal.names])
    positions = np.arange(len(goal.names))

    def merit(owners: Ints) -> float:
        is_member = owners != positions
        tightness = np.triu(excess * (owners[:, None] == owners), 1).sum()
        total = gain[owners, positions][is_member].sum() + tightness + _WELL_KNOWN_WEIGHT * renown[~is_member].sum()
        return round(total, 9)

    return max(minimal_covers(correlations.lower_bound >= goal.threshold, gain, goal), key=merit)


def cover_size(reaches: Bools, goal: Goal) -> int:
    return len(set(next(minimal_covers(reaches, np.zeros(reaches.shape), goal))))


def minimal_covers(reaches: Bools, gain: Floats, goal: Goal) -> Iterator[Ints]:
    """Every smallest cover in which no cluster holds a whole incompatible set. The search is exact."""
    reaches = reaches | np.eye(len(reaches), dtype=bool)
    bits = 1 << np.arange(len(reaches), dtype=np.uint32)
    # With 19 metrics at most, listing what every subset covers is quicker than calling a solver.
    covered = np.zeros(1, dtype=np.uint32)
    for reach in reaches @ bits:
        covered = np.concatenate([covered, covered | reach])
    subsets = np.flatnonzero(covered == bits.sum())
    required = sum(1 << goal.names.index(name) for name in set(goal.pinned))
    subsets = subsets[subsets & required == required]
    sizes = np.bitwise_count(subsets)

    gain = np.where(reaches, gain, -np.inf)
    np.fill_diagonal(gain, np.inf)  # a chosen metric owns itself
    forbidden = [[goal.names.index(name) for name in names] for names in INCOMPATIBLE_SETS if names <= set(goal.names)]
    for size in range(sizes.min(), len(reaches) + 1):
        found = False
        for subset in subsets[sizes == size]:
            if (owners := _assign(gain, (subset & bits) > 0, forbidden)) is not None:
                found = True
                yield owners
        if found:
            return


def _assign(gain: Floats, chosen: Bools, forbidden: list[list[int]]) -> Ints | None:
    """The best owners among the chosen metrics, or None if an incompatible set cannot be parted."""
    gain = np.where(chosen[:, None], gain, -np.inf)
    owners = gain.argmax(axis=0)

    def is_allowed(candidate: Ints) -> bool:
        return all(len(set(candidate[members])) > 1 for members in forbidden)

    if is_allowed(owners):
        return owners
    movable = sorted({metric for members in forbidden for metric in members if not chosen[metric]})
    candidates = []
    for homes in product(*(np.flatnonzero(np.isfinite(gain[:, metric])) for metric in movable)):
        candidate = owners.copy()
        candidate[movable] = homes
        if is_allowed(candidate):
            candidates.append(candidate)
    return max(candidates, key=lambda c: gain[c[movable], movable].sum(), default=None)


GROUPINGS: dict[str, Grouping] = {"greedy": random_greedy, "cover": smallest_cover}
