"""A user's settings, labels, columns and weights mean to fairsift what they mean to the model."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import result_in
from users_models import CATBOOST, CATEGORIES, MIXED, NUMBERS, TABLE, TREES, OnlyPredicts, own_split, scaled_logit
from xgboost import XGBClassifier

import fairsift
from fairsift import InputError
from fairsift.mitigation import ExponentiatedGradient, FairThresholds, RejectOption, Reweighing
from fairsift.models.copying import unfitted

BARE = {"method": None, "mitigation": None, "explain": None, "scan": False, "n_jobs": 1}
GROUPS, HIRED = TABLE["group"], TABLE["hired"]
FLAGGED = (HIRED == "no").astype(int).rename("flagged")  # 0 is favourable
IN_A = (GROUPS == "a").to_numpy()
ONE_SIDED = {
    "class_weight": (LogisticRegression(class_weight={0: 1, 1: 5}), NUMBERS, FLAGGED, 0),
    "text_keys": (LogisticRegression(class_weight={"no": 1, "yes": 5}), NUMBERS, HIRED, "no"),
    "scale_pos_weight": (XGBClassifier(scale_pos_weight=5, **TREES), NUMBERS, FLAGGED, 0),
    "monotone": (XGBClassifier(monotone_constraints=(-1, -1), **TREES), NUMBERS, FLAGGED, 0),
    "monotone_by_name": (
        XGBClassifier(monotone_constraints={"merit": -1}, enable_categorical=True, **TREES),
        CATEGORIES,
        FLAGGED,
        0,
    ),
    "threshold": (FixedThresholdClassifier(LogisticRegression(), threshold=0.2), NUMBERS, FLAGGED, 0),
    "categorical_features": (
        HistGradientBoostingClassifier(max_iter=5, categorical_features=["town"], monotonic_cst={"merit": 1}),
        MIXED,
        HIRED,
        "no",
    ),
    "gaps": (XGBClassifier(**TREES), NUMBERS.mask(NUMBERS > 1), FLAGGED, 0),
}


@pytest.mark.parametrize("name", ONE_SIDED)
def test_a_setting_stays_on_its_class_and_column(name):
    estimator, X, y, favorable = ONE_SIDED[name]
    groups = {"sensitive_features": GROUPS}
    train, _ = own_split(y == favorable)
    report = fairsift.run(estimator, X, y, pos_label=favorable, **groups, **BARE)
    assert (report.model.predict(X) == clone(estimator).fit(X.iloc[train], y[train]).predict(X)).all()
    unchanged = Reweighing(estimator, strength=0, pos_label=favorable).fit(X, y, **groups)
    assert (unchanged.predict(X) == clone(estimator).fit(X, y).predict(X)).all()


@pytest.mark.parametrize(
    ("words", "estimator", "y", "favorable"),
    [
        (
            ["model=logit", "model.solver=lbfgs", "+model.class_weight={0:1,1:5}"],
            LogisticRegression(class_weight={0: 1, 1: 5}),
            FLAGGED,
            0,
        ),
        (
            ["model=logit", "model.solver=lbfgs", "+model.class_weight={no:1,yes:5}"],
            ONE_SIDED["text_keys"][0],
            HIRED,
            "no",
        ),
        (["+model.scale_pos_weight=5"], ONE_SIDED["scale_pos_weight"][0], FLAGGED, 0),
        (["+model.monotone_constraints='(-1,-1)'"], ONE_SIDED["monotone"][0], FLAGGED, 0),
        (["+model.monotone_constraints={merit:-1,club:-1}"], ONE_SIDED["monotone"][0], FLAGGED, 0),
        (
            [
                "model._target_=sklearn.model_selection.FixedThresholdClassifier",
                "+model.threshold=0.2",
                "+model.estimator={_target_:sklearn.linear_model.LogisticRegression}",
            ],
            ONE_SIDED["threshold"][0],
            FLAGGED,
            0,
        ),
    ],
    ids=["class_weight", "text_keys", "scale_pos_weight", "monotone", "monotone_by_name", "threshold"],
)
def test_the_command_keeps_a_setting_on_its_class(cli, words, estimator, y, favorable):
    pd.concat([NUMBERS, GROUPS, y], axis=1).to_csv("t.csv", index=False)
    if isinstance(estimator, XGBClassifier):
        words = [*words, *(f"++model.{key}={value}" for key, value in TREES.items())]
    else:
        estimator = make_pipeline(StandardScaler(), estimator)  # the command scales a file's numbers
    data = [
        "dataset.path=t.csv",
        f"dataset.target={y.name}",
        f"dataset.favorable={favorable}",
        "dataset.sensitive=group",
    ]
    stages = ["method=none", "mitigation=none", "explain=none", "audit.scan=false", "tracking.enabled=false"]
    ended = cli("run", *data, *stages, "output_dir=out", *words)
    assert ended.status == 0, ended.err
    train, test = own_split(y == favorable)
    favored = clone(estimator).fit(NUMBERS.iloc[train], y[train]).predict(NUMBERS.iloc[test]) == favorable
    rates = {row["group"]: row["selection_rate"] for row in result_in()["audit"]["groups"]}
    assert rates == pytest.approx({"a": favored[IN_A[test]].mean(), "b": favored[~IN_A[test]].mean()})


class Bare:
    """No classes_, and nothing of scikit-learn's."""

    def __init__(self, labels):
        self.labels = np.array(labels)

    def predict(self, X):
        return self.labels[(X["merit"] + X["club"] > 0.5).to_numpy(int)]


