"""Could a gap in a rate be chance? Tests on counts, and the correction for making many."""

import math

import numpy as np

from fairsift.common.arrays import Counts, Floats
from fairsift.metrics.rates import Rate, divide, total

_erfc = np.vectorize(math.erfc, otypes=[float])


def effective_rows(rate: Rate, counts: Counts, squares: Counts) -> Floats:
    """How many unweighted rows would pin the rate down as well. `squares` holds the summed squared weights."""
    share, weight = rate(counts), total(counts, rate.denominator)
    hits, everyone = total(squares, rate.numerator), total(squares, rate.denominator)
    variance = divide((1 - share) ** 2 * hits + share**2 * (everyone - hits), weight**2.0)
    # The second is Kish's figure. The first is lower where the heavy rows lean to one side of the rate.
    return np.nan_to_num(np.fmin(divide(share * (1 - share), variance), divide(weight**2.0, everyone)))


def gap_p_value(share: Floats, rows: Floats, other_share: Floats, other_rows: Floats) -> Floats:
    """Two-sided, that both shares have one true value. NaN where either is undefined.

    This is the likelihood-ratio test with a continuity correction. It stays near Fisher's exact test even in
    the far tail of a sparse table, where the usual z test does not, and it takes fractional rows.
    """
    pooled = divide(share * rows + other_share * other_rows, rows + other_rows)
    surplus = (share - pooled) * rows
    surplus = np.sign(surplus) * np.maximum(np.abs(surplus) - 0.5, 0)
    deviance = np.zeros(np.shape(surplus))
    for size, sign in ((rows, 1), (other_rows, -1)):
        for expected, shift in ((size * pooled, sign * surplus), (size * (1 - pooled), -sign * surplus)):
            deviance += 2 * (expected + shift) * np.log1p(shift / np.maximum(expected, 1e-300))
    return normal_p_value(np.sqrt(np.maximum(deviance, 0)))


def normal_p_value(z: Floats) -> Floats:
    """Two-sided."""
    with np.errstate(invalid="ignore"):
        return _erfc(np.abs(z) / math.sqrt(2))


def holm(p_values: Floats, weights: Floats) -> Floats:
    """Holm's adjusted p-values: the chance that any true null falls below a level is at most that level.

    A test with twice the weight gets twice the share of that chance. Weights must not depend on the gaps.
    """
    order = np.argsort(p_values / weights, kind="stable")
    remaining = np.cumsum(weights[order][::-1])[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] / weights[order] * remaining)
    return adjusted.clip(max=1)
