"""The best threshold for each group under bounds, searched on confusion counts alone.

A cut is one candidate threshold of one group. The first group is the reference. A search answers for several
slacks at once: a slack widens every bound by that much, which gives the frontier and the nearest solution.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairsift.common.arrays import Bools, Counts, Floats, Ints
from fairsift.metrics import METRICS
from fairsift.metrics.ranking import counts_by_cut
from fairsift.metrics.rates import RATES

ROUNDING = 1e-12
_CLEARANCE = 1e-6  # more than rounding in a later prediction could move a score


@dataclass(frozen=True)
class Cuts:
    thresholds: Floats  # falling; a score at or above a threshold is accepted
    counts: Counts  # (cut, 4)

    def nearest(self, common: float, scores: Floats) -> "Cuts":
        """The same decisions on these scores, with the common threshold where it gives them, and none infinite."""
        ordered = np.sort(scores)
        ends = max(common, ordered[-1] + _CLEARANCE), min(common, ordered[0] - _CLEARANCE)
        thresholds = np.nan_to_num(self.thresholds, posinf=ends[0], neginf=ends[1])
        is_alike = np.searchsorted(ordered, thresholds) == np.searchsorted(ordered, common)
        return Cuts(np.where(is_alike, common, thresholds), self.counts)


def group_cuts(y: Bools, scores: Floats, weights: Floats | None, max_cuts: int) -> Cuts:
    """Every cut, or if there are more than `max_cuts`, that many at even steps through the rows."""
    lowest_accepted, counts = counts_by_cut(y, scores, weights)
    # Midway between two scores, so that rounding in a later prediction cannot cross the threshold.
    thresholds = np.append((lowest_accepted[:-1] + lowest_accepted[1:]) / 2, -np.inf)
    if len(counts) <= max_cuts:
        return Cuts(thresholds, counts)
    accepted = RATES["selection_rate"](counts)
    kept = np.unique(np.searchsorted(accepted, np.linspace(0, 1, max_cuts)).clip(max=len(counts) - 1))
    return Cuts(thresholds[kept], counts[kept])


class Bounds(Protocol):
    def best(self, cuts: Sequence[Cuts], worth: Sequence[Floats], slacks: Floats) -> Ints:
        """For each slack, each group's cut in the solution of the greatest summed worth; -1 if there is none."""

    def excess(self, counts: Counts) -> dict[str, float]:
        """How far past each bound the counts, shaped (group, 4), are at worst. Infinite if undefined."""

    def closed(self) -> "Bounds":
        """The same bounds shrunk to the ideal, so that the excess is the gap itself."""