@pytest.mark.parametrize("labels", [("no", "yes"), ("refused", "accepted"), (1, 2), (2, 1)], ids=str)
def test_a_model_that_only_predicts(labels):
    model, y = Bare(labels), np.array(labels)[1 - FLAGGED]
    favored = model.predict(NUMBERS) == labels[1]
    arguments = {"sensitive_features": GROUPS, "pos_label": labels[1], "reference": "a"}
    gaps = fairsift.explain(model, NUMBERS, max_rows=400, **arguments).gaps
    assert gaps["gap"][0] == pytest.approx(favored[~IN_A].mean() - favored[IN_A].mean())
    for fitted in (model, OnlyPredicts().fit(NUMBERS, y)):
        with pytest.warns(fairsift.mitigation.MitigationWarning, match="too coarse"):
            fair = RejectOption(fitted, prefit=True, pos_label=labels[1]).fit(NUMBERS, y, sensitive_features=GROUPS)
        assert (fair.predict(NUMBERS, sensitive_features=GROUPS) == fitted.predict(NUMBERS)).all()


WRAPPERS = {
    "search": lambda inner: GridSearchCV(inner, {}, cv=2),
    "calibrated": lambda inner: CalibratedClassifierCV(inner, cv=2),
    "search_of_calibrated": lambda inner: GridSearchCV(CalibratedClassifierCV(inner, cv=2), {}, cv=2),
    "fixed_threshold": lambda inner: FixedThresholdClassifier(inner, threshold=0.5),
    "tuned_threshold": lambda inner: TunedThresholdClassifierCV(inner, cv=2, thresholds=10),
    "voting": lambda inner: VotingClassifier([("only", inner)], voting="soft"),
    "stacking": lambda inner: StackingClassifier([("only", inner)], cv=2),
    "bagging": lambda inner: BaggingClassifier(inner, n_estimators=3),
}


@pytest.mark.parametrize("routing", [False, True], ids=["plain", "routing"])
@pytest.mark.parametrize("name", WRAPPERS)
def test_weights_reach_the_classifier_inside(name, routing):
    """Most rows teach that `club` alone counts, and have next to no weight."""
    X, groups = pd.concat([NUMBERS] * 3, ignore_index=True), np.tile(GROUPS, 3)
    y = np.concatenate([NUMBERS["merit"] > 0, NUMBERS["club"] > 0.5, NUMBERS["club"] > 0.5])
    order = np.random.default_rng(0).permutation(len(y))
    model = Reweighing(WRAPPERS[name](scaled_logit()), strength=0)
    with config_context(enable_metadata_routing=routing):
        model.fit(
            X.iloc[order], y[order], sensitive_features=groups[order], sample_weight=np.where(order < 400, 1, 1e-4)
        )
        assert (model.predict(NUMBERS) == (NUMBERS["merit"] > 0)).mean() > 0.9


@pytest.mark.parametrize("kind", [Reweighing, ExponentiatedGradient])
@pytest.mark.parametrize("name", ["search", "calibrated", "stacking"])
def test_rows_are_never_repeated_across_folds(kind, name):
    with pytest.raises(InputError, match="Weights cannot reach"):
        kind(WRAPPERS[name](KNeighborsClassifier())).fit(NUMBERS, HIRED, sensitive_features=GROUPS)


