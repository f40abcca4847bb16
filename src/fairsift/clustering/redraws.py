"""Correlations over plausible redraws of the counts, which stand in for other test rows."""

import numpy as np

from fairsift.clustering.correlation import Correlations, Measure
from fairsift.clustering.observations import Observations
from fairsift.common.arrays import Floats
from fairsift.common.seeds import stream
from fairsift.metrics.intervals import draw_counts

_OBSERVATIONS, _PAIRS = 2_400, 9_600  # enough to fix a correlation to about 0.01
# Retraining moves the counts as well as new test rows do, so they are redrawn as if there were half as many rows.
_EXTRA_NOISE = 2
_ERROR_AT_ZERO = 0.1  # how far a weak correlation moves from one split of the rows to another


class RedrawnCorrelations(Correlations):
    """The error is an allowance for other splits. It does not shrink with more models, since they share one split."""

    def __init__(self, observations: Observations, measure: Measure, absolute: bool, margin: float, seed: int) -> None:
        rng = stream(seed, "redraws")
        values = _redrawn_values(observations, rng)
        pooled = values.reshape(1, -1, values.shape[-1])
        super().__init__(measure.of_differences(_differences(pooled, rng)), absolute, margin)
        self._by_group = self.strength
        if len(values) > 1:
            # Groups that lie far apart make most metrics agree, though one group's need not move together.
            by_group = measure.of_differences(_differences(values, rng))
            self._by_group = by_group * np.sign(self.signed) if absolute else by_group

    @property
    def error(self) -> Floats:
        return _ERROR_AT_ZERO * np.sqrt(1 - self.signed.clip(-1, 1) ** 2)

    @property
    def split_error(self) -> Floats:
        return np.full(self.signed.shape, np.nan)

    @property
    def lower_bound(self) -> Floats:
        return np.fmin(super().lower_bound, self._by_group)


def _redrawn_values(observations: Observations, rng: np.random.Generator) -> Floats:
    """Shaped (comparison, redraw of some model, metric)."""
    counts, layout = observations.counts.sum(axis=1), observations.layout
    squares = counts * _EXTRA_NOISE * (1 if layout.row_weights is None else layout.row_weights)
    n_draws = max(2, _OBSERVATIONS // (len(counts) * len(layout.comparisons)))
    draws = draw_counts(counts.reshape(-1, 4), squares.reshape(-1, 4), n_draws, rng)
    # A model that never makes a decision would not make it on other rows either.
    occurs = counts.any(axis=1)[:, None, None]
    draws = (draws.reshape(*counts.shape[:2], n_draws, 4) * occurs).swapaxes(1, 2)
    values = observations.evaluate(draws)
    return values.reshape(-1, *values.shape[2:]).swapaxes(0, 1).astype(np.float32, order="C")


def _differences(values: Floats, rng: np.random.Generator) -> Floats:
    """Between random pairs of observations that share their position on the first axis."""
    ones, others = rng.integers(values.shape[1], size=(2, _PAIRS // len(values)))
    return (values.take(ones, axis=1) - values.take(others, axis=1)).reshape(-1, values.shape[-1])
