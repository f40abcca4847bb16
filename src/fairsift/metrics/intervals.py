"""Intervals drawn from the counts alone, so their cost does not grow with the rows."""

import numpy as np

from fairsift.common.arrays import Counts, Floats
from fairsift.metrics.metric import Metric
from fairsift.metrics.rates import total

# Rows added to each cell, since an empty cell is not thereby known to be impossible. Their mean is Jeffreys'
# half a row. A fixed half covers the truth as little as 92% of the time where a cell is small; varying it
# from draw to draw, as a mid-p interval does, widens just those intervals.
_PRIOR_ROWS = np.array([0.05, 0.95])


def draw_counts(counts: Counts, squares: Counts, n_draws: int, rng: np.random.Generator) -> Floats:
    """Plausible counts for each group, shaped (group, draw, 4): Dirichlet draws scaled to the group's size.

    `squares` holds each cell's summed squared weights, and equals `counts` without weights. A cell with
    uneven weights says as much as fewer, heavier rows, and is drawn as such.
    """
    sizes = total(counts)[:, None]
    typical = np.divide(total(squares)[:, None], sizes, out=np.ones(sizes.shape), where=sizes > 0)
    row_weight = np.divide(squares, counts, out=np.repeat(typical, 4, axis=1), where=counts > 0)
    # Drawn cell by cell, so that each cell's draws lie together in memory.
    shape = (counts / row_weight).T[..., None] + rng.choice(_PRIOR_ROWS, (4, len(counts), n_draws))
    draws = rng.standard_gamma(shape) * row_weight.T[..., None]
    return np.moveaxis(draws * (sizes / draws.sum(axis=0)), 0, -1)


def interval(value: Floats, draws: Floats, confidence: float) -> tuple[Floats, Floats]:
    """The middle of the draws (their last axis), widened to hold the value. NaN where that is undefined."""
    ordered = np.sort(draws, axis=-1)
    outside = max(0, int((draws.shape[-1] + 1) * (1 - confidence) / 2 + 1e-9) - 1)
    return np.minimum(ordered[..., outside], value), np.maximum(ordered[..., -1 - outside], value)


def metric_interval(
    metric: Metric,
    group: Counts,
    reference: Counts,
    group_draws: Floats,
    reference_draws: Floats,
    confidence: float,
) -> tuple[Floats, Floats, Floats]:
    """The metric's value, lower bound and upper bound for each group."""
    value = metric(group, reference)
    low, high = interval(value, metric(group_draws, reference_draws), confidence)
    if metric.size is not None:
        # Draws of an absolute gap are never 0, so their quantiles would convict every fair model.
        # The true size is at least the observed size less the size of the error.
        errors = [
            rate(group_draws) - rate(reference_draws) - (rate(group) - rate(reference))[:, None]
            for rate in metric.rates
        ]
        reach = interval(np.zeros_like(value), metric.size(*errors), confidence)[1]
        low = np.minimum(low, np.maximum(value - reach, 0))
    return value, low, high
