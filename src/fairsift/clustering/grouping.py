"""From correlations to clusters. A grouping gives, for each metric, the position of its representative."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import ndtr

from fairsift.clustering.correlation import Correlations
from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.seeds import stream
from fairsift.metrics.sets import INCOMPATIBLE_SETS, fame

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
    certainty = ndtr(excess / np.maximum(correlations.error, 1e-9))
    gain = _CERTAINTY_WEIGHT * certainty + correlations.lower_bound
    renown = np.array([fame(name) for name in goal.names])
    positions = np.arange(len(goal.names))

    def merit(owners: Ints) -> float:
        is_member = owners != positions
        tightness = np.triu(excess * (owners[:, None] == owners), 1).sum()
        total = gain[owners, positions][is_member].sum() + tightness + _WELL_KNOWN_WEIGHT * renown[~is_member].sum()
        return round(total, 9)

    reaches = correlations.lower_bound >= goal.threshold
    return max(minimal_covers(reaches, tight_bundles(correlations.strength, reaches, goal), gain, goal), key=merit)


def cover_size(strength: Floats, reaches: Bools, goal: Goal) -> int:
    covers = minimal_covers(reaches, tight_bundles(strength, reaches, goal), np.zeros(reaches.shape), goal)
    return len(set(next(covers)))


def tight_bundles(strength: Floats, reaches: Bools, goal: Goal) -> Ints:
    """Each metric's bundle, by average linkage. A bundle could always be a cluster of its own.

    Parting near twins, such as a rate's difference and its ratio, can save a representative. But such a
    cover hangs on borderline correlations, so another seed gives another one, and its members hold less often.
    """
    reaches, strength = reaches | np.eye(len(reaches), dtype=bool), np.nan_to_num(strength)

    def could_be_a_cluster(members: list[int]) -> bool:
        pinned = goal.pinned_at.intersection(members)
        is_led = any(reaches[leader, members].all() for leader in pinned or members)
        return is_led and len(pinned) < 2 and not any(set(own) <= set(members) for own in goal.forbidden)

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


def minimal_covers(reaches: Bools, bundles: Ints, gain: Floats, goal: Goal) -> Iterator[Ints]:
    """Every smallest cover that parts no bundle, and puts no incompatible set in one cluster. The search is exact."""
    holds = bundles[:, None] == np.unique(bundles)  # (metric, bundle), as are `covers` and `gain` below
    covers = ~(~(reaches | np.eye(len(reaches), dtype=bool)) @ holds)
    covers &= covers[holds][:, None]  # a representative must stand for its own bundle
    gain = np.where(covers, np.nan_to_num(gain) @ holds, -np.inf)
    gain[covers & holds] = np.inf

    # With 19 metrics at most, listing what every subset covers is quicker than calling a solver.
    bits = 1 << np.arange(len(reaches))
    subsets, covered = np.zeros((2, 1), dtype=int)
    for members in holds.T:
        pinned = goal.pinned_at.intersection(np.flatnonzero(members).tolist())
        leaders = list(pinned) or np.flatnonzero(members & covers.any(axis=1))
        # A bundle gives one representative or, unless one is pinned, none.
        options = np.array(
            [(bits[at], covers[at] @ bits[: holds.shape[1]]) for at in leaders] + [(0, 0)] * (not pinned)
        )
        subsets, covered = (
            (own[:, None] | new).ravel() for own, new in zip((subsets, covered), options.T, strict=True)
        )
    subsets = np.sort(subsets[covered == 2 ** holds.shape[1] - 1])
    sizes = np.bitwise_count(subsets)

    forbidden = [bundles[members] for members in goal.forbidden]
    for size in range(sizes.min(), len(reaches) + 1):
        found = False
        for subset in subsets[sizes == size]:
            if (owners := _assign(gain[(subset & bits) > 0], forbidden)) is not None:
                found = True
                yield np.flatnonzero(subset & bits)[owners][bundles]
        if found:
            return


def _assign(gain: Floats, forbidden: list[Ints]) -> Ints | None:
    """Each bundle's best row of `gain`, or None if an incompatible set cannot be parted."""
    owners = gain.argmax(axis=0)

    def is_allowed(candidate: Ints) -> bool:
        return all(len(set(candidate[members])) > 1 for members in forbidden)

    if is_allowed(owners):
        return owners
    movable = [bundle for bundle in np.unique(forbidden) if gain[:, bundle].max() < np.inf]
    candidates = []
    for homes in product(*(np.flatnonzero(np.isfinite(gain[:, bundle])) for bundle in movable)):
        candidate = owners.copy()
        candidate[movable] = homes
        if is_allowed(candidate):
            candidates.append(candidate)
    return max(candidates, key=lambda c: gain[c[movable], movable].sum(), default=None)


GROUPINGS: dict[str, Grouping] = {"greedy": random_greedy, "cover": smallest_cover}
