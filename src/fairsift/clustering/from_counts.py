"""Clusters from one model's counts. Plausible redraws of the counts stand in for other models."""

from collections.abc import Sequence

import numpy as np

from fairsift.clustering.correlation import Correlations, Kendall
from fairsift.clustering.grouping import Goal, smallest_cover
from fairsift.clustering.observations import Layout, Observations, SampledModel
from fairsift.common.arrays import Counts, Ints
from fairsift.common.limits import MAX_OBSERVED_GROUPS
from fairsift.common.seeds import stream
from fairsift.metrics import Metric
from fairsift.metrics.intervals import draw_counts


def clusters_from_counts(
    counts: Counts, squares: Counts, comparisons: Ints, metrics: Sequence[Metric], seed: int
) -> dict[str, list[str]]:
    """Each representative, with the other metrics that it stands for. The largest cluster is first."""
    names = tuple(metric.name for metric in metrics)
    if not len(comparisons):
        return {name: [] for name in names}
    largest = comparisons[np.argsort(-counts[comparisons[:, 0]].sum(axis=1), kind="stable")[:MAX_OBSERVED_GROUPS]]
    kept, positions = np.unique(largest, return_inverse=True)
    draws = draw_counts(counts[kept], squares[kept], max(4, 200 // len(largest)), stream(seed, "redraws"))
    models = tuple(SampledModel(draw[None]) for draw in draws.swapaxes(0, 1))
    observations = Observations(models, Layout((), positions.reshape(-1, 2), 0), tuple(metrics))
    correlations = Correlations(observations, Kendall(), True, 1.0)
    correlations.error = np.full(correlations.signed.shape, 0.08)
    owners = smallest_cover(correlations, Goal(names, 0.5, (), seed, 0.6))
    clusters = {
        names[owner]: [names[member] for member in np.flatnonzero(owners == owner) if member != owner]
        for owner in np.unique(owners)
    }
    return dict(sorted(clusters.items(), key=lambda cluster: -len(cluster[1])))
