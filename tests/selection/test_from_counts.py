import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from fairsift.clustering.correlation import Kendall, Pearson
from fairsift.clustering.from_counts import clusters_from_counts, observe_counts
from fairsift.clustering.redraws import RedrawnCorrelations, fresh_strength
from fairsift.metrics import METRICS, Metric, resolve_metrics

STANDARD = resolve_metrics("standard")
COUNTS = np.array([[420, 130, 90, 360], [210, 50, 110, 330]])
PAIR = np.array([[1, 0]])


def members_of(clusters):
    return sorted(name for leader, members in clusters.items() for name in (leader, *members))


def other_samples(counts, n):
    """The metrics on new samples of people, drawn without the code under test."""
    rng = np.random.default_rng(1)
    reference, group = (rng.multinomial(cells.sum(), cells / cells.sum(), n) for cells in counts)
    return {metric.name: metric(group, reference) for metric in STANDARD}


def test_members_move_with_their_representative_on_new_samples():
    clusters, values = clusters_from_counts(COUNTS, COUNTS, PAIR, STANDARD, 0), other_samples(COUNTS, 1500)
    assert members_of(clusters) == sorted(values)
    assert 2 <= len(clusters) <= 6
    for leader, members in clusters.items():
        for member in members:
            assert abs(stats.kendalltau(values[leader], values[member])[0]) > 0.45


def test_the_fresh_figure_is_kendalls_tau_on_new_samples():
    strength = fresh_strength(observe_counts(COUNTS, COUNTS, PAIR, STANDARD))
    first, *others = other_samples(COUNTS, 4000).values()
    np.testing.assert_allclose(strength[0, 1:], [abs(stats.kendalltau(first, other)[0]) for other in others], atol=0.06)


@pytest.mark.parametrize(("measure", "peer"), [(Kendall(), stats.kendalltau), (Pearson(), stats.pearsonr)])
def test_the_differences_of_all_pairs_give_the_correlation_itself(measure, peer):
    values = np.random.default_rng(0).integers(6, size=(30, 2)).cumsum(axis=1).astype(float)
    differences = (values[:, None] - values).reshape(-1, 2)
    assert measure.of_differences(differences)[0, 1] == pytest.approx(peer(*values.T)[0])


def test_the_unit_of_the_weights_changes_nothing():
    plain, scaled = (
        RedrawnCorrelations(observe_counts(COUNTS * w, COUNTS * w**2, PAIR, STANDARD), Kendall(), True, 1, 0).signed
        for w in (1, 1024)
    )
    np.testing.assert_allclose(plain, scaled, atol=1e-3)


@pytest.mark.filterwarnings("error")
def test_an_undefined_metric_stands_alone():
    no_false_positive = np.array([[420, 0, 90, 360], [210, 50, 110, 330]])
    clusters = clusters_from_counts(no_false_positive, no_false_positive, PAIR, STANDARD, 0)
    assert clusters["false_positive_rate_ratio"] == clusters["false_discovery_rate_ratio"] == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_groups", [1, 2, 3000])
def test_sparse_counts_and_many_own_metrics_are_parted_whole(n_groups):
    rng = np.random.default_rng(n_groups)
    mixes = [
        Metric(f"mix_{n}", lambda group, ref, w=w: group @ w / group.sum(-1) - ref @ w / ref.sum(-1))
        for n, w in enumerate(rng.normal(size=(50, 4)))
    ]
    metrics, counts = [*METRICS.values(), *mixes], rng.poisson(2, (n_groups, 4))
    comparisons = np.array([(group, 0) for group in range(1, n_groups)])
    clusters = clusters_from_counts(counts, counts, comparisons, metrics, 0)
    assert members_of(clusters) == sorted(metric.name for metric in metrics)


def test_clustering_needs_no_model_library():
    code = "import sys, fairsift.clustering.from_counts; assert not {'sklearn', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
