"""Outcomes, scores, groups and features as they come."""

import numpy as np
import pandas as pd
import pytest
from support import applicants

import fairsift
from fairsift import InputError
from fairsift.files import FileSpec, load_file, read_predictions

TABLE = applicants(300).assign(id=[f"P{n:04}" for n in range(300)])
HIRED = (TABLE["hired"] == "yes").tolist()


@pytest.fixture
def spec(here):
    def make(table, **keys):
        pd.DataFrame(table).to_csv("t.csv", index=False)
        return FileSpec(path="t.csv", **{"sensitive": "group"} | keys)

    return make


def small(**columns):
    (size,) = {len(column) for column in columns.values()}
    return {"group": (["a", "b"] * size)[:size]} | columns


@pytest.mark.parametrize("favorable", ["[1,2,8]", "[1, '2', 8]", [1, 2, 8]])
def test_several_favourable_values(spec, favorable):
    table = small(action=[1, 2, 3, 4, 8, 3, 5])
    read = read_predictions(spec(table, prediction="action", favorable=favorable, unfavorable="3"))
    assert read.outcomes.y_pred.tolist() == [True, True, False, True, False]
    assert read.preparation.dropped_rows == {"'action' is '4', '5'": 2}
    with pytest.raises(InputError, match=r"dataset\.unfavorable"):
        read_predictions(spec(table, prediction="action", favorable=favorable))


def test_a_label_that_looks_like_a_list_wins(spec):
    read = read_predictions(spec(small(band=["[1,2]", "1", "[1,2]"]), prediction="band", favorable="[1,2]"))
    assert read.outcomes.y_pred.tolist() == [True, False, True]


def test_a_listed_value_that_is_absent_is_a_typing_error_only_if_one_is_near(spec):
    table = small(said=["approved", "denied", "conditional", "approved"])
    with pytest.raises(InputError, match="lists 'conditonal'"):
        read_predictions(spec(table, prediction="said", favorable="[approved,conditonal]", unfavorable="denied"))
    read = read_predictions(spec(table, prediction="said", favorable="[approved,conditional,waived]"))
    assert read.preparation.warnings == ("dataset.favorable lists 'waived', which no row has.",)


def test_decisions_in_other_labels_than_the_target_are_refused(spec):
    table = small(action=[1, 2, 3, 4], guess=[1, 0, 1, 0])
    with pytest.raises(InputError, match="same labels"):
        read_predictions(spec(table, target="action", prediction="guess", favorable="[1,2]", unfavorable="3"))


def test_na_is_no_decision(spec):
    read = read_predictions(spec(small(guess=["yes", "no", "NA", "n/a"]), prediction="guess", favorable="yes"))
    assert read.preparation.dropped_rows == {"no value in 'guess'": 2}
    unclear = small(guess=["yes", "NA", "NA", "yes"])
    with pytest.raises(InputError, match="'NA' could be the unfavourable outcome"):
        read_predictions(spec(unclear, prediction="guess", favorable="yes"))
    assert (
        len(read_predictions(spec(unclear, prediction="guess", favorable="yes", unfavorable="NA")).outcomes.y_pred) == 4
    )


def test_a_slice_in_which_no_one_was_favoured(spec):
    table = small(guess=["no"] * 4)
    with pytest.raises(InputError, match=r"confirm it by setting dataset\.unfavorable to 'no'"):
        read_predictions(spec(table, prediction="guess", favorable="yes"))
    assert not read_predictions(
        spec(table, prediction="guess", favorable="yes", unfavorable="no")
    ).outcomes.y_pred.any()
    with pytest.raises(InputError, match="confirm it by giving true and false"):
        fairsift.audit(None, table["guess"], sensitive_features=table["group"], pos_label="yes")


@pytest.mark.parametrize(
    ("keys", "expected", "name"),
    [
        ({"at_least": 50}, [False, True, True], "50 or more"),
        ({"at_most": 50}, [True, True, False], "50 or less"),
        ({"at_least": 50, "at_most": 60}, [False, True, False], "50 to 60"),
    ],
)
def test_a_numeric_outcome_is_cut(spec, keys, expected, name):
    table = small(pay=["$49.99", "50", "1,200.5", "NA"], guess=[1200, 50, 49, 7])
    outcomes = read_predictions(spec(table, target="pay", prediction="guess", **keys)).outcomes
    assert (outcomes.y_true.tolist(), outcomes.y_pred.tolist()) == (expected, expected[::-1])
    assert outcomes.labels.favorable == name


