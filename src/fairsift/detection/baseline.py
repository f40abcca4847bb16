"""Is a model clearly less fair than a baseline? Both decide the same rows, so they are compared in pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats
from fairsift.data.outcomes import Outcomes
from fairsift.detection.counting import GroupCounts
from fairsift.detection.gate import Breach
from fairsift.detection.measured import Measured
from fairsift.detection.paired import Paired
from fairsift.detection.stories import story_of
from fairsift.detection.tables import OVERALL
from fairsift.detection.worst import judged_groups
from fairsift.metrics import METRICS, Metric
from fairsift.metrics.intervals import interval
from fairsift.metrics.significance import holm, normal_p_value
from fairsift.results import Printed, Result, Section
from fairsift.results.wording import percent, quoted
from fairsift.tracking.record import Record, key

# Each metric's share of the chance of a false alarm, and its margin as a share of its tolerance. Training the same
# model again moves a gap a little, and on many rows even that is significant, so a gap must grow by a margin too.
_COMPARED = {
    "statistical_parity_difference": (0.6, 0.32),
    "disparate_impact": (0.1, 0.6),
    "equal_opportunity_difference": (0.15, 0.75),
    "false_positive_rate_difference": (0.15, 0.75),
}
_COLUMNS = ["attribute", "group", "reference", "metric", "worse_off", "baseline", "value", "change", "low", "high"]


@dataclass(frozen=True)
class WiderGap(Breach):
    """A breach of the gate against a baseline."""

    metric: str = "baseline"
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    text: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False, eq=False)
class Baseline(Result):
    """A model beside the one that it would replace.

    Attributes:
        changes: attribute, group, reference, metric, worse_off, the `baseline`'s value and the new `value`, the
            `change` with its paired interval (`low`, `high`), and `is_less_fair`.
        breaches: One for each gap that is clearly wider. With none, the model is no less fair.
    """

    audit: Measured
    outcomes: Outcomes  # the new model's
    decided: Bools  # the baseline's

    section = Section(
        "baseline", "Against the baseline", "Is it less fair than the baseline?", "detection/baseline.html"
    )

    @cached_property
    def changes(self) -> pd.DataFrame:
        records = [record for attribute in self.audit.attributes for record in self._records(attribute)]
        table = pd.DataFrame(records, columns=[*_COLUMNS, "p_value", "weight", "is_wider", "is_undefined"])
        tested = table["p_value"].notna()
        weights = (table["weight"] / table.groupby("metric")["weight"].transform("size"))[tested]
        table.loc[tested, "p_value"] = holm(table.loc[tested, "p_value"].to_numpy(float), weights.to_numpy(float))
        is_clear = table["is_wider"].astype(bool) & (table["p_value"] <= 1 - self.audit.confidence)
        return table[_COLUMNS].assign(is_less_fair=is_clear | table["is_undefined"].astype(bool))

    @cached_property
    def breaches(self) -> list[Breach]:
        if self.audit.is_constant:
            return [
                WiderGap(
                    OVERALL, OVERALL, text="The model gives every row the same decision, so it cannot count as fair."
                )
            ]
        rows = self.changes[self.changes["is_less_fair"]]
        rank = rows["metric"].map(list(_COMPARED).index)
        rows = rows.loc[rows.assign(rank=rank, size=-rows["change"].abs()).sort_values(["rank", "size"]).index]
        return [
            WiderGap(row.attribute, row.group, value=row.value, text=self._in_words(row)) for row in rows.itertuples()
        ]

    @property
    def verdict(self) -> str:
        if self.breaches:
            return f"Yes. {self.breaches[0]}"
        reach = (
            self.changes.loc[self.changes["metric"] == next(iter(_COMPARED)), ["low", "high"]].diff(axis=1).max().max()
        )
        seen = f" These rows pin a change in who gets accepted down to about {100 * reach / 2:.1f} points."
        return "No gap is clearly wider than the baseline's." + seen * bool(np.isfinite(reach))

    @property
    def accuracies(self) -> dict[str, float]:
        y_true = self.outcomes.y_true
        weights = self.outcomes.frequencies if self.outcomes.weights is None else self.outcomes.weights
        sides = {} if y_true is None else {"baseline": self.decided, "model": self.outcomes.y_pred}
        return {name: float(np.average(decided == y_true, weights=weights)) for name, decided in sides.items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"changes": self.changes}

    def details(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "passed": not self.breaches, "accuracy": self.accuracies}

    def printed(self) -> Printed:
        rows = self.changes[self.changes["is_less_fair"] | (self.changes["metric"] == next(iter(_COMPARED)))]
        return [rows.sort_values("is_less_fair", ascending=False).drop(columns=["reference", "worse_off"])]

    def record(self) -> Record:
        metrics = {key("baseline", "accuracy"): self.accuracies.get("baseline", np.nan)}
        for name, rows in self.changes.groupby("metric"):
            metrics[key("baseline", "gap", name)] = METRICS[name].gap(rows["baseline"].to_numpy()).max()
        return Record(tags={"baseline": "failed" if self.breaches else "passed"}, metrics=metrics)

    def _records(self, name: str) -> Iterator[tuple[Any, ...]]:
        attribute = self.audit.attribute(name)
        codes = np.intersect1d(judged_groups([attribute]).get(attribute, []), attribute.comparable).astype(int)
        rows = next(rows for rows in self.outcomes.attributes if rows.name == name)
        paired = Paired.of(replace(self.outcomes, y_pred=self.decided), self.outcomes.y_pred, rows)
        counts, draws = paired.counts(), paired.draws(self.audit.resampler)
        for metric in (METRICS[name] for name in _COMPARED):
            if self.audit.has_labels or not metric.needs_labels:
                values, drawn = (
                    [metric(c[..., codes, :], c[..., [attribute.reference], :]) for c in side]
                    for side in (counts, draws)
                )
                for at, code in enumerate(codes):
                    yield self._compare(attribute, code, metric, [v[at] for v in values], [d[:, at] for d in drawn])

    def _compare(
        self, attribute: GroupCounts, code: int, metric: Metric, values: list[Any], draws: list[Floats]
    ) -> tuple[Any, ...]:
        before, after = values
        weight, margin = _COMPARED[metric.name]
        names = attribute.groups[code], attribute.groups[attribute.reference]
        # Signed sizes, so that a gap that only changes sides has moved but has not grown.
        was, now, was_drawn, now_drawn = (np.sign(v - metric.ideal) * metric.gap(v) for v in (*values, *draws))
        moved = np.sign(now) * (now - was)
        low, high = self.audit.tolerances[metric.name]
        allowed = min(metric.ideal - low, high - metric.ideal, metric.tolerance[1])
        is_real = abs(now) > NormalDist().inv_cdf(self.audit.confidence) * now_drawn.std()
        is_wider = moved > margin * allowed and abs(now) > abs(was) and is_real
        one_sided = normal_p_value(np.maximum(moved, 0) / (now_drawn - was_drawn).std()) / 2
        least, most = interval(np.asarray(after - before), draws[1] - draws[0], self.audit.confidence)
        figures = (before, after, after - before, float(least), float(most), float(one_sided), weight)
        is_undefined = np.isnan(after) and not np.isnan(before)
        return (attribute.name, *names, metric.name, names[int(now > 0)], *figures, is_wider, is_undefined)

    def _in_words(self, row: Any) -> str:
        metric = METRICS[row.metric]
        subject = f"By {row.attribute}, the gap in {story_of(metric).subject}"
        if np.isnan(row.value):
            return f"{subject} can no longer be computed for {quoted(row.group)}, and so cannot count as fair."
        before, after = (percent(float(metric.gap(value))) for value in (row.baseline, row.value))
        if not metric.is_ratio:
            before, after = before.removesuffix("%"), after.replace("%", " points")
        sides = quoted(row.worse_off), quoted(row.reference if row.worse_off == row.group else row.group)
        return f"{subject} grew from {before} to {after}, against {sides[0]} and in favour of {sides[1]}."
