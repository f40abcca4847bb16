import pytest
import sklearn
from fairlearn.metrics import true_positive_rate_difference
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import applicants

import fairsift
from fairsift.mitigation import FairThresholds

TABLE = applicants(1200).set_axis(range(5000, 3800, -1))
X, Y, GROUP = TABLE[["merit", "club"]], TABLE["hired"], TABLE["group"]
EOD = "equal_opportunity_difference"


def test_each_folds_score_is_minus_fairlearns_gap():
    scoring = {"fair": fairsift.scorer(EOD, sensitive_features=GROUP, pos_label="yes"), "accuracy": "accuracy"}
    folds = cross_validate(
        LogisticRegression(), X, Y, scoring=scoring, cv=3, return_estimator=True, return_indices=True
    )
    for score, model, rows in zip(folds["test_fair"], folds["estimator"], folds["indices"]["test"], strict=True):
        truth, decided = Y.iloc[rows] == "yes", model.predict(X.iloc[rows]) == "yes"
        assert score == pytest.approx(
            -true_positive_rate_difference(truth, decided, sensitive_features=GROUP.iloc[rows])
        )


def test_a_search_with_routing_prefers_the_fair_model_to_the_unfair_and_the_constant_one():
    pipeline = make_pipeline(FunctionTransformer(), LogisticRegression())
    grid = [
        {"logisticregression": [DummyClassifier()]},
        {"functiontransformer__func": [None, lambda rows: rows[:, :1]]},
    ]
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, grid, scoring=fairsift.scorer("disparate_impact", pos_label="yes"), cv=3)
        search.fit(X.to_numpy(), Y, sensitive_features=GROUP.to_numpy())
    assert search.cv_results_["rank_test_score"].tolist() == [3, 2, 1]


def test_an_overall_score_of_a_mitigator_that_needs_the_group():
    fair, scoring = (
        FairThresholds(LogisticRegression()),
        fairsift.scorer("f1", sensitive_features=GROUP, pos_label="yes"),
    )
    folds = cross_validate(
        fair, X, Y, scoring=scoring, cv=KFold(2), params={"sensitive_features": GROUP}, return_estimator=True
    )
    decided = folds["estimator"][0].predict(X[:600], sensitive_features=GROUP[:600])
    assert folds["test_score"][0] == pytest.approx(f1_score(Y[:600], decided, pos_label="yes"))


def test_without_groups_the_error_says_both_ways_to_give_them():
    with pytest.raises(fairsift.InputError, match=r"same index.*enable_metadata_routing"):
        fairsift.scorer(EOD, pos_label="yes")(LogisticRegression().fit(X, Y), X, Y)
