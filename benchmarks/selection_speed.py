"""Selection against a plain scikit-learn loop that does `base`, over the 20 contexts: CPU time, on one core."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from common import STUDY_MODELS, STUDY_SETS, model, show
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import fairsift
from fairsift.data.dataset import Dataset
from fairsift.data.encoding import TableEncoder
from fairsift.data.splits import cells_of, split_rows
from fairsift.datasets.studies import load_study
from fairsift.selection.samplers import uniform


def plain_loop(data: Dataset, estimator: Any) -> None:
    """Only the sampling, fitting and predicting. It encodes once, and computes no metric or correlation."""
    rng, cells = np.random.default_rng(0), cells_of(data.y, data.attributes)
    train, test = split_rows(cells, 0.3, 0)
    X = TableEncoder().fit(data.features.iloc[train]).transform(data.features)
    X_test, members = X[test], [train[cells[train] == cell] for cell in np.unique(cells)]
    for _ in range(30):
        takes = uniform(np.array([len(cell) for cell in members]), min(1000, len(train)), rng)
        rows = np.concatenate([rng.choice(cell, take) for cell, take in zip(members, takes, strict=True)])
        clone(estimator).fit(X[rows], data.y[rows]).predict(X_test)


def robust(data: Dataset, estimator: Any) -> None:
    fairsift.select(
        estimator, data.features, data.y, sensitive_features=data.sensitive, reference=data.references, n_jobs=1
    )


def cpu_seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def counts_seconds(data: Dataset) -> float:
    """What an audit's clusters add to it. They need only its counts, so the kind of model does not matter."""
    decided = data.y ^ (np.random.default_rng(0).random(len(data.y)) < 0.2)
    audit = fairsift.audit(data.y, decided, sensitive_features=data.sensitive, reference=data.references)
    return cpu_seconds(lambda: audit.clusters)


def main() -> None:
    warnings.simplefilter("ignore")
    sets, rows = [load_study(name) for name in STUDY_SETS], {}
    robust(sets[-1], model("logit"))  # imports are not timed
    with threadpool_limits(1):
        for name in STUDY_MODELS:
            trained = (sum(cpu_seconds(work, data, model(name)) for data in sets) for work in (plain_loop, robust))
            rows[name] = np.array([*trained, sum(map(counts_seconds, sets))])
    rows["all"] = np.sum(list(rows.values()), axis=0)
    show(
        "Selection on the four data sets, in CPU seconds",
        ["Model", "Plain loop", "`robust`", "Times faster", "`counts`", "Times faster"],
        (
            [name, loop, sampled, loop / sampled, counts, loop / counts]
            for name, (loop, sampled, counts) in rows.items()
        ),
    )


if __name__ == "__main__":
    main()
