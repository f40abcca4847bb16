"""Evidence that a gap is beyond its tolerance, in a form that may be looked at after every window.

A gambler bets on the gap in each window. While the gap is within the tolerance the bets are at best fair, so by
Ville's inequality the stake ever grows k-fold with a chance of at most 1/k. Part of the stake is held back for
each later window, so that a long calm does not slow the alarm.
"""

import numpy as np

from fairsift.common.arrays import Bools, Floats

_BETS = np.array([0.003, 0.01, 0.03, 0.07, 0.14, 0.25, 0.45, 0.75])  # shares of the wealth that a bet can lose
_PATIENCE = 50  # half of the stake is held back for the windows after this many
_MOST_SURPLUS = 4.0  # log wealth kept above the alarm's level. More would keep an alarm on long after its cause


def log_gains(shares: Floats, rows: Floats, scale: float, margin: float) -> Floats:
    """Each bet's log gain on "the first share is over `scale` times the second, plus `margin`".

    `shares` and `rows` are shaped (2, ...), and the result (..., bet). Each row of the smaller side is paired with
    an equal number of the other's. Fan's inequality bounds a pair's gain, and its mean over all pairings needs only
    the counts. The expected gain is at most 1 at any size, with no normal approximation.
    """
    pairs = np.where(np.isnan(shares).any(axis=0), 0, rows.min(axis=0))
    shares = np.nan_to_num(shares)
    per_pair = np.maximum(np.floor(rows / np.maximum(pairs, 1)), 1)
    variances = shares * (1 - shares) / per_pair
    # In units of the most that one pair can lose.
    excess = (shares[0] - scale * shares[1] - margin) / (scale + margin)
    square = excess**2 + (variances[0] + scale**2 * variances[1]) / (scale + margin) ** 2
    return pairs[..., None] * (_BETS * excess[..., None] + (np.log1p(-_BETS) + _BETS) * square[..., None])


def is_alarming(gains: Floats, risks: Floats) -> Bools:
    """For `gains` shaped (window, test, bet): whether each test's evidence is enough after each window.

    A test whose claim is false in every window is ever alarming with a chance of at most its risk.
    """
    level = -np.log(risks)
    wealth = np.full(gains.shape[1:], -np.inf)
    alarming = np.empty(gains.shape[:2], dtype=bool)
    for window, gain in enumerate(gains):
        stake = _PATIENCE / ((window + _PATIENCE) * (window + _PATIENCE + 1)) / len(_BETS)
        wealth = np.logaddexp(wealth, np.log(stake)) + gain
        surplus = np.logaddexp.reduce(wealth, axis=-1) - level
        alarming[window] = surplus >= 0
        wealth -= np.maximum(surplus - _MOST_SURPLUS, 0)[:, None]
    return alarming
