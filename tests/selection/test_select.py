from itertools import product
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support import applicants

import fairsift
from fairsift import InputError
from fairsift.metrics import CELLS, METRIC_SETS, METRICS
from fairsift.metrics.bounds import is_within
from fairsift.selection.stopping import Check

TABLE = applicants(2500, groups=("a", "b", "c"))


def select(estimator=None, table=TABLE, **arguments):
    arguments = {"sensitive_features": table["group"], "pos_label": "yes", "n_jobs": 1, "sample_size": 200, **arguments}
    model = LogisticRegression() if estimator is None else estimator
    return fairsift.select(model, table[["merit", "club", "town"]], table["hired"], **arguments)


@pytest.mark.parametrize(
    ("method", "metrics"), [("robust", "standard"), ("base", "published"), ("proposed", "published")]
)
def test_clusters_part_the_metrics_and_members_reach_the_threshold(method, metrics):
    chosen = select(method=method)
    assert sorted(n for owner, members in chosen.clusters.items() for n in (owner, *members)) == sorted(
        METRIC_SETS[metrics]
    )
    assert len(chosen.representatives) < 10
    for row in chosen.members.itertuples():
        assert row.correlation >= 0.5
        assert row.sign * row.correlation == chosen.correlation.at[row.representative, row.member]
    assert chosen.trace["models"].iloc[-1] == chosen.n_models == chosen.sampled_counts["model"].nunique()
    assert (chosen.n_models == 30) if method == "base" else (chosen.n_models >= 4)


def test_robust_needs_five_models_and_watches_what_typically_fails():
    chosen = select(reference="a")
    assert chosen.n_models == 5
    assert chosen.to_dict()["watch"] == chosen.watch
    assert "_" not in chosen.verdict
    counts = chosen.sampled_counts.set_index(["group", "model"])[list(CELLS)]
    breaches = 0
    for group, (leader, members) in product("bc", chosen.clusters.items()):
        values = {name: METRICS[name](counts.loc[group].values, counts.loc["a"].values) for name in (leader, *members)}
        failing = {name for name, seen in values.items() if (~is_within(seen, METRICS[name].tolerance)).sum() >= 3}
        assert not failing or failing & set(chosen.watch)
        breaches += bool(failing)
    assert breaches


class Counted(LogisticRegression):
    rows: ClassVar = []

    def fit(self, X, y):
        self.rows.append(len(X))
        return super().fit(X, y)


def test_counts_fits_once_on_all_training_rows():
    chosen = select(Counted(), method="counts")
    assert Counted.rows == [1750]
    assert chosen.n_models == 0
    assert chosen.sampled_counts.empty
    assert "disparate_impact" in chosen.watch
    assert "No other model was trained" in chosen.to_html()


def test_a_run_by_counts_has_the_audits_clusters_and_one_watch_list():
    arguments = {"sensitive_features": TABLE["group"], "mitigation": None, "explain": None}
    report = fairsift.run(
        LogisticRegression(), TABLE[["merit", "club"]], TABLE["hired"] == "yes", method="counts", **arguments
    )
    assert report.selection.clusters == report.audit.clusters
    assert report.selection.watch == report.watch


def test_own_metrics_can_be_selected_and_pinned():
    own = fairsift.Metric("refused", lambda group, ref: group[..., 2] / group.sum(-1) - ref[..., 2] / ref.sum(-1))
    chosen = select(metrics=["standard", own], pinned=["refused"])
    assert "refused" in chosen.representatives
    assert "Refused" in chosen.to_html()


def test_groups_that_mean_not_known_are_not_observed():
    chosen = select(table=applicants(1500, groups=("a", "b", "unknown")))
    assert set(chosen.sampled_counts["group"]) == {"a", "b"}


def test_robust_joins_opposites_and_rests_on_lower_bounds():
    chosen = select()
    assert (chosen.members["lower_bound"] >= 0.5).all()
    assert chosen.correlation.at["equal_opportunity_difference", "false_negative_rate_difference"] == -1
    assert -1 in chosen.members["sign"].tolist()
    assert not chosen.incompatible


def test_the_correlation_and_its_error_follow_from_the_reported_counts():
    names = ["statistical_parity_difference", "equal_opportunity_difference"]
    chosen = select(reference="a", metrics=names, threshold=0.01, redraw=False, stopping="fixed", max_models=12)
    counts = chosen.sampled_counts.set_index(["group", "model"])
    rates = pd.DataFrame(
        {"selected": counts.eval("(tp + fp) / (tp + fp + fn + tn)"), "tpr": counts.eval("tp / (tp + fn)")}
    )
    gaps = pd.concat([rates.loc[group] - rates.loc["a"] for group in "bc"]).round(12)
    left_out = [stats.kendalltau(*gaps.drop(model).T.to_numpy())[0] for model in range(1, 13)]
    (row,) = chosen.members.itertuples()
    assert row.correlation == pytest.approx(stats.kendalltau(gaps["selected"], gaps["tpr"])[0])
    assert row.standard_error == pytest.approx(max(np.sqrt(11 * np.var(left_out)), 0.25 / np.sqrt(24)))


