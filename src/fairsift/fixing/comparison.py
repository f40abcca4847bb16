"""Fixes beside the plain model, on rows that no fitting saw: which is recommended, and which is saved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairsift.detection import Audit
from fairsift.detection.tables import OVERALL
from fairsift.fixing.aim import Aim
from fairsift.fixing.attempt import PLAIN, Attempt
from fairsift.fixing.effect import COLLAPSED, Effect
from fairsift.fixing.figures import draw_methods
from fairsift.fixing.telling import effect_in_words
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.results.wording import short_metric
from fairsift.tracking.record import Record, key

SCORES = ("accuracy", "balanced_accuracy", "f1", "roc_auc")
_LOGGED = (
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "average_odds_difference",
)
_NEARLY_AS_FAIR = 0.05  # in the size of the gap
_NO_GAP = "no gap is established, so a fix would only chase chance"


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """The mitigation stage of `fairsift.run`.

    Attributes:
        verdict: What to do, what it costs, and which model is saved.
        summary: One row for each method, the plain model ("none") first, with the reason for or against it.
        changes: Every metric and group before and after, and whether a method breaks or reverses it.
        gains: Who gains and who loses, in people.
        recommended: The best method "with_sensitive" columns at decision time, and "without_sensitive".
        saved: The name of the method whose model is shipped.
    """

    plain: Audit
    attempts: tuple[Attempt, ...]
    aim: Aim
    is_named: bool = False  # the user asked for the one method that was tried, and gets it whatever it does
    notes: tuple[str, ...] = ()
    group_is_feature: bool = False  # then even a method that needs no group reads it

    section = Section("mitigation", "The fix", "What to do", "fixing/comparison.html")

    @property
    def effects(self) -> dict[str, Effect]:
        return {attempt.method: attempt.effect for attempt in self.attempts if attempt.effect}

    @property
    def audits(self) -> dict[str, Audit]:
        return {PLAIN: self.plain} | {method: effect.fixed for method, effect in self.effects.items()}

    @cached_property
    def recommended(self) -> dict[str, str | None]:
        convincing = [attempt for attempt in self.attempts if self.aim.gap and not attempt.objection]
        blind = [attempt for attempt in convincing if not attempt.needs_sensitive]
        return {"with_sensitive": self._best(convincing), "without_sensitive": self._best(blind)}

    @property
    def shipped(self) -> Attempt | None:
        """The method that the user named, or else the recommended one. None for the plain model."""
        wanted = self.attempts[0].method if self.is_named else self.recommended["with_sensitive"]
        return next((attempt for attempt in self.attempts if attempt.method == wanted), None)

    @property
    def saved(self) -> str:
        return self.shipped.method if self.shipped else PLAIN

    @property
    def verdict(self) -> str:
        shipped, best = self.shipped, self.recommended["with_sensitive"]
        if shipped and best:
            return f"Recommended fix: {shipped.title}. {self._describe(shipped)} This is the model that is saved."
        if shipped:
            return (
                f"The fix that you named ({shipped.title}) is saved, but it is not recommended: {self._why(shipped)}. "
                f"{self._describe(shipped)}"
            )
        if self.plain.is_constant:
            advice = "The plain model gives every row the same decision. Train a better one before judging a fix."
        elif self.aim.gap is None:
            advice = f"No fix is recommended: {_NO_GAP}."
        elif len(self.attempts) == 1:
            advice = (
                f"No convincing alternative was found. With {self.attempts[0].title}, {self.attempts[0].objection}."
            )
        else:
            advice = "No convincing alternative was found: no method clearly narrows the gap without doing harm."
        return f"{advice} The model is saved as it is."

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`gap` is the size of the worst gap on the metric that is aimed at."""
        plain = {"method": PLAIN, "needs_sensitive": False, **self._figures(self.plain), "feasible": True}
        strain = self.plain.metric(self.aim.metric).strain(
            self.plain.worst(self.aim.metric, self.aim.judged_on), self.plain.tolerances[self.aim.metric]
        )
        texts = {"flags": COLLAPSED * self.plain.is_constant, "breaks": "", "reverses": "", "why": ""}
        return pd.DataFrame([plain | {"within_tolerance": bool(strain <= 1)} | texts, *map(self._row, self.attempts)])

    @cached_property
    def changes(self) -> pd.DataFrame:
        return _stacked({method: effect.changes for method, effect in self.effects.items()})

    @cached_property
    def gains(self) -> pd.DataFrame:
        return _stacked({method: effect.people for method, effect in self.effects.items()})

    @property
    def remarks(self) -> list[str]:
        """The comparison's notes, and each method's notes, error and side effects."""
        lines = list(self.notes)
        for attempt in self.attempts:
            lines += [f"{attempt.method}: {text}" for text in (*attempt.notes, attempt.error) if text]
            for verb in ("breaks", "reverses"):
                if attempt.effect and (names := attempt.effect.metrics_that_it(verb)):
                    lines.append(f"{attempt.method} {verb} {', '.join(names)}.")
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        frontier = next((a.frontier for a in self.attempts if a.frontier is not None), pd.DataFrame())
        return {"summary": self.summary, "changes": self.changes, "gains": self.gains, "frontier": frontier}

    def details(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "metric": self.aim.metric,
            "constraints": self.aim.constraints,
            "attributes": self.aim.attributes,
            "recommended": self.recommended,
            "saved": self.saved,
            "notes": self.notes,
        }

    def entries(self) -> dict[str, Any]:
        methods = [
            row
            | {"notes": attempt.notes, "seconds": attempt.seconds, "thresholds": attempt.thresholds}
            | {"metrics": attempt.effect.fixed.metrics if attempt.effect else []}
            for attempt, row in zip(self.attempts, self.summary.iloc[1:].to_dict("records"), strict=True)
        ]
        return {"mitigation": methods, "mitigation_comparison": self.to_dict()}

    def draw(self) -> Figures:
        if self.effects:
            rows = self.summary[self.summary["method"].isin(self.audits)]
            # The frontier is on a scale of its own unless a single difference is bounded.
            is_alike = (
                list(self.aim.constraints) == [self.aim.metric] and not self.plain.metric(self.aim.metric).is_ratio
            )
            frontier = self.tables()["frontier"] if is_alike else pd.DataFrame()
            yield from draw_methods(rows, self.saved, short_metric(self.aim.metric), frontier, self.plain.confidence)

    def printed(self) -> Printed:
        if not self.attempts:
            return []
        shares = {name: self.summary[name].map("{:.1%}".format, na_action="ignore") for name in SCORES[:2]}
        return [self.summary[["method"]].assign(**shares).join(self.summary[["gap", "flags"]]), *self.remarks]

    def record(self) -> Record:
        metrics: dict[str, float] = {}
        for method, audit in self.audits.items():
            metrics |= {key("mitigation", method, name): audit.overall[name] for name in SCORES}
            metrics[key("mitigation", method, "gap")] = audit.worst_gap(self.aim.metric, self.aim.judged_on).size
            for attribute in audit.attributes:
                metrics |= {
                    key("mitigation", method, name, attribute): audit.worst(name, attribute) for name in _LOGGED
                }
        children = [attempt.record() for attempt in self.attempts] if len(self.attempts) > 1 else []
        return Record(tags={"shipped": self.saved}, metrics=metrics, children=children)

    def _best(self, attempts: list[Attempt]) -> str | None:
        """The highest balanced accuracy within the tolerance, or else among those near the fairest."""
        effects = {attempt.method: self.effects[attempt.method] for attempt in attempts}
        fairest = min((effect.after.size for effect in effects.values()), default=0)
        fair = [method for method, effect in effects.items() if effect.is_within_tolerance] or [
            method for method, effect in effects.items() if effect.after.size <= fairest + _NEARLY_AS_FAIR
        ]
        return max(fair, key=lambda method: effects[method].fixed.overall["balanced_accuracy"], default=None)

    def _why(self, attempt: Attempt) -> str:
        """The reason for or against recommending it."""
        best = self.recommended["with_sensitive"]
        if self.aim.gap is None:
            return _NO_GAP
        if attempt.objection or best is None:
            return str(attempt.objection)
        is_within = self.effects[attempt.method].is_within_tolerance
        if attempt.method == best:
            peers = "that bring the gap within the limit" if is_within else "that narrow the gap most"
            return f"recommended: of the methods {peers}, it has the highest balanced accuracy"
        if self.effects[best].is_within_tolerance and not is_within:
            return "it leaves a gap past the limit"
        is_sharper = (
            self.audits[attempt.method].overall["balanced_accuracy"] > self.audits[best].overall["balanced_accuracy"]
        )
        return (
            f"it leaves a wider gap than {best}"
            if is_sharper
            else f"its balanced accuracy is lower than that of {best}"
        )

    def _describe(self, attempt: Attempt) -> str:
        text = effect_in_words(self.effects[attempt.method])
        if attempt.needs_sensitive:
            return f"{text} It uses each person's group in the decision, which some laws forbid."
        return text + " As trained here, it still reads each person's group as a feature." * self.group_is_feature

    def _figures(self, audit: Audit) -> dict[str, float]:
        overall = audit.evaluation[audit.evaluation["attribute"] == OVERALL].set_index("metric")
        ends = {"": "value", "_low": "low", "_high": "high"}
        gap = audit.worst_gap(self.aim.metric, self.aim.judged_on)
        scores = {f"{name}{end}": overall.at[name, column] for name in SCORES for end, column in ends.items()}
        return scores | {"gap": gap.size, "gap_low": gap.low, "gap_high": gap.high}

    def _row(self, attempt: Attempt) -> dict[str, Any]:
        row = {"method": attempt.method, "needs_sensitive": attempt.needs_sensitive, "feasible": attempt.feasible}
        row |= {"flags": ", ".join(attempt.flags), "why": self._why(attempt), "error": attempt.error}
        if (effect := attempt.effect) is None:
            return row
        intervals = {"gap_change": effect.gap_change, "accuracy_change": effect.score_change()}
        return (
            row
            | self._figures(effect.fixed)
            | {
                f"{name}_{end}": at
                for name, ends in intervals.items()
                for end, at in zip(("low", "high"), ends, strict=True)
            }
            | {verb: ", ".join(effect.metrics_that_it(verb)) for verb in ("breaks", "reverses")}
            | {"within_tolerance": effect.is_within_tolerance}
        )


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame(columns=["method", "attribute", "group"])
    return pd.concat(tables, names=["method"]).reset_index(level=0).reset_index(drop=True)
