"""Measures of scores, which confusion counts at one threshold cannot give."""

from statistics import NormalDist

import numpy as np

from fairsift.common.arrays import Bools, Counts, Floats
from fairsift.metrics.counts import FP, TP
from fairsift.metrics.rates import divide


def counts_by_cut(y_true: Bools, scores: Floats, weights: Floats | None = None) -> tuple[Floats, Counts]:
    """Every distinct threshold from the highest down, and the counts when scores at or above it are accepted.

    The first threshold is infinity, which accepts no one.
    """
    distinct, position = np.unique(-scores, return_inverse=True)
    at_score = np.bincount(2 * position + ~y_true, weights, minlength=2 * len(distinct)).reshape(-1, 2)
    accepted = np.concatenate([np.zeros((1, 2)), at_score.cumsum(axis=0)])
    return np.concatenate([[np.inf], -distinct]), np.hstack([accepted, accepted[-1] - accepted])


def area_under_roc(counts: Counts) -> float:
    """ROC-AUC from the counts at every cut. NaN unless both outcomes occur."""
    return float(divide(np.trapezoid(counts[:, TP], counts[:, FP]), counts[-1, TP] * counts[-1, FP]))


def roc_auc(y_true: Bools, scores: Floats, weights: Floats | None = None) -> float:
    return area_under_roc(counts_by_cut(y_true, scores, weights)[1])


def auc_interval(auc: float, positives: float, negatives: float, confidence: float) -> tuple[float, float]:
    """A score interval on Hanley and McNeil's variance. Unlike a bootstrap, it has width at an AUC of 1."""
    if np.isnan(auc):
        return np.nan, np.nan
    area = np.linspace(0, 1, 4001)
    mean_size = (positives + negatives) / 2
    shape = (1 - area) / (2 - area) + area / (1 + area)
    variance = area * (1 - area) * (1 + (mean_size - 1) * shape) / (positives * negatives)
    plausible = area[(area - auc) ** 2 <= NormalDist().inv_cdf((1 + confidence) / 2) ** 2 * variance]
    return float(plausible.min(initial=auc)), float(plausible.max(initial=auc))
