"""Does a score mean the same in each group, and does a probability mean what it says?"""

import numpy as np

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.detection.probing.rows import Masses
from fairsift.metrics.rates import divide
from fairsift.metrics.significance import normal_p_value

_RANGES = 4  # of scores, each tested alone, since errors at the two ends can cancel
_ROWS_PER_STRATUM, _MOST_STRATA = 10, 2_000


def equal_bins(scores: Floats, people: Ints, count: int) -> Ints:
    """For scores in order: bins of about equally many people. Equal scores share a bin."""
    is_new = np.append(True, scores[1:] != scores[:-1])
    below = np.append((people.cumsum() - people)[is_new], people.sum())
    return ((below[:-1] + below[1:]) / 2 * count // below[-1]).astype(np.intp)[is_new.cumsum() - 1]


def gap_at_equal_scores(scores: Floats, y_true: Bools, in_group: Bools, masses: Masses) -> tuple[float, float]:
    """The group's share of favourable outcomes less the reference's, at equal scores, and its p-value.

    This is the test of Cochran, Mantel and Haenszel on narrow strata of the scores, which must be in order.
    """
    count = int(np.clip(masses.people.sum() // _ROWS_PER_STRATUM, _RANGES, _MOST_STRATA))
    strata = equal_bins(scores, masses.people, count)

    def summed(values: Floats) -> Floats:
        return np.bincount(strata, values).astype(float)[strata]

    size = summed(masses.weights)
    surprise, share = in_group - summed(masses.weights * in_group) / size, summed(masses.weights * y_true) / size
    spare = np.maximum(1 - summed(masses.squares) / size**2, 1e-12)  # (n - 1) / n, for n plain rows
    terms = masses.weights * surprise * (y_true - share)
    p_value = _p_value(terms, masses.squares * surprise**2 / spare, y_true, share, strata * _RANGES // count)
    return float(divide(terms.sum(), masses.weights @ surprise**2)), p_value


def gap_to_probabilities(chances: Floats, y_true: Bools, masses: Masses) -> tuple[float, float]:
    """The share of favourable outcomes less the mean probability, and a p-value. The chances must be in order."""
    terms = masses.weights * (y_true - chances)
    p_value = _p_value(terms, masses.squares, y_true, chances, equal_bins(chances, masses.people, _RANGES))
    return float(terms.sum() / masses.weights.sum()), p_value


def _p_value(terms: Floats, scales: Floats, y_true: Bools, expected: Floats, ranges: Ints) -> float:
    """That the terms have a mean of 0. Half of the risk goes to their sum, and half to their sums in each range."""

    def summed(values: Floats) -> Floats:
        return np.append(np.bincount(ranges, values, _RANGES), values.sum())

    # The first is right under the claim. The second is larger with rare outcomes, or weights that follow the outcome.
    variance = np.maximum(summed(scales * expected * (1 - expected)), summed(scales * (y_true - expected) ** 2))
    if not variance[-1]:
        return np.nan
    p_values = normal_p_value(divide((np.abs(summed(terms)) - 0.5).clip(min=0), np.sqrt(variance)))
    return float(min(1, np.nanmin(p_values * np.append(np.full(_RANGES, 2 * _RANGES), 2))))
