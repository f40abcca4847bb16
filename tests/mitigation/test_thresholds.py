from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from support import GivenScores, applicants

import fairsift
from fairsift import InputError
from fairsift.mitigation import FairThresholds, MitigationWarning
from fairsift.mitigation.cut_search import ReferenceBounds, WorstPairBound, group_cuts

SPD, EOD, PPD = "statistical_parity_difference", "equal_opportunity_difference", "predictive_parity_difference"
TABLE = applicants(1500)


def fitted(table=TABLE, **settings):
    model = FairThresholds(GivenScores(), prefit=True, **{"pos_label": "yes", "reference": "a", **settings})
    return model.fit(table[["score"]], table["hired"], sensitive_features=table["group"])


def audited(model, table=TABLE):
    decided = model.predict(table[["score"]], sensitive_features=table["group"])
    return fairsift.audit(table["hired"], decided, sensitive_features=table["group"], pos_label="yes", reference="a")


def brute_force(y, scores):
    """For every choice of one threshold a group: the rows right, and each group's selection rate and precision."""
    for thresholds in product(*([*np.unique(own), np.inf] for own in scores)):
        decided = scores >= np.array(thresholds)[:, None]
        with np.errstate(invalid="ignore"):
            yield (decided == y).sum(), decided.mean(axis=1), (decided & y).sum(axis=1) / decided.sum(axis=1)


@given(st.integers(0, 10_000), st.integers(2, 3), st.sampled_from([0, 0.1, 0.25]))
def test_both_searches_match_brute_force(seed, n_groups, bound):
    rng = np.random.default_rng(seed)
    scores = rng.integers(6, size=(n_groups, 9)) / 5
    y = rng.random(scores.shape) < scores * rng.uniform(0.4, 1, (n_groups, 1))
    cuts = [group_cuts(*own, None, 100) for own in zip(y, scores, strict=True)]
    worth, slacks = [own.counts[:, 0] + own.counts[:, 3] for own in cuts], np.array([0, 0.05, 0.3])
    options = list(brute_force(y, scores))
    for bounds, excess in (
        (ReferenceBounds({SPD: (-bound, 0.05)}), lambda s, p: np.max([s[0] - bound - s[1:], s[1:] - s[0] - 0.05])),
        (
            ReferenceBounds({SPD: (-bound, bound), PPD: (-bound, bound)}),
            lambda s, p: np.abs([s - s[0], p - p[0]]).max() - bound,
        ),
        (WorstPairBound("selection_rate", bound), lambda s, p: np.ptp(s) - bound),
        (WorstPairBound("precision", bound), lambda s, p: np.ptp(p) - bound),
    ):
        excesses = np.array([excess(selected, precise) for _, selected, precise in options])
        for slack, solution in zip(slacks, bounds.best(cuts, worth, slacks), strict=True):
            expected = max((o[0] for o, e in zip(options, excesses, strict=True) if e <= slack + 1e-9), default=None)
            assert (None if solution[0] < 0 else sum(w[at] for w, at in zip(worth, solution, strict=True))) == expected


@pytest.mark.parametrize("objective", ["accuracy", "balanced_accuracy"])
def test_the_estimator_reaches_the_brute_force_optimum(objective):
    table = applicants(70, seed=3)
    y, is_a, best = (table["hired"] == "yes").to_numpy(), (table["group"] == "a").to_numpy(), 0
    for a, b in product(table["score"][is_a], table["score"][~is_a]):
        decided = table["score"].to_numpy() >= np.where(is_a, a, b)
        if abs(decided[is_a].mean() - decided[~is_a].mean()) <= 0.05:
            best = max(
                best,
                (decided == y).mean() if objective == "accuracy" else (decided[y].mean() + (~decided[~y]).mean()) / 2,
            )
    model = fitted(table, constraints={SPD: (-0.05, 0.05)}, objective=objective, min_group_size=5)
    assert audited(model, table).overall[objective] == pytest.approx(best)


def test_several_bounds_hold_at_once_for_many_groups():
    table, constraints = applicants(6000, tuple("abcdef")), {SPD: (-0.15, 0.15), EOD: (-0.03, 0.03)}
    model = fitted(table, constraints=constraints, max_cuts=200)
    assert model.feasible_
    assert not audited(model, table).breaches(constraints)
    spread = fitted(table, worst_pair={"selection_rate": 0.01})
    assert np.ptp(audited(spread, table).groups["selection_rate"]) <= 0.01 + 1e-9


