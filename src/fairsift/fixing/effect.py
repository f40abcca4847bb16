"""What a fix does, beside the plain model on the same rows, and whether that is convincing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats
from fairsift.data.groups import intersect
from fairsift.data.outcomes import Outcomes
from fairsift.detection import Audit, AuditSettings, audit_outcomes
from fairsift.detection.paired import ONLY_AFTER, ONLY_BEFORE, Paired
from fairsift.detection.tables import FAILING, PASSING
from fairsift.detection.worst import WorstGap, compared, worst_size
from fairsift.fixing.aim import Aim
from fairsift.metrics import EVALUATION, IMPACT_RATIO
from fairsift.metrics.fairness import PARITY
from fairsift.metrics.intervals import interval
from fairsift.metrics.metric import Range
from fairsift.metrics.rates import selection_rate

COLLAPSED, LOSES_SKILL, WIDENS = "collapsed to one decision", "loses most of its skill", "widens the gap"
WIDENS_PARITY, HARMS, WITHIN_NOISE = "widens the gap in acceptance", "harms the worse-off group", "no clear gain"
REVERSES, LEVELS_DOWN = "reverses a gap", "levels down"
# A method with one of these is never recommended.
OBJECTIONS = {
    COLLAPSED: "it gives everyone the same decision",
    LOSES_SKILL: "it loses over half of the model's ability to tell the outcomes apart",
    WIDENS: "it widens the gap",
    WIDENS_PARITY: "it widens the gap in who gets accepted",
    HARMS: "it accepts even fewer of the group that is worse off",
    WITHIN_NOISE: "its gain is too small to tell from chance",
}
NOTICEABLE = 0.02  # a change in a rate or a gap that is worth a remark
_LEAST_GAIN = 0.2  # as a share of the gap
_KEYS = ["attribute", "group", "metric"]


@dataclass(frozen=True, eq=False)
class Effect:
    plain: Audit
    fixed: Audit
    aim: Aim
    outcomes: Outcomes  # the plain model's
    decided: Bools  # the fix's

    @cached_property
    def before(self) -> WorstGap:
        return self.plain.worst_gap(self.aim.metric, self.aim.judged_on)

    @cached_property
    def after(self) -> WorstGap:
        return self.fixed.worst_gap(self.aim.metric, self.aim.judged_on)

    @cached_property
    def gap_change(self) -> Range:
        """The paired interval of the worst gap's size after, less its size before."""
        judged, metric = self.plain.judged(self.aim.judged_on), self.plain.metric(self.aim.metric)
        if not judged:
            return np.nan, np.nan
        draws = [self._draws[attribute.name] for attribute in judged]
        before, after = (worst_size(metric, judged, side) for side in zip(*draws, strict=True))
        return self._interval(self.after.size - self._size_before, after - before)

    def score_change(self, name: str = "accuracy") -> Range:
        """The paired interval of an overall score after, less the same before."""
        before, after = (EVALUATION[name](side.sum(axis=1)) for side in self._draws[self.aim.judged_on[0]])
        return self._interval(self.fixed.overall[name] - self.plain.overall[name], after - before)

    def beside(self, other: "Effect") -> "Effect":
        """With another fix of the same rows in the plain model's place."""
        return replace(self, plain=other.fixed, outcomes=replace(self.outcomes, y_pred=other.decided))

    @cached_property
    def strain(self) -> float:
        return strain_of(self.fixed, self.aim)

    @property
    def is_within_tolerance(self) -> bool:
        """On every metric that is aimed at."""
        return self.strain <= 1

    @cached_property
    def people(self) -> pd.DataFrame:
        """For each group, how many are accepted only with the fix (`gained`), and only without it (`lost`)."""
        tables = []
        for name in dict.fromkeys([*self.aim.judged_on, *self.plain.attributes]):
            before, after = (audit.groups[audit.groups["attribute"] == name] for audit in (self.plain, self.fixed))
            rates = ["selection_rate", "true_positive_rate", "accuracy"]
            moved = self._paired(name).people
            table = before[["attribute", "group", "n"]].assign(gained=moved[:, ONLY_AFTER], lost=moved[:, ONLY_BEFORE])
            tables.append(table.join((after[rates] - before[rates]).add_suffix("_change")))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Every metric and group before and after, and whether the fix `breaks` or `reverses` it."""
        before = self.plain.metrics[[*_KEYS, "value", "status"]].rename(
            columns={"value": "before", "status": "status_before"}
        )
        table = before.merge(self.fixed.metrics[[*_KEYS, "value", "low", "high", "status"]], on=_KEYS)
        table = table.rename(columns={"value": "after"})
        judged = self.plain.judged([*self.plain.attributes, *self.aim.judged_on])
        groups = [(attribute.name, attribute.groups[code]) for attribute, codes in judged.items() for code in codes]
        is_judged = pd.MultiIndex.from_frame(table[_KEYS[:2]]).isin(groups)
        ideal = table["metric"].map({metric.name: metric.ideal for metric in self.plain.audited})
        was, now = table["before"] - ideal, table["after"] - ideal
        is_real = (table["low"] > ideal) | (table["high"] < ideal) | table["status"].isin(FAILING)
        return table.assign(
            breaks=is_judged & table["status_before"].isin(PASSING) & ~table["status"].isin(PASSING),
            reverses=is_judged & (was * now < 0) & (was.abs() > NOTICEABLE) & is_real,
        )

    def metrics_that_it(self, verb: str) -> list[str]:
        """`verb` is "breaks" or "reverses"."""
        return list(self.changes.loc[self.changes[verb], "metric"].unique())

    @cached_property
    def flags(self) -> list[str]:
        if self.fixed.is_constant:
            return [COLLAPSED]
        skill_before, skill_after = (audit.overall["balanced_accuracy"] - 0.5 for audit in (self.plain, self.fixed))
        widens = self.after.size > self._size_before + NOTICEABLE
        is_clear_gain = self.gap_change[1] < 0 and self.after.size <= (1 - _LEAST_GAIN) * self._size_before
        shifts = self._shifts()
        applies = {
            LOSES_SKILL: skill_after < skill_before / 2,
            WIDENS: widens,
            WIDENS_PARITY: not widens and self._widens_parity(),
            HARMS: self._harms_worse_off(),
            WITHIN_NOISE: not widens and not is_clear_gain,
            REVERSES: self.aim.metric in self.metrics_that_it("reverses"),
            LEVELS_DOWN: shifts.max(initial=0) < NOTICEABLE / 2 and shifts.min(initial=0) < -NOTICEABLE,
        }
        return [flag for flag, is_raised in applies.items() if is_raised]

    @property
    def objection(self) -> str | None:
        """In words, the first reason not to recommend it."""
        return next((OBJECTIONS[flag] for flag in self.flags if flag in OBJECTIONS), None)

    @property
    def _size_before(self) -> float:
        """A ratio to a group that is never accepted is undefined, and is the widest gap that there can be."""
        is_infinite = np.isnan(self.before.size) and self.aim.gap is not None and self.aim.gap.metric.is_ratio
        return 1.0 if is_infinite else self.before.size

    def _widens_parity(self) -> bool:
        """At all on the attributes aimed at. On the others, noticeably and to beyond the tolerance."""
        parity = self.plain.metric(PARITY)
        for name in {*self.plain.attributes, *self.aim.judged_on}:
            before, after = (audit.worst(PARITY, name) for audit in (self.plain, self.fixed))
            is_beyond = parity.strain(after, self.plain.tolerances[PARITY]) > 1
            allowed = NOTICEABLE / 2 if name in self.aim.judged_on else NOTICEABLE if is_beyond else np.inf
            if abs(after) > abs(before) + allowed:
                return True
        return False

    def _harms_worse_off(self) -> bool:
        if (gap := self.aim.gap) is None:
            return False
        # By name, since other rows can number an intersection's groups otherwise.
        attributes = (audit.attribute(gap.attribute.name) for audit in (self.plain, self.fixed))
        before, after = (
            selection_rate(attribute.counts[np.equal(attribute.groups, self.aim.sides[0])].sum(axis=0))
            for attribute in attributes
        )
        # For a group that is seldom accepted, even a point is a large loss.
        return bool(before - after > np.minimum(NOTICEABLE, before / 10))

    def _shifts(self) -> Floats:
        """The change in the selection rate of each judged group and reference."""
        shifts = [np.empty(0)]
        for attribute, codes in self.plain.judged(self.aim.judged_on).items():
            change = selection_rate(self.fixed.attribute(attribute.name).counts) - selection_rate(attribute.counts)
            shifts.append(change[[*codes, attribute.reference]])
        return np.concatenate(shifts)

    @cached_property
    def _draws(self) -> dict[str, tuple[Floats, Floats]]:
        return {name: self._paired(name).draws(self.plain.resampler) for name in self.aim.judged_on}

    def _paired(self, name: str) -> Paired:
        columns = self.plain.attribute(name).crossed or (name,)
        attribute = intersect([attribute for attribute in self.outcomes.attributes if attribute.name in columns])
        return Paired.of(self.outcomes, self.decided, attribute)

    def _interval(self, value: float, draws: Floats) -> Range:
        low, high = interval(np.array(value), draws, self.plain.confidence)
        return float(low), float(high)


def strain_of(audit: Audit, aim: Aim) -> float:
    """The furthest that any judged group is from fair, as a share of the limit. Undefined is never within it."""
    strains = [
        metric.strain(compared(metric, attribute, codes, attribute.counts)[2], aim.limits[metric.name])
        for metric in map(audit.metric, aim.limits)
        for attribute, codes in audit.judged(aim.judged_on).items()
    ]
    worst = np.concatenate(strains).max() if strains and not audit.is_constant else np.nan
    return np.inf if np.isnan(worst) else float(worst)


@dataclass(frozen=True, eq=False)
class Bench:
    """Some rows with the plain model's decisions, on which fixes are judged."""

    outcomes: Outcomes
    settings: AuditSettings
    aim: Aim

    @cached_property
    def plain(self) -> Audit:
        return audit_outcomes(self.outcomes, self.settings)

    def judge(self, decided: Bools, scores: Floats | None = None) -> Effect:
        fixed = audit_outcomes(replace(self.outcomes, y_pred=decided, scores=scores), self.settings)
        return Effect(self.plain, fixed, self.aim, self.outcomes, decided)

    def for_trials(self, outcomes: Outcomes) -> "Bench":
        """On other rows, and with only what choosing needs, which is several times quicker."""
        names = dict.fromkeys([*self.aim.limits, PARITY])
        metrics = [self.plain.metric("disparate_impact" if name == IMPACT_RATIO.name else name) for name in names]
        is_crossed = not set(self.aim.judged_on) <= set(self.plain.attributes)
        tolerance = {metric.name: self.plain.tolerances[metric.name] for metric in metrics}
        settings = replace(
            self.settings, metrics=metrics, tolerance=tolerance, intersections=is_crossed, n_resamples=400
        )
        return Bench(replace(outcomes, scores=None, baseline=None, controls=None, time=None), settings, self.aim)
