"""The result of an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.clustering.from_counts import clusters_from_counts
from fairsift.clustering.observations import comparisons_of
from fairsift.common.arrays import Ints
from fairsift.detection.audit_figures import draw_roc, draw_selection_rates
from fairsift.detection.baseline import Baseline
from fairsift.detection.consistency import Consistency
from fairsift.detection.counting import GroupCounts
from fairsift.detection.findings import Finding, find_all, gap_finding
from fairsift.detection.gaps import Gap, established_gaps
from fairsift.detection.gate import Breach, Gate, find_breaches
from fairsift.detection.impact import impact_table
from fairsift.detection.logged import logged_metrics
from fairsift.detection.measured import Measured
from fairsift.detection.probing.adjusted import AdjustedGaps
from fairsift.detection.probing.adjusting import ADJUSTED_COLUMNS
from fairsift.detection.probing.monitoring import OVER_TIME_COLUMNS
from fairsift.detection.probing.over_time import OverTime
from fairsift.detection.probing.probes import Probes
from fairsift.detection.probing.score_curves import ScoreCurves
from fairsift.detection.scores import ScoreMeasures
from fairsift.detection.showing import printed_audit, shown_groups, without_tiny_groups
from fairsift.detection.verdict import Answer, answer
from fairsift.detection.watch import Watch
from fairsift.detection.worst import WorstGap, judged_groups, worst_pair
from fairsift.errors import InputError, amount
from fairsift.metrics import IMPACT_RATIO
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.tracking.record import Record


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
        adjusted: attribute, group, reference, metric, raw, value, low, high, and more: the gaps among people who
            are alike in the `controls`. Empty without them.
        over_time: window, attribute, group, metric, value, low, high, alarm, and more. Empty without `time`.
        adjustment: The adjusted gaps as a result with a verdict and a chart, or None.
        monitoring: The audit over time as such a result, with its `alarms`, or None.
        cut_offs: The gaps at every cut-off of the scores and their calibration, as such a result, or None.
        baseline: The comparison with the `baseline`, with its own `breaches`, or None.

    Example:
        >>> import fairsift
        >>> hired = [1] * 60 + [0] * 40 + [1] * 30 + [0] * 70
        >>> audit = fairsift.audit(None, hired, sensitive_features=["men"] * 100 + ["women"] * 100)
        >>> audit.headline.worse_off, audit.worst("disparate_impact")
        ('women', 0.5)
    """

    scores: ScoreMeasures | None
    consistency: Consistency | None
    probes: Probes
    fail_on_alarm: bool | str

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
        text = self.answer.text
        if self.cut_offs and self.cut_offs.source.outcomes.is_cut_at_median and self.scores:
            cut = (
                f"No cut-off was given, so a score better than the median, {self.scores.median:g}, counts as accepted."
            )
            return f"{cut} {text} {self.cut_offs.verdict}"
        if self.probes.n_pending:
            text += f" This leaves out {amount(self.probes.n_pending, 'row')} with no true outcome yet."
            return text + " To see who gets accepted, audit without the true outcomes." * self.is_constant
        return text

    @property
    def heading(self) -> str:
        return super().heading if self.gaps else "Is there a gap?"

    @cached_property
    def findings(self) -> list[Finding]:
        return find_all(self, self.gaps)

    @cached_property
    def clusters(self) -> dict[str, list[str]]:
        singles = [self.attribute(name) for name in self.attributes]
        counts, squares = (np.concatenate([getattr(a, part) for a in singles]) for part in ("counts", "squares"))
        return clusters_from_counts(counts, squares, comparisons_of(singles), self.audited, self.resampler.seed)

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

    @cached_property
    def adjustment(self) -> AdjustedGaps | None:
        return self.probes.adjust(self, self.gaps)

    @cached_property
    def monitoring(self) -> OverTime | None:
        return self.probes.monitor(self, self.gaps, self.watch) if self.probes.timed else None

    @cached_property
    def cut_offs(self) -> ScoreCurves | None:
        return self.probes.cut(self, self.gaps, self.scores.roc) if self.scores else None

    @cached_property
    def baseline(self) -> Baseline | None:
        rows = self.probes.paired
        return None if rows is None or rows.baseline is None else Baseline(self, rows, rows.baseline)

    @property
    def adjusted(self) -> pd.DataFrame:
        return self.adjustment.gaps if self.adjustment else pd.DataFrame(columns=ADJUSTED_COLUMNS)

    @property
    def over_time(self) -> pd.DataFrame:
        return self.monitoring.gaps if self.monitoring else pd.DataFrame(columns=OVER_TIME_COLUMNS)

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
            The breaches, and with `fail_on_alarm` the alarms. With none, the gate passes.
        """
        breaches = find_breaches(self, Gate(gate, rule))
        if not self.fail_on_alarm:
            return breaches
        if self.monitoring is None:
            raise InputError("fail_on_alarm is set, but the rows have no time. Give time, or dataset.time=<column>.")
        return [*breaches, *(a for a in self.monitoring.alarms if a.is_on or self.fail_on_alarm != "latest")]

    def sections(self) -> list[Result]:
        parts = (self, self.baseline, self.adjustment, self.monitoring, self.stories, self.cut_offs)
        return [part for part in parts if part is not None]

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
            "adjusted": self.adjusted,
            "over_time": self.over_time,
        }

    def shown_groups(self, attribute: str, most: int) -> pd.DataFrame:
        """The largest groups, but first those that a gap names. Under five rows, only the size is given."""
        return shown_groups(self, self.gaps, attribute, most)

    def without_tiny_groups(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table by attribute and group, with every figure blanked that rests on a group of under five rows."""
        return without_tiny_groups(self, table)

    def draw(self) -> Figures:
        if self.scores is not None and not self.scores.roc.empty:
            yield from draw_roc(self.without_tiny_groups(self.scores.roc).dropna(), self.evaluation, self.attributes)

    def draw_tables(self) -> Figures:
        return draw_selection_rates(self.without_tiny_groups(self.evaluation), self.attributes, self.confidence)

    def printed(self) -> Printed:
        return printed_audit(self, self.gaps, self.findings)

    def record(self) -> Record:
        metrics = logged_metrics(self, self._worst_gaps)
        if self.consistency:
            metrics["consistency"] = self.consistency.value
        serious = (f.code for f in self.findings if f.code in ("one_decision", "gap", "possible_gap", "undefined"))
        return Record(tags={"finding": next(serious, "none"), "answer": self.answer.code}, metrics=metrics)

    @cached_property
    def _worst_gaps(self) -> dict[str, WorstGap]:
        return {metric.name: self.worst_gap(metric.name) for metric in (*self.audited, IMPACT_RATIO)}
