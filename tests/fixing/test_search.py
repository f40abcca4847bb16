"""The whole job's advice, followed and then judged on fresh rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import fairsift
from fairsift.data.demo import demo_table
from fairsift.data.splits import split_rows
from fairsift.saving import load_model, model_files

SPD, EOD = "statistical_parity_difference", "equal_opportunity_difference"
FEATURES = ["merit", "record", "proxy"]
QUICK = {"lfr": {"max_iter": 5}, "adversarial": {"n_steps": 30}, "exponentiated_gradient": {"max_iter": 2}}


def world(n, seed=0, penalty=2.0, behind=0.0, reveals=2.0, intercept=0.5, n_groups=2):
    """Group "b" is marked down by `penalty`, which `proxy` gives away, and is `behind` on merit."""
    rng = np.random.default_rng(seed)
    group = rng.choice(list("abcde"[:n_groups]), n, p=np.r_[1.5, np.ones(n_groups - 1)] / (n_groups + 0.5))
    table = pd.DataFrame(rng.normal(size=(n, 3)), columns=FEATURES)
    table["merit"] -= behind * (group == "b")
    table["proxy"] += reveals * (group == "b")
    odds = intercept + 1.5 * table["merit"] + table["record"] - penalty * (group == "b")
    return table.assign(group=group, y=(rng.logistic(size=n) < odds) * 1)


def run(table, estimator=None, X=None, **settings):
    estimator, X = LogisticRegression() if estimator is None else estimator, table[FEATURES] if X is None else X
    quick = {"method": None, "explain": None, "scan": False, "n_jobs": 1, "sensitive_features": table["group"]}
    return fairsift.run(estimator, X, table["y"], **quick | settings)


def gap(decided, table):
    return np.ptp(pd.Series(decided == 1).groupby(table["group"].to_numpy()).mean())


BIASED, FRESH = world(3000), world(30_000, seed=1)


def test_on_the_demo_dropping_the_planted_proxy_closes_the_gap():
    table, fresh = demo_table(), demo_table(30_000, seed=1)
    X = table.drop(columns=["sex", "ethnicity", "decision"])
    report = run(table.assign(y=table["decision"], group=table["sex"]), X=X, pos_label="approved")
    assert report.saved == "drop"
    assert "without “shopping_profile”" in report.mitigation.verdict
    decided = report.model.predict(fresh[X.columns.drop("shopping_profile")])
    assert gap(decided == "approved", fresh.assign(group=fresh["sex"])) < 0.02
    record = pd.DataFrame(report.to_dict()["mitigation_comparison"]["search"])
    assert record["method"].tolist() == ["none", "drop", "reweighing", "refit", "thresholds"]
    assert record["chosen"].tolist() == [False, True, False, False, False]
    page = report.to_html()
    assert all(reason.replace("'", "&#39;") in page for reason in record["why"])
    assert "search" in report.mitigation.pictures
    assert len([step for step in report.record().steps if step[0] == "search/gap"]) == 5


def test_where_no_column_can_be_spared_the_model_is_trained_with_a_limit():
    shape = {"penalty": 0, "behind": 1.0, "reveals": 3}
    report, fresh = run(world(5000, **shape)), world(30_000, 1, **shape)
    assert report.saved == "refit"
    assert gap(report.model.predict(fresh[FEATURES]), fresh) < 0.1 < 0.2 < report.mitigation.summary.at[0, "gap"]
    assert "groups were used to train it" in report.mitigation.verdict


def test_where_the_features_hide_the_group_the_price_of_blindness_is_told():
    table = world(6000, penalty=0, behind=1.0, reveals=0).assign(record=0.0)
    comparison = run(table).mitigation
    assert "so not using the group costs" in comparison.verdict
    assert "no accuracy" not in comparison.verdict
    assert comparison.saved != "thresholds"


def test_the_test_rows_have_no_say_in_the_choice():
    _, test = split_rows(2 * (BIASED["group"] == "b").to_numpy() + BIASED["y"].to_numpy(), 0.3, 0)
    changed = BIASED.copy()
    changed.loc[test, "record"] *= -1
    for mitigation in ("search", {"name": "all", **QUICK}):
        one, other = (run(table, mitigation=mitigation).mitigation for table in (BIASED, changed))
        assert one.summary.at[0, "accuracy"] > other.summary.at[0, "accuracy"] + 0.05
        pd.testing.assert_frame_equal(one.search, other.search)


@pytest.mark.parametrize("form", ["frame", "one-hot", "array", "sparse", "polars"])
@pytest.mark.parametrize("picks_columns", [False, True])
def test_what_is_saved_never_reads_the_group_though_the_plain_model_does(form, picks_columns, tmp_path):
    def features(table, group):
        X = table[FEATURES].assign(
            **{"group" if form == "frame" else "is_b": group if form == "frame" else (group == "b") * 1.0}
        )
        return {"array": X.to_numpy, "sparse": lambda: sparse.csr_matrix(X), "polars": lambda: pl.from_pandas(X)}.get(
            form, X.copy
        )()

    estimator = LogisticRegression()
    if picks_columns:
        estimator = make_pipeline(make_column_transformer((OneHotEncoder(), [3]), remainder="passthrough"), estimator)
        if form == "sparse":
            estimator = XGBClassifier(n_estimators=10, max_depth=3, monotone_constraints=(1, 1, 0, 0))
    table = BIASED.iloc[:1500]
    report = run(table, estimator, features(table, table["group"]))
    for name, content in model_files(report.model).items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_bytes(content)
    model, swapped = load_model(str(tmp_path)).estimator, FRESH["group"].map({"a": "b", "b": "a"})
    decided = model.predict(features(FRESH, FRESH["group"]))
    assert (decided == model.predict(features(FRESH, swapped))).all()
    assert gap(decided, FRESH) < 0.12
    if model.columns:
        assert (decided == model.predict(FRESH[FEATURES])).all()


def test_constraints_and_attributes_are_honoured():
    table = world(8000, penalty=0, behind=0.8, reveals=3)
    groups = table[["group"]].assign(side=np.where(table["proxy"] > 1.5, "high", "low"))
    mitigation = {"constraints": {EOD: [-0.03, 0.03]}, "attributes": ["group"]}
    report = run(table, sensitive_features=groups, mitigation=mitigation)
    fresh = world(60_000, 1, penalty=0, behind=0.8, reveals=3).query("y == 1")
    assert (report.mitigation.aim.metric, report.mitigation.aim.attributes) == (EOD, ("group",))
    assert set(report.mitigation.attempts[-1].thresholds) == {"a", "b"}
    assert gap(report.model.predict(fresh[FEATURES]), fresh) < 0.06 < 0.1 < report.mitigation.summary.at[0, "gap"]


def test_a_fitted_model_is_trained_again_if_it_can_be():
    earlier = world(3000, seed=5)
    fitted = LogisticRegression().fit(earlier[FEATURES], earlier["y"])
    assert gap(run(BIASED, fitted, prefit=True).model.predict(FRESH[FEATURES]), FRESH) < 0.1
    report = run(BIASED, FrozenEstimator(fitted), prefit=True)
    assert report.saved == "none"
    assert "no alternative could be trained" in report.mitigation.verdict
    assert "no alternative could be trained" in report.to_html()


def test_the_result_is_the_same_in_workers():
    one, two = (run(BIASED, n_jobs=n_jobs).mitigation.search for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)


@pytest.mark.parametrize(("n_groups", "intercept"), [(5, -3.5), (2, 0), (3, -7.5)])
def test_on_fair_data_the_plain_model_is_saved(n_groups, intercept):
    report = run(world(3000, penalty=0, n_groups=n_groups, intercept=intercept))
    assert (report.saved, report.mitigation.attempts) == ("none", ())


@pytest.mark.parametrize("seed", range(8))
def test_with_few_rows_no_saved_model_widens_the_gap(seed):
    shape = {"penalty": 0.6, "behind": 0.3}
    table, fresh = world(1000, seed, **shape), world(30_000, 99, **shape)
    fixed, plain = (run(table, mitigation=name).model.predict(fresh[FEATURES]) for name in ("search", None))
    assert gap(fixed, fresh) <= gap(plain, fresh) + 0.02


def test_all_saves_a_model_that_needs_no_group_unless_one_is_allowed():
    table = world(6000, penalty=0, behind=1.0, reveals=0.8)
    X = table[[*FEATURES, "group"]]
    blind = run(table, X=X, mitigation={"name": "all", **QUICK})
    assert blind.saved == (blind.mitigation.recommended["without_sensitive"] or "none")
    assert all("group" not in a.model.columns for a in blind.mitigation.attempts if not a.needs_sensitive)
    allowed = run(table, mitigation={"name": "all", "allow_sensitive": True, **QUICK})
    assert allowed.model.needs_sensitive_features
    assert "some laws forbid" in allowed.mitigation.verdict
    assert all(reason.replace("'", "&#39;") in allowed.to_html() for reason in allowed.mitigation.summary["why"])


@pytest.mark.parametrize(
    ("mitigation", "metric", "words"),
    [
        ({"name": "thresholds", "worst_pair": {"true_positive_rate": 0.05}}, EOD, "who is wrongly refused"),
        (
            {"name": "exponentiated_gradient", "constraint": "equalized_odds", "max_iter": 4},
            "equalized_odds_difference",
            "both kinds of error together",
        ),
        ({"name": "refit"}, SPD, "who gets accepted"),
    ],
)
def test_a_named_method_is_judged_on_the_aim_that_was_asked_for(mitigation, metric, words):
    report = run(BIASED, mitigation=mitigation)
    assert (report.saved, report.mitigation.aim.metric) == (mitigation["name"], metric)
    assert f"widest gap in {words}" in report.mitigation.verdict


def test_a_setting_of_another_method_names_that_method():
    with pytest.raises(fairsift.InputError, match="mitigation=thresholds"):
        run(BIASED, mitigation={"worst_pair": {"selection_rate": 0.05}})


def test_many_rows_with_tiny_unknown_and_crossed_groups():
    table = world(22_000, behind=0.3)
    table.loc[:19, "group"] = [f"rare {number // 2}" for number in range(20)]
    table.loc[20:2000, "group"] = "Not disclosed"
    groups = table[["group"]].assign(side=np.where(table.index % 2, "odd", "even"))
    report = run(table, sensitive_features=groups, mitigation={"attributes": ["group", "side"]})
    fresh = world(30_000, 1, behind=0.3)
    assert gap(report.model.predict(fresh[FEATURES]), fresh) < 0.1
    assert report.mitigation.search["error"].isna().all()