@pytest.mark.parametrize("estimator", [SVC(), scaled_logit()], ids=["svc", "pipeline"])
def test_a_gap_in_new_rows_is_an_error_as_in_scikit_learn(estimator):
    gapped, groups = NUMBERS.mask(NUMBERS > 2), {"sensitive_features": GROUPS}
    prefit = FairThresholds(clone(estimator).fit(NUMBERS, HIRED), prefit=True)
    for model in (Reweighing(estimator), prefit):
        with pytest.raises(ValueError, match="NaN"):
            model.fit(NUMBERS, HIRED, **groups).predict(gapped, **groups)


def test_a_list_of_columns_is_that_many_attributes():
    listed, framed = [TABLE.group, TABLE.town], TABLE[["group", "town"]]
    report = fairsift.run(LogisticRegression(), NUMBERS, FLAGGED, sensitive_features=listed, pos_label=0, **BARE)
    assert list(report.audit.attributes)[:2] == ["group", "town"]
    fitted = LogisticRegression().fit(NUMBERS, FLAGGED)
    assert set(fairsift.explain(fitted, NUMBERS, sensitive_features=listed).gaps["attribute"]) == {"group", "town"}
    fair = FairThresholds(fitted, prefit=True, max_cuts=50).fit(NUMBERS, FLAGGED, sensitive_features=listed)
    assert len(fair.thresholds_) == 6
    assert (fair.predict(NUMBERS, sensitive_features=listed) == fair.predict(NUMBERS, sensitive_features=framed)).all()


@pytest.mark.parametrize("n_people", [10, 50])
def test_an_explanation_shows_no_value_that_identifies_a_person(n_people):
    X = NUMBERS.assign(contact=[f"person{row % n_people}@example.org" for row in range(400)])
    model = fairsift.models.with_encoding(LogisticRegression()).fit(X, FLAGGED)
    result = fairsift.explain(model, X, sensitive_features=GROUPS, method="all", rows=[0, 1], max_rows=60)
    assert "contact" in set(result.local["feature"]) & set(result.importance["feature"])
    assert "example.org" not in str(result.to_dict()) + "".join(table.to_csv() for table in result.tables().values())


def test_the_library_flags_a_column_that_gives_the_outcome_away():
    report = fairsift.run(
        LogisticRegression(), NUMBERS.assign(paid=FLAGGED * 3.5), FLAGGED, sensitive_features=GROUPS, **BARE
    )
    assert "'paid' all but gives the target away" in report.data_notes[0]
    assert "all but gives the target away" in report.to_html().partition("<main>")[0]


@pytest.mark.parametrize("is_in_pipeline", [False, True])
def test_a_copy_of_catboost_keeps_what_was_given_to_its_fit(is_in_pipeline):
    coded = MIXED.assign(town=pd.factorize(MIXED["town"])[0])
    fitted = CatBoostClassifier(class_weights={"yes": 1, "no": 3}, **CATBOOST).fit(coded, HIRED, cat_features=["town"])
    given = make_pipeline("passthrough", fitted) if is_in_pipeline else fitted
    refitted = Reweighing(given, strength=0, pos_label="no").fit(coded, HIRED, sensitive_features=GROUPS)
    expected = CatBoostClassifier(class_weights={"yes": 1, "no": 3}, cat_features=["town"], **CATBOOST)
    expected.fit(coded, HIRED, sample_weight=np.ones(len(coded)))
    np.testing.assert_allclose(refitted.favorable_score(coded), expected.predict_proba(coded)[:, 1], atol=1e-9)
    assert unfitted(FrozenEstimator(fitted)).estimator.is_fitted()


def test_a_search_with_catboost_leaves_no_files_and_prints_nothing(here, capfd):
    model = CatBoostClassifier(iterations=10, depth=3, learning_rate=0.5, cat_features=[0], save_snapshot=True)
    report = fairsift.run(model, MIXED, HIRED, sensitive_features=GROUPS, pos_label="yes", method=None, n_jobs=1)
    assert len(report.mitigation.search) > 1
    assert not [attempt.error for attempt in report.mitigation.attempts if attempt.error]
    assert (list(here.iterdir()), capfd.readouterr().out) == ([], "")


def test_a_models_own_attributes_are_not_taken_for_its_columns():
    class Rule:
        feature_name, feature_names = "merit", ("merit squared",)

        def predict(self, X):
            return np.where(X[self.feature_name] > 0, "yes", "no")

    report = fairsift.run(Rule(), NUMBERS, HIRED, sensitive_features=GROUPS, pos_label="yes", prefit=True, **BARE)
    assert report.model.predict(NUMBERS).tolist() == Rule().predict(NUMBERS).tolist()
