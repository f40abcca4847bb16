"""Is the gap explained? The adjusted gaps as a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.detection.counting import FEWEST_SHOWN
from fairsift.detection.gaps import Gap
from fairsift.detection.measured import Measured
from fairsift.detection.probing.figures import draw_adjusted
from fairsift.detection.probing.propensity import MOST_CATEGORIES
from fairsift.detection.proxies import ALL_FEATURES, STRONG_PROXY
from fairsift.detection.stories import story_of
from fairsift.errors import amount
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.results.wording import and_list, quoted
from fairsift.tracking.record import Record, key

_NOTABLE_SHARE = 0.1  # of rows with no counterpart, from which the verdict mentions them
_MOST_LOGGED = 200


@dataclass(frozen=True, repr=False, eq=False)
class AdjustedGaps(Result):
    """The gaps among people who are alike in the controls: `audit.adjustment`.

    Attributes:
        gaps: The table that `audit.adjusted` gives.
        proxies: attribute, group, reference, control, auc: how well the controls tell a group from the reference.
        controls: Their names.

    Example:
        >>> import fairsift
        >>> hired, sex, job = [1, 0] * 4, list("mmffmmff"), list("aaaabbbb")
        >>> people = [320, 80, 80, 20, 20, 80, 80, 320]
        >>> audit = fairsift.audit(None, hired, sensitive_features=sex, counts=people, controls={"job": job})
        >>> audit.adjustment.gaps[["raw", "value"]].round(2).abs().iloc[0].tolist()
        [0.36, 0.0]
    """

    audit: Measured
    established: Sequence[Gap]
    controls: tuple[str, ...]
    gaps: pd.DataFrame
    proxies: pd.DataFrame
    too_varied: Sequence[str]  # the controls whose rarer categories a model takes as one

    section = Section(
        "adjusted", "The gap among people who are alike", "Is it explained?", "detection/probing/adjusted.html"
    )

    @property
    def heading(self) -> str:
        return super().heading if self.established else "Like for like"

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The gaps of the groups that are large enough to show."""
        sizes = self.audit.groups.set_index(["attribute", "group"])["n"]
        ours, theirs = (sizes[pd.MultiIndex.from_frame(self.gaps[["attribute", s]])] for s in ("group", "reference"))
        return self.gaps[np.minimum(ours.to_numpy(), theirs.to_numpy()) >= FEWEST_SHOWN]

    @cached_property
    def verdict(self) -> str:
        factors = and_list(self.controls) if len(self.controls) <= 4 else f"the {len(self.controls)} controls"
        row, is_established = self._lead
        if self.audit.is_constant:
            return "Every row got the same decision, so there is nothing to explain."
        if row is None or np.isnan(row.value):
            return (
                f"That cannot be told: too few people have a counterpart in the other group who is alike in {factors}. "
                "Use fewer or coarser controls, and none that gives the group away."
            )
        metric = self.audit.metric(row.metric)
        raw, value = (self._in_points(row, number) for number in (row.raw, row.value))
        sentences = [
            f"In {story_of(metric).subject}, {quoted(row.group)} is {raw} {quoted(row.reference)} over all rows, and "
            f"{value.removesuffix(' of')} among people who are alike in {factors}.",
            self._conclusion(row, is_established),
        ]
        if self._clear and self._subject(row) not in self._clear:
            sentences.append("Other gaps are clear even so.")
        if self.too_varied and row.method == "model":
            sentences.append(
                f"Only the {MOST_CATEGORIES} commonest values of {and_list(self.too_varied)} are told apart."
            )
        if row.no_counterpart >= _NOTABLE_SHARE * row.n:
            sentences.append(f"{row.no_counterpart / row.n:.0%} of these people have no counterpart to compare with.")
        if abs(row.value - metric.ideal) < abs(row.raw - metric.ideal) and (proxy := self._proxy(row)):
            sentences.append(f"But {proxy} the group, so allowing for it can hide real bias.")
        return " ".join(sentences)

    @cached_property
    def remarks(self) -> list[str]:
        """For each group, the rows with no counterpart and any control that is a proxy."""
        lines = []
        for row in self.shown.drop_duplicates(["attribute", "group"]).itertuples():
            pair = f"By {row.attribute}, {quoted(row.group)} against {quoted(row.reference)}"
            line = f"{pair}: no counterpart for {row.no_counterpart:,} of {amount(row.n, 'row')}."
            if proxy := self._proxy(row):
                line += f" A proxy: {proxy} the group (ROC-AUC {self._powers(row).max():.2f})."
            lines.append(line)
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"gaps": self.gaps, "proxies": self.proxies}

    def details(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "controls": self.controls, "remarks": self.remarks}

    def entries(self) -> dict[str, Any]:
        """The gaps are under the audit's own key."""
        return {self.section.name: {**self.details(), "proxies": self.proxies}}

    def draw(self) -> Figures:
        if (row := self._lead[0]) is not None:
            metric = self.audit.metric(row.metric)
            yield "gaps", draw_adjusted(self.shown[self.shown["metric"] == row.metric], metric, self.audit.confidence)

    def printed(self) -> Printed:
        columns = ["attribute", "group", "metric", "raw", "value", "low", "high"]
        return [self.shown[columns].rename(columns={"value": "adjusted"}), *self.remarks[:4]]

    def record(self) -> Record:
        rows = self.shown.nlargest(_MOST_LOGGED, "n").itertuples()
        metrics = {key("adjusted", row.metric, row.attribute, row.group): row.value for row in rows}
        return Record(tags={"controls": ",".join(self.controls)}, metrics=metrics)

    @cached_property
    def _lead(self) -> tuple[Any, bool]:
        """The row that the verdict tells, and whether the audit established its raw gap. Differences come first."""
        known = {(a.name, a.groups[code]) for a in self.audit.counts if not a.is_intersection for code in a.known}
        rows = [row for row in self.shown.dropna(subset="raw").itertuples() if (row.attribute, row.group) in known]
        rows.sort(key=lambda row: self.audit.metric(row.metric).is_ratio)
        for gap in self.established:
            names = (gap.attribute.name, gap.attribute.groups[gap.group], gap.attribute.groups[gap.other])
            if gap.rate is None or gap.is_trade_off:
                continue
            for row in rows:
                if (row.attribute, row.group, row.reference) == names and self._sides(row.metric) == gap.rate.sides:
                    return row, True

        def interest(row: Any) -> tuple[Any, ...]:
            metric = self.audit.metric(row.metric)
            sure_size = np.nan_to_num(max(row.low - metric.ideal, metric.ideal - row.high), nan=-np.inf)
            return self._subject(row) in self._clear, not metric.is_ratio, -story_of(metric).rank, sure_size

        return max(rows, key=interest, default=None), False

    @cached_property
    def _clear(self) -> set[object]:
        return {self._subject(row) for row in self.shown.itertuples() if row.is_clear}

    def _subject(self, row: Any) -> object:
        """The same for a difference and a ratio of one rate."""
        return row.attribute, row.group, self._sides(row.metric)

    def _sides(self, metric: str) -> object:
        return self.audit.metric(metric).rates[0].sides

    def _in_points(self, row: Any, value: float) -> str:
        metric = self.audit.metric(row.metric)
        if metric.is_ratio:
            return f"at {value:.2f} times the rate of"
        is_ahead = value * metric.direction > 0
        return f"{abs(100 * value):.1f} points {'ahead of' if is_ahead else 'behind'}"

    def _conclusion(self, row: Any, is_established: bool) -> str:
        ideal = self.audit.metric(row.metric).ideal
        if not is_established:
            if self._subject(row) in self._clear:
                return "Like for like, that is past the limit and too large to put down to chance."
            return "Like for like, no gap is clearly past its limit."
        if row.low <= ideal <= row.high:
            if row.low <= row.raw <= row.high:
                return "Too few people are alike to say how much of the gap these factors account for."
            return "What is left could be chance."
        left = (row.value - ideal) / (row.raw - ideal)
        if left < 0:
            return "Like for like, the gap points the other way."
        if left >= 0.9:
            return "These factors do not account for the gap."
        return f"These factors account for {'most' if left < 0.5 else 'part'} of the gap, but not all."

    def _powers(self, row: Any) -> pd.Series:
        is_pair = (self.proxies["attribute"] == row.attribute) & (self.proxies["group"] == row.group)
        return self.proxies[is_pair].set_index("control")["auc"]

    def _proxy(self, row: Any) -> str | None:
        """The control that gives the group away, with its verb."""
        strong = self._powers(row).loc[lambda powers: powers >= STRONG_PROXY]
        if strong.empty:
            return None
        alone = strong.drop(ALL_FEATURES, errors="ignore")
        if alone.empty and len(self.controls) > 1:
            return "the set of controls partly reveals"
        return f"{self.controls[0] if alone.empty else alone.idxmax()} partly reveals"
