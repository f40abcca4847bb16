"""What every mitigator promises. A new one is tested here as soon as it is exported."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import applicants

from fairsift import InputError, mitigation
from fairsift.mitigation.base import Mitigator

KINDS = [kind for name in mitigation.__all__ if issubclass(kind := getattr(mitigation, name), Mitigator)]
QUICK = {"n_steps": 400, "max_iter": 20, "n_jobs": 1}
TRAIN, NEW = applicants(900, ("a", "b", "c")), applicants(3000, ("a", "b", "c"), seed=1)
FEATURES, NUMBERS = ["merit", "club", "town"], ["merit", "club"]

pytestmark = pytest.mark.filterwarnings("ignore::fairsift.mitigation.MitigationWarning")


def make(kind, estimator=None, **settings):
    parameters = inspect.signature(kind).parameters
    given = {"estimator": LogisticRegression() if estimator is None else estimator, **QUICK, **settings}
    return kind(**{key: value for key, value in given.items() if key in parameters})


def fit(model, table=TRAIN, groups="group", **arguments):
    return model.fit(table[FEATURES], table["hired"], sensitive_features=table[groups], **arguments)


def decide(model, table=NEW, groups="group"):
    return model.predict(table[FEATURES], sensitive_features=table[groups])


def gap(decided, table=NEW):
    return np.ptp(pd.Series(decided == "yes").groupby(table["group"].to_numpy()).mean())


@pytest.fixture(scope="module", params=KINDS, ids=lambda kind: kind.__name__)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(kind):
    return fit(make(kind))


def test_there_are_eight():
    assert len(KINDS) == 8


def test_is_a_useful_classifier_that_narrows_the_gap(fitted):
    assert is_classifier(fitted)
    assert fitted.classes_.tolist() == ["no", "yes"]
    assert fitted.score(NEW[FEATURES], NEW["hired"], sensitive_features=NEW["group"]) > 0.7
    if not isinstance(fitted, mitigation.CalibratedEqualizedOdds):  # which aims at errors, not at parity
        share_left = 0.85 if isinstance(fitted, mitigation.Reweighing) else 0.6  # weights act only indirectly
        assert gap(decide(fitted)) < share_left * gap(NEW["guess"].to_numpy())


def test_clone_refit_and_pickle_agree(fitted):
    with pytest.raises(NotFittedError):
        decide(clone(fitted))
    refitted = fit(fit(clone(fitted), applicants(200, ("x", "y"))))
    for other in (refitted, pickle.loads(pickle.dumps(fitted))):
        assert (decide(other) == decide(fitted)).all()


def test_a_decision_belongs_to_its_row(fitted):
    decided, order = decide(fitted), np.random.default_rng(0).permutation(len(NEW))[:700]
    assert (decide(fitted, NEW.iloc[order].reset_index(drop=True)) == decided[order]).all()
    assert [decide(fitted, NEW.iloc[[row]])[0] for row in range(25)] == decided[:25].tolist()
    reordered = NEW[FEATURES[::-1]].astype({"town": "category"})
    assert (fitted.predict(reordered, sensitive_features=NEW["group"].str.upper()) == decided).all()


def test_scores_mean_the_favourable_outcome_whichever_label_it_is(kind, fitted):
    table = TRAIN.assign(hired=TRAIN["hired"].map({"yes": 0, "no": 2}))
    model = fit(make(kind, pos_label=0), table)
    assert ((decide(model) == 0) == (decide(fitted) == "yes")).all()
    scores = model.favorable_score(NEW[FEATURES], sensitive_features=NEW["group"])
    assert np.corrcoef(scores, NEW["merit"])[0, 1] > 0.5
    if hasattr(model, "predict_proba"):
        groups = {"sensitive_features": NEW["group"]} if model.needs_sensitive_features else {}
        np.testing.assert_allclose(model.predict_proba(NEW[FEATURES], **groups)[:, 0], scores)


def test_two_attributes_equal_their_concatenation(kind):
    train, new = (table.assign(both=table["group"] + " & " + table["town"]) for table in (TRAIN, NEW))
    apart, joined = (decide(fit(make(kind), train, groups), new, groups) for groups in (["group", "town"], "both"))
    assert (apart == joined).all()


def test_pipelines_and_cross_validation_route_the_groups(kind):
    X, y, groups = TRAIN[NUMBERS].to_numpy(), TRAIN["hired"].to_numpy(), TRAIN["group"].to_numpy()
    inner = make_pipeline(StandardScaler(), LogisticRegression())
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), make(kind, inner))
        scores = cross_val_score(pipeline, X, y, cv=2, params={"sensitive_features": groups}, error_score="raise")
        assert set(pipeline.fit(X, y, sensitive_features=groups).predict(X, sensitive_features=groups)) == {"no", "yes"}
    assert scores.min() > 0.65


def test_weights_are_honoured_even_by_a_model_that_takes_none(kind):
    mislabelled = TRAIN.assign(hired=TRAIN["hired"].map({"yes": "no", "no": "yes"}))
    table = pd.concat([TRAIN, mislabelled, mislabelled], ignore_index=True)
    model = fit(make(kind, KNeighborsClassifier(45), max_iter=8), table, sample_weight=np.arange(2700) < 900)
    assert (decide(model) == NEW["hired"]).mean() > 0.65


def test_learns_from_few_rows_and_has_no_side_effects(kind):
    table, before = TRAIN.iloc[:90].copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    model = fit(make(kind), table)
    assert (decide(model) == NEW["hired"]).mean() > 0.62
    pd.testing.assert_frame_equal(table, TRAIN.iloc[:90])
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002
    assert not hasattr(getattr(model, "estimator", None), "coef_")


def test_groups_at_decision_time(fitted):
    stranger = NEW.iloc[:3].assign(group="z")
    if not fitted.needs_sensitive_features:
        assert (decide(fitted, stranger) == fitted.predict(stranger[FEATURES])).all()
        return
    with pytest.raises(InputError, match="'z', which the model did not see"):
        decide(fitted, stranger)
    with pytest.raises(InputError, match="Pass sensitive_features"):
        fitted.predict(NEW[FEATURES])


def test_bad_input_is_refused(kind):
    with pytest.raises(InputError, match="sensitive_features is missing"):
        make(kind).fit(TRAIN[FEATURES], TRAIN["hired"])
    with pytest.raises(InputError, match="different indexes"):
        make(kind).fit(TRAIN[FEATURES], TRAIN["hired"], sensitive_features=TRAIN["group"][::-1])
    with pytest.raises(InputError, match="both outcomes"):
        fit(make(kind), TRAIN.assign(hired="yes"))
