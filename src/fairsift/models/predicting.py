"""Decisions and scores from a model that was fitted on 0 and 1."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from fairsift.common.arrays import Bools, Floats
from fairsift.data.labels import encode_labels
from fairsift.errors import InputError

_KERNEL_CELLS = 2**17  # a block of the kernel matrix that stays in the processor's cache


def decisions(model: Any, X: Any) -> Bools:
    """The model's own decisions, True if favourable."""
    model, X = last_step(model, X)
    if _is_rbf_svc(model, X):
        return _rbf_margins(model, X) > 0
    return np.asarray(model.predict(X)) == 1


def favorable_scores(model: Any, X: Any) -> Floats:
    """Scores in [0, 1] for the favourable outcome: probabilities, or else squashed margins."""
    model, X = last_step(model, X)
    if len(getattr(model, "classes_", ())) == 1:  # weights or a fold left it only one outcome to learn
        return decisions(model, X).astype(float)
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), dtype=float)[:, 1]
    if hasattr(model, "decision_function"):
        return expit(_rbf_margins(model, X) if _is_rbf_svc(model, X) else model.decision_function(X))
    return decisions(model, X).astype(float)


def favors_first_class(model: Any, favorable: object) -> bool:
    """For a model that the user fitted on their own labels: whether its scores must be turned round."""
    if not hasattr(model, "classes_"):
        raise InputError(f"The model {type(model).__name__} has no classes_. Give a fitted classifier.")
    (is_favorable,), _ = encode_labels({"the model's classes": model.classes_}, favorable)
    return bool(is_favorable[0])


def last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """The classifier at the end of any Pipelines, and the rows as it sees them."""
    while isinstance(model, Pipeline):
        model, X = model[-1], model[:-1].transform(X) if len(model) > 1 else X
    return model, X


def _is_rbf_svc(model: Any, X: Any) -> bool:
    return (
        type(model) is SVC
        and model.kernel == "rbf"
        and model.gamma != "scale"  # its value is then private to scikit-learn
        and isinstance(X, np.ndarray)
        and isinstance(model.support_vectors_, np.ndarray)
    )


def _rbf_margins(model: SVC, X: Floats) -> Floats:
    """`decision_function` as matrix products, which is several times faster than libsvm's loop."""
    gamma = 1 / X.shape[1] if model.gamma == "auto" else model.gamma
    vectors = model.support_vectors_
    scaled, offsets = 2 * gamma * vectors.T, gamma * np.einsum("ij,ij->i", vectors, vectors)
    margins = np.empty(len(X))
    step = max(64, _KERNEL_CELLS // len(vectors))
    for start in range(0, len(X), step):
        rows = X[start : start + step]
        kernel = rows @ scaled
        kernel -= offsets
        kernel -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
        margins[start : start + step] = np.exp(kernel, out=kernel) @ model.dual_coef_[0]
    return margins + model.intercept_[0]
