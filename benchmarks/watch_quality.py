"""How long the watch list is, and how many breaches it catches on models that it was not made from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from common import show
from selection_cases import (
    KINDS,
    MANY_GROUPS,
    METRICS,
    RETRAINING_SPLITS,
    SPLITS,
    TWO_GROUPS,
    UNSEEN,
    full_size,
    sampled,
    selections,
)

from fairsift.clustering.watch import watch_list
from fairsift.selection import METHODS

Strains = dict[str, np.ndarray]
LISTS = ("An audit's `watch`", "A run's `watch`", "`select(...).watch`", "The representatives of `robust`")


def strains_of(counts: np.ndarray, comparisons: np.ndarray) -> Strains:
    group, reference = (counts[..., side, :] for side in comparisons.T)
    return {metric.name: metric.strain(metric(group, reference)).ravel() for metric in METRICS}


def caught(clusters: dict[str, list[str]], watched: Iterable[str], strains: Strains) -> tuple[int, int]:
    """Breaches that are caught, and all breaches. A breach is a group for which some metric of a cluster fails."""
    hits = breaches = 0
    for leader, members in clusters.items():
        fails = {name: strains[name] > 1 for name in (leader, *members)}
        breaches += np.any(list(fails.values()), axis=0).sum()
        hits += np.any([fails[name] for name in watched if name in fails], axis=0).sum()
    return hits, breaches


def judged(name: str, kind: str, split: int, retraining: Sequence[int]) -> Iterator[list[list[int]]]:
    comparisons, counts = sampled(name, kind, split)[0].comparisons, full_size(name, kind, split)
    retrained = np.array([full_size(name, kind, other)[0] for other in retraining])
    judges = [strains_of(cases, comparisons) for cases in (counts[0], retrained, counts[1:])]
    both = (selections(name, kind, split, METHODS[method]) for method in ("counts", "robust"))
    for from_counts, robust in zip(*both, strict=True):
        lists = [
            (from_counts.clusters, from_counts.watch),
            (robust.clusters, watch_list(robust.clusters, judges[0])),
            (robust.clusters, robust.watch),
            (robust.clusters, robust.representatives),
        ]
        yield [[len(names), *np.ravel([caught(clusters, names, j) for j in judges])] for clusters, names in lists]


def rows(
    label: str, names: Sequence[str], splits: Sequence[int] = SPLITS, retraining: Sequence[int] = RETRAINING_SPLITS
) -> Iterator[list[Any]]:
    means = np.mean([one for case in product(names, KINDS, splits) for one in judged(*case, retraining)], axis=0)
    for title, (length, *counts) in zip(LISTS, means, strict=True):
        yield [title, label, length, *(f"{hits / breaches:.1%}" for hits, breaches in np.reshape(counts, (-1, 2)))]


def main() -> None:
    header = ["List", "Tables", "Metrics", "Caught: the audited model", "Retrained", "At other cut-offs"]
    show("The watch list", header, [*rows("All", MANY_GROUPS + TWO_GROUPS + UNSEEN), *rows("Unseen", UNSEEN)])


if __name__ == "__main__":
    main()
