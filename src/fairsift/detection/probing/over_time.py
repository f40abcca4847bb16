"""Is the gap moving? The audit over time as a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.data.outcomes import Outcomes
from fairsift.detection.counting import FEWEST_SHOWN, SMALL_GROUP
from fairsift.detection.measured import Measured
from fairsift.detection.probing.figures import draw_over_time
from fairsift.detection.probing.monitoring import Alarm, monitor
from fairsift.detection.probing.timeline import Timeline, count_windows
from fairsift.detection.stories import story_of
from fairsift.errors import amount
from fairsift.metrics import TN, TP, Metric
from fairsift.metrics.rates import total
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.results.wording import quoted
from fairsift.tracking.record import Record, key

_MOST_CHARTED_METRICS, _MOST_CHARTED_GROUPS, _MOST_CHARTS = 4, 4, 4
_MOST_STEPS = 20_000  # MLflow slows down with more


@dataclass(frozen=True, repr=False, eq=False)
class OverTime(Result):
    """The audit window by window: `audit.monitoring`.

    Attributes:
        gaps: The table that `audit.over_time` gives.
        alarms: Each `Alarm`, those that are still on first, then the earliest.
        windows: Their names, in order. A window's position is its step in MLflow.
        remarks: What else to know, such as rows with no time.

    Example:
        >>> import fairsift
        >>> hired, sex, week = [1, 0] * 4, list("mmffmmff"), [1] * 4 + [2] * 4
        >>> people = [300, 200, 300, 200, 300, 200, 100, 400]
        >>> audit = fairsift.audit(None, hired, sensitive_features=sex, reference="m", counts=people, time=week)
        >>> alarm = audit.monitoring.alarms[0]
        >>> alarm.window, alarm.group
        (2, 'f')
    """

    audit: Measured
    has_gap: bool  # over all the rows together
    watched: Sequence[str]
    followed: Sequence[str]
    windows: list[Any]
    gaps: pd.DataFrame
    alarms: list[Alarm]
    remarks: list[str]
    is_sparse: bool
    is_constant: bool  # unlike the audit's own, this counts the rows with no true outcome yet

    section = Section("over_time", "The gaps over time", "Over time", "detection/probing/over_time.html")

    @classmethod
    def of(
        cls,
        audit: Measured,
        outcomes: Outcomes,
        followed: Sequence[Metric],
        watched: Sequence[str],
        *,
        has_gap: bool,
    ) -> "OverTime":
        windows, timelines, untimed = count_windows(outcomes)
        tables, alarms = zip(*(monitor(audit, timeline, windows, followed) for timeline in timelines), strict=True)
        gaps = pd.concat(tables).sort_index(kind="stable", ignore_index=True)
        ranked = sorted(
            (alarm for some in alarms for alarm in some),
            key=lambda a: (not a.is_on, story_of(audit.metric(a.metric)).rank, windows.index(a.window)),
        )
        smaller_sides = [np.sort(timeline.sizes, axis=1)[:, -2] for timeline in timelines]
        is_sparse = bool(np.median(smaller_sides, axis=1).min() < SMALL_GROUP)
        is_constant = not timelines[0].everyone[1].sum(axis=(0, 1))[[TP, TN]].all()
        remarks = _remarks(audit, timelines, windows, untimed)
        names = [metric.name for metric in followed]
        return cls(audit, has_gap, watched, names, windows, gaps, ranked, remarks, is_sparse, is_constant)

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The gaps with each window's step, and no figure that rests on under five rows."""
        is_tiny = self.gaps[["n", "n_reference"]].min(axis=1) < FEWEST_SHOWN
        hidden = {column: self.gaps[column].mask(is_tiny) for column in ("value", "low", "high")}
        return self.gaps.assign(step=pd.Index(self.windows).get_indexer(self.gaps["window"]), **hidden)

    @property
    def verdict(self) -> str:
        span = f"{amount(len(self.windows), 'window')}, up to {self.windows[-1]}"
        if self.alarms:
            return self._alarm_in_words(self.alarms[0])
        if self.is_constant:
            return "Every row got the same decision, so equal rates in each window say nothing."
        if self.gaps.loc[self.gaps["metric"].isin(self.followed), "value"].isna().all():
            return f"Nothing could be compared in {span}: none holds both a group and its reference."
        text = f"No alarm in {span}."
        if self.has_gap:
            text += " That does not clear the gap above: an alarm waits until a gap is clearly past its limit."
        if self.is_sparse:
            text += " Most windows hold few people, so longer ones would tell more."
        return text

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"gaps": self.gaps}

    def details(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "windows": self.windows, "alarms": self.alarms, "remarks": self.remarks}

    def entries(self) -> dict[str, Any]:
        """The gaps are under the audit's own key."""
        return {self.section.name: self.details()}

    def draw(self) -> Figures:
        metrics = [self.audit.metric(name) for name in self._metrics[:_MOST_CHARTED_METRICS]]
        attributes = dict.fromkeys([*(alarm.attribute for alarm in self.alarms), *self.audit.attributes])
        for attribute in list(attributes)[:_MOST_CHARTS]:
            groups = [group for name, group in self._groups if name == attribute][:_MOST_CHARTED_GROUPS]
            rows = self.shown[(self.shown["attribute"] == attribute) & self.shown["group"].isin(groups)]
            if len(rows):
                figure = draw_over_time(rows, groups, metrics, self.windows, self.audit.tolerances)
                yield f"gaps_{self.audit.attributes.index(attribute) + 1}", figure

    def printed(self) -> Printed:
        return [f"- {line}" for line in (*self.alarms[:4], *self.remarks)]

    def record(self) -> Record:
        metrics = list(dict.fromkeys([*self._metrics, *self.followed]))
        groups = self._groups[: max(1, _MOST_STEPS // (len(metrics) * len(self.windows)))]
        rows = self.shown[self.shown["metric"].isin(metrics)].dropna(subset="value")
        steps = []
        for (metric, *group), series in rows.groupby(["metric", "attribute", "group"]):
            if tuple(group) in groups:
                name = key("over_time", metric, *group)
                steps += [(name, *point) for point in zip(series["value"], series["step"], strict=True)]
        sounding = np.bincount(self.shown["step"], self.shown["alarm"], len(self.windows))
        steps += [("over_time/alarms", count, step) for step, count in enumerate(sounding.tolist())]
        state = "none" if not self.alarms else "on" if self.alarms[0].is_on else "ended"
        tags = {"alarm": state, "first_window": str(self.windows[0]), "last_window": str(self.windows[-1])}
        return Record(tags=tags, steps=steps)

    @cached_property
    def _metrics(self) -> list[str]:
        """The watch list, after the first alarm's metric."""
        names = dict.fromkeys([*(alarm.metric for alarm in self.alarms[:1]), *self.watched])
        present = set(self.gaps["metric"])
        return [name for name in names if name in present] or [name for name in self.followed if name in present]

    @cached_property
    def _groups(self) -> list[tuple[str, str]]:
        """Those with an alarm, then the largest."""
        by_size = self.gaps.groupby(["attribute", "group"])["n"].sum().sort_values(ascending=False, kind="stable")
        return list(dict.fromkeys([*((alarm.attribute, alarm.group) for alarm in self.alarms), *by_size.index]))

    def _alarm_in_words(self, alarm: Alarm) -> str:
        metric = self.audit.metric(alarm.metric)
        is_ahead = (alarm.value < metric.ideal) == (metric.direction < 0)
        behind, ahead = (alarm.reference, alarm.group) if is_ahead else (alarm.group, alarm.reference)
        text = (
            f"Alarm in window {alarm.window}: by {alarm.attribute}, {quoted(behind)} was behind {quoted(ahead)} in "
            f"{story_of(metric).subject}, clearly past the limit. "
        )
        text += "The alarm is still on." if alarm.is_on else f"It ended after window {alarm.last_window}."
        if others := len({(other.attribute, other.group) for other in self.alarms}) - 1:
            text += f" There {'is an alarm' if others == 1 else 'are alarms'} for {amount(others, 'other group')} too."
        is_hidden = not self.has_gap and not self.audit.is_constant
        return text + " The answer above is for all the windows together, which hides this." * is_hidden


def _remarks(audit: Measured, timelines: Sequence[Timeline], windows: Sequence[Any], untimed: int) -> list[str]:
    lines = [f"In no window: {amount(untimed, 'row')} with no time."] if untimed else []
    if audit.has_labels and (pending := int(timelines[0].sizes.sum() - total(timelines[0].labelled[0]).sum())):
        lines.append(f"The windows' selection rates include {amount(pending, 'row')} with no true outcome yet.")
    for timeline in timelines:
        counted, reference = audit.attribute(timeline.name), timeline.groups[timeline.reference]
        if reference != counted.groups[counted.reference]:
            lines.append(
                f"Over time, the reference by {timeline.name} is {quoted(reference)}, the largest group at the start, "
                "so that new rows never change an earlier alarm. Name a reference to use one throughout."
            )
        if not timeline.sizes[-1, timeline.reference]:
            lines.append(f"Window {windows[-1]} has no row of {quoted(reference)}, so nothing in it is compared.")
    return lines
