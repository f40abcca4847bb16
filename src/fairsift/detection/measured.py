"""An audit's figures, before anything is concluded from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairsift.data.labels import Labels
from fairsift.detection.counting import GroupCounts
from fairsift.detection.tables import OVERALL, Resampler
from fairsift.errors import InputError, suggestion
from fairsift.metrics import IMPACT_RATIO, METRICS, Metric
from fairsift.metrics.bounds import Bounds


@dataclass(frozen=True, repr=False, eq=False)
class Measured:
    groups: pd.DataFrame
    metrics: pd.DataFrame
    evaluation: pd.DataFrame
    counts: tuple[GroupCounts, ...]
    audited: tuple[Metric, ...]  # the metrics in `metrics`
    tolerances: Bounds
    resampler: Resampler
    labels: Labels
    has_labels: bool
    is_weighted: bool

    @property
    def confidence(self) -> float:
        return self.resampler.confidence

    @property
    def attributes(self) -> list[str]:
        """The sensitive attributes' names, without their intersections."""
        return [attribute.name for attribute in self.counts if not attribute.is_intersection]

    @cached_property
    def overall(self) -> dict[str, float]:
        """The evaluation metrics over all rows."""
        rows = self.evaluation[self.evaluation["attribute"] == OVERALL]
        return dict(zip(rows["metric"], rows["value"], strict=True))

    @cached_property
    def statuses(self) -> tuple[np.ndarray, np.ndarray]:
        """Each shaped (comparison, metric): of the known groups, and of those that mean "not known"."""
        is_known = np.array([code not in attribute.unknown for attribute in self.counts for code in attribute.others])
        statuses = self.metrics["status"].to_numpy().reshape(len(is_known), -1)
        return statuses[is_known], statuses[~is_known]

    @property
    def is_constant(self) -> bool:
        """Whether every row got the same decision."""
        accepted, refused = self.counts[0].counts.reshape(-1, 2, 2).sum(axis=(0, 2))
        return not accepted or not refused

    @property
    def judged_metrics(self) -> list[Metric]:
        return [metric for metric in self.audited if metric.in_verdict]

    @cached_property
    def known_metrics(self) -> dict[str, Metric]:
        """By name: the built-in metrics, the user's own, and the impact ratio."""
        return METRICS | {metric.name: metric for metric in (*self.audited, IMPACT_RATIO)}

    @property
    def limits_in_words(self) -> str:
        if any(self.tolerances[metric.name] != metric.tolerance for metric in self.audited):
            return "The limits on a gap are those that you set."
        return "A gap is past the limit if it is over 10 points, or if one rate is under four-fifths of the other."

    def metric(self, name: str) -> Metric:
        if name not in self.known_metrics:
            raise InputError(f"There is no metric {name!r}. {suggestion(name, self.known_metrics)}")
        return self.known_metrics[name]

    def attribute(self, name: str) -> GroupCounts:
        by_name = {attribute.name: attribute for attribute in self.counts}
        if name not in by_name:
            raise InputError(f"The audit has no attribute {name!r}. {suggestion(name, by_name)}")
        return by_name[name]
