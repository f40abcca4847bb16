import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss
from support import GivenScores, applicants

from fairsift import mitigation
from fairsift.data.splits import cells_of, split_rows
from fairsift.mitigation.adversarial import debiased
from fairsift.mitigation.base import TrainingRows
from fairsift.mitigation.lfr import Loss
from fairsift.mitigation.networks import Adversary, Classifier

TABLE = applicants(2000)
Y, IS_A = (TABLE["hired"] == "yes").to_numpy(), (TABLE["group"] == "a").to_numpy()
SIDES = {"unprivileged_groups": [{"g": 0}], "privileged_groups": [{"g": 1}]}


def as_aif360():
    from aif360.datasets import BinaryLabelDataset

    return BinaryLabelDataset(
        df=pd.DataFrame({"g": IS_A * 1, "y": Y * 1}), label_names=["y"], protected_attribute_names=["g"]
    )


def on_scores(model, table=TABLE):
    model.fit(table[["score"]], table["hired"], sensitive_features=table["group"])
    return model.predict(table[["score"]], sensitive_features=table["group"]) == "yes"


def test_reweighing_matches_aif360():
    from aif360.algorithms.preprocessing import Reweighing

    model = mitigation.Reweighing(LogisticRegression()).fit(
        TABLE[["merit"]], TABLE["hired"], sensitive_features=TABLE["group"]
    )
    ours = model.weights_.stack().loc[list(zip(TABLE["group"], TABLE["hired"], strict=True))]
    theirs = Reweighing(**SIDES).fit_transform(as_aif360()).instance_weights
    np.testing.assert_allclose(ours, theirs)
    np.testing.assert_allclose(
        model.estimator_.coef_, LogisticRegression().fit(TABLE[["merit"]], Y, theirs).coef_, rtol=1e-5
    )


@pytest.mark.parametrize("cost", ["fnr", "fpr", "weighted"])
def test_calibrated_odds_matches_aif360(cost):
    from aif360.algorithms.postprocessing import CalibratedEqOddsPostprocessing

    truth, scored = as_aif360(), as_aif360()
    scored.scores = TABLE[["score"]].to_numpy()
    peer = CalibratedEqOddsPostprocessing(**SIDES, cost_constraint=cost).fit(truth, scored)
    model = mitigation.CalibratedEqualizedOdds(GivenScores(), prefit=True, cost=cost, pos_label="yes")
    with np.testing.suppress_warnings() as quiet:
        quiet.filter(mitigation.MitigationWarning)
        on_scores(model)
    rates = {"a": peer.priv_mix_rate, "b": peer.unpriv_mix_rate}
    assert model.mixing_rates_ == pytest.approx({group: min(rate, 1) for group, rate in rates.items()})
    assert model.feasible_ == (max(rates.values()) <= 1)


def test_calibrated_odds_equalises_the_cost_or_says_that_it_cannot():
    table = applicants(30_000, ("a", "b", "c"))
    model = mitigation.CalibratedEqualizedOdds(GivenScores(), prefit=True)
    on_scores(model, table)
    scores = model.favorable_score(table[["score"]], sensitive_features=table["group"])
    assert np.ptp((scores - (table["hired"] == "yes")).abs().groupby(table["group"]).mean()) < 0.01
    with pytest.warns(mitigation.MitigationWarning, match="no mixing rate from 0 to 1 brings 'a'"):
        on_scores(
            model.set_params(cost="fnr", pos_label="yes"),
            table.assign(score=table["score"].where(table["group"] == "a", 0.01)),
        )


@pytest.mark.parametrize("reference", ["a", "b"])
def test_reject_option_finds_the_best_theta_in_the_measured_direction(reference):
    scores = TABLE["score"].to_numpy()
    confidence = 0.5 + np.abs(scores - 0.5)
    options = [np.where(confidence <= theta, ~IS_A, scores > 0.5) for theta in np.unique(confidence)]
    best = min(options, key=lambda decided: round(abs(decided[IS_A].mean() - decided[~IS_A].mean()), 12))
    model = mitigation.RejectOption(GivenScores(), prefit=True, reference=reference)
    assert (on_scores(model) == best).all()
    assert model.deprived_ == ["b"]


def test_reject_option_weighs_an_ensemble_by_accuracy():
    members = [
        LogisticRegression().fit(TABLE[["score"]], TABLE["hired"]),
        DummyClassifier().fit(TABLE[["score"]], TABLE["hired"]),
    ]
    model = mitigation.RejectOption(members, prefit=True)
    on_scores(model)
    accuracies = [member.score(TABLE[["score"]], TABLE["hired"]) for member in members]
    expected = np.average(
        [member.predict_proba(TABLE[["score"]])[:, 1] for member in members], axis=0, weights=accuracies
    )
    np.testing.assert_allclose(model.rule_.scorer(TABLE[["score"]]), expected)


def test_exponentiated_gradient_is_fairlearns_lottery_and_no_class_probability():
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    X = TABLE[["merit", "club"]].to_numpy()
    peer = ExponentiatedGradient(LogisticRegression(), DemographicParity(difference_bound=0.02)).fit(
        X, Y * 1, sensitive_features=IS_A
    )
    model = mitigation.ExponentiatedGradient(LogisticRegression()).fit(X, Y, sensitive_features=IS_A)
    chances = model.selection_probability(X)
    expected = sum(weight * peer.predictors_[index].predict(X) for index, weight in peer.weights_.items())
    assert np.abs(chances - expected).mean() < 0.01
    assert abs(chances[IS_A].mean() - chances.mean()) <= 0.02 + 1e-6
    assert model.predict(X).mean() == pytest.approx(chances.mean(), abs=0.01)
    assert not hasattr(model, "predict_proba")


