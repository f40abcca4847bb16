from dataclasses import replace
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from fairsift.clustering.correlation import Kendall, Pearson
from fairsift.clustering.grouping import Goal, random_greedy, smallest_cover, tight_bundles
from fairsift.metrics.sets import INCOMPATIBLE_SETS
from fairsift.selection import METHODS
from fairsift.selection.samplers import proportional, uniform
from fairsift.selection.stopping import _deviations

seeds = st.integers(0, 10_000)
NAMES = (*sorted(set().union(*INCOMPATIBLE_SETS)), "disparate_impact", "error_rate_ratio")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("measure", "peer"), [(Kendall(), stats.kendalltau), (Pearson(), stats.pearsonr)])
@given(seeds)
def test_correlations_and_their_leave_one_out_match_scipy(measure, peer, seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(4, size=(7, 3, 4)) / 10
    values[..., 3] = 0.1
    values[rng.random(values.shape) < 0.15] = np.nan
    sums, by_model = measure.sums(values)
    for found, kept in (
        (measure.from_sums(sums), values),
        (measure.from_sums(sums - by_model)[2], np.delete(values, 2, 0)),
    ):
        for i, j in combinations(range(4), 2):
            pairs = pd.DataFrame(kept.reshape(-1, 4))[[i, j]].dropna()
            np.testing.assert_allclose([found[i, j], found[j, i]], peer(pairs[i], pairs[j])[0], atol=1e-9)


def is_valid(owners, strength):
    together = [{NAMES[m] for m in range(len(NAMES)) if owners[m] == owner} for owner in set(owners)]
    return all(owners[o] == o and (o == m or strength[o, m] >= 0.5) for m, o in enumerate(owners)) and not any(
        forbidden <= cluster for forbidden in INCOMPATIBLE_SETS for cluster in together
    )


def random_correlations(seed):
    upper = np.triu(np.random.default_rng(seed).uniform(0.1, 1, (7, 7)), 1)
    strength = upper + upper.T + np.eye(7)
    return SimpleNamespace(strength=strength, lower_bound=strength, error=np.full((7, 7), 0.05))


@pytest.mark.parametrize("cohesion", [1, 0.8, 0.6])
@given(seeds, st.sets(st.sampled_from(NAMES), max_size=2))
def test_the_cover_is_the_smallest_that_brute_force_finds(cohesion, seed, pinned):
    found, goal = random_correlations(seed), Goal(NAMES, 0.5, tuple(pinned), 0, cohesion)
    owners, bundles = smallest_cover(found, goal), tight_bundles(found.strength, found.strength >= 0.5, goal)
    assert cohesion < 1 or len(set(bundles)) == 7

    def is_allowed(option):
        return is_valid(option, found.strength) and len(set(zip(bundles, option, strict=True))) == len(set(bundles))

    required = {NAMES.index(name) for name in pinned}
    assert is_allowed(owners)
    assert required <= set(owners)
    for fewer in combinations(range(7), len(set(owners)) - 1):
        options = [[m] if m in fewer else [o for o in fewer if found.strength[o, m] >= 0.5] for m in range(7)]
        assert not (required <= set(fewer) and any(map(is_allowed, product(*options))))


@given(seeds)
def test_bundles_are_scipys_average_linkage_when_nothing_forbids_one(seed):
    strength, goal = random_correlations(seed).strength, Goal(tuple("abcdefg"), 0.5, (), 0, cohesion=0.6)
    ours = tight_bundles(strength, np.full((7, 7), True), goal)
    theirs = fcluster(linkage(squareform(1 - strength), "average"), 0.4, "distance")
    assert ((ours[:, None] == ours) == (theirs[:, None] == theirs)).all()


def test_twins_are_not_parted_to_save_a_representative():
    # The twins c and d each just reach a different pair, and nothing else.
    strength = np.eye(6)
    for (i, j), value in {(0, 1): 0.9, (2, 3): 0.9, (4, 5): 0.9, (0, 2): 0.55, (3, 4): 0.55}.items():
        strength[i, j] = strength[j, i] = value
    found = SimpleNamespace(strength=strength, lower_bound=strength, error=np.full((6, 6), 0.05))
    parted, kept = (smallest_cover(found, Goal(tuple("abcdef"), 0.5, (), 0, cohesion)) for cohesion in (1, 0.6))
    assert parted.tolist() == [0, 0, 0, 4, 4, 4]
    assert len(set(kept)) == 3
    assert kept[2] == kept[3]


@given(seeds)
def test_greedy_representatives_claim_all_they_can(seed):
    found = random_correlations(seed)
    owners = random_greedy(found, Goal(NAMES, 0.5, (), seed))
    assert (found.strength[owners, range(7)] >= 0.5).all()
    assert all(found.strength[a, b] < 0.5 for a, b in combinations(set(owners), 2))


@given(st.lists(st.integers(1, 5000), min_size=2, max_size=12).map(np.array), seeds)
def test_samplers_fill_the_sample(sizes, seed):
    even, drawn = (sampler(sizes, 500, np.random.default_rng(seed)) for sampler in (proportional, uniform))
    assert even.sum() == drawn.sum() == 500
    assert (np.abs(even - 500 * sizes / sizes.sum()) < 1 + 1e-9).all()
    assert drawn.min() >= 1


def test_uniform_shares_ignore_the_cells_sizes():
    rng = np.random.default_rng(0)
    shares = [uniform(np.array([10, 10_000]), 1000, rng)[0] / 1000 for _ in range(500)]
    assert stats.kstest(shares, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("scale", "average", "expected"),
    [("none", "mean", 2.5), ("none", "median", 1), ("range", "mean", 2.5 / 9), ("max_abs", "mean", 0.25)],
)
def test_mad_worked_example(scale, average, expected):
    # The median is 2.5, and the deviations are 1.5, 0.5, 0.5 and 7.5.
    values = np.array([[1, 7, np.nan], [2, 7, np.nan], [3, 7, np.nan], [10, 7, np.nan], [np.nan] * 3])[:, None]
    found = _deviations(SimpleNamespace(values=values, metrics=range(3)), scale, average)
    np.testing.assert_allclose(found, [expected, 0, np.nan])


@pytest.mark.parametrize("change", [{"sampler": "even"}, {"threshold": 2}, {"max_models": 2.5}, {"mad_scale": None}])
def test_a_bad_setting_is_named(change):
    with pytest.raises(ValueError, match=f"method.{next(iter(change))} is"):
        replace(METHODS["robust"], **change)
