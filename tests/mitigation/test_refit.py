"""FairRefit, judged on fresh rows of worlds whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fairsift import InputError
from fairsift.metrics import METRICS, confusion_counts
from fairsift.metrics.bounds import is_within
from fairsift.mitigation import FairRefit, MitigationWarning
from fairsift.mitigation.blind_limits import BOUNDABLE, Limits

SPD = "statistical_parity_difference"
FEATURES = ["merit", "proxy"]
pytestmark = pytest.mark.filterwarnings("ignore::fairsift.mitigation.MitigationWarning")


def world(n, seed, intercept=0.0, penalty=1.5, reveals=2.5, behind=0.0):
    """Group 1 is marked down, and `proxy` reveals it. Unless it is `behind`, `member` and `chance` are the truth."""
    rng = np.random.default_rng(seed)
    group, merit = rng.random(n) < 0.4, rng.normal(size=n)
    merit, proxy = merit - behind * group, rng.normal(size=n) + reveals * group
    member, odds = expit(np.log(0.4 / 0.6) + reveals * proxy - reveals**2 / 2), intercept + 2 * merit
    chance = member * expit(odds - penalty) + (1 - member) * expit(odds)
    y = rng.logistic(size=n) < odds - penalty * group
    return pd.DataFrame(
        {"merit": merit, "proxy": proxy, "g": group * 1, "y": y * 1, "member": member, "chance": chance}
    )


TRAIN, FRESH = world(8000, 0), world(60_000, 1)


def fit(constraints=None, estimator=None, table=TRAIN, **arguments):
    fair = FairRefit(LogisticRegression() if estimator is None else estimator, constraints, n_jobs=1)
    return fair.fit(table[FEATURES], table["y"], sensitive_features=table["g"], **arguments)


def value(name, model, table=FRESH):
    counts = confusion_counts(table["y"].to_numpy(bool), model.predict(table[FEATURES]) == 1, table["g"].to_numpy(), 2)
    return float(METRICS[name](counts[1], counts[0]))


def accuracy(model, table=FRESH):
    return (model.predict(table[FEATURES]) == table["y"]).mean()


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from(BOUNDABLE), st.integers(0, 2**32), st.floats(0.011, 0.5), st.floats(0.011, 0.5))
def test_the_limits_hold_just_when_the_metric_is_within_its_bounds(name, seed, below, above):
    counts, metric = np.random.default_rng(seed).uniform(20, 40, (3, 4)), METRICS[name]
    bounds = (metric.ideal - below, metric.ideal + above)
    accepted = counts[:, [1, 0]].ravel() / counts.sum()
    limits = Limits.of({name: bounds}, accepted + counts[:, [3, 2]].ravel() / counts.sum())
    assert (limits.excess(accepted) <= 0).all() == is_within(metric(counts[1:], counts[0]), bounds).all()


def test_it_is_nearly_as_accurate_as_the_best_blind_rule():
    fair, some = fit(), FRESH.iloc[:4000]
    assert fair.feasible_
    assert type(fair.estimator_) is LogisticRegression
    assert (fair.estimator_.predict(FRESH[FEATURES]) == fair.predict(FRESH[FEATURES])).all()
    # One sample's gap is off by about 0.011, so several are averaged.
    assert abs(np.mean([value(SPD, fit(table=world(8000, seed))) for seed in range(2, 8)])) < 0.02
    # A linear programme on the true chances gives the best that any rule on these features can do.
    gain, gap = (
        2 * some["chance"] - 1,
        some["member"] / some["member"].sum() - (1 - some["member"]) / (1 - some["member"]).sum(),
    )
    best = -linprog(-gain, [gap, -gap], [0.02, 0.02], bounds=(0, 1)).fun
    assert (best - gain @ fair.predict(some[FEATURES])) / len(some) < 0.005


@pytest.mark.parametrize(
    ("name", "bounds", "noise"),
    [
        ("disparate_impact", (0.9, None), 0.06),
        ("equal_opportunity_difference", (-0.02, 0.02), 0.04),
        ("false_positive_rate_difference", (-0.02, 0.02), 0.02),
        ("true_positive_rate_ratio", (0.95, 1.05), 0.05),
        ("equalized_odds_difference", (0, 0.03), 0.04),
    ],
)
def test_each_kind_of_bound_holds_on_fresh_rows(name, bounds, noise):
    low, high = bounds[0] - noise, (bounds[1] or np.inf) + noise
    train, fresh = (world(size, seed, penalty=0.7, behind=0.7) for size, seed in ((20_000, 0), (60_000, 1)))
    assert not low < value(name, LogisticRegression().fit(train[FEATURES], train["y"]), fresh) < high
    fair = fit({name: bounds}, table=train)
    assert low < value(name, fair, fresh) < high
    assert accuracy(fair, fresh) > 0.73


def test_a_forest_that_learns_its_rows_by_heart_is_judged_on_others():
    fair = fit(estimator=RandomForestClassifier(12), table=TRAIN.iloc[:4000])
    assert fair.feasible_
    assert abs(value(SPD, fair)) < 0.045


def test_a_rare_outcome_does_not_end_in_a_nearly_constant_model():
    train, fresh = world(10_000, 2, intercept=-4), world(60_000, 3, intercept=-4)
    plain = LogisticRegression().fit(train[FEATURES], train["y"])
    fair = fit({"disparate_impact": (0.9, 1.1)}, table=train)
    assert fair.predict(fresh[FEATURES]).mean() > 0.65 * plain.predict(fresh[FEATURES]).mean()
    assert value("disparate_impact", plain, fresh) < 0.4 < 0.7 < value("disparate_impact", fair, fresh)


@pytest.mark.parametrize("seed", range(4))
def test_a_chance_gap_is_not_chased_at_the_models_expense(seed):
    fair = fit(table=world(800, seed, penalty=0, reveals=0))
    assert accuracy(fair, world(20_000, 9, penalty=0, reveals=0)) > 0.74  # the best possible is 0.78


def test_a_bound_that_needs_the_group_is_reported_and_not_faked():
    table = world(6000, 4, penalty=0, reveals=0)
    with pytest.warns(MitigationWarning, match="Infeasible"):
        fair = fit({SPD: (0.3, 0.4)}, table=table)
    assert not fair.feasible_


def test_a_model_that_meets_the_bounds_is_left_as_it_is():
    plain = LogisticRegression().fit(TRAIN[FEATURES], TRAIN["y"])
    np.testing.assert_allclose(fit({SPD: (-0.5, 0.5)}).estimator_.coef_, plain.coef_)


def test_weights_say_whose_gap_counts():
    # Half of group 1's low scorers are missing, and the others stand for two each.
    is_thinned = (TRAIN["g"] == 1) & (TRAIN["merit"] < 0)
    kept = TRAIN[~is_thinned | (TRAIN.index % 2 == 0)]
    weighted, unweighted = fit(table=kept, sample_weight=1 + is_thinned[kept.index]), fit(table=kept)
    assert abs(value(SPD, weighted, TRAIN)) < 0.03 < 0.07 < abs(value(SPD, unweighted, TRAIN))


def test_the_models_own_class_weights_still_count():
    keen = LogisticRegression(class_weight={0: 1, 1: 4})
    shares = [
        model.predict(FRESH[FEATURES]).mean() for model in (fit(estimator=keen), keen.fit(TRAIN[FEATURES], TRAIN["y"]))
    ]
    assert shares[0] == pytest.approx(shares[1], abs=0.08)


def test_the_rule_reads_only_what_a_pipeline_reads():
    pipeline = make_pipeline(make_column_transformer(("passthrough", FEATURES)), LogisticRegression())
    fair = FairRefit(pipeline, n_jobs=1).fit(TRAIN[[*FEATURES, "g"]], TRAIN["y"], sensitive_features=TRAIN["g"])
    assert (fair.predict(FRESH[[*FEATURES, "g"]]) == fit().predict(FRESH[FEATURES])).all()


def test_bounds_that_it_cannot_meet_by_training_are_refused():
    with pytest.raises(InputError, match=r"cannot bound 'predictive_parity_difference'.*FairThresholds"):
        fit({"predictive_parity_difference": (-0.1, 0.1)})
