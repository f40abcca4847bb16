from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fairsift.clustering.watch import watch_list

CLUSTERS = {"a": ["b", "disparate_impact", "c"], "d": ["e", "f"], "g": []}
NAMES = [name for leader, members in CLUSTERS.items() for name in (leader, *members)]


@given(st.integers(0, 10_000), st.integers(0, 12))
def test_every_breach_is_caught_in_its_own_cluster(seed, n_comparisons):
    rng = np.random.default_rng(seed)
    strains = {name: rng.choice([0, 0.5, 0.9, 1, 1.01, 1.4, 3, np.inf, np.nan], n_comparisons) for name in NAMES}
    watched = watch_list(CLUSTERS, strains)
    assert "disparate_impact" in watched
    assert len(set(watched)) == len(watched)
    for leader, members in CLUSTERS.items():
        guards = {leader, *members} & set(watched)
        assert guards
        for at in range(n_comparisons):
            assert any(strains[name][at] > 1 for name in (leader, *members)) == any(strains[g][at] > 1 for g in guards)


@given(st.integers(0, 10_000))
def test_no_watched_metric_is_needless(seed):
    fails = dict(zip("abcdef", np.random.default_rng(seed).random((6, 9)) < 0.3, strict=True))
    watched = watch_list({"a": list("bcdef")}, {name: 2.0 * row for name, row in fails.items()})
    breaches = np.any(list(fails.values()), axis=0).sum()
    for fewer in combinations(watched, max(1, len(watched) - 1)):
        assert len(watched) == 1 or np.any([fails[name] for name in fewer], axis=0).sum() < breaches


def test_one_metric_that_fails_everywhere_beats_each_groups_worst():
    assert watch_list({"a": ["b", "c"]}, {"a": [5, 0], "b": [0, 5], "c": [2, 2]}) == ["c"]


def test_with_no_breach_the_most_strained_is_watched():
    assert watch_list({"a": ["b"]}, {"a": [0.1, 0.2], "b": [0.4, np.nan]}) == ["b"]
