"""The search for the conditions under which a rate is highest, allowing for how many rows meet them."""

from collections.abc import Sequence

import numpy as np

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.detection.probing.conditions import BINS, FEWEST_ROWS, Binned, Condition, meets

MOST_CONDITIONS = 3
LEAST_EXCESS = 0.05  # a smaller rise in an error rate is not worth a reader's time, however sure
LARGEST_SHARE = 0.6  # of the rows. Above a half, so that one of two equal groups can be a subgroup
_WIDTH = 6
_MOST_COLUMNS = 25  # after the first condition, only the most promising columns are tried

Scored = tuple[float, tuple[Condition, ...]]


class Beam:
    """A beam search on some rows. `codes` is shaped (column, row)."""

    def __init__(self, columns: Sequence[Binned], codes: Ints, hits: Bools, weights: Floats | None) -> None:
        self._columns, self._codes = columns, codes
        self._cells = codes * np.uint8(2) + hits
        # Scaled so that they sum to the number of plain rows that would say as much.
        self._weights = None if weights is None else weights * weights.sum() / (weights @ weights)
        self._totals = np.bincount(hits, self._weights, minlength=2).astype(float)
        self._bins = [np.array([condition.bins for condition in column.conditions], dtype=float) for column in columns]
        # The best of many idle conditions gains about this much by chance.
        self._price = np.log(sum(map(len, self._bins))) + 1
        self._tried = list(range(len(columns)))

    def best(self) -> Scored:
        """The log-likelihood ratio, less a price for each condition, and the conditions."""
        level = self._extensions(())
        self._tried = list(dict.fromkeys(conditions[0].column for _, conditions in level))[:_MOST_COLUMNS]
        best: Scored = max(level, key=_score, default=(-np.inf, ()))
        for _ in range(MOST_CONDITIONS - 1):
            longer = [scored for _, conditions in level[:_WIDTH] for scored in self._extensions(conditions)]
            # The same conditions in another order have the same score.
            level = sorted({round(scored[0], 9): scored for scored in longer}.values(), key=_score, reverse=True)
            if level:
                best = max(best, self._polished(level[0]), key=_score)
        return best if best[1] and self._is_reportable(best[1]) else (-np.inf, ())

    def _polished(self, scored: Scored) -> Scored:
        """Choose each condition again, given the others. The first was chosen before they were known."""
        for _ in scored[1]:
            conditions = scored[1]
            best = max(self._extensions(conditions[1:]), key=_score, default=scored)
            scored = best if best[0] > scored[0] else (scored[0], (*conditions[1:], conditions[0]))
        return scored

    def _extensions(self, conditions: tuple[Condition, ...]) -> list[Scored]:
        """For each column, the best condition to add. The best of them first."""
        rows = np.flatnonzero(meets(conditions, self._codes))
        weights = None if self._weights is None else self._weights[rows]
        counts = np.concatenate(
            [
                self._bins[at] @ np.bincount(self._cells[at].take(rows), weights, 2 * BINS).reshape(BINS, 2)
                for at in self._tried
            ]
        )
        scores = self._scores(counts) - self._price * (len(conditions) + 1)
        extensions, start = [], 0
        for at in self._tried:
            options = self._columns[at].conditions
            chosen = int(scores[start : start + len(options)].argmax())
            if np.isfinite(score := scores[start + chosen]):
                extensions.append((float(score), (*conditions, options[chosen])))
            start += len(options)
        return sorted(extensions, key=_score, reverse=True)

    def _scores(self, inside: Floats) -> Floats:
        """Of the subgroup's having a rate of its own, for counts shaped (subgroup, 2): misses, then hits."""
        outside = (self._totals - inside).clip(min=0)
        gain = _log_likelihood(inside) + _log_likelihood(outside) - _log_likelihood(self._totals)
        size = inside.sum(axis=1)
        is_higher = inside[:, 1] * self._totals.sum() > size * self._totals[1]
        is_sized = (size >= FEWEST_ROWS / 2) & (size <= LARGEST_SHARE * self._totals.sum())
        return np.where(is_higher & is_sized, gain, -np.inf)

    def _is_reportable(self, conditions: tuple[Condition, ...]) -> bool:
        members = meets(conditions, self._codes)
        weights = None if self._weights is None else self._weights[members]
        inside = np.bincount(self._cells[0, members] & 1, weights, minlength=2)
        outside = self._totals - inside
        return bool(inside[1] / inside.sum() - outside[1] / outside.sum() >= LEAST_EXCESS)


def _score(scored: Scored) -> float:
    return scored[0]


def _log_likelihood(counts: Floats) -> Floats:
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return (counts * np.log(np.maximum(shares, 1e-300))).sum(axis=-1)
