"""Clusters from one model's counts. Redraws of the counts stand in for other models."""

from collections.abc import Sequence

from fairsift.clustering.correlation import MARGIN, Kendall
from fairsift.clustering.grouping import COHESION, THRESHOLD, Goal, named_clusters, smallest_cover
from fairsift.clustering.observations import Observations, SampledModel, lay_out
from fairsift.clustering.redraws import RedrawnCorrelations
from fairsift.common.arrays import Counts, Ints
from fairsift.metrics import Metric


def clusters_from_counts(
    counts: Counts, squares: Counts, comparisons: Ints, metrics: Sequence[Metric], seed: int
) -> dict[str, list[str]]:
    """Cluster the metrics with no training, as `method="counts"` does.

    Args:
        counts: Every group's confusion counts, shaped (group, 4).
        squares: Each cell's summed squared weights. Without weights, the counts again.
        comparisons: The positions of a group and of its reference, shaped (comparison, 2).
        metrics: The metrics to cluster.
        seed: It fixes the redraws.

    Returns:
        Each representative, with the other metrics that it stands for. The largest cluster is first.

    Example:
        >>> import numpy as np
        >>> from fairsift.clustering.from_counts import clusters_from_counts
        >>> from fairsift.metrics import resolve_metrics
        >>> counts = np.array([[80, 20, 20, 80], [60, 10, 40, 90]])
        >>> metrics = resolve_metrics(["statistical_parity_difference", "disparate_impact"])
        >>> clusters_from_counts(counts, counts, np.array([[1, 0]]), metrics, seed=0)
        {'statistical_parity_difference': ['disparate_impact']}
    """
    if not len(comparisons):
        return {metric.name: [] for metric in metrics}
    observations = observe_counts(counts, squares, comparisons, metrics)
    correlations = RedrawnCorrelations(observations, Kendall(), True, MARGIN, seed)
    goal = Goal(observations.names, THRESHOLD, (), seed, COHESION)
    return named_clusters(goal.names, smallest_cover(correlations, goal))


def observe_counts(counts: Counts, squares: Counts, comparisons: Ints, metrics: Sequence[Metric]) -> Observations:
    layout, observed = lay_out(comparisons, counts.sum(axis=1), counts, squares)
    return Observations((SampledModel(counts[None, observed]),), layout, tuple(metrics))
