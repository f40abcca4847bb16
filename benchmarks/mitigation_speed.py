"""The mitigators' fitting time against the peers', on the same rows and scores."""

import tracemalloc
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import seconds, show
from sklearn.base import BaseEstimator, ClassifierMixin
from xgboost import XGBClassifier

from fairsift import mitigation
from fairsift.data.encoding import TableEncoder
from fairsift.data.splits import cells_of, split_rows
from fairsift.datasets.studies import load_study

SIDES = {"unprivileged_groups": [{"g": 0}], "privileged_groups": [{"g": 1}]}


class GivenScores(ClassifierMixin, BaseEstimator):
    """A fitted model that passes its input on, so that only the search is timed."""

    classes_ = np.array([0, 1])

    def fit(self, X: Any, y: Any) -> "GivenScores":
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.column_stack([1 - np.asarray(X)[:, 0], np.asarray(X)[:, 0]])

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


class Case:
    def __init__(self, name: str) -> None:
        data = load_study(name)
        train, test = split_rows(cells_of(data.y, data.attributes), 0.3, 0)
        X, y, attribute = TableEncoder().fit_transform(data.features), data.y * 1, data.attributes[0]
        two_groups = (attribute.codes == attribute.reference) * 1
        self.training = X[train], y[train], two_groups[train]
        scores = XGBClassifier().fit(X[train], y[train]).predict_proba(X[test])[:, 1:].astype(float)
        self.scored, self.all_groups = (scores, y[test], two_groups[test]), attribute.codes[test]


def fit(model: Any, X: Any, y: Any, groups: Any) -> None:
    model.fit(X, y, sensitive_features=groups)


def as_aif360(X: Any, y: Any, groups: Any) -> Any:
    from aif360.datasets import BinaryLabelDataset

    return BinaryLabelDataset(
        df=pd.DataFrame(X).assign(g=groups, y=y), label_names=["y"], protected_attribute_names=["g"]
    )


def thresholds(adult: Case) -> None:
    from oxonfair import FairPredictor, group_metrics

    scores, y, _ = adult.scored
    search = partial(fit, mitigation.FairThresholds(GivenScores(), prefit=True))
    own = seconds(partial(search, scores, y, adult.all_groups), 3)
    oxon = FairPredictor(GivenScores(), {"data": scores, "target": y, "groups": adult.all_groups})
    peer = seconds(partial(oxon.fit, group_metrics.accuracy, group_metrics.demographic_parity, 0.02))
    rows = [["adult's 5 races", own, megabytes(partial(search, scores, y, adult.all_groups)), peer, peer / own]]
    for n_groups in (5, 10, 25, 50):
        drawn = np.random.default_rng(0).integers(len(y), size=2000 * n_groups)
        work = partial(search, scores[drawn], y[drawn], np.arange(len(drawn)) % n_groups)
        rows.append([f"{n_groups} groups of 2,000", seconds(work), megabytes(work), "", ""])
    show("The threshold search", ["Rows", "Seconds", "Peak MB allocated", "OxonFair, seconds", "Times faster"], rows)


def megabytes(work: Any) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def reject_option(case: Case) -> list[float]:
    from aif360.algorithms.postprocessing import RejectOptionClassification

    truth, scored = as_aif360(*case.scored), as_aif360(*case.scored)
    scored.scores = case.scored[0]
    own = seconds(partial(fit, mitigation.RejectOption(GivenScores(), prefit=True), *case.scored), 5)
    return [own, seconds(partial(RejectOptionClassification(**SIDES).fit, truth, scored))]


def lfr(case: Case, *, with_fairlearn: bool) -> list[float]:
    from aif360.algorithms.preprocessing import LFR
    from fairlearn.preprocessing import PrototypeRepresentationLearner

    peers = [seconds(partial(LFR(**SIDES, seed=0).fit, as_aif360(*case.training)))]
    if with_fairlearn:
        peers.append(seconds(partial(fit, PrototypeRepresentationLearner(random_state=0), *case.training)))
    return [seconds(partial(fit, mitigation.LearnedFairRepresentation(), *case.training), 2), min(peers)]


def main() -> None:
    warnings.simplefilter("ignore")
    students, adult = Case("students"), Case("adult")
    thresholds(adult)
    times = {
        "Reject option, students": reject_option(students),
        "Reject option, adult": reject_option(adult),
        "LFR, students": lfr(students, with_fairlearn=True),
        "LFR, adult (AIF360 only)": lfr(adult, with_fairlearn=False),
    }
    rows = [[name, own, peer, peer / own] for name, (own, peer) in times.items()]
    show(
        "Fitting with each library's defaults, in seconds",
        ["Method", "fairsift", "The faster peer", "Times faster"],
        rows,
    )


if __name__ == "__main__":
    main()
