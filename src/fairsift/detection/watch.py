"""The watch list: a few metrics that catch every breach, and each cluster told as one story."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairsift.clustering.watch import watch_list
from fairsift.detection.gaps import Gap
from fairsift.detection.measured import Measured
from fairsift.detection.stories import story_of, story_of_rate
from fairsift.detection.tables import FAILING, UNDEFINED
from fairsift.errors import amount
from fairsift.metrics import IMPACT_RATIO, Metric
from fairsift.metrics.sets import fame
from fairsift.results import Printed, Result, Section
from fairsift.results.wording import and_list
from fairsift.tracking.record import Record

_GAP, _TRADE_OFF, _DOUBTFUL, _UNDEFINED, _WITHIN = "a gap", "a trade-off", "no clear gap", "undefined", "within limits"
# Each state of a story, from the most pressing, as a sentence.
_TOLD = {
    _GAP: "There is a gap in {}.",
    _TRADE_OFF: "As a trade-off, the gap points the other way in {}.",
    _DOUBTFUL: "There is no clear gap in {}.",
    _UNDEFINED: "The groups cannot all be compared in {}.",
    _WITHIN: "All groups are within the limits in {}.",
}
_STATES = list(_TOLD)


@dataclass(frozen=True, repr=False, eq=False)
class Watch(Result):
    audit: Measured
    gaps: Sequence[Gap]
    clusters: Mapping[str, Sequence[str]]  # representative -> other members

    section = Section("stories", "Metrics to watch", "What to watch", "detection/watch.html")

    @cached_property
    def names(self) -> list[str]:
        """If any metric is beyond its tolerance for a group, one of these from its cluster is too."""
        values = self.audit.metrics["value"].to_numpy().reshape(-1, len(self.audit.audited))
        strains = {
            metric.name: metric.strain(column, self.audit.tolerances[metric.name]) * metric.in_verdict
            for metric, column in zip(self.audit.audited, values.T, strict=True)
        }
        names = watch_list({members[0]: members[1:] for members in self._judged_clusters}, strains)
        return sorted(names, key=self._renown)

    @cached_property
    def stories(self) -> pd.DataFrame:
        """story, state, the metric that tells it, the metrics to watch, and the cluster's members."""
        records = []
        for members in self._judged_clusters:
            teller = min(members, key=lambda name: (_STATES.index(self._states[name]), *self._renown(name)))
            watched = [name for name in self.names if name in members]
            records.append(
                (story_of(self.audit.metric(teller)).subject, self._states[teller], teller, watched, members)
            )
        records.sort(key=lambda record: (_STATES.index(record[1]), *self._renown(record[2])))
        return pd.DataFrame(records, columns=["story", "state", "told_by", "watch", "members"])

    @property
    def verdict(self) -> str:
        told = self.stories.drop_duplicates("story")
        if told.empty:
            return "None of the metrics asked for is ever judged."
        parts = [_TOLD[state].format(and_list(rows["story"])) for state, rows in told.groupby("state", sort=False)]
        measures = amount(len(self.audit.judged_metrics), "measure")
        return f"{measures} of fairness come down to {amount(len(told), 'thing')} here. {' '.join(parts)}"

    def tables(self) -> dict[str, pd.DataFrame]:
        joined = {column: self.stories[column].map(", ".join) for column in ("watch", "members")}
        return {"clusters": self.stories.assign(**joined)}

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "clusters": self.stories.to_dict("records")}

    def entries(self) -> dict[str, Any]:
        return {"watch": self.names, **super().entries()}

    def printed(self) -> Printed:
        return [f"Metrics to watch: {', '.join(self.names)}"]

    def record(self) -> Record:
        return Record(tags={"watch": ",".join(self.names)})

    @cached_property
    def _judged_clusters(self) -> list[list[str]]:
        """A judged metric that the clusters leave out stands alone."""
        judged = [metric.name for metric in self.audit.judged_metrics]
        clusters = [[name for name in (lead, *rest) if name in judged] for lead, rest in self.clusters.items()]
        alone = [[name] for name in judged if not any(name in members for members in clusters)]
        return [members for members in (*clusters, *alone) if members]

    @cached_property
    def _states(self) -> dict[str, str]:
        states = {}
        for metric, column in zip(self.audit.audited, self.audit.statuses[0].T, strict=True):
            present = set(column) or {UNDEFINED}
            doubt = _DOUBTFUL if present & set(FAILING) else _UNDEFINED if UNDEFINED in present else _WITHIN
            states[metric.name] = _UNDEFINED if self.audit.is_constant else doubt
        for gap in sorted(self.gaps, key=lambda gap: not gap.is_trade_off):
            for metric in (*gap.metrics, *self._failing_through(gap)):
                name = "disparate_impact" if metric == IMPACT_RATIO else metric.name
                states[name] = _TRADE_OFF if gap.is_trade_off else _GAP
        return states

    def _failing_through(self, gap: Gap) -> list[Metric]:
        """The metrics of two rates, which have no test of their own, that this gap takes beyond the tolerance."""
        sides = gap.attribute.counts[[gap.group, gap.other]]
        return [
            metric
            for metric in self.audit.judged_metrics
            if len(metric.rates) > 1
            and gap.story in map(story_of_rate, metric.rates)
            and metric.strain(metric(*sides), self.audit.tolerances[metric.name]) > 1
        ]

    def _renown(self, name: str) -> tuple[int, float]:
        return story_of(self.audit.metric(name)).rank, -fame(name)
