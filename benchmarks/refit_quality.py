"""FairRefit beside Fairlearn's exponentiated gradient and OxonFair with inferred groups, on test rows."""

import time
import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
from common import show
from refit_peers import BOUND, MODELS, ODDS, OPPORTUNITY, PARITY, PEERS, SPLITS, TWO_GROUPS, Rows, peer_decisions, split
from sklearn.metrics import balanced_accuracy_score

from fairsift import mitigation

FEW_SPLITS = range(3)
FURTHER = [
    ("adult", OPPORTUNITY),
    ("adult", ODDS),
    ("compas", OPPORTUNITY),
    ("compas", ODDS),
    ("adult, five races", PARITY),
]
METHODS = ["FairRefit", *PEERS]


def gap(decided: np.ndarray, test: Rows, metric: str) -> float:
    """The furthest that any group is from the largest."""
    counted = {PARITY: [test.y >= 0], OPPORTUNITY: [test.y == 1], ODDS: [test.y == 1, test.y == 0]}[metric]
    rates = np.array([pd.Series(decided[rows]).groupby(test.groups[rows]).mean() for rows in counted])
    return np.abs(rates - rates[:, [np.bincount(test.groups).argmax()]]).max()


def our_decisions(method: str, task: str, model: str, metric: str, seed: int, bound: float) -> tuple[np.ndarray, float]:
    train, test = split(task, seed)
    fair = getattr(mitigation, method)(MODELS[model](), {metric: (-bound, bound)}, random_state=seed, n_jobs=1)
    with warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        fair.fit(train.X, train.y, sensitive_features=train.groups)
    seconds = time.process_time() - started
    return fair.predict(test.X, sensitive_features=test.groups) == 1, seconds


def measure(
    method: str, task: str, model: str, metric: str, seeds: Iterable[int], bound: float = BOUND
) -> pd.DataFrame:
    """A row for each split on which the method did not crash."""
    rows = []
    for seed in seeds:
        arguments, test = (task, model, metric, seed), split(task, seed)[1]
        decided, seconds = (
            peer_decisions(method, *arguments) if method in PEERS else our_decisions(method, *arguments, bound)
        )
        if decided is not None:
            accuracies = (decided == test.y).mean(), balanced_accuracy_score(test.y, decided)
            rows.append([*accuracies, gap(decided, test, metric), seconds])
    return pd.DataFrame(rows, columns=["accuracy", "balanced", "gap", "seconds"], dtype=float)


def cell(splits: pd.DataFrame, n_splits: int) -> str:
    if splits.empty:
        return "crashed"
    crashes = f" ({n_splits - len(splits)} crashed)" * (len(splits) < n_splits)
    return "{accuracy:.3f} / {balanced:.3f} / {gap:.3f}".format(**splits.mean()) + crashes


def parity(model: str) -> None:
    results = {task: {m: measure(m, task, model, PARITY, SPLITS) for m in METHODS} for task in TWO_GROUPS}
    rows = [
        [
            task,
            *(cell(splits, len(SPLITS)) for splits in by_method.values()),
            f"{by_method['FairRefit']['accuracy'].std():.3f}",
            " / ".join(f"{splits['seconds'].mean():.1f}" for splits in by_method.values()),
        ]
        for task, by_method in results.items()
    ]
    means = [pd.DataFrame([by_method[m].mean() for by_method in results.values()]).dropna() for m in METHODS]
    seconds = " / ".join(f"{tables['seconds'].mean():.2f}" for tables in means)
    rows.append(["mean", *(cell(tables, len(tables)) for tables in means), "", seconds])
    header = ["Data", *METHODS, "Spread of our accuracy", "CPU seconds"]
    show(f"Accuracy / balanced accuracy / parity gap with {model}, over {len(SPLITS)} splits", header, rows)


def adult_frontier() -> None:
    cases = [("FairRefit", 0.01), ("FairRefit", 0.03), ("FairThresholds", BOUND)]
    rows = ([*case, cell(measure(case[0], "adult", "xgboost", PARITY, SPLITS, case[1]), len(SPLITS))] for case in cases)
    show("Adult by sex with XGBoost. FairThresholds needs the group", ["Method", "Bound", "Result"], rows)


def main() -> None:
    for model in MODELS:
        parity(model)
    adult_frontier()
    rows = (
        [task, metric, *(cell(measure(m, task, "xgboost", metric, FEW_SPLITS), len(FEW_SPLITS)) for m in METHODS)]
        for task, metric in FURTHER
    )
    show(f"Other bounds with XGBoost, over {len(FEW_SPLITS)} splits", ["Data", "Bound on", *METHODS], rows)


if __name__ == "__main__":
    main()
