"""A rate for two sides, after weighting them to be alike in the controls.

Each row is weighted by its chance of being on the other side: the overlap weights of Li, Morgan and Zaslavsky.
On strata that is exactly Mantel and Haenszel's pooled difference and ratio.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fairsift.common.arrays import Bools, Floats
from fairsift.detection.probing.propensity import Propensity

_MOST_LEVERAGE = 0.9


@dataclass(frozen=True)
class Balanced:
    rates: Floats  # the group's, then the reference's
    covariance: Floats

    def difference(self, confidence: float) -> tuple[float, float, float]:
        """The value, and the ends of its interval."""
        signs = np.array([1, -1])
        value, reach = signs @ self.rates, _z(confidence) * np.sqrt(signs @ self.covariance @ signs)
        return float(value), float(max(value - reach, -1)), float(min(value + reach, 1))

    def ratio(self, confidence: float) -> tuple[float, float, float]:
        """With Fieller's interval, which has no upper end if the reference's rate could be 0."""
        ours, theirs = self.rates
        if theirs <= 0:
            return np.nan, np.nan, np.nan
        # The plausible ratios r are those with a r^2 - 2 b r + c <= 0.
        (c, b), (_, a) = np.outer(self.rates, self.rates) - _z(confidence) ** 2 * self.covariance
        root = np.sqrt(max(b**2 - a * c, 0))
        low = c / (b + root) if c > 0 and b + root > 0 else 0
        return float(ours / theirs), float(low), float((b + root) / a if a > 0 else np.inf)


def balance(hits: Bools, in_group: Bools, fit: Propensity) -> Balanced:
    """The covariance allows for the fit's having been made on the same rows."""
    masses, surprise = fit.masses, in_group - fit.chance
    rates, influences, floors = [], [], []
    for side, sign in ((in_group, 1), (~in_group, -1)):
        overlap = side * np.abs(surprise)
        size = masses.weights @ overlap
        rate = np.clip(masses.weights @ (overlap * hits) / size, 0, 1)
        offset = side * (hits - rate)
        rates.append(rate)
        influences.append((overlap * offset - sign * surprise * fit.explained(offset)) / size)
        # Rows that all agree do not prove a rate of 0 or 1, so each side gets the doubt of a few more rows.
        floors.append(2 * (masses.squares @ overlap**2 / size**2) ** 2)
    spread = np.array(influences) * np.sqrt(masses.squares / (1 - fit.leverage.clip(max=_MOST_LEVERAGE)))
    return Balanced(np.array(rates), spread @ spread.T + np.diag(floors))


def _z(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)
