"""The result of an audit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairsift.data.labels import Labels
from fairsift.detection.consistency import Consistency
from fairsift.detection.counting import GroupCounts
from fairsift.detection.findings import Finding, find_all, verdict
from fairsift.detection.gate import Breach, find_breaches
from fairsift.detection.impact import impact_table
from fairsift.detection.scores import ScoreMeasures
from fairsift.detection.tables import OVERALL
from fairsift.results import Result


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Result):
    """What `fairsift.audit` found.

    Attributes:
        groups: attribute, group, n, tp, fp, fn, tn and the rates. With weights, the four counts are weighted.
        metrics: attribute, group, reference, metric, value, low, high, status, and the reason if undefined.
        evaluation: attribute, group, metric, value, low, high, reason. The group "(all)" is every row.
    """

    groups: pd.DataFrame
    metrics: pd.DataFrame
    evaluation: pd.DataFrame
    counts: tuple[GroupCounts, ...]
    labels: Labels
    has_labels: bool
    is_weighted: bool
    confidence: float
    tolerances: dict[str, tuple[float, float]]
    scores: ScoreMeasures | None
    consistency: Consistency | None

    @property
    def attributes(self) -> list[str]:
        """The sensitive attributes' names, without their intersections."""
        return [attribute.name for attribute in self.counts if not attribute.is_intersection]

    @cached_property
    def findings(self) -> list[Finding]:
        return find_all(self)

    @cached_property
    def verdict(self) -> str:
        return verdict(self)

    @cached_property
    def overall(self) -> dict[str, float]:
        """The evaluation metrics over all rows."""
        rows = self.evaluation[self.evaluation["attribute"] == OVERALL]
        return dict(zip(rows["metric"], rows["value"], strict=True))

    @property
    def is_constant(self) -> bool:
        """Whether every row got the same decision."""
        return self.overall["selection_rate"] in (0, 1)

    @cached_property
    def impact(self) -> pd.DataFrame:
        """Impact ratios for the decisions, and for the scores if there are any."""
        tables = [impact_table(self.counts, "decisions")]
        if self.scores:
            tables.append(impact_table(self.scores.above_median, "scores"))
        return pd.concat(tables, ignore_index=True)

    def breaches(self, gate: Mapping[str, Any]) -> list[Breach]:
        """Every group that is outside `gate`'s [low, high] on a metric, or undefined on it."""
        return find_breaches(self.counts, gate, self.has_labels)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "groups": self.groups,
            "metrics": self.metrics,
            "evaluation": self.evaluation,
            "impact": self.impact,
        }

    def details(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "favorable": self.labels.favorable,
            "confidence": self.confidence,
            "weighted": self.is_weighted,
            "tolerances": {name: self.tolerances[name] for name in self.metrics["metric"].unique()},
            "consistency": self.consistency,
            "median_score": self.scores.median if self.scores else None,
            "findings": self.findings,
        }
