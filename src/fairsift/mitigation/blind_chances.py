"""What the features say of each row's outcome or group, from small models that are quick and seldom overfit."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import maxabs_scale, scale
from threadpoolctl import threadpool_limits

from fairsift.common.arrays import Floats, Ints
from fairsift.common.parallel import worker_count
from fairsift.data.encoding import TableEncoder

_MOST_BOOSTED_CLASSES = 10  # each class costs a tree in every round
_EFFORT_ON_GROUPS = 0.5
_BLENDS = (0, 0.25, 0.5, 0.75, 1)
_MANY_ROWS, _MANY_COLUMNS = 10_000, 100


def as_matrix(X: Any) -> Any:
    """Numbers on one scale, with no gaps. Zeros stay zeros in a column of marks."""
    if sparse.issparse(X):
        matrix = sparse.csr_matrix(X, dtype=np.float32, copy=True)
        matrix.data[~np.isfinite(matrix.data)] = 0
        return maxabs_scale(matrix)
    if not (isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and np.isfinite(X).all()):
        X = TableEncoder().fit_transform(X)
    is_mark = ((X == 0) | (X == 1)).all(axis=0)
    matrix = X.astype(np.float32)
    if not is_mark.all():
        matrix[:, ~is_mark] = scale(X[:, ~is_mark].astype(float))
    # The models' work grows with the cells that are stored, and most of a one-hot table's are 0.
    return sparse.csr_matrix(matrix) if np.count_nonzero(matrix) < matrix.size / 2 else matrix


def outcome_and_group_chances(
    matrix: Any, outcomes: tuple[Ints, Floats], groups: tuple[Ints, Floats], folds: Ints, n_jobs: int | None
) -> tuple[Floats, Floats]:
    """Each is given as the rows' classes and weights. The two share nothing, and threads cost nothing to start."""
    import xgboost  # noqa: F401  (two threads that import at once can break each other)

    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),  # it stops early on purpose
        threadpool_limits(1),
        ThreadPoolExecutor(min(2, worker_count(n_jobs))) as threads,
    ):
        of_outcomes = threads.submit(_chances, matrix, *outcomes, folds, 1)
        of_groups = threads.submit(_chances, matrix, *groups, folds, _EFFORT_ON_GROUPS)
        return of_outcomes.result(), of_groups.result()


def _chances(matrix: Any, classes: Ints, weights: Floats, folds: Ints, effort: float) -> Floats:
    """Every row's chance of each class, shaped (fold, row, class), by models that did not see that fold.

    Trees and a linear model are blended as suits the rows that they did not see. `effort` scales the trees' number.
    """
    shares = [(folds != fold) * weights / weights.mean() for fold in range(folds.max() + 1)]
    n_classes = max(2, classes.max() + 1)
    linear = np.array([_linear(matrix, classes, n_classes, share) for share in shares])
    if n_classes > _MOST_BOOSTED_CLASSES:
        return linear
    boosted = _boosted(matrix, classes, n_classes, shares, effort)
    truth = (folds, np.arange(len(folds)), classes)
    blend = max(_BLENDS, key=lambda part: weights @ np.log(part * boosted[truth] + (1 - part) * linear[truth] + 1e-9))
    return blend * boosted + (1 - blend) * linear


def _linear(matrix: Any, classes: Ints, n_classes: int, weights: Floats) -> Floats:
    rows = np.flatnonzero(weights)
    estimate, seen = np.zeros((len(classes), n_classes), dtype=np.float32), np.unique(classes[rows])
    if len(seen) < 2:
        estimate[:, seen] = 1
        return estimate
    model = LogisticRegression(C=0.1, max_iter=15, tol=1e-3).fit(matrix[rows], classes[rows], weights[rows])
    estimate[:, seen] = model.predict_proba(matrix)
    return estimate


def _boosted(matrix: Any, classes: Ints, n_classes: int, weights_by_fold: list[Floats], effort: float) -> Floats:
    import xgboost

    n_rows, is_large = len(classes), len(classes) >= _MANY_ROWS
    is_wide = matrix.size / n_rows > _MANY_COLUMNS  # a sparse matrix's size counts only what is stored
    table = xgboost.DMatrix(matrix, classes, nthread=1)
    settings = {
        "max_depth": 4 if is_large and effort == 1 else 3,
        "eta": 0.4 if is_large or effort < 1 else 0.3,
        "max_bin": 32 if is_wide or effort < 1 else 256,
        "min_child_weight": 3,
        "reg_lambda": 10,
        "nthread": 1,
    } | (
        {"objective": "binary:logistic"} if n_classes == 2 else {"objective": "multi:softprob", "num_class": n_classes}
    )
    n_rounds = int(np.clip(effort * np.sqrt(n_rows / max(1, n_classes - 2)) / 2.5, 15, 100))
    estimates = []
    for weights in weights_by_fold:
        table.set_weight(weights)
        estimate = xgboost.train(settings, table, n_rounds).predict(table)
        estimates.append(np.column_stack([1 - estimate, estimate]) if n_classes == 2 else estimate)
    return np.array(estimates)