@pytest.mark.parametrize("settings", [{}, {"worst_pair": {"selection_rate": 0.02}}])
def test_the_frontier_runs_from_no_gap_to_the_best_accuracy(settings):
    frontier = fitted(**settings).frontier_
    assert frontier["gap"].is_monotonic_increasing
    assert frontier["accuracy"].is_monotonic_increasing
    assert frontier["accuracy"].iloc[-1] == pytest.approx(
        audited(fitted(constraints={SPD: (-1, 1)})).overall["accuracy"]
    )
    point = frontier.iloc[len(frontier) // 2]
    decided = TABLE["score"] >= TABLE["group"].map(point["thresholds"])
    assert point["accuracy"] == pytest.approx((decided == (TABLE["hired"] == "yes")).mean())
    assert point["gap"] == pytest.approx(np.ptp(decided.groupby(TABLE["group"]).mean()))


def test_conflicting_bounds_are_named_and_no_constant_passes_for_a_solution():
    # Only accepting nearly everyone or no one gives two groups with different base rates all three.
    constraints = dict.fromkeys([SPD, EOD, "false_positive_rate_difference"], (-0.002, 0.002))
    with pytest.warns(MitigationWarning, match=f"Infeasible.*{SPD}, {EOD}"):
        model = fitted(constraints=constraints)
    found = audited(model)
    assert not model.feasible_
    assert set(model.unmet_) == {breach.metric for breach in found.breaches(constraints)}
    constant, best = max(found.overall["base_rate"], 1 - found.overall["base_rate"]), model.frontier_["accuracy"].max()
    assert found.overall["accuracy"] >= (constant + best) / 2
    assert max(model.unmet_.values()) < 0.1


def test_a_bound_that_is_undefined_for_a_group_is_not_met():
    table = TABLE.assign(hired=TABLE["hired"].where(TABLE["group"] == "a", "no"))
    with pytest.warns(MitigationWarning, match="undefined for a group"):
        assert fitted(table, constraints={EOD: (-0.1, 0.1)}).unmet_ == {EOD: np.inf}


def test_a_model_without_skill_is_flagged():
    with pytest.warns(MitigationWarning, match="Infeasible"):
        assert not fitted(TABLE.assign(score=0.5)).feasible_
    with pytest.warns(MitigationWarning, match="same decision"):
        assert not fitted(TABLE.assign(score=0.5, hired=np.where(TABLE.index % 10, "yes", "no"))).feasible_


def test_small_groups_share_a_threshold():
    table = TABLE.copy()
    table.loc[:19, "group"], table.loc[20:39, "group"] = "x", "y"
    model = fitted(table)
    assert model.thresholds_["x"] == model.thresholds_["y"] != model.thresholds_["a"]
    assert "'x', 'y'" in model.notes_[0]
    lone = fitted(table[table["group"] != "y"])
    assert lone.thresholds_["x"] == lone.thresholds_["a"]


def test_thresholds_come_from_out_of_fold_scores():
    # One nearest neighbour is always right on its own training rows, and right half the time on noise.
    X = np.random.default_rng(0).normal(size=(1500, 3))
    model = FairThresholds(KNeighborsClassifier(1), {SPD: (-1, 1)}).fit(
        X, np.arange(1500) % 2, sensitive_features=TABLE["group"]
    )
    assert model.frontier_["accuracy"].max() < 0.6


def test_a_prefit_model_keeps_its_own_labels_and_survives_cloning():
    labels = TABLE["hired"].map({"yes": "accept", "no": "reject"})  # the favourable label sorts first
    model = LogisticRegression().fit(TABLE[["merit", "club"]], labels)
    for wrapped in (FairThresholds(model, prefit=True), FairThresholds(FrozenEstimator(model))):
        fair = (
            clone(wrapped)
            .set_params(pos_label="accept")
            .fit(TABLE[["merit", "club"]], labels, sensitive_features=TABLE["group"])
        )
        assert fair.score(TABLE[["merit", "club"]], labels, sensitive_features=TABLE["group"]) > 0.72


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"constraints": {EOD: (-0.1, 0.1)}, "pos_label": None}, "Set pos_label"),
        ({"constraints": {"parity": (0, 1)}}, "cannot bound 'parity'"),
        ({"constraints": {SPD: 0.02}}, "two numbers"),
        ({"constraints": {}}, "is empty"),
        ({"worst_pair": {"selection_rate": 0.1}, "constraints": {SPD: (0, 1)}}, "no other constraints"),
        ({"objective": "f1"}, "objective is 'f1'"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        fitted(**settings)


def test_of_equally_good_thresholds_those_nearest_the_common_one_are_taken():
    """In `b`, cuts at 0.15, 0.42 and 0.85 each make two errors. `a` puts the common threshold near a half."""
    scores = np.array([0.1, 0.2, 0.48, 0.52, 0.8, 0.9] * 3 + [0.1, 0.2, 0.4, 0.44, 0.8, 0.9])
    y = np.array(["no", "no", "no", "yes", "yes", "yes"] * 3 + ["no", "yes", "no", "yes", "no", "yes"])
    model = FairThresholds(GivenScores(), {"statistical_parity_difference": (-1, 1)}, prefit=True, min_group_size=1)
    model.fit(scores[:, None], y, sensitive_features=["a"] * 18 + ["b"] * 6)
    assert model.thresholds_ == pytest.approx({"a": 0.5, "b": 0.42})
