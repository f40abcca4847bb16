"""Every stage works with every kind of model and input. The oracle is the user's own fit."""

import inspect

import numpy as np
import pytest
from users_models import CASES, TABLE, own_split

import fairsift
from fairsift.metrics import FP, TP
from fairsift.mitigation import MITIGATORS, FairThresholds, Reweighing

BARE = {"method": None, "mitigation": None, "explain": None, "scan": False, "n_jobs": 1}
QUICK = {"n_steps": 150, "learning_rate": 0.02, "max_iter": 3, "cv": 2, "n_jobs": 1, "max_cuts": 50}
IN_A = (TABLE["group"] == "a").to_numpy()

pytestmark = pytest.mark.filterwarnings("ignore::fairsift.mitigation.MitigationWarning")


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture(params=[0, 1], ids=["first", "second"])
def favorable(request, case):
    return case.labels[request.param]


def gap(favored):
    return favored[~IN_A].mean() - favored[IN_A].mean()


def rates(audit):
    return audit.groups.set_index("group")["selection_rate"][["a", "b"]].tolist()


def own_scores(model, X, favorable):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, list(model.classes_).index(favorable)]
    return model.predict(X) == favorable


def test_run_trains_the_model_that_the_user_would(case, favorable):
    report = fairsift.run(case.estimator, case.X, case.y, sensitive_features=case.groups, pos_label=favorable, **BARE)
    train, test = own_split(case.y == favorable)
    decided = case.fitted(train).predict(case.X)
    assert report.model.predict(case.reordered).tolist() == decided.tolist()
    favored = decided[test] == favorable
    assert rates(report.audit) == pytest.approx([favored[IN_A[test]].mean(), favored[~IN_A[test]].mean()])


def test_run_audits_a_fitted_model_as_it_is(case, favorable):
    model = case.fitted()
    arguments = {"sensitive_features": case.groups, "pos_label": favorable, "prefit": True}
    report = fairsift.run(model, case.reordered, case.y, **arguments, **BARE)
    decided = model.predict(case.X)
    assert report.model.predict(case.X).tolist() == decided.tolist()
    assert rates(report.audit) == pytest.approx([(decided[rows] == favorable).mean() for rows in (IN_A, ~IN_A)])


@pytest.mark.parametrize("prefit", [False, True], ids=["unfitted", "prefit"])
def test_the_whole_job_gives_a_fix_in_the_users_labels(case, prefit):
    favorable = case.labels[prefit]
    arguments = {"sensitive_features": case.groups, "pos_label": favorable, "prefit": prefit, "n_jobs": 1}
    model = case.fitted() if prefit else case.estimator
    report = fairsift.run(model, case.X, case.y, method="counts", mitigation="thresholds", **arguments)
    assert report.explanation.gaps["feature"][0] == case.proxy
    assert report.saved == "thresholds"
    decided = report.model.predict(case.reordered, sensitive_features=case.groups)
    assert (decided == np.asarray(case.y)).mean() > 0.65
    if hasattr(model, "predict_proba"):  # bare decisions leave no threshold to move
        assert abs(gap(decided == favorable)) < abs(gap(case.fitted().predict(case.X) == favorable))


def test_select_measures_the_users_own_model(case, favorable):
    arguments = {"sensitive_features": case.groups, "pos_label": favorable, "reference": "a", "n_jobs": 1}
    counts = fairsift.select(case.estimator, case.X, case.y, method="counts", **arguments).observations.models[0].counts
    train, test = own_split(case.y == favorable)
    favored = case.fitted(train).predict(case.rows(test)) == favorable
    expected = [favored[IN_A[test]].sum(), favored[~IN_A[test]].sum()]
    # `select` scales plain numbers, which moves a regularised model a little.
    is_scaled = case in (CASES["predict_only"], CASES["imblearn"], CASES["polars"])
    assert counts[..., [TP, FP]].sum(axis=(0, 2)).tolist() == pytest.approx(expected, abs=2 * is_scaled)


def test_select_samples_models(case):
    arguments = {"sensitive_features": case.groups, "pos_label": case.labels[0], "n_jobs": 1}
    chosen = fairsift.select(case.estimator, case.X, case.y, max_models=5, **arguments)
    totals = chosen.sampled_counts[["tp", "fp", "fn", "tn"]].sum()
    assert chosen.n_failed == 0
    assert (totals["tp"] + totals["tn"]) / totals.sum() > 0.6


def test_explain_adds_up_to_the_models_own_gap(case, favorable):
    model = case.fitted()
    arguments = {"sensitive_features": case.groups, "pos_label": favorable, "reference": "a", "max_rows": len(TABLE)}
    gaps = fairsift.explain(model, case.reordered, **arguments).gaps
    assert gaps["contribution"].sum() == pytest.approx(gap(own_scores(model, case.X, favorable)), abs=1e-5)
    assert gaps["feature"][0] == case.proxy


@pytest.mark.parametrize("name", MITIGATORS)
def test_each_mitigator_decides_well_in_the_users_labels(case, name):
    kind, favorable = MITIGATORS[name], case.labels[list(MITIGATORS).index(name) % 2]
    settings = QUICK | {"estimator": case.estimator, "pos_label": favorable}
    model = kind(**{key: value for key, value in settings.items() if key in inspect.signature(kind).parameters})
    decided = model.fit(case.X, case.y, sensitive_features=case.groups).predict(case.X, sensitive_features=case.groups)
    assert (decided == np.asarray(case.y)).mean() > 0.62
    assert (model.predict(case.reordered, sensitive_features=case.groups) == decided).all()
    scores = model.favorable_score(case.X, sensitive_features=case.groups)
    assert scores[decided == favorable].mean() > scores[decided != favorable].mean()


def test_reweighing_at_no_strength_is_the_users_own_fit(case, favorable):
    model = Reweighing(case.estimator, strength=0, pos_label=favorable)
    model.fit(case.X, case.y, sensitive_features=case.groups)
    expected = own_scores(case.fitted(), case.X, favorable)
    np.testing.assert_allclose(model.favorable_score(case.reordered), expected, atol=1e-6)


def test_thresholds_cut_a_fitted_models_own_scores(case, favorable):
    fitted = case.fitted()
    model = FairThresholds(fitted, prefit=True, pos_label=favorable, max_cuts=50)
    model.fit(case.reordered, case.y, sensitive_features=case.groups)
    expected = own_scores(fitted, case.X, favorable) >= TABLE["group"].map(model.thresholds_)
    assert ((model.predict(case.X, sensitive_features=case.groups) == favorable) == expected).all()