def test_decisions_beside_a_numeric_outcome_are_not_cut(spec):
    table, keys = small(days=[0, 90, 3], guess=[1, 0, 0]), {"target": "days", "prediction": "guess"}
    assert read_predictions(spec(table, at_most=30, **keys)).outcomes.y_pred.tolist() == [True, False, False]
    with pytest.raises(InputError, match="decisions or amounts"):
        read_predictions(spec(table, at_most=0, **keys))
    assert read_predictions(spec(table, at_most=0, favorable="0", **keys)).outcomes.y_pred.tolist() == [
        False,
        True,
        True,
    ]


def test_risk_scores_are_refused_until_their_direction_is_given(spec):
    table = TABLE.assign(risk=-TABLE["score"])
    keys = {"target": "hired", "favorable": "yes", "score": "risk", "threshold": table["risk"][0]}
    with pytest.raises(InputError, match=r"ROC-AUC 0\.\d+.*lower_is_favorable=true"):
        read_predictions(spec(table, **keys))
    turned, kept = (read_predictions(spec(table, lower_is_favorable=lower, **keys)) for lower in (True, False))
    assert turned.outcomes.y_pred.tolist() == (table["risk"] <= table["risk"][0]).tolist()
    assert kept.outcomes.y_pred.tolist() == (table["risk"] >= table["risk"][0]).tolist()
    assert (len(turned.preparation.warnings), len(kept.preparation.warnings)) == (0, 1)


@pytest.mark.parametrize(
    ("keys", "selected"),
    [
        ({"top": 1}, [9]),
        ({"top": "2"}, [9, 7, 7]),
        ({"top": "70%"}, [9, 7, 7, 5]),
        ({"top": "0.2", "lower_is_favorable": True}, [1]),
        ({}, [9]),
    ],
)
def test_the_top_rows_and_all_who_tie_with_the_last(spec, keys, selected):
    outcomes = read_predictions(spec(small(s=[9, 7, 7, 5, 1, None]), score="s", **keys)).outcomes
    assert np.abs(outcomes.scores[outcomes.y_pred]).tolist() == selected
    assert outcomes.is_cut_at_median == (not keys)


@pytest.mark.parametrize("top", [0, -1, "2.5", "150%", "ten", "nan", "inf", 5])
def test_a_top_that_makes_no_sense_is_refused(spec, top):
    with pytest.raises(InputError, match=r"dataset\.top is"):
        read_predictions(spec(small(s=[9, 7, 7, 5, 1]), score="s", top=top))


def test_outcomes_from_a_second_file(spec):
    labels = pd.concat([TABLE[["id", "hired"]][10:], pd.DataFrame({"id": ["Q1", "Q2"], "hired": "no"})])
    labels.sample(frac=1, random_state=0).to_excel("labels.xlsx", index=False)
    keys = {"join": "labels.xlsx", "key": "ID", "target": "hired", "favorable": "yes", "features": ["merit"]}
    data = load_file(spec(TABLE.drop(columns="hired"), **keys))
    assert data.y.tolist() == HIRED[10:]
    assert data.preparation.dropped_rows == {"no match in the second file": 10}
    assert "2 rows of labels.xlsx had no match in t.csv." in data.preparation.warnings
    with pytest.raises(InputError, match=r"Both t\.csv and labels\.xlsx have a column 'hired'"):
        load_file(spec(TABLE, **keys))
    with pytest.raises(InputError, match=r"Rows 22 and 302 of t\.csv have the same 'id'"):
        load_file(spec(pd.concat([TABLE, TABLE[20:21]]).drop(columns="hired"), **keys))


def test_groups_from_a_second_file(spec):
    keys = {"join": "people.parquet", "key": "id", "prediction": "guess"}
    decisions = {"id": [2**60 + 1, 2**60, 2**60 + 1, 9], "guess": [1, 0, 0, 1]}
    pd.DataFrame({"id": pd.array([2**60, 2**60 + 1, None]), "group": ["a", "b", "c"]}).to_parquet("people.parquet")
    assert list(read_predictions(spec(decisions, **keys)).outcomes.attributes[0].values()) == [
        "b",
        "a",
        "b",
        "(missing)",
    ]
    pd.DataFrame({"id": [777, 777], "group": ["a", "b"]}).to_parquet("people.parquet")
    with pytest.raises(InputError, match=r"Rows 1 and 2 of people\.parquet") as refusal:
        read_predictions(spec(decisions, **keys))
    assert "777" not in str(refusal.value)


