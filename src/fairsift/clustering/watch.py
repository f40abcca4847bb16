"""Which metrics to watch. Metrics that move together need not leave their tolerances together."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairsift.common.arrays import Floats
from fairsift.metrics.sets import fame

ALWAYS_WATCHED = "disparate_impact"  # the four-fifths rule is asked about whatever the data say
_NEAR_STRAIN = 0.8  # from here, a retrained model may well breach
_SAFE_STRAIN = 1.5  # from here, a retrained model is likely to breach too


def watch_list(clusters: Mapping[str, Sequence[str]], strains: Mapping[str, Floats]) -> list[str]:
    """The few metrics that catch every breach, with at least one from each cluster.

    A breach is a comparison in which some metric of a cluster is beyond its tolerance. It is caught if a watched
    metric of that cluster is beyond its own.

    Args:
        clusters: Each representative, with its other members.
        strains: For each metric, `Metric.strain` in every comparison: above 1 is a breach, and NaN is undefined.

    Returns:
        Metric names, in the clusters' order. They include `disparate_impact` if any cluster does.

    Example:
        >>> clusters = {"error_rate_difference": ["error_rate_ratio"]}
        >>> watch_list(clusters, {"error_rate_difference": [0.4, 0.1], "error_rate_ratio": [1.3, 0.2]})
        ['error_rate_ratio']
    """
    return [name for leader, members in clusters.items() for name in _watched([leader, *members], strains)]


def _watched(names: list[str], strains: Mapping[str, Floats]) -> list[str]:
    # Among equals the first is taken, so the best known go first.
    names = sorted(names, key=lambda name: -fame(name))
    strain = np.nan_to_num(np.array([strains[name] for name in names], dtype=float), nan=-1).clip(max=100)
    peak = strain.max(axis=0)
    guards = strain >= np.minimum(peak, _SAFE_STRAIN)  # (metric, comparison)
    at_risk = (peak >= _NEAR_STRAIN) | (peak == peak.max(initial=-1))
    guards, strain = guards[:, at_risk], strain[:, at_risk]

    fixed = [names.index(ALWAYS_WATCHED)] if ALWAYS_WATCHED in names else []
    chosen = list(fixed)
    while (unguarded := ~guards[chosen].any(axis=0)).any():
        merits = zip(guards[:, unguarded].sum(axis=1), strain[:, unguarded].sum(axis=1), strict=True)
        chosen.append(max(enumerate(merits), key=lambda entry: entry[1])[0])
    for metric in chosen[len(fixed) :]:  # later choices can make an earlier one needless
        others = [other for other in chosen if other != metric]
        if guards[others].any(axis=0).all():
            chosen = others
    return [names[metric] for metric in chosen or [0]]
