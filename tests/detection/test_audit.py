import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import applicants, rows_with

import fairsift
from fairsift import InputError

SPD = "statistical_parity_difference"
Y, DECIDED, GROUP = rows_with(men=(300, 60, 40, 200), women=(100, 20, 100, 180))


def value(audit, metric, group):
    return audit.metrics.set_index(["metric", "group"]).loc[(metric, group)]


def codes(audit):
    return {finding.code for finding in audit.findings}


@pytest.mark.parametrize(("good", "bad"), [(0, 1), (2, 1), ("approved", "declined"), (False, True), ("no", "yes")])
def test_any_favourable_label_gives_the_same_gap_and_names_who_is_worse_off(good, bad):
    y, decided = (np.where(column == 1, good, bad) for column in (Y, DECIDED))
    found = fairsift.audit(y, decided, sensitive_features=GROUP, pos_label=good, y_score=DECIDED)
    assert value(found, SPD, "women")["value"] == pytest.approx(0.3 - 0.6)
    assert found.findings[0].worse_off == "women"
    assert "“women” is worse off than “men”: 30.0%" in found.verdict
    assert found.overall["roc_auc"] > 0.5


def test_the_reference_can_be_the_one_worse_off():
    found = fairsift.audit(Y, DECIDED, sensitive_features=GROUP, reference="WOMEN ")
    assert value(found, SPD, "men")["value"] == pytest.approx(0.3)
    assert found.findings[0].worse_off == "women"
    assert found.groups["base_rate"].tolist() == pytest.approx([340 / 600, 0.5])
    assert "default_reference" not in codes(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_true": ["a", "b"], "y_pred": ["a", "b"]}, "Set pos_label"),
        ({"y_true": [1, 2], "y_pred": [1, 2]}, "Set pos_label"),
        ({"y_true": ["a", "b"], "y_pred": ["a", "b"], "pos_label": "c"}, "pos_label is 'c'"),
        ({"y_pred": [0.2, 0.7]}, "two labels at most"),
        ({"y_true": [1, None]}, "no value in 1 row"),
        ({"y_pred": [1]}, "numbers of rows differ"),
        ({"y_pred": None}, "y_pred is None"),
        ({"sensitive_features": ["a", "a"]}, "nothing to compare"),
        ({"sensitive_features": "sex"}, "each row's group"),
        ({"reference": "c"}, "not a group"),
        ({"reference": ["a", "b"]}, "one reference for each"),
        ({"sample_weight": [1, -1]}, "0 or more"),
        ({"y_score": [0.1, np.nan]}, "y_score is not a number"),
        ({"confidence": 95}, "such as 0.95"),
        ({"y_true": pd.Series([0, 1]), "y_pred": pd.Series([0, 1], index=[1, 0])}, "different indexes"),
        ({"y_true": pd.Series([0, 1]), "sensitive_features": pd.DataFrame({"g": ["a", "b"]}, [5, 6])}, "indexes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        fairsift.audit(**{"y_true": [0, 1], "y_pred": [0, 1], "sensitive_features": ["a", "b"], **arguments})


def test_a_group_without_positives_is_undefined_and_never_passes():
    y, decided, group = rows_with(a=(50, 50, 50, 50), b=(0, 50, 0, 50))
    found = fairsift.audit(y, decided, sensitive_features=group)
    for name in ("equal_opportunity_difference", "average_odds_difference"):
        row = value(found, name, "b")
        assert row[["value", "low", "high"]].isna().all()
        assert row["reason"] == "the group has no rows whose true outcome is favourable"
    (breach,) = found.breaches({"equal_opportunity_difference": (None, None)})
    assert "undefined" in str(breach)
    stored = json.loads(json.dumps(found.to_dict(), allow_nan=False))["metrics"]
    assert all((row["value"] is None) == (row["reason"] is not None) for row in stored)


def test_a_constant_decision_is_not_called_fair():
    assert "same decision" in fairsift.audit(Y, np.ones_like(Y), sensitive_features=GROUP).verdict


def test_cancelling_odds_do_not_clear_a_model():
    y, decided, group = rows_with(a=(5000, 5000, 5000, 5000), b=(8000, 2000, 2000, 8000))
    assert (
        "cannot clear"
        in fairsift.audit(y, decided, sensitive_features=group, metrics=["average_odds_difference"]).verdict
    )


def test_group_size_alone_convicts_no_one():
    y, decided, group = rows_with(a=[20_000] * 4, b=[2000] * 4)
    found = fairsift.audit(y, decided, sensitive_features=group, metrics="published")
    assert value(found, "error_count_ratio", "b")[["value", "status"]].tolist() == [pytest.approx(0.1), "not judged"]
    assert "gap" not in codes(found)


def test_a_tiny_group_is_listed_with_a_wide_interval():
    y, decided, group = rows_with(a=(400, 100, 100, 400), tiny=(1, 0, 0, 0))
    found = fairsift.audit(y, decided, sensitive_features=group)
    row = value(found, SPD, "tiny")
    assert row["high"] - row["low"] > 0.6
    assert "small_groups" in codes(found)


def test_missing_sensitive_values_form_a_visible_group_that_is_not_the_reference():
    found = fairsift.audit(
        [0, 1] * 4, [0, 1] * 4, sensitive_features=["NA", "None", "NA", None, np.nan, "", " ", pd.NA]
    )
    assert found.groups.set_index("group")["n"].to_dict() == {"NA": 2, "None": 1, "(missing)": 5}
    assert set(found.metrics["reference"]) == {"NA"}
    assert any("no value in 5 rows" in finding.text for finding in found.findings)


def test_two_columns_give_what_their_concatenation_gives():
    table = applicants(groups=("a", "b", "c"))
    apart, joined = (
        fairsift.audit(table["hired"], table["guess"], sensitive_features=groups, pos_label="yes").metrics
        for groups in (table[["group", "town"]], (table["group"] + " & " + table["town"]).rename("group & town"))
    )
    pd.testing.assert_frame_equal(apart[apart["attribute"] == "group & town"].reset_index(drop=True), joined)


def test_combinations_whose_names_would_collide_stay_apart():
    groups = pd.DataFrame({"x": ["a & b", "a"], "y": ["c", "b & c"]})
    found = fairsift.audit([0, 1], [0, 1], sensitive_features=groups).groups
    assert found.loc[found["attribute"] == "x & y", "group"].nunique() == 2


@given(st.permutations(range(40)))
def test_the_order_of_rows_changes_nothing(order):
    table = applicants(40, groups=("a", "A ", "b", "c"))
    one, other = (
        fairsift.audit(rows["hired"], rows["guess"], sensitive_features=rows["group"], pos_label="yes", n_resamples=100)
        for rows in (table, table.iloc[list(order)])
    )
    pd.testing.assert_frame_equal(one.metrics, other.metrics)


def test_whole_weights_equal_repeated_rows():
    table, repeats = applicants(), np.random.default_rng(0).integers(4, size=600)
    weighted, repeated = (
        fairsift.audit(
            t["hired"],
            t["guess"],
            sensitive_features=t["group"],
            pos_label="yes",
            reference="a",
            y_score=t["score"],
            sample_weight=w,
        )
        for t, w in ((table, repeats), (table.loc[table.index.repeat(repeats)], None))
    )
    np.testing.assert_allclose(weighted.metrics["value"], repeated.metrics["value"])
    np.testing.assert_allclose(weighted.evaluation["value"], repeated.evaluation["value"])


def test_without_labels_only_selection_rates_are_compared():
    found = fairsift.audit(None, DECIDED, sensitive_features=GROUP)
    assert found.metrics["metric"].tolist() == [SPD, "disparate_impact"]
    assert found.groups["tp"].isna().all()
    assert "no true outcomes" in str(found.breaches({"equal_opportunity_difference": (-1, 1)})[0])


def test_the_gate_includes_its_bounds_and_refuses_bad_ones():
    y, decided, group = rows_with(a=(70, 0, 0, 30), b=(28, 0, 0, 22))  # 0.56 / 0.7 is not 0.8 in floating point
    found = fairsift.audit(y, decided, sensitive_features=group)
    assert not found.breaches({"disparate_impact": (0.8, 1.25)})
    assert [breach.group for breach in found.breaches({"disparate_impact": (0.81, None)})] == ["b"]
    assert [breach.group for breach in found.breaches({"selection_rate": (0, 0.6)})] == ["a"]
    for gate in ({"disparate_impact": (2, 1)}, {"disparate_impact": 0.8}, {"error_count_ratio": (0, 1)}):
        with pytest.raises(InputError):
            found.breaches(gate)


def test_consistency_leaves_a_row_out_of_its_own_neighbours():
    rng = np.random.default_rng(0)
    X, decided = rng.normal(size=(80, 3)) * [1, 100, 0.01], rng.integers(2, size=80)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    nearest = np.linalg.norm(scaled[:, None] - scaled, axis=-1).argsort(axis=1)[:, 1:6]
    found = fairsift.audit(None, decided, sensitive_features=np.arange(80) % 2, X=X)
    assert found.consistency.value == pytest.approx(1 - np.abs(decided - decided[nearest].mean(axis=1)).mean())


def test_impact_ratios_worked_example():
    _, decided, group = rows_with(a=(60, 0, 0, 40), b=(45, 0, 0, 55), rare=(2, 0, 0, 0), gone=(9, 0, 0, 0))
    scores = np.arange(211.0)  # the median is 105, so the last 94 of b are above it, and none of a
    groups = np.where(group == "gone", None, group)
    found = fairsift.audit(None, decided, sensitive_features=groups, y_score=scores, lower_is_favorable=False)
    table = found.impact.set_index(["basis", "group"])
    assert table.loc["decisions", "n"].to_dict() == {"a": 100, "b": 100, "rare": 2, "(missing)": 9}
    np.testing.assert_allclose(table.loc["decisions", "impact_ratio"], [1, 0.75, 1 / 0.6, np.nan])
    np.testing.assert_allclose(table.loc["scores", "rate"], [0, 0.94, 1, 1])
    assert "under 2%" in table.at[("decisions", "rare"), "note"]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"id": np.arange(8000)}, "the limit is 1,000"),
        ({"a": np.arange(8000) % 100, "b": np.arange(8000) // 100}, "over 5,000 combinations"),
        ({str(i): np.arange(8000) % 2 for i in range(13)}, "from 1 to 12"),
    ],
)
def test_input_past_a_limit_is_refused(groups, message):
    with pytest.raises(InputError, match=message):
        fairsift.audit(None, np.arange(8000) % 2, sensitive_features=groups)


def test_a_stray_full_stop_makes_no_new_group_or_label():
    decided = ["Yes", "Yes.", "No", "no.", "No", "Yes"]
    groups = ["North", "North", "north.", "South", "South", "South"]
    audit = fairsift.audit(None, decided, sensitive_features=groups, pos_label="Yes", reference="North")
    assert set(audit.metrics["group"]) == {"South"}
    assert value(audit, SPD, "South")["value"] == pytest.approx(1 / 3 - 2 / 3)


@pytest.mark.parametrize("has_decisions", [False, True])
def test_a_risk_score_is_refused_until_its_direction_is_given(has_decisions):
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b"], 2000)
    risk = rng.normal(size=2000) + (group == "b")
    repaid, decided = risk + rng.normal(size=2000) < 0.5, risk < 0.5 if has_decisions else None
    arguments = {"sensitive_features": group, "y_score": risk}
    with pytest.raises(fairsift.InputError, match="lower_is_favorable=True"):
        fairsift.audit(repaid, decided, **arguments)
    assert fairsift.audit(repaid, decided, lower_is_favorable=True, **arguments).headline.worse_off == "b"
    assert fairsift.audit(repaid, decided, lower_is_favorable=False, **arguments).overall["roc_auc"] < 0.4
