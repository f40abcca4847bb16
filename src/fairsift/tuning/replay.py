"""Trying a stopping rule on stored counts. Model k depends only on the seed and k, so no trial trains one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.clustering.observations import Observations, accumulate
from fairsift.metrics import Metric
from fairsift.selection import Method
from fairsift.selection.selecting import sift
from fairsift.tuning.recording import Recording

# The study leaves out thresholds that nearly always stop at the first check, or nearly never.
FEWEST_MEAN_MODELS, MARGIN_BELOW_CAP = 4, 1


class Replay:
    def __init__(self, recordings: Sequence[Recording], metrics: tuple[Metric, ...], seed: int) -> None:
        self._histories = [list(accumulate(one.models, one.layout, metrics)) for one in recordings]
        self._fresh = [Observations(one.fresh, one.layout, metrics) for one in recordings]
        self._seed = seed

    def __call__(self, method: Method) -> dict[str, Any]:
        """The published table's means and variances over the contexts, and the spread that they hide."""
        table = self.by_context(method)
        means, variances, models = table.mean(), table.var(), table["models"]
        figures: dict[str, Any] = {}
        for name in ("models", "groups", "correlation"):
            figures |= {f"mean_{name}": means[name], f"variance_{name}": variances[name]}
        is_kept = FEWEST_MEAN_MODELS < means["models"] < method.max_models - MARGIN_BELOW_CAP
        return figures | {
            "fresh_correlation": means["fresh_correlation"],
            "excluded": not is_kept,
            "fewest_models": int(models.min()),
            "most_models": int(models.max()),
            "contexts_at_first_check": int((models <= method.min_models).sum()),
            "contexts_at_cap": int((models >= method.max_models).sum()),
        }

    def by_context(self, method: Method) -> pd.DataFrame:
        rows, judge = [], replace(method, redraw=False)
        for history, fresh in zip(self._histories, self._fresh, strict=True):
            chosen = sift(history, method, self._seed)
            held = chosen.member_strengths(judge.correlate(fresh)) if fresh.n_usable else np.empty(0)
            held = held[~np.isnan(held)]
            on_fresh = held.mean() if len(held) else np.nan
            rows.append((chosen.n_models, len(set(chosen.owners)), chosen.mean_correlation, on_fresh))
        return pd.DataFrame(rows, columns=["models", "groups", "correlation", "fresh_correlation"])

    def fewest_usable(self, count: int) -> int:
        """In any context, among its first `count` models."""
        return min(history[count - 1].n_usable for history in self._histories)
