"""The result of an audit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.data.labels import Labels
from fairsift.detection.audit_figures import draw_roc, draw_selection_rates
from fairsift.detection.consistency import Consistency
from fairsift.detection.counting import GroupCounts
from fairsift.detection.findings import Finding, find_all, verdict
from fairsift.detection.gate import Breach, find_breaches
from fairsift.detection.impact import impact_table
from fairsift.detection.scores import ScoreMeasures
from fairsift.detection.tables import OVERALL
from fairsift.metrics import METRICS
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.tracking.record import Record, key

# The tables hold every figure. MLflow's own list gets those worth sorting by, as it slows down with more.
_GROUP_RATES = ("selection_rate", "true_positive_rate", "false_positive_rate", "accuracy")
_SERIOUS = ("one_decision", "gap", "possible_gap", "undefined")
_MOST_GROUPS = 50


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

    section = Section("audit", "Groups and gaps", "Who is worse off", "detection/audit.html")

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

    def draw(self) -> Figures:
        if self.scores is not None and not self.scores.roc.empty:
            yield from draw_roc(self.scores.roc, self.evaluation, self.attributes)

    def draw_tables(self) -> Figures:
        return draw_selection_rates(self.evaluation, self.attributes, self.confidence)

    def printed(self) -> Printed:
        groups = self.groups[self.groups["attribute"].isin(self.attributes)]
        rates = {"selection_rate": "selected", "false_positive_rate": "FPR", "false_negative_rate": "FNR"}
        shares = {
            title: groups[name].map("{:.2%}".format, na_action="ignore")
            for name, title in rates.items()
            if name in groups
        }
        return [groups[["attribute", "group", "n"]].assign(**shares), *(f"- {f}" for f in self.findings[1:4])]

    def record(self) -> Record:
        groups = self.groups[self.groups["attribute"].isin(self.attributes)].nlargest(_MOST_GROUPS, "n")
        fairness = self.metrics[self.metrics["attribute"].isin(self.attributes)]
        metrics = {key("evaluation", name): value for name, value in self.overall.items()}
        metrics |= {key("worst", name): value for name, value in _worst(fairness).items()}
        for row in fairness.merge(groups[["attribute", "group"]]).itertuples():
            metrics[key("fairness", row.metric, row.attribute, row.group)] = row.value
        for group in groups.to_dict("records"):
            metrics |= {
                key("evaluation", r, group["attribute"], group["group"]): group[r] for r in _GROUP_RATES if r in group
            }
        metrics["undefined_values"] = self.metrics["value"].isna().sum()
        metrics |= {"consistency": self.consistency.value} if self.consistency else {}
        return Record(
            tags={"finding": next((f.code for f in self.findings if f.code in _SERIOUS), "none")}, metrics=metrics
        )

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


def _worst(rows: pd.DataFrame) -> dict[str, float]:
    """Each metric's value furthest from its ideal. NaN if it is undefined for any group."""
    return {
        name: values.iloc[np.abs(values.to_numpy() - METRICS[name].ideal).argmax()]
        for name, values in rows.groupby("metric", sort=False)["value"]
    }
