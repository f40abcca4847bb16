import numpy as np
import pytest
from scipy import stats
from support import rows_with

import fairsift
from fairsift.metrics import METRICS
from fairsift.metrics.intervals import draw_counts, metric_interval
from fairsift.metrics.ranking import auc_interval, roc_auc


def bounds(audit, metric, group):
    return tuple(audit.evaluation.set_index(["metric", "group"]).loc[(metric, group), ["low", "high"]])


def test_a_rate_is_near_the_jeffreys_interval():
    y, decided, group = rows_with(a=(12, 3, 8, 7), b=(5, 5, 5, 5))
    found = fairsift.audit(y, decided, sensitive_features=group, n_resamples=100_000)
    assert bounds(found, "true_positive_rate", "a") == pytest.approx(
        stats.beta.ppf([0.025, 0.975], 12.5, 8.5), abs=0.008
    )


def test_an_empty_cell_still_has_width():
    y, decided, group = rows_with(a=(10, 0, 0, 10), b=(5, 5, 5, 5))
    low, high = bounds(fairsift.audit(y, decided, sensitive_features=group), "false_positive_rate", "a")
    assert low == 0
    assert 0.15 < high < 0.3


def test_the_unit_of_the_weights_does_not_matter_but_their_spread_does():
    y, decided, group = rows_with(a=(40, 20, 20, 40), b=(30, 30, 30, 30))
    plain, heavy, uneven = (
        fairsift.audit(y, decided, sensitive_features=group, sample_weight=weights)
        for weights in (None, np.full(240, 1000.0), np.resize([1.0, 0.01], 240))
    )
    np.testing.assert_allclose(heavy.metrics[["low", "high"]], plain.metrics[["low", "high"]])
    assert np.ptp(bounds(uneven, "selection_rate", "a")) > 1.25 * np.ptp(bounds(plain, "selection_rate", "a"))


@pytest.mark.parametrize("shares", [(0.4, 0.1, 0.15, 0.35), (0.2, 0.2, 0.3, 0.3)], ids=["fair", "unfair"])
@pytest.mark.parametrize("size", [20, 200])
def test_intervals_cover_the_truth(shares, size):
    rng, trials, reference_shares = np.random.default_rng(0), 1500, np.array([0.4, 0.1, 0.15, 0.35])
    group, reference = rng.multinomial(size, shares, trials), rng.multinomial(300, reference_shares, trials)
    draws = [draw_counts(counts, counts, 400, rng) for counts in (group, reference)]
    for name in fairsift.metrics.METRIC_SETS["standard"]:
        truth = METRICS[name](np.array(shares), reference_shares)
        value, low, high = metric_interval(METRICS[name], group, reference, *draws, 0.95)
        assert ((low <= truth) & (truth <= high))[~np.isnan(value)].mean() >= 0.93, name


def test_auc_interval_covers_the_truth_and_has_width_when_perfect():
    rng, y = np.random.default_rng(0), np.arange(20) < 8
    truth = stats.norm.cdf(1.5 / np.sqrt(2))
    intervals = [auc_interval(roc_auc(y, rng.normal(size=20) + 1.5 * y), 8, 12, 0.95) for _ in range(400)]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93
    assert auc_interval(1.0, 8, 12, 0.95)[0] < 0.9
