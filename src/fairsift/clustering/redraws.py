"""Correlations over plausible redraws of the counts, which stand in for other test rows."""

import numpy as np

from fairsift.clustering.correlation import Correlations, Kendall, Measure
from fairsift.clustering.observations import Observations
from fairsift.common.arrays import Counts, Floats
from fairsift.common.seeds import stream
from fairsift.metrics import FN, FP, TN, TP
from fairsift.metrics.intervals import draw_counts

_OBSERVATIONS, _PAIRS_OF_EACH = 2_000, 2  # enough to fix a correlation to about 0.01
# Retraining moves the counts as well as new test rows do, so they are redrawn as if there were half as many rows.
_EXTRA_NOISE = 2
# How far a weak correlation moves from one split of the rows to another. More groups steady it.
_ERROR_OF_ONE_COMPARISON, _ERROR_OF_SEVERAL = 0.112, 0.075
_OTHER_DECISION = [FN, TN, TP, FP]  # for each cell, the one with the same true outcome


class RedrawnCorrelations(Correlations):
    """The error is an allowance for other splits. It does not shrink with more models, since they share one split.

    The counts are redrawn in two ways: freely, as new people would change them, and with each group's true
    outcomes kept, as a stratified split or a new model would.
    """

    def __init__(self, observations: Observations, measure: Measure, absolute: bool, margin: float, seed: int) -> None:
        rng = stream(seed, "redraws")
        counts = observations.counts.sum(axis=1)
        free = _redraw(counts, observations, rng)
        differences = [_differences(observations, draws, rng) for draws in (free, _with_outcomes_of(counts, free))]
        super().__init__(measure.of_differences(np.concatenate(differences)), absolute, margin)
        has_several = len(observations.layout.comparisons) > 1
        self._error_at_zero = _ERROR_OF_SEVERAL if has_several else _ERROR_OF_ONE_COMPARISON

    @property
    def error(self) -> Floats:
        return self._error_at_zero * np.sqrt(1 - self.signed.clip(-1, 1) ** 2)

    @property
    def split_error(self) -> Floats:
        return np.full(self.signed.shape, np.nan)


def fresh_strength(observations: Observations) -> Floats:
    """The size of Kendall's tau on draws that chose no cluster: a cheap stand-in for new models on new rows."""
    rng = stream(0, "fresh redraws")
    draws = _redraw(observations.counts.sum(axis=1), observations, rng)
    of_any_two, _ = np.split(_differences(observations, draws, rng), 2)
    return np.abs(Kendall().of_differences(of_any_two))


def _redraw(counts: Counts, observations: Observations, rng: np.random.Generator) -> Floats:
    """From (model, group, 4) to (redraw, model, group, 4)."""
    layout = observations.layout
    squares = counts * _EXTRA_NOISE * (1 if layout.row_weights is None else layout.row_weights)
    n_draws = max(_PAIRS_OF_EACH + 1, _OBSERVATIONS // (len(counts) * len(layout.comparisons)))
    draws = draw_counts(counts.reshape(-1, 4), squares.reshape(-1, 4), n_draws, rng)
    # A model that never makes a decision would not make it on other rows either.
    occurs = counts.any(axis=1, keepdims=True)
    return draws.swapaxes(0, 1).reshape(n_draws, *counts.shape) * occurs


def _with_outcomes_of(counts: Counts, draws: Floats) -> Floats:
    """The draws, scaled so that each group has as many of each true outcome as in `counts`."""
    wanted, drawn = (cells + cells[..., _OTHER_DECISION] for cells in (counts, draws))
    return wanted * np.divide(draws, drawn, out=np.zeros_like(draws), where=drawn > 0)


def _differences(observations: Observations, draws: Floats, rng: np.random.Generator) -> Floats:
    """Within pairs of observations. Half are any two, and half are two redraws of one model and group.

    Models and groups that lie far apart make most metrics agree. The second half asks whether the metrics also
    agree on small changes.
    """
    # What is undefined for the real counts would take its whole value from the prior of the draws.
    values = np.where(np.isnan(observations.values), np.nan, observations.evaluate(draws))
    values = values.clip(-1e30, 1e30).astype(np.float32, order="C")  # a ratio over a nearly empty cell is vast
    flat = values.reshape(-1, values.shape[-1])
    shifts = range(1, _PAIRS_OF_EACH + 1)
    of_any_two = [flat - flat[rng.permutation(len(flat))] for _ in shifts]
    of_redraws = [flat - np.roll(values, shift, axis=0).reshape(flat.shape) for shift in shifts]
    return np.concatenate(of_any_two + of_redraws)
