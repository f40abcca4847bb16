"""Bounds on fairness metrics, as linear limits on how many people of each group and true outcome are accepted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from fairsift.common.arrays import Floats
from fairsift.metrics import FN, FP, METRICS, TN, TP, Metric
from fairsift.metrics.bounds import Bounds
from fairsift.metrics.rates import Rate

_BY_OUTCOME = ((FP, TN), (TP, FN))  # for each true outcome, its cell when accepted and when refused


def _is_linear(rate: Rate) -> bool:
    """Whether its denominator stays the same whoever is accepted."""
    return all((accepted in rate.denominator) == (refused in rate.denominator) for accepted, refused in _BY_OUTCOME)


BOUNDABLE = [name for name, metric in METRICS.items() if metric.in_verdict and all(map(_is_linear, metric.rates))]


@dataclass(frozen=True)
class Limits:
    """Each limit holds if `slopes @ accepted <= room`. `accepted` is the share of all rows in each cell.

    A cell is a group with a true outcome, numbered `2 * group + outcome`. Group 0 is the reference.
    """

    slopes: Floats  # (limit, cell)
    room: Floats
    width: Floats  # how far the limit is from the middle of its bounds, in the units of `room`
    has_undefined: bool = False  # some group has no rows for a rate, which is then not limited

    @classmethod
    def of(cls, bounds: Bounds, shares: Floats) -> "Limits":
        """`shares` is each cell's share of all rows."""
        limits = [
            limit
            for (name, (low, high)), group in product(bounds.items(), range(1, len(shares) // 2))
            for limit in _limits(METRICS[name], low, high, group, shares)
        ]
        n_asked, limits = len(limits), [(form, width) for form, width in limits if np.isfinite(form).all()]
        forms = np.array([form for form, _ in limits]).reshape(-1, len(shares) + 1)
        return cls(forms[:, :-1], -forms[:, -1], np.array([width for _, width in limits]), len(limits) < n_asked)

    def keeping_rarer_decision(self, accepted: float, kept: float) -> "Limits":
        """With one more limit: of a model that accepts that share, the rarer decision shrinks at most to `kept`."""
        sign, room = (-1, -kept * accepted) if accepted < 0.5 else (1, 1 - kept * (1 - accepted))
        slopes = np.vstack([self.slopes, np.full(self.slopes.shape[1], sign)])
        return replace(self, slopes=slopes, room=np.append(self.room, room), width=np.append(self.width, 0))

    def excess(self, accepted: Floats) -> Floats:
        return self.slopes @ accepted - self.room


def _limits(metric: Metric, low: float, high: float, group: int, shares: Floats) -> Iterator[tuple[Floats, float]]:
    """Linear forms that must not be above 0, each with its width. A form's last entry is its constant."""
    own, reference = ([_form(rate, code, shares) for rate in metric.rates] for code in (group, 0))
    one = np.eye(len(shares) + 1)[-1]
    if metric.size:  # it has no sign, so each way of adding up the two gaps is limited
        signs = [(1, 0), (-1, 0), (0, 1), (0, -1)] if metric.size(1.0, 0.0) == 1 else product((0.5, -0.5), repeat=2)
        if np.isfinite(high):
            for first, second in signs:
                parts = [sign * (a - b) for sign, a, b in zip((first, second), own, reference, strict=True) if sign]
                yield np.sum(parts, axis=0) - high * one, high
        return
    ours, theirs = np.mean(own, axis=0), np.mean(reference, axis=0)
    middle = metric.ideal if low <= metric.ideal <= high else (low + high) / 2
    # A ratio's limit is in points of the rate, so its width depends on how high the rate is.
    unit = float(theirs[:-1] @ (shares * (np.arange(len(shares)) % 2)) + theirs[-1]) if metric.is_ratio else 1.0
    for sign, end in ((1, high), (-1, low)):
        if np.isfinite(end):
            form = ours - end * theirs if metric.is_ratio else ours - theirs - end * one
            yield sign * form, abs(end - middle) * unit


def _form(rate: Rate, group: int, shares: Floats) -> Floats:
    """One group's rate, as a linear form in what is accepted."""
    form, population = np.zeros(len(shares) + 1), 0.0
    for cell, (accepted, refused) in enumerate(_BY_OUTCOME, start=2 * group):
        form[cell] = (accepted in rate.numerator) - (refused in rate.numerator)
        form[-1] += shares[cell] * (refused in rate.numerator)
        population += shares[cell] * (accepted in rate.denominator)
    return form / (population or np.nan)
