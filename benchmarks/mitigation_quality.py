"""Mitigations on test rows: FairThresholds beside its peers, and all methods beside the student study."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from common import show
from joblib import Parallel, delayed
from sklearn.metrics import balanced_accuracy_score
from xgboost import XGBClassifier

from fairsift import mitigation
from fairsift.data.encoding import TableEncoder
from fairsift.data.groups import encode_attribute
from fairsift.data.splits import cells_of, split_rows
from fairsift.datasets.studies import load_study

SPLITS, STUDENT_SPLITS = range(20), range(10)
IS_REFERENCE = {
    "students": ("Debtor", 0),
    "compas": ("race", "Caucasian"),
    "german": ("sex", "male"),
    "adult": ("sex", "Male"),
}
# Balanced accuracy and parity gap, as Mousia (2024) reports them.
PUBLISHED = {
    "LearnedFairRepresentation": (0.848, 0.056),
    "Reweighing": (0.879, 0.344),
    "AdversarialDebiasing": (0.871, 0.330),
    "ExponentiatedGradient": (0.886, 0.313),
    "CalibratedEqualizedOdds": (0.895, 0.449),
    "RejectOption": (0.597, 0.640),
}
Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def split(name: str, seed: int) -> tuple[Rows, Rows]:
    data, (column, value) = load_study(name), IS_REFERENCE[name]
    groups = (data.table[column] == value).to_numpy(int)
    train, test = split_rows(cells_of(data.y, [encode_attribute(column, groups)]), 0.3, seed)
    X = TableEncoder().fit(data.features.iloc[train]).transform(data.features)
    return (X[train], data.y[train] * 1, groups[train]), (X[test], data.y[test] * 1, groups[test])


def gap(decided: np.ndarray, groups: np.ndarray) -> float:
    return abs(decided[groups == 0].mean() - decided[groups == 1].mean())


class DoubleScores(XGBClassifier):
    """Fairlearn's ThresholdOptimizer fails on single-precision scores."""

    def predict_proba(self, X: Any) -> np.ndarray:
        return super().predict_proba(X).astype(float)


def against_peers(name: str, seed: int) -> list[float]:
    from fairlearn.postprocessing import ThresholdOptimizer
    from oxonfair import FairPredictor, group_metrics

    warnings.simplefilter("ignore")
    (X, y, g), (X_test, y_test, g_test) = split(name, seed)
    ours = mitigation.FairThresholds(XGBClassifier(n_jobs=1), random_state=seed).fit(X, y, sensitive_features=g)
    # The peers need held-out rows: 50% of the data fits the model, and 20% the thresholds.
    first, second = split_rows(2 * g + y, 2 / 7, seed)
    model = DoubleScores(n_jobs=1).fit(X[first], y[first])
    oxon = FairPredictor(model, {"data": X[second], "target": y[second], "groups": g[second]})
    oxon.fit(group_metrics.accuracy, group_metrics.demographic_parity, 0.02)
    optimizer = ThresholdOptimizer(estimator=model, prefit=True, predict_method="predict_proba", tol=0.02)
    optimizer.fit(X[second], y[second], sensitive_features=g[second])
    decisions = (
        ours.predict(X_test, sensitive_features=g_test),
        np.asarray(oxon.predict({"data": X_test, "target": np.zeros_like(y_test), "groups": g_test})),
        optimizer.predict(X_test, sensitive_features=g_test, random_state=seed),
    )
    return [figure for decided in decisions for figure in ((decided == y_test).mean(), gap(decided, g_test))]


def on_students(name: str, seed: int) -> list[float]:
    warnings.simplefilter("ignore")
    (X, y, g), (X_test, y_test, g_test) = split("students", seed)
    estimator = [] if name in ("LearnedFairRepresentation", "AdversarialDebiasing") else [XGBClassifier(n_jobs=1)]
    model = getattr(mitigation, name)(*estimator, random_state=seed).fit(X, y, sensitive_features=g)
    decided = model.predict(X_test, sensitive_features=g_test)
    return [balanced_accuracy_score(y_test, decided), gap(decided, g_test)]


def means(work: Any, names: Any, seeds: range) -> pd.DataFrame:
    return pd.DataFrame(
        {name: np.mean(Parallel(-1)(delayed(work)(name, s) for s in seeds), axis=0) for name in names}
    ).T


def main() -> None:
    found = means(against_peers, IS_REFERENCE, SPLITS)
    found.loc["mean"] = found.mean()
    rows = [
        [name, *(f"{row[at]:.4f} / {row[at + 1]:.3f}" for at in (0, 2, 4)), f"{1 - row[1] / row[3]:.0%}"]
        for name, row in found.iterrows()
    ]
    header = ["Data", "FairThresholds", "OxonFair", "Fairlearn", "Gap smaller than OxonFair's by"]
    show("Test accuracy / parity gap under a bound of 0.02, over 20 splits", header, rows)

    rows = [
        [
            name,
            "{:.3f} / {:.3f}".format(*row),
            "{:.3f} / {:.3f}".format(*PUBLISHED[name]),
            "yes" if row[0] < PUBLISHED[name][0] and row[1] > PUBLISHED[name][1] else "no",
        ]
        for name, row in means(on_students, PUBLISHED, STUDENT_SPLITS).iterrows()
    ]
    show(
        "Balanced accuracy / Debtor gap on students, over 10 splits",
        ["Method", "fairsift", "Published", "Worse in both"],
        rows,
    )


if __name__ == "__main__":
    main()
