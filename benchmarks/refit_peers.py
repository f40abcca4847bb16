"""The splits that `refit_quality.py` uses, and the peers' results on them, which are cached as they are slow."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from common import ROOT
from joblib import Memory
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from fairsift.data.demo import load_demo
from fairsift.data.encoding import TableEncoder
from fairsift.data.splits import split_rows
from fairsift.datasets.studies import load_study

BOUND, SPLITS = 0.02, range(10)
MODELS = {"xgboost": lambda: XGBClassifier(n_jobs=1), "logit": lambda: LogisticRegression(solver="liblinear")}
# The data set, its sensitive column, and the groups that the column makes.
TASKS: dict[str, tuple[str, str, Callable[[Any], Any]]] = {
    "demo": ("demo", "sex", lambda column: column),
    "adult": ("adult", "sex", lambda column: column),
    "bank": ("bank", "age", lambda column: column.between(25, 59)),
    "compas": ("compas", "race", lambda column: column == "Caucasian"),
    "german": ("german", "sex", lambda column: column),
    "students": ("students", "Debtor", lambda column: column),
    "adult, five races": ("adult", "race", lambda column: column),
}
TWO_GROUPS = list(TASKS)[:6]
PARITY, OPPORTUNITY, ODDS = "statistical_parity_difference", "equal_opportunity_difference", "equalized_odds_difference"
cached = Memory(ROOT / "outputs" / "benchmark-cache", verbose=0).cache


@dataclass(frozen=True)
class Rows:
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray


@cache
def _table(task: str) -> tuple[Any, np.ndarray, np.ndarray]:
    name, column, grouping = TASKS[task]
    data = load_demo() if name == "demo" else load_study(name)
    groups = np.unique(grouping(data.table[column]), return_inverse=True)[1]
    return data.features.drop(columns=column, errors="ignore"), data.y.astype(int), groups


def split(task: str, seed: int) -> tuple[Rows, Rows]:
    """Training and test rows. The sensitive column is no feature."""
    features, y, groups = _table(task)
    parts = split_rows(2 * groups + y, 0.3, seed)
    X = TableEncoder().fit(features.iloc[parts[0]]).transform(features)
    train, test = (Rows(X[rows], y[rows], groups[rows]) for rows in parts)
    return train, test


def _fairlearn(model: str, metric: str, train: Rows, seed: int) -> Callable[[Rows], np.ndarray]:
    from fairlearn import reductions

    moments = {PARITY: "DemographicParity", OPPORTUNITY: "TruePositiveRateParity", ODDS: "EqualizedOdds"}
    # Fairlearn bounds each group's distance from the overall rate. This keeps two groups BOUND apart.
    bound = BOUND * np.bincount(train.groups).max() / len(train.y)
    moment = getattr(reductions, moments[metric])(difference_bound=bound)
    fitted = reductions.ExponentiatedGradient(MODELS[model](), moment)
    fitted.fit(train.X, train.y, sensitive_features=train.groups)
    return lambda test: fitted.predict(test.X, random_state=seed)


def _oxonfair(model: str, metric: str, train: Rows, seed: int) -> Callable[[Rows], np.ndarray]:
    from oxonfair import FairPredictor, group_metrics

    # It needs held-out rows: 50% of the data fits its two models, and 20% the thresholds.
    first, second = split_rows(2 * train.groups + train.y, 2 / 7, seed)
    outcome = MODELS[model]().fit(train.X[first], train.y[first])
    group = MODELS[model]().fit(train.X[first], train.groups[first])
    held_out = {"data": train.X[second], "target": train.y[second], "groups": train.groups[second]}
    fitted = FairPredictor(outcome, held_out, inferred_groups=group)
    names = {PARITY: "demographic_parity", OPPORTUNITY: "equal_opportunity", ODDS: "equalized_odds_max"}
    fitted.fit(group_metrics.accuracy, getattr(group_metrics, names[metric]), BOUND)
    return lambda test: np.asarray(fitted.predict({"data": test.X, "target": np.zeros_like(test.y)}))


PEERS = {"Fairlearn": _fairlearn, "OxonFair": _oxonfair}


@cached
def peer_decisions(peer: str, task: str, model: str, metric: str, seed: int) -> tuple[np.ndarray | None, float]:
    """The decisions on the test rows, or None if the peer crashed, and the CPU seconds of its fit."""
    import fairlearn.reductions  # noqa: F401  (so that no import is timed)
    import oxonfair  # noqa: F401

    train, test = split(task, seed)
    with warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        try:
            decide = PEERS[peer](model, metric, train, seed)
            seconds = time.process_time() - started
            return decide(test).astype(bool), seconds
        except (AssertionError, IndexError, ValueError) as error:
            print(f"{peer} crashed on {task}, {model}, split {seed}: {error!r}")
            return None, np.nan
