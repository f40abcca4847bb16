"""Subgroups: how often a planted one is found, how often a fair model gives a find, and speed against AIF360."""

import logging
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from common import show

import fairsift

ROWS, TRIALS = 20_000, 200
SEED = int(sys.argv[1]) if sys.argv[1:] else 1  # the method was developed on seed 0
# Each holds 5% of the rows.
PLANTED: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "two categories": lambda X: (X["region"] == "r1") & (X["job"] == "j2"),
    "a category and a number": lambda X: (X["job"] == "j0") & (X["age"] > 65),
    "two numbers": lambda X: (X["age"] <= 32) & (X["income"] > np.exp(10.674)),
}


def people(rng: np.random.Generator, n: int) -> pd.DataFrame:
    sizes = {"region": 4, "job": 5, "sex": 2, "housing": 3, "product": 8, "branch": 20}
    categories = {name: rng.choice([f"{name[0]}{at}" for at in range(size)], n) for name, size in sizes.items()}
    numbers = {"age": rng.integers(18, 78, n), "income": rng.lognormal(10, 1, n), "debt": rng.random(n)}
    return pd.DataFrame(categories | numbers | {"children": rng.poisson(1, n), "applicant_id": np.arange(n)})


def decisions(rng: np.random.Generator, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    y_true = rng.random(len(error)) < 0.5
    return y_true, y_true ^ (rng.random(len(error)) < error)


def members(X: pd.DataFrame, description: str) -> np.ndarray:
    """The rows that a reader would pick out from the description."""
    chosen = np.ones(len(X), dtype=bool)
    for condition in description.split(" and "):
        name, relation, value = condition.split(" ")
        compare = getattr(X[name], {"=": "eq", "!=": "ne", "<=": "le", ">": "gt"}[relation])
        chosen &= compare(float(value) if X[name].dtype.kind in "if" else value).to_numpy()
    return chosen


def found_share(name: str, background: Callable[[pd.DataFrame], np.ndarray]) -> str:
    """Found means that a find and the planted subgroup share at least 70% of the rows that are in either."""
    rng, n_found = np.random.default_rng(SEED), 0
    X = people(rng, ROWS)
    planted = PLANTED[name](X).to_numpy()
    for trial in range(TRIALS):
        result = fairsift.subgroups(*decisions(rng, background(X) + 0.2 * planted), X, random_state=trial)
        finds = [members(X, description) for description in result.found["description"]]
        n_found += any((rows & planted).sum() >= 0.7 * (rows | planted).sum() for rows in finds)
    return f"{n_found / TRIALS:.1%}"


def false_share(n: int, error: float) -> str:
    rng = np.random.default_rng([SEED, n])
    X = people(rng, n)
    results = (fairsift.subgroups(*decisions(rng, np.full(n, error)), X, random_state=t) for t in range(2 * TRIALS))
    return f"{np.mean([not result.found.empty for result in results]):.1%}"


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def speed() -> list[float]:
    """AIF360 takes only categories, so both get the numbers in five bands. It runs with its own defaults."""
    logging.disable(logging.WARNING)
    from aif360.detectors import bias_scan

    rng = np.random.default_rng(SEED)
    X = people(rng, ROWS).drop(columns="applicant_id")
    y_true, y_pred = decisions(rng, 0.15 + 0.2 * PLANTED["two categories"](X).to_numpy())
    X = X.assign(**{name: pd.qcut(X[name], 5, labels=False) for name in ("age", "income", "debt")})
    errors = pd.Series((y_true != y_pred) * 1)
    ours = cpu_seconds(lambda: fairsift.subgroups(y_true, y_pred, X), 5)
    theirs = cpu_seconds(lambda: bias_scan(X, errors, favorable_value=1, overpredicted=False), 2)
    return [ours, theirs, theirs / ours]


def main() -> None:
    backgrounds = {
        "10% errors": lambda X: np.full(len(X), 0.1),
        "30% errors": lambda X: np.full(len(X), 0.3),
        "10% to 25%, rising with debt": lambda X: 0.1 + 0.15 * X["debt"].to_numpy(),
    }
    rows = ([name, *(found_share(name, background) for background in backgrounds.values())] for name in PLANTED)
    show("A subgroup of 5% with 20 points more errors is found", ["Conditions", *backgrounds], rows)
    rows = ([f"{n:,}", false_share(n, 0.03), false_share(n, 0.25)] for n in (300, 2_000, ROWS))
    show("A fair model gives a find", ["Rows", "3% errors", "25% errors"], rows)
    show("CPU seconds on 20,000 rows", ["fairsift", "AIF360's bias scan", "Times faster"], [speed()])


if __name__ == "__main__":
    main()