def test_two_spellings_get_a_hint_that_works(spec):
    table = {"group": ["M", "male", "F", "female", "m"], "guess": [1, 0, 1, 0, 1]}
    (hint,) = read_predictions(spec(table, prediction="guess")).preparation.warnings
    assert "'dataset.rename.group={F:female,M:male}'" in hint
    read = read_predictions(spec(table, prediction="guess", rename={"group": {"F": "female", "M": "male"}}))
    assert list(read.outcomes.attributes[0].values()) == ["male", "male", "female", "female", "male"]
    assert not read.preparation.warnings
    table["group"] = ["Hispanic or Latino", "Not Hispanic or Latino", "group A", "group B", "25-34"]
    assert not read_predictions(spec(table, prediction="guess")).preparation.warnings


def test_unknown_values_fall_into_no_band_and_are_not_judged(spec):
    table = {"group": ["a", "a", "9", "9", "9"], "age": [20, 70, 8888, "Not disclosed", 30], "y": [1, 0, 1, 0, 1]}
    keys = {"sensitive": ["group", "age"], "bins": {"age": [40]}, "unknown": ["8888", "9"]}
    data = load_file(spec(table | {"x": [1, 2, 2, 1, 3]}, target="y", **keys))
    group, age = data.attributes
    assert ([group.groups[code] for code in group.unknown], data.references[0]) == (["9"], "a")
    assert list(age.values()) == ["under 40", "40 and over", "(missing)", "(missing)", "under 40"]


def test_only_the_listed_features_are_used(spec):
    keys = {"target": "hired", "favorable": "yes"}
    data = load_file(spec(TABLE, features=["TOWN", "group", "merit", "id"], **keys))
    assert data.feature_names == ("town", "group", "merit")
    assert "identifier" in data.preparation.left_out_columns["id"]
    with pytest.raises(InputError, match="lists 'hired', which is the target"):
        load_file(spec(TABLE, features=["hired"], **keys))


@pytest.mark.parametrize("known_after", [TABLE["merit"].where(HIRED), TABLE["score"] + HIRED])
def test_a_column_that_gives_the_target_away_is_left_out_unless_listed(spec, known_after):
    table, keys = TABLE.assign(salary=known_after), {"target": "hired", "favorable": "yes"}
    data = load_file(spec(table, **keys))
    assert "salary" not in data.table
    assert "gives the target away" in data.preparation.left_out_columns["salary"]
    assert load_file(spec(table, features=["salary"], **keys)).feature_names == ("salary",)


def test_a_table_of_counts_is_expanded_to_train_on_up_to_a_limit(spec):
    table = small(y=[1, 0, 0, 1], x=[1, 2, 3, 4], people=[2, 0, 3, 1])
    assert load_file(spec(table, target="y", count="people")).features["x"].tolist() == [1, 1, 3, 3, 3, 4]
    with pytest.raises(InputError, match=r"counts 6 people.* the limit is 5"):
        load_file(spec(table, target="y", count="people", max_rows=5))


@pytest.mark.parametrize("count", ["2.5", "-1", "<5", ""])
def test_a_count_that_is_no_whole_number_is_named(spec, count):
    with pytest.raises(InputError, match="in row 3"):
        read_predictions(spec(small(y=[1, 0], people=["7", count]), prediction="y", count="people"))


def test_a_count_that_was_not_named_gets_a_hint(spec):
    table = small(y=[1, 1, 0, 0], people=[20, 30, 40, 50])
    for keys in ({"weight": "people"}, {}):
        assert "dataset.count=people" in read_predictions(spec(table, prediction="y", **keys)).preparation.warnings[0]
    survey = spec(TABLE.assign(w=np.arange(300) + 100), prediction="guess", favorable="yes", weight="w")
    assert not read_predictions(survey).preparation.warnings


def test_totals_that_look_like_a_group_are_refused(spec):
    table = {"y": [1, 0] * 3, "group": ["a", "a", "b", "b", "Total", "Total"], "people": [1, 2, 3, 4, 4, 6]}
    with pytest.raises(InputError, match="count people twice"):
        read_predictions(spec(table, prediction="y", count="people"))


def test_a_data_set_keeps_how_it_was_read(spec):
    table = TABLE.assign(since=["13/02/2021", "01/02/2021"] * 150, when=["2025-03-31T23:30-05:00"] * 300)
    data = load_file(spec(table, target="hired", favorable="yes", time="when", baseline="guess", controls="town"))
    assert data.reading == {"decimal": ".", "dayfirst": True}
    assert set(data.time) == {pd.Timestamp("2025-03-31")}
    assert data.take(np.array([5])).baseline.tolist() == [TABLE["guess"][5] == "yes"]
    assert data.controls["town"].tolist() == TABLE["town"].tolist()