@dataclass(frozen=True)
class ReferenceBounds:
    """Bounds on metrics of each group against the reference."""

    ranges: Mapping[str, tuple[float, float]]

    def best(self, cuts: Sequence[Cuts], worth: Sequence[Floats], slacks: Floats) -> Ints:
        # Once the reference's cut is fixed the other groups are independent, so the cost is groups x cuts².
        reference = cuts[0].counts
        totals = np.tile(worth[0][:, None], len(slacks))
        possible = [self._definable(other.counts, reference) for other in cuts[1:]]
        for other, values, names in zip(cuts[1:], worth[1:], possible, strict=True):
            excess = self._worst(other.counts, reference[:, None], names)
            best = np.full((len(reference), len(slacks) + 1), -np.inf)
            least_slack = np.searchsorted(slacks + ROUNDING, excess) + best.shape[1] * np.arange(len(best))[:, None]
            np.maximum.at(best.reshape(-1), least_slack.reshape(-1), np.tile(values, len(reference)))
            totals += np.maximum.accumulate(best[:, :-1], axis=1)
        chosen = [totals.argmax(axis=0)]
        for other, values, names in zip(cuts[1:], worth[1:], possible, strict=True):
            allowed = self._worst(other.counts, reference[chosen[0], None], names) <= slacks[:, None] + ROUNDING
            chosen.append(np.where(allowed, values, -np.inf).argmax(axis=1))
        return np.where(np.isfinite(totals.max(axis=0))[:, None], np.column_stack(chosen), -1)

    def excess(self, counts: Counts) -> dict[str, float]:
        worst = {name: self._worst(counts[1:], counts[0], [name]).max(initial=-np.inf) for name in self.ranges}
        return {name: float(np.inf if np.isnan(value) else value) for name, value in worst.items()}

    def closed(self) -> "ReferenceBounds":
        return ReferenceBounds({name: (METRICS[name].ideal,) * 2 for name in self.ranges})

    def _worst(self, group: Counts, reference: Counts, names: Sequence[str]) -> Floats:
        """NaN where a metric is undefined, which no slack allows."""
        worst = np.full(np.broadcast_shapes(group.shape, reference.shape)[:-1], -np.inf)
        for name in names:
            value, (low, high) = METRICS[name](group, reference), self.ranges[name]
            np.maximum(worst, low - value, out=worst)
            np.maximum(worst, value - high, out=worst)
        return worst

    def _definable(self, group: Counts, reference: Counts) -> list[str]:
        """A bound that no cut could even define is left out of the search. `excess` still reports it."""
        middle = group[len(group) // 2]
        return [name for name in self.ranges if not np.isnan(METRICS[name](middle, reference)).all()]


@dataclass(frozen=True)
class WorstPairBound:
    """A bound on the spread of one rate over all the groups."""

    rate: str
    width: float

    def best(self, cuts: Sequence[Cuts], worth: Sequence[Floats], slacks: Floats) -> Ints:
        windows = [_Window(RATES[self.rate](group.counts), values) for group, values in zip(cuts, worth, strict=True)]
        # Some group's rate is the lowest, so the window need only start at rates that occur.
        starts = np.unique(np.concatenate([[0.0], *(window.rates for window in windows)]))
        solutions = np.full((len(slacks), len(cuts)), -1)
        for solution, slack in zip(solutions, slacks, strict=True):
            ends = starts + self.width + slack + ROUNDING
            totals = np.zeros(len(starts))
            for window in windows:
                totals += window.worth[window.best(starts, ends)]
            if np.isfinite(totals.max()):
                at = [totals.argmax()]
                solution[:] = [window.best(starts[at], ends[at])[0] for window in windows]
        return solutions

    def excess(self, counts: Counts) -> dict[str, float]:
        spread = float(np.ptp(RATES[self.rate](counts)))
        return {self.rate: np.inf if np.isnan(spread) else spread - self.width}

    def closed(self) -> "WorstPairBound":
        return WorstPairBound(self.rate, 0.0)


class _Window:
    """One group's best cut among those whose rate lies in a window: a sparse table of range maxima."""

    def __init__(self, rates: Floats, worth: Floats) -> None:
        order = np.argsort(rates, kind="stable")[: np.count_nonzero(~np.isnan(rates))]
        self.rates, self.worth = rates[order], np.append(worth, -np.inf)  # the cut -1 means none
        levels = [np.append(order, -1)]
        while 2 ** len(levels) <= len(order):
            levels.append(self._better(levels[-1], np.roll(levels[-1], -(2 ** (len(levels) - 1)))))
        self._best_from = np.array(levels)  # [k, i] is the best of the 2**k cuts from position i

    def best(self, starts: Floats, ends: Floats) -> Ints:
        if not len(self.rates):  # the rate is never defined here; `excess` reports that
            return np.full(len(starts), self.worth.argmax())
        first, stop = np.searchsorted(self.rates, starts), np.searchsorted(self.rates, ends, side="right")
        level = np.log2(np.maximum(stop - first, 1)).astype(int)
        best = self._better(self._best_from[level, first], self._best_from[level, stop - (1 << level)])
        return np.where(stop > first, best, -1)

    def _better(self, ones: Ints, others: Ints) -> Ints:
        return np.where(self.worth[ones] >= self.worth[others], ones, others)