def test_one_seed_fixes_the_result_whatever_the_workers():
    tree = DecisionTreeClassifier(max_depth=3, max_features=1)
    alone, together, other = (select(tree, n_jobs=jobs, random_state=seed) for jobs, seed in ((1, 0), (2, 0), (1, 1)))
    assert alone.to_dict() == together.to_dict()
    assert not alone.correlation.equals(other.correlation)


def test_the_mad_rule_stops_at_the_first_step_that_meets_it():
    chosen = select(method="proposed", max_mad=0.5, min_metrics=16, mad_scale="range", max_models=20)
    assert (chosen.n_models, chosen.stop_reason) == (4, "16 metrics typically varied by less than 0.5")
    assert "cap of 9" in select(method="proposed", max_mad=1e-6, max_models=9).stop_reason


def test_parts_mix_and_metrics_can_be_pinned():
    def at_seven(observations, method, goal):
        return Check("seven" if len(observations.models) == 7 else None)

    pinned = ["disparate_impact", "statistical_parity_difference"]
    for grouping in ("cover", "greedy"):
        chosen = select(
            sampler="uniform", correlation="pearson", stopping=at_seven, min_models=3, grouping=grouping, pinned=pinned
        )
        assert chosen.n_models == 7
        assert set(pinned) <= set(chosen.representatives)


class Flaky(LogisticRegression):
    def fit(self, X, y):
        if self.random_state % 3 == 0:
            raise RuntimeError("no luck")
        return super().fit(X, y)


def test_failed_and_one_class_models_are_counted():
    chosen = select(Flaky(), method="base")
    assert 0 < chosen.n_failed == 30 - chosen.sampled_counts["model"].nunique()
    assert "RuntimeError: no luck" in chosen.notes[0]
    # With a third group, the differences in base rate alone would make some metrics vary.
    constant = select(DummyClassifier(strategy="constant", constant="yes"), applicants(), redraw=False)
    assert constant.n_one_class == constant.n_models == 10
    assert len(constant.representatives) == len(constant.flagged) == 16
    assert set(constant.flagged.values()) == {"constant", "never defined"}


def test_a_pipeline_gets_raw_columns_only_if_it_can_read_them():
    own = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough"), LogisticRegression()
    )
    for pipeline in (own, make_pipeline(StandardScaler(), LogisticRegression())):
        assert select(pipeline, method="proposed").n_failed == 0


def test_only_the_largest_groups_are_observed():
    chosen = select(table=applicants(3000, groups=[f"g{i}" for i in range(60)]), method="proposed")
    assert chosen.notes[-1] == "The 9 smallest groups took no part in the selection."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimator": Flaky(random_state=0)}, "8 of 8 sampled models failed.*no luck"),
        ({"estimator": LinearRegression()}, "Give a scikit-learn classifier"),
        ({"estimator": Flaky(random_state=0), "method": "counts"}, "could not be trained.*no luck"),
        ({"method": "counts", "redraw": False}, "method.redraw is false"),
        ({"method": "robst"}, "Did you mean 'robust'"),
        ({"treshold": 0.4}, "Did you mean 'threshold'"),
        ({"pinned": ["error_count_ratio"]}, "not among the metrics"),
        ({"pos_label": None}, "Set pos_label"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        select(**arguments)


def test_sampled_models_are_fitted_on_the_users_own_labels():
    # The same weight on the favourable class, under two spellings of it.
    X, is_hired = TABLE[["merit", "club"]], TABLE["hired"] == "yes"
    accepted = [
        fairsift.select(
            LogisticRegression(class_weight=weights), X, y, sensitive_features=TABLE["group"], pos_label=label, n_jobs=1
        )
        .sampled_counts.eval("tp + fp")
        .sum()
        for weights, y, label in (
            ({"yes": 9}, TABLE["hired"], "yes"),
            ({0: 9}, 1 - is_hired, 0),
            (None, is_hired, True),
        )
    ]
    assert accepted[0] == pytest.approx(accepted[1], rel=0.01)
    assert accepted[1] > 1.2 * accepted[2]


class OnlySparse(LogisticRegression):
    def fit(self, X, y):
        assert sparse.issparse(X)
        return super().fit(X, y)


def test_sampled_models_get_sparse_input_as_it_is():
    X = sparse.csr_array(TABLE[["merit", "club"]].to_numpy(float))
    chosen = fairsift.select(OnlySparse(), X, TABLE["hired"] == "yes", sensitive_features=TABLE["group"], n_jobs=1)
    assert (chosen.n_models, chosen.n_failed) == (5, 0)
