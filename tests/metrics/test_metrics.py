import pickle

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn_metrics
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics
from support import rows_with

import fairsift
from fairsift.metrics import EVALUATION, METRIC_SETS, METRICS, confusion_counts, resolve_metrics
from fairsift.metrics.ranking import roc_auc

GROUP, REFERENCE = np.array([10, 10, 30, 50]), np.array([90, 30, 10, 70])
# Group: selected .2, TPR .25, FPR 1/6, FDR .5, FOR .375, errors 40 of 100.
# Reference: selected .6, TPR .9, FPR .3, FDR .25, FOR .125, errors 40 of 200.
WORKED = {
    "statistical_parity_difference": -0.4,
    "disparate_impact": 1 / 3,
    "equal_opportunity_difference": -0.65,
    "true_positive_rate_ratio": 0.25 / 0.9,
    "false_negative_rate_difference": 0.65,
    "false_negative_rate_ratio": 7.5,
    "false_positive_rate_difference": -2 / 15,
    "false_positive_rate_ratio": 5 / 9,
    "false_discovery_rate_difference": 0.25,
    "false_discovery_rate_ratio": 2,
    "false_omission_rate_difference": 0.25,
    "false_omission_rate_ratio": 3,
    "predictive_parity_difference": -0.25,
    "average_odds_difference": -47 / 120,
    "average_abs_odds_difference": 47 / 120,
    "error_count_difference": 0,
    "error_count_ratio": 1,
    "error_rate_difference": 0.2,
    "error_rate_ratio": 2,
    "equalized_odds_difference": 0.65,
}
counts = st.lists(st.integers(0, 40), min_size=4, max_size=4).map(np.array)


@pytest.mark.parametrize("name", METRICS)
def test_worked_example(name):
    assert pickle.loads(pickle.dumps(METRICS[name]))(GROUP, REFERENCE) == pytest.approx(WORKED[name])


def test_error_counts_share_one_denominator():
    group, reference = np.array([1, 2, 3, 4]), np.array([10, 6, 4, 20])
    assert METRICS["error_count_difference"](group, reference) == pytest.approx((5 - 10) / 50)
    assert METRICS["error_count_ratio"](group, reference) == pytest.approx(0.5)


def test_each_set_has_sixteen_and_a_misspelt_name_gets_a_hint():
    assert [len(names) for names in METRIC_SETS.values()] == [16, 16]
    with pytest.raises(fairsift.InputError, match="Did you mean 'disparate_impact'"):
        resolve_metrics(["disparate_impcat"])


@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_with_aif360(weighted):
    from aif360.datasets import BinaryLabelDataset
    from aif360.metrics import ClassificationMetric

    rng = np.random.default_rng(1)
    y, decided, group = rng.integers(2, size=(3, 500))
    weights = rng.uniform(0.2, 3, 500) if weighted else np.ones(500)
    truth, predicted = (
        BinaryLabelDataset(
            df=pd.DataFrame({"g": group, "y": labels, "w": weights}),
            label_names=["y"],
            protected_attribute_names=["g"],
            instance_weights_name="w",
        )
        for labels in (y, decided)
    )
    peer = ClassificationMetric(truth, predicted, [{"g": 0}], [{"g": 1}])
    ours = fairsift.audit(y, decided, sensitive_features=group, reference=1, sample_weight=weights, metrics=METRICS)
    shared = [row for row in ours.metrics.itertuples() if hasattr(peer, row.metric)]
    assert len(shared) >= 15
    for row in shared:
        assert row.value == pytest.approx(getattr(peer, row.metric)()), row.metric


def test_agrees_with_fairlearn_and_scikit_learn():
    y, decided, group = rows_with(a=GROUP, b=REFERENCE)
    found = fairsift.audit(y, decided, sensitive_features=group, metrics=METRICS)
    values = found.metrics.set_index("metric")["value"].abs()
    for ours, theirs in {
        "statistical_parity_difference": fairlearn_metrics.demographic_parity_difference,
        "disparate_impact": fairlearn_metrics.demographic_parity_ratio,
        "equal_opportunity_difference": fairlearn_metrics.equal_opportunity_difference,
        "equalized_odds_difference": fairlearn_metrics.equalized_odds_difference,
    }.items():
        assert values[ours] == pytest.approx(theirs(y, decided, sensitive_features=group))
    for name in ("accuracy", "balanced_accuracy", "precision", "recall", "f1"):
        assert found.overall[name] == pytest.approx(getattr(sklearn_metrics, f"{name}_score")(y, decided))


@given(counts, counts)
def test_a_value_is_finite_or_undefined_and_a_group_equals_itself(group, reference):
    for metric in METRICS.values():
        assert not np.isinf(metric(group, reference))
        same = metric(group, group)
        assert np.isnan(same) or same == pytest.approx(metric.ideal)


@given(counts)
def test_a_group_without_rows_has_no_value(reference):
    assert all(np.isnan(metric(np.zeros(4), reference)) for metric in METRICS.values())
    assert all(np.isnan(measure(np.zeros(4))) for measure in EVALUATION.values())


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 3)), min_size=1))
def test_counts_match_a_plain_loop(rows):
    expected = [[sum(row == (*cell, g) for row in rows) for cell in [(1, 1), (0, 1), (1, 0), (0, 0)]] for g in range(4)]
    assert confusion_counts(*map(np.array, zip(*rows, strict=True)), 4).tolist() == expected


def test_roc_auc_with_ties_and_weights():
    rng = np.random.default_rng(0)
    y, scores, weights = rng.random(300) < 0.4, rng.integers(8, size=300) / 1.0, rng.random(300)
    assert roc_auc(y, scores, weights) == pytest.approx(sklearn_metrics.roc_auc_score(y, scores, sample_weight=weights))
    assert np.isnan(roc_auc(np.ones(3, dtype=bool), np.arange(3.0)))
