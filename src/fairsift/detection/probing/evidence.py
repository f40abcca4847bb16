"""Evidence that a gap is beyond its tolerance, in a form that may be looked at after every window.

A gambler bets on the gap in each window. While the gap is within the tolerance the bets are at best fair, so by
Ville's inequality the stake ever grows k-fold with a chance of at most 1/k. Part of the stake is held back for
each later window, so that a long calm does not slow the alarm.
"""

import numpy as np

from fairsift.common.arrays import Bools, Floats

_BETS = np.array([0.003, 0.01, 0.03, 0.07, 0.14, 0.24, 0.42, 0.75])  # shares of the wealth that a bet can lose
_BET_SHARES = np.array([1, 1, 1, 2, 3, 4, 2, 1]) / 15  # of the stake. Most is on gaps 5 to 15 points past the limit
# The series of log(1 + b x) in x. Its last term is enlarged to be exact at x = -1, which makes it a lower bound.
_SERIES = np.array([_BETS, -(_BETS**2) / 2, _BETS**3 / 3, np.log1p(-_BETS) + _BETS + _BETS**2 / 2 + _BETS**3 / 3])
_PATIENCE = 50  # half of the stake is held back for the windows after this many
_MOST_SURPLUS = 4.0  # log wealth kept above the alarm's level. More would keep an alarm on long after its cause


def log_gains(shares: Floats, rows: Floats, scale: float, margin: float) -> Floats:
    """Each bet's log gain on "the first share is over `scale` times the second, plus `margin`".

    `shares` and `rows` are shaped (2, ...), and the result (..., bet). Each row of the smaller side is paired with
    an equal number of the other's, and a bet of b on a pair whose excess is x gains log(1 + b x). The mean of that
    over all pairings is bounded below from four moments, which need only the counts. So the expected gain is at
    most 1 at any size, with no normal approximation.
    """
    pairs = np.where(np.isnan(shares).any(axis=0), 0, rows.min(axis=0))
    shares = np.nan_to_num(shares)
    per_pair = np.maximum(np.floor(rows / np.maximum(pairs, 1) + 1e-9), 1)
    # The excess is in units of the most that a pair can lose. Its cumulants are those of two binomial shares.
    factors = np.array([1, -scale]).reshape(2, *[1] * pairs.ndim) / (scale + margin)
    mean, spread = (factors * shares).sum(axis=0) - margin / (scale + margin), shares * (1 - shares)
    second, third, fourth = (
        (factors**order * spread * shape / per_pair ** (order - 1)).sum(axis=0)
        for order, shape in ((2, 1), (3, 1 - 2 * shares), (4, 1 - 6 * spread))
    )
    moments = (
        mean,
        second + mean**2,
        third + 3 * second * mean + mean**3,
        fourth + 4 * third * mean + 3 * second**2 + 6 * second * mean**2 + mean**4,
    )
    return pairs[..., None] * (np.stack(moments, axis=-1) @ _SERIES)


def is_alarming(gains: Floats, risks: Floats) -> Bools:
    """For `gains` shaped (window, test, bet): whether each test's evidence is enough after each window.

    A test whose claim is false in every window is ever alarming with a chance of at most its risk.
    """
    level = -np.log(risks)
    wealth = np.full(gains.shape[1:], -np.inf)
    alarming = np.empty(gains.shape[:2], dtype=bool)
    for window, gain in enumerate(gains):
        stake = _PATIENCE / ((window + _PATIENCE) * (window + _PATIENCE + 1)) * _BET_SHARES
        wealth = np.logaddexp(wealth, np.log(stake)) + gain
        surplus = np.logaddexp.reduce(wealth, axis=-1) - level
        alarming[window] = surplus >= 0
        wealth -= np.maximum(surplus - _MOST_SURPLUS, 0)[:, None]
    return alarming