def test_lfr_loss_is_the_papers():
    rng = np.random.default_rng(0)
    X, y, slots, parameters = (
        rng.normal(size=(50, 4)),
        rng.random(50) < 0.5,
        rng.integers(2, size=50),
        rng.normal(size=15),
    )
    loss = Loss(X, TrainingRows(X, y, slots, 2, None), parity=2, reconstruction=0.3, label=1.5)
    prototypes, label_weights = loss.unpack(parameters)
    member = softmax(-cdist(X, prototypes, "sqeuclidean"), axis=1)
    parity = np.abs(member[slots == 0].mean(axis=0) - member[slots == 1].mean(axis=0)).sum()
    expected = 2 * parity + 0.3 * ((X - member @ prototypes) ** 2).mean() + 1.5 * log_loss(y, member @ label_weights)
    assert loss(parameters)[0] == pytest.approx(expected, abs=2 * 3 * 0.003)  # the smoothing of three corners


def test_lfr_gradient_matches_finite_differences():
    rng = np.random.default_rng(1)
    X, parameters = rng.normal(size=(60, 4)), rng.normal(0, 0.5, 15)
    loss = Loss(X, TrainingRows(X, rng.random(60) < 0.5, rng.integers(-1, 3, size=60), 3, rng.random(60)), 2, 0.3, 1.5)
    np.testing.assert_allclose(loss(parameters)[1], approx_fprime(parameters, lambda p: loss(p)[0]), atol=1e-5)


@pytest.mark.parametrize("name", ["adult", "bank", "compas", "german", "students"])
def test_lfr_does_not_collapse(study, name):
    data = study(name)
    train, test = (data.take(rows) for rows in split_rows(cells_of(data.y, data.attributes), 0.3, 0))
    model = mitigation.LearnedFairRepresentation().fit(train.features, train.y, sensitive_features=train.sensitive)
    assert balanced_accuracy_score(test.y, model.predict(test.features)) > 0.6
    np.testing.assert_allclose(model.transform(test.features).sum(axis=1), 1)


@pytest.mark.parametrize("sees_label", [False, True])
def test_adversarial_gradients_match_finite_differences(sees_label):
    rng = np.random.default_rng(0)
    X, y, groups = rng.normal(size=(40, 3)), rng.integers(2, size=40) / 1, rng.integers(3, size=40)
    network, adversary = Classifier.drawn(3, 5, rng), Adversary(np.ones(3) / 3, sees_label=sees_label)
    adversary.parameters = rng.normal(size=len(adversary.parameters))
    logits, hidden = network.forward(X)
    _, by_own, by_logit = adversary.loss(logits, y, groups)
    for owner, gradient in ((adversary, by_own), (network, network.gradient(X, hidden, by_logit))):
        start = owner.parameters.copy()

        def loss(parameters, owner=owner):
            owner.parameters[:] = parameters
            return adversary.loss(network.forward(X)[0], y, groups)[0]

        np.testing.assert_allclose(gradient, approx_fprime(start, loss), atol=1e-5)
        owner.parameters[:] = start


def test_the_classifier_never_helps_the_adversary():
    np.testing.assert_allclose(debiased(np.array([3.0, 4.0]), np.array([2.0, 0.0]), alpha=0.5), [-1, 4])


@pytest.mark.parametrize(
    "kind", [mitigation.AdversarialDebiasing, lambda **k: mitigation.ExponentiatedGradient(LogisticRegression(), **k)]
)
def test_equalized_odds_narrows_both_error_gaps(kind):
    X = TABLE[["merit", "club"]]

    def gaps(decided):
        return sum(
            abs(decided[IS_A & (label == Y)].mean() - decided[~IS_A & (label == Y)].mean()) for label in (True, False)
        )

    fair = kind(constraint="equalized_odds").fit(X, Y, sensitive_features=IS_A)
    assert gaps(fair.predict(X)) < 0.5 * gaps(LogisticRegression().fit(X, Y).predict(X))


@pytest.mark.parametrize("weight", [None, "uneven"])
def test_a_forest_that_misses_the_bound_on_new_rows_is_not_called_feasible(weight):
    rng = np.random.default_rng(0)
    train, new = applicants(600), applicants(4000, seed=1)
    for table in (train, new):  # the noise lets a forest learn any relabelling by heart
        table["club"] += rng.normal(0, 0.8, len(table))
        table["merit"] += (table["group"] == "a") * 1.0
        table["hired"] = table["merit"] + rng.normal(0, 0.3, len(table)) > 0.5
    columns, weights = ["merit", "club"], rng.exponential(size=600) ** 2 if weight else None
    model = mitigation.ExponentiatedGradient(RandomForestClassifier(10), max_fits=20)
    with pytest.warns(mitigation.MitigationWarning, match="on rows that it did not see"):
        model.fit(train[columns], train["hired"], sensitive_features=train["group"], sample_weight=weights)
    assert np.ptp(pd.Series(model.selection_probability(new[columns])).groupby(new["group"]).mean()) > 0.1
    assert not model.feasible_


def test_the_lottery_trains_no_more_models_than_allowed_and_keeps_its_best():
    table, fits = applicants(900, tuple("abcdef")), []

    class Counted(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            fits.append(len(y))
            return super().fit(X, y, sample_weight)

    X, y = table[["merit", "club"]], table["hired"]
    model = mitigation.ExponentiatedGradient(Counted(), max_fits=12).fit(X, y, sensitive_features=table["group"])
    assert fits.count(900) == model.n_fits_ == 12
    assert "max_fits=12" in model.notes_[0]
    chances = pd.Series(model.selection_probability(X))
    assert (chances.groupby(table["group"]).mean() - chances.mean()).abs().max() < 0.03
    assert (model.predict(X) == y).mean() > 0.6
