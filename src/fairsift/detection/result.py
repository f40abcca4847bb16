"""The result of an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.clustering.from_counts import clusters_from_counts
from fairsift.common.arrays import Ints
from fairsift.detection.audit_figures import draw_roc, draw_selection_rates
from fairsift.detection.consistency import Consistency
from fairsift.detection.counting import FEWEST_SHOWN, GroupCounts
from fairsift.detection.findings import Finding, find_all, gap_finding
from fairsift.detection.gaps import Gap, established_gaps
from fairsift.detection.gate import Breach, Gate, find_breaches
from fairsift.detection.impact import impact_table
from fairsift.detection.logged import logged_metrics
from fairsift.detection.measured import Measured
from fairsift.detection.scores import ScoreMeasures
from fairsift.detection.verdict import Answer, answer
from fairsift.detection.watch import Watch
from fairsift.detection.worst import WorstGap, judged_groups, worst_pair
from fairsift.metrics import IMPACT_RATIO
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.tracking.record import Record

_PRINTED_RATES = {
    "selection_rate": "accepted",
    "false_negative_rate": "wrongly refused",
    "false_positive_rate": "wrongly accepted",
}
_PRINTED_FINDINGS = ("trade_off", "missing_values", "unknown_values", "default_reference", "no_labels")


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Measured, Result):
    """What `fairsift.audit` found.

    Attributes:
        verdict: A gap, no gap, or too few rows to tell, in plain words.
        headline: The `Finding` of the most pressing gap that is established, or None.
        findings: Every `Finding`, the established gaps first.
        watch: A few metrics' names. If any metric is beyond its tolerance, one of these from its cluster is too.
        clusters: Each representative with the metrics that move with it, found from the counts alone.
        groups: attribute, group, n, tp, fp, fn, tn and the rates. With weights, the four counts are weighted.
        metrics: attribute, group, reference, metric, value, low, high, status, and the reason if undefined.
        evaluation: attribute, group, metric, value, low, high, reason. The group "(all)" is every row.
        impact: Each group's selection rate over the highest group's.

    Example:
        >>> import fairsift
        >>> hired = [1] * 60 + [0] * 40 + [1] * 30 + [0] * 70
        >>> audit = fairsift.audit(None, hired, sensitive_features=["men"] * 100 + ["women"] * 100)
        >>> audit.headline.worse_off, audit.worst("disparate_impact")
        ('women', 0.5)
    """

    scores: ScoreMeasures | None
    consistency: Consistency | None

    section = Section("audit", "Groups and gaps", "Who is worse off", "detection/audit.html")

    @cached_property
    def gaps(self) -> list[Gap]:
        """The established gaps, the most pressing first."""
        return established_gaps(self)

    @cached_property
    def headline(self) -> Finding | None:
        return gap_finding(self, self.gaps[0]) if self.gaps else None

    @cached_property
    def answer(self) -> Answer:
        return answer(self, self.gaps)

    @property
    def verdict(self) -> str:
        return self.answer.text

    @property
    def heading(self) -> str:
        return super().heading if self.gaps else "Is there a gap?"

    @cached_property
    def findings(self) -> list[Finding]:
        return find_all(self, self.gaps)

    @cached_property
    def clusters(self) -> dict[str, list[str]]:
        singles = [self.attribute(name) for name in self.attributes]
        starts = np.cumsum([0, *(len(attribute.groups) for attribute in singles)])
        comparisons = [
            (start + code, start + attribute.reference)
            for attribute, start in zip(singles, starts, strict=False)
            for code in [code for code in attribute.others if code not in attribute.unknown] or attribute.others
        ]
        counts, squares = (np.concatenate([getattr(a, part) for a in singles]) for part in ("counts", "squares"))
        return clusters_from_counts(counts, squares, np.array(comparisons), self.audited, self.resampler.seed)

    @cached_property
    def stories(self) -> Watch:
        """The watch list, with each cluster told in plain words."""
        return Watch(self, self.gaps, self.clusters)

    @property
    def watch(self) -> list[str]:
        return self.stories.names

    @cached_property
    def impact(self) -> pd.DataFrame:
        """Impact ratios for the decisions, and for the scores if there are any."""
        tables = [impact_table(self.counts, "decisions")]
        if self.scores:
            tables.append(impact_table(self.scores.above_median, "scores"))
        return pd.concat(tables, ignore_index=True)

    def worst(self, metric: str, attributes: str | Sequence[str] | None = None) -> float:
        """A metric's value for the group that is furthest from fair.

        Only known groups count, and only those with 30 rows or an established gap.

        Args:
            metric: Its name, or "impact_ratio".
            attributes: Where to look. By default every single attribute.

        Returns:
            The value with its sign, or NaN if it is undefined for such a group or the decision is constant.
        """
        return self.worst_gap(metric, attributes).value

    def worst_gap(self, metric: str, attributes: str | Sequence[str] | None = None) -> WorstGap:
        """As `worst`, with whose gap it is, and its size with an interval."""
        chosen = self.metric(metric)
        pair = worst_pair(chosen, self.judged(attributes))
        if pair is None or self.is_constant or (chosen.needs_labels and not self.has_labels):
            return WorstGap()
        attribute, group, other, value = pair
        _, low, high = np.ravel(self.resampler.between(attribute, chosen, np.array([[group, other]])))
        ends = chosen.gap(np.array([low, high]))
        least = 0 if low <= chosen.ideal <= high else ends.min()
        names = attribute.name, attribute.groups[group], attribute.groups[other]
        return WorstGap(*names, value, float(chosen.gap(value)), float(least), float(ends.max()))

    def judged(self, attributes: str | Sequence[str] | None = None) -> dict[GroupCounts, Ints]:
        """The groups over which the worst gap is taken."""
        names = [attributes] if isinstance(attributes, str) else attributes or self.attributes
        return judged_groups([self.attribute(name) for name in names], self.gaps)

    def breaches(self, gate: Mapping[str, Any], rule: str = "value") -> list[Breach]:
        """Every group that is outside a gate, or undefined on one of its metrics.

        Args:
            gate: (low, high) by name, for metrics, for "impact_ratio", or for a group's own rate.
            rule: "value" judges the value, "clear" fails only if the whole interval is outside, and "proven"
                passes only if the whole interval is within.

        Returns:
            The breaches. With none, the gate passes.
        """
        return find_breaches(self, Gate(gate, rule))

    def sections(self) -> list[Result]:
        return [self, self.stories]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"groups": self.groups, "metrics": self.metrics, "evaluation": self.evaluation, "impact": self.impact}

    def details(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "answer": self.answer.code,
            "rows_needed": self.answer.rows_needed,
            "headline": self.headline,
            "watch": self.watch,
            "clusters": [{"representative": name, "members": members} for name, members in self.clusters.items()],
            "worst": self._worst_gaps,
            "favorable": self.labels.favorable,
            "confidence": self.confidence,
            "weighted": self.is_weighted,
            "tolerances": {metric.name: self.tolerances[metric.name] for metric in self.audited},
            "consistency": self.consistency,
            "median_score": self.scores.median if self.scores else None,
            "findings": self.findings,
        }

    def shown_groups(self, attribute: str, most: int) -> pd.DataFrame:
        """The largest groups, but first those that a gap names. Under five rows, only the size is given."""
        counts, table = self.attribute(attribute), self.groups[self.groups["attribute"] == attribute]
        named = [code for gap in self.gaps if gap.attribute is counts for code in gap.sides]
        by_size = np.argsort(-counts.sizes, kind="stable")
        kept = list(dict.fromkeys([*named[:2], counts.reference, *named, *by_size]))[:most]
        return self.without_tiny_groups(table.iloc[sorted(kept)])

    def without_tiny_groups(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table by attribute and group, with every figure blanked that rests on a group of under five rows."""
        tiny = {(a.name, group) for a in self.counts for group in np.compress(a.sizes < FEWEST_SHOWN, a.groups)}
        sides = [table[column] for column in ("group", "reference") if column in table]
        is_tiny = [
            any((name, side) in tiny for side in both) for name, *both in zip(table["attribute"], *sides, strict=True)
        ]
        figures = table.columns.difference(["basis", "attribute", "group", "reference", "is_reference", "metric", "n"])
        return table.assign(**{column: table[column].mask(np.array(is_tiny, dtype=bool)) for column in figures})

    def draw(self) -> Figures:
        if self.scores is not None and not self.scores.roc.empty:
            yield from draw_roc(self.without_tiny_groups(self.scores.roc).dropna(), self.evaluation, self.attributes)

    def draw_tables(self) -> Figures:
        return draw_selection_rates(self.without_tiny_groups(self.evaluation), self.attributes, self.confidence)

    def printed(self) -> Printed:
        most = max(4, 14 // len(self.attributes))
        groups = pd.concat([self.shown_groups(attribute, most) for attribute in self.attributes])
        shares = {
            title: groups[name].map("{:.2%}".format, na_action="ignore")
            for name, title in _PRINTED_RATES.items()
            if name in groups
        }
        remarks = [f for f in self.findings if f.code in _PRINTED_FINDINGS]
        lines = [f"- {f}" for f in remarks if f.code == "trade_off" or f.attribute in (None, *self.attributes)]
        if hidden := int(self.groups["attribute"].isin(self.attributes).sum()) - len(groups):
            lines.insert(0, f"{hidden:,} more groups are in the report.")
        return [groups[["attribute", "group", "n"]].assign(**shares), *lines]

    def record(self) -> Record:
        metrics = logged_metrics(self, self._worst_gaps)
        if self.consistency:
            metrics["consistency"] = self.consistency.value
        serious = (f.code for f in self.findings if f.code in ("one_decision", "gap", "possible_gap", "undefined"))
        return Record(tags={"finding": next(serious, "none"), "answer": self.answer.code}, metrics=metrics)

    @cached_property
    def _worst_gaps(self) -> dict[str, WorstGap]:
        return {metric.name: self.worst_gap(metric.name) for metric in (*self.audited, IMPACT_RATIO)}
