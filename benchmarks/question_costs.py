"""What each further question costs, and how that grows with ten times the rows."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from common import show
from threadpoolctl import threadpool_limits

import fairsift
from fairsift.detection import Audit


def table(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    merit = rng.normal(size=n)
    score = merit + rng.normal(size=n)
    kinds = {name: pd.Categorical(rng.choice(list("abcd"), n)) for name in ("region", "job")}
    numbers = {"income": np.exp(merit), "debt": rng.random(n), "week": rng.integers(52, size=n)}
    group = (merit + 2 * rng.normal(size=n) > 0) * 1
    return pd.DataFrame({"group": group, "y": merit > 0, "decided": score > 0, "score": score, **kinds, **numbers})


def audit(rows: pd.DataFrame, **options: object) -> Audit:
    return fairsift.audit(rows["y"], rows["decided"], sensitive_features=rows["group"], **options)


QUESTIONS: dict[str, Callable[[pd.DataFrame], object]] = {
    "A plain audit": audit,
    "Adjusted, by strata": lambda rows: audit(rows, controls=rows[["region", "job"]]).adjusted,
    "Adjusted, by a model": lambda rows: audit(rows, controls=rows[["region", "income", "debt"]]).adjusted,
    "Over time, 52 windows": lambda rows: audit(rows, time=rows["week"]).over_time,
    "Subgroups": lambda rows: fairsift.subgroups(rows["y"], rows["decided"], rows.loc[:, "region":]),
    "Every cut-off": lambda rows: audit(rows, y_score=rows["score"]).cut_offs.tables(),
}


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """The least CPU seconds of three runs, and the peak megabytes."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak / 1e6


def main() -> None:
    tables, rows = [table(n) for n in (10_000, 100_000, 1_000_000)], []
    for name, ask in QUESTIONS.items():
        with threadpool_limits(1):  # idle threads spin, which would count as CPU time
            costs = np.array([cost(partial(ask, some)) for some in tables])
        rows.append([name, *costs[:, 0].tolist(), costs[-1, 1], *(costs[1:] / costs[:-1]).max(axis=0).tolist()])
    header = ["Question", "10,000 rows", "100,000", "1,000,000", "MB there", "Time grows", "Memory grows"]
    show("CPU seconds, and the most that they grow with ten times the rows", header, rows)


if __name__ == "__main__":
    main()
