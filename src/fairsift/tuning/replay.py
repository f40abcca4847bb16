"""Trying a stopping rule on stored counts. Model k depends only on the seed and k, so no trial trains one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairsift.metrics import Metric
from fairsift.selection import Method
from fairsift.selection.context import Context, Layout, SampledModel
from fairsift.selection.observations import Observations, accumulate
from fairsift.selection.selecting import sample_models, sift

# The study leaves out thresholds that nearly always stop at the first check, or nearly never.
FEWEST_MEAN_MODELS, MARGIN_BELOW_CAP = 4, 1


@dataclass(frozen=True)
class Recording:
    """One context's sampled models, and the fresh ones that judge the clusters."""

    layout: Layout
    models: tuple[SampledModel, ...]
    fresh: tuple[SampledModel, ...]

    @classmethod
    def train(cls, context: Context, method: Method, seed: int, n_fresh: int, n_jobs: int | None) -> "Recording":
        models = tuple(sample_models(context, method, seed, method.max_models, n_jobs))
        return cls(context.layout, models, tuple(sample_models(context, method, seed, n_fresh, n_jobs, fresh=True)))

    @classmethod
    def from_plain(cls, stored: dict[str, Any]) -> "Recording":
        def restored(key: str) -> tuple[SampledModel, ...]:
            return tuple(SampledModel(None if m["error"] else np.array(m["counts"]), m["error"]) for m in stored[key])

        layout = stored["layout"]
        groups = tuple((attribute, group) for attribute, group in layout["groups"])
        return cls(
            Layout(groups, np.array(layout["comparisons"]), layout["unobserved"]), restored("models"), restored("fresh")
        )


class Replay:
    def __init__(self, recordings: Sequence[Recording], metrics: tuple[Metric, ...], seed: int) -> None:
        self._histories = [list(accumulate(own.models, own.layout, metrics)) for own in recordings]
        self._fresh = [Observations(own.fresh, own.layout, metrics) for own in recordings]
        self._seed = seed

    def __call__(self, method: Method) -> dict[str, Any]:
        """The published table's figures: means and variances over the contexts."""
        rows = []
        for history, fresh in zip(self._histories, self._fresh, strict=True):
            chosen = sift(history, method, self._seed)
            held = chosen.member_strengths(method.correlate(fresh)) if fresh.n_usable else np.empty(0)
            held = held[~np.isnan(held)]
            rows.append(
                (
                    chosen.n_models,
                    len(set(chosen.owners)),
                    chosen.mean_correlation,
                    held.mean() if len(held) else np.nan,
                )
            )
        table = pd.DataFrame(rows, columns=["models", "groups", "correlation", "fresh"])
        means, variances = table.mean(), table.var()
        figures: dict[str, Any] = {}
        for name in ("models", "groups", "correlation"):
            figures |= {f"mean_{name}": means[name], f"variance_{name}": variances[name]}
        is_kept = FEWEST_MEAN_MODELS < means["models"] < method.max_models - MARGIN_BELOW_CAP
        return figures | {"fresh_correlation": means["fresh"], "excluded": not is_kept}
