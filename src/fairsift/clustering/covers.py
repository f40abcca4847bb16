"""The exact search for the fewest representatives. A bundle is a set of metrics that must stay together."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

import numpy as np

from fairsift.common.arrays import Bools, Floats, Ints

_MOST_TIES = 2_000  # of equally small covers; only dozens of users' own metrics give more


def separate_parts(reaches: Bools) -> list[Ints]:
    """Sets of metrics with no link between them. Searching each alone adds their costs in place of multiplying."""
    linked = reaches | reaches.T | np.eye(len(reaches), dtype=bool)
    for _ in range(len(reaches).bit_length()):  # each round doubles the length of the paths that are followed
        linked = linked @ linked
    return [np.flatnonzero(linked[first]) for first in np.unique(linked.argmax(axis=0))]


def minimal_covers(
    part: Ints,
    reaches: Bools,
    bundles: Ints,
    gain: Floats,
    pinned: set[int],
    forbidden: list[list[int]],
    most: int = _MOST_TIES,
) -> Ints:
    """The smallest covers of `part` that keep each bundle whole, and no forbidden set of metrics in one cluster.

    The result is shaped (cover, metric of the part), and holds the position of each one's representative.
    """
    if len(part) == 1:
        return part[None]
    # From here, metrics and bundles are numbered within the part, and matrices are (metric, bundle).
    position = {int(metric): at for at, metric in enumerate(part)}
    bundle_of = np.unique(bundles[part], return_inverse=True)[1]
    holds = bundle_of[:, None] == np.arange(bundle_of.max() + 1)
    misses = ~reaches[np.ix_(part, part)] & ~np.eye(len(part), dtype=bool)
    covers = ~(misses @ holds)
    stands_for_its_bundle = covers[holds]
    covers &= stands_for_its_bundle[:, None]
    gain = np.where(covers, gain[np.ix_(part, part)] @ holds, -np.inf)
    gain[covers & holds] = np.inf

    required = tuple(position[metric] for metric in pinned if metric in position)
    barred = [bundle_of[[position[m] for m in metrics]] for metrics in forbidden if set(metrics) <= position.keys()]
    search = _Search(covers, bundle_of)
    for size in range(max(1, len(required)), holds.shape[1] + 1):
        tried = ((leaders, _assign(gain[leaders], barred)) for leaders in search.leaders(required, size))
        allowed = (part[leaders][homes][bundle_of] for leaders, homes in tried if homes is not None)
        if smallest := list(islice(allowed, most)):
            return np.array(smallest)
    raise AssertionError("Each bundle can be a cluster of its own.")


class _Search:
    """Sets of representatives, at most one from a bundle, that cover every bundle."""

    def __init__(self, covers: Bools, bundle_of: Ints) -> None:
        self._covered_by = [set(np.flatnonzero(row).tolist()) for row in covers]
        self._coverers = [set(np.flatnonzero(column).tolist()) for column in covers.T]
        self._mates = [set(np.flatnonzero(bundle_of == bundle).tolist()) for bundle in bundle_of]

    def leaders(self, required: tuple[int, ...], size: int) -> Iterator[list[int]]:
        uncovered = set(range(len(self._coverers))).difference(*(self._covered_by[at] for at in required))
        free = set().union(*self._coverers).difference(*(self._mates[at] for at in required))
        return self._extend(required, uncovered, free, size - len(required))

    def _extend(self, chosen: tuple[int, ...], uncovered: set[int], free: set[int], room: int) -> Iterator[list[int]]:
        if not uncovered:  # any room that is left is for parting a forbidden set
            for more in combinations(sorted(free), room):
                if all(other not in self._mates[one] for one, other in combinations(more, 2)):
                    yield sorted(chosen + more)
        elif room:
            hardest = min((self._coverers[bundle] & free for bundle in uncovered), key=len)
            for leader in sorted(hardest):
                left = uncovered - self._covered_by[leader]
                yield from self._extend((*chosen, leader), left, free - self._mates[leader], room - 1)
                free = free - {leader}  # every set that holds it has now been met


def _assign(gain: Floats, forbidden: Sequence[Ints]) -> Ints | None:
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
