"""The most accurate rule that keeps within limits on the groups' rates, and yet reads only the features.

Each limit gets a price. A row is accepted if its chance of a favourable outcome beats the cut-off by more than it is
expected to cost at those prices (Xian and Zhao, arXiv:2405.04025). The prices are set by counting the true groups, so
the chances need not be calibrated.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.mitigation.blind_limits import Limits

LEAST_SKILL = 0.25  # the share of its skill that a rule must keep, or it is nearly constant or nearly random
_STEPS, _NEAR_ENOUGH = 60, 5e-4
_LONGEST_STEP = 0.15  # in the root mean square of the margins' change
_BLUR = 0.05  # rows with a margin this near 0 show how fast the rates move with the prices
_ROWS_FOR_SLOPES = 5_000
# Where the features hardly tell two groups apart, closing a chance gap between them would ruin the model. So a limit
# gives way as its price rises: by one standard error once closing that much costs twice this in accuracy.
_DEAR = 0.009


@dataclass(frozen=True, eq=False)
class BlindRule:
    favorable: Floats  # (fold, row): the chance of a favourable outcome, by a model that did not see that fold
    membership: Floats  # (fold, row, group), likewise
    folds: Ints
    cells: Ints  # each row's true group and outcome, numbered as in `Limits`
    weights: Floats
    cut_off: float
    limits: Limits

    def margins(self, prices: Floats) -> Floats:
        """Shaped (fold, row). Above 0 accepts."""
        return self._margins(self.favorable, self.membership, prices)

    def held_out(self, prices: Floats) -> Bools:
        """Each row's decision, from the chances that were not fitted to it."""
        return self._margins(*self._held_out, prices) > 0

    def accepted(self, decided: Bools, rows: Ints | slice = slice(None)) -> Floats:
        """The share of `rows` that is accepted, by cell."""
        weights = self.weights[rows]
        return np.bincount(self.cells[rows], weights * decided, self.limits.slopes.shape[1]) / weights.sum()

    def skill(self, decided: Bools, rows: Ints | slice = slice(None)) -> float:
        """The true positive rate less the false one. It is 0 for a constant or a random decision."""
        everyone = self.accepted(np.ones_like(decided), rows)
        accepted, sizes = (shares.reshape(-1, 2).sum(axis=0) for shares in (self.accepted(decided, rows), everyone))
        return float(np.diff(accepted / np.maximum(sizes, 1e-12))[0])

    @cached_property
    def free(self) -> Bools:
        """The decisions with no limit."""
        return self.held_out(np.zeros(len(self.limits.room)))

    @cached_property
    def errors(self) -> Floats:
        """The standard error of each limit's excess."""
        slopes, everyone = self.limits.slopes, self.accepted(np.ones_like(self.free))
        accepted, sizes = (shares.reshape(-1, 2).sum(axis=0) for shares in (self.accepted(self.free), everyone))
        # A limit on all rows varies about the overall rate, and one on an outcome's rows about that outcome's.
        is_on_all = (slopes[:, ::2] == slopes[:, 1::2]).all(axis=1, keepdims=True)
        rate = np.where(is_on_all, accepted.sum(), np.resize(accepted / np.maximum(sizes, 1e-12), len(everyone)))
        return np.sqrt((slopes**2 * rate * (1 - rate)) @ self.squares(np.ones_like(self.free))) + 1e-9

    def squares(self, counted: Bools, rows: Ints | slice = slice(None)) -> Floats:
        """As `accepted`, but of squared shares: its variance, if each counted row is there by chance."""
        shares = self.weights[rows] / self.weights[rows].sum()
        return np.bincount(self.cells[rows], shares**2 * counted, self.limits.slopes.shape[1]).astype(float)

    def prices(self, room: Floats) -> Floats:
        """By Newton's method. If no prices meet every limit, those that come nearest and keep some skill."""
        slopes, prices = self.limits.slopes, np.zeros(len(room))
        best, least_miss, least_skill = prices, np.inf, LEAST_SKILL * self.skill(self.free)
        some = slice(None, None, 1 + len(self.cells) // _ROWS_FOR_SLOPES)
        favorable, membership = (part[some] for part in self._held_out)
        expected = (membership[:, :, None] * np.column_stack([1 - favorable, favorable])[:, None]).reshape(
            len(favorable), -1
        )
        shares = self.weights[some] / self.weights[some].sum()
        for step in range(_STEPS):
            margins = self._margins(*self._held_out, prices)
            dearness = prices * self.errors / _DEAR
            excess = slopes @ self.accepted(margins > 0) - room - self.errors * dearness**3
            # A limit with a price must be met exactly: any more than that costs accuracy for nothing.
            miss = np.where(prices > 0, np.abs(excess), excess).max(initial=0)
            is_skilled = self.skill(margins > 0) >= least_skill
            if miss < least_miss and is_skilled:
                best, least_miss = prices, miss
            if least_miss < _NEAR_ENOUGH:
                break
            if not is_skilled:
                prices = (prices + best) / 2
                continue
            nearness = shares / (np.pi * _BLUR * (1 + (margins[some] / _BLUR) ** 2))
            curvature = slopes @ ((expected.T * nearness) @ expected) @ slopes.T
            change = _newton_step(curvature + np.diag(3 * (self.errors * dearness) ** 2 / _DEAR), excess, prices)
            length = np.sqrt(shares @ (expected @ (change @ slopes)) ** 2)
            prices = prices + change * min(1 / (1 + step / 10), _LONGEST_STEP / max(length, 1e-12))
        return best

    @cached_property
    def _held_out(self) -> tuple[Floats, Floats]:
        rows = np.arange(len(self.folds))
        return self.favorable[self.folds, rows], self.membership[self.folds, rows]

    def _margins(self, favorable: Floats, membership: Floats, prices: Floats) -> Floats:
        costs = membership @ (prices @ self.limits.slopes).reshape(-1, 2)
        return favorable - self.cut_off - (1 - favorable) * costs[..., 0] - favorable * costs[..., 1]


def _newton_step(curvature: Floats, excess: Floats, prices: Floats) -> Floats:
    """The change that would clear the excess, with no price below 0."""
    # A lower and an upper limit are each other's opposite, so the curvature alone has no inverse.
    root = np.linalg.cholesky(curvature + np.diag(0.01 * np.diag(curvature) + 1e-6))
    return nnls(root.T, root.T @ prices + np.linalg.solve(root, excess), maxiter=100 * len(prices))[0] - prices
