"""`fairsift.select` with its defaults against a plain scikit-learn loop that does `base`, over the 20 contexts."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from common import STUDY_MODELS, STUDY_SETS, model, seconds, show
from sklearn.base import clone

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
        takes = uniform(np.array([len(own) for own in members]), min(1000, len(train)), rng)
        rows = np.concatenate([rng.choice(own, take) for own, take in zip(members, takes, strict=True)])
        clone(estimator).fit(X[rows], data.y[rows]).predict(X_test)


def robust(data: Dataset, estimator: Any) -> None:
    fairsift.select(
        estimator,
        data.features,
        data.y,
        sensitive_features=data.sensitive,
        reference=data.references,
        metrics="published",
    )


def main() -> None:
    warnings.simplefilter("ignore")
    sets = [load_study(name) for name in STUDY_SETS]
    times = np.array(
        [
            [sum(seconds(partial(work, data, model(name))) for data in sets) for work in (plain_loop, robust)]
            for name in STUDY_MODELS
        ]
    )
    rows = [
        [name, plain, own, own / plain]
        for name, (plain, own) in zip([*STUDY_MODELS, "all"], [*times, times.sum(axis=0)], strict=True)
    ]
    show("Selection on the four data sets, in seconds", ["Model", "Plain loop", "robust", "Share"], rows)


if __name__ == "__main__":
    main()
