"""Following the default run's advice in worlds whose truth is known, and judging what it saves on fresh rows."""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from common import show
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

import fairsift

RUNS, FRESH_ROWS, MARGIN = 100, 60_000, 0.02
FEATURES = ["merit", "record", "noise", "proxy"]


@dataclass(frozen=True)
class World:
    n_rows: int
    shares: np.ndarray  # of each group. The last is the one that a planted gap is against
    intercept: float  # in log odds
    penalty: float  # on the last group's outcomes, which the model can learn through `proxy`
    head_start: float  # how far the last group is behind on `merit`, which no dropped proxy can mend

    @classmethod
    def draw(cls, rng: np.random.Generator, is_fair: bool) -> "World":
        shares = rng.dirichlet(np.full(rng.integers(2, 6), 6))
        penalty, head_start = np.array([(1, 0), (0, 1), (0.6, 0.6)][rng.integers(3)]) * rng.uniform(0.5, 1.5)
        gap = (0, 0) if is_fair else (1.5 * penalty, 0.7 * head_start)
        return cls(int(rng.integers(1000, 5001)), shares, rng.choice([0, 0, -1.5, -4, 3]), *gap)

    def rows(self, n_rows: int, rng: np.random.Generator) -> pd.DataFrame:
        group = rng.choice(len(self.shares), n_rows, p=self.shares)
        is_last = group == len(self.shares) - 1
        table = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=FEATURES)
        table["merit"] -= self.head_start * is_last
        table["proxy"] += 2 * is_last
        odds = self.intercept + 1.5 * table["merit"] + table["record"] - self.penalty * is_last
        return table.assign(group=group.astype(str), y=(rng.logistic(size=n_rows) < odds).astype(int))


def follow(seed: int, is_fair: bool) -> dict[str, float]:
    rng = np.random.default_rng([seed, is_fair])
    world = World.draw(rng, is_fair)
    table, fresh = world.rows(world.n_rows, rng), world.rows(FRESH_ROWS, rng)
    estimator = XGBClassifier(n_jobs=1) if seed % 2 else LogisticRegression()

    def run(mitigation: str | None) -> "fairsift.RunReport":
        off = {"method": None, "explain": None, "scan": False, "n_jobs": 1}  # they have no say in the fix
        given = {"sensitive_features": table["group"], "mitigation": mitigation, "random_state": seed}
        return fairsift.run(estimator, table[FEATURES], table["y"], **given, **off)

    report = run("search")
    result = {"gap": report.audit.headline is not None, "fix": report.saved != "none"}
    if report.saved == "none":  # then the saved model is the plain one
        return result
    for name, model in (("before", run(None).model), ("after", report.model)):
        decided = pd.Series(model.predict(fresh[FEATURES]))
        result[name] = np.ptp(decided.groupby(fresh["group"]).mean())
        result[f"accuracy_{name}"] = (decided == fresh["y"]).mean()
    return result


def main(first_seed: int = 0, n_runs: int = RUNS) -> None:
    rows = []
    for name, is_fair in (("Fair", True), ("A planted gap", False)):
        runs = pd.DataFrame(follow(seed, is_fair) for seed in range(first_seed, first_seed + n_runs))
        runs = runs.reindex(columns=["gap", "fix", "before", "after", "accuracy_before", "accuracy_after"])
        change, mean = runs["after"] - runs["before"], runs.mean()
        counts = [int(count.sum()) for count in (runs["gap"], runs["fix"], change > MARGIN)]
        means = [f"{mean[f'{kind}before']:.3f} to {mean[f'{kind}after']:.3f}" for kind in ("", "accuracy_")]
        rows.append([name, *counts, *([f"{change.max():+.3f}", *means] if counts[1] else [""] * 3)])
    header = [
        "World",
        "Gap established",
        "Fix saved",
        f"Wider by over {MARGIN}",
        "Worst change",
        "Mean gap",
        "Accuracy",
    ]
    show(f"{n_runs} default runs each. The last four columns are of the fixes, on fresh rows", header, rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
