"""Fixes beside the plain model, on rows that no fitting saw: which is recommended, and which is saved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairsift.detection import Audit
from fairsift.detection.tables import OVERALL
from fairsift.fixing.aim import Aim
from fairsift.fixing.attempt import PLAIN, Attempt
from fairsift.fixing.choice import Choice
from fairsift.fixing.effect import COLLAPSED, Effect, strain_of
from fairsift.fixing.figures import draw_methods, draw_trials
from fairsift.fixing.verdict import NO_GAP, about_fix, about_no_fix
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


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """The mitigation stage of `fairsift.run`.

    Attributes:
        verdict: What to do, what it costs, and which model is saved.
        search: Every candidate as it did on the training rows, with the one that was chosen and the reasons.
        summary: On the test rows, one row for each method, the plain model ("none") first.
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
    exposed: tuple[str, ...] = ()  # the sensitive columns that the plain model reads
    choice: Choice | None = None  # made on the training rows
    obstacle: str | None = None  # why no alternative could be trained

    section = Section("mitigation", "The fix", "What to do", "fixing/comparison.html")

    @property
    def is_search(self) -> bool:
        return bool(self.choice and self.choice.takes_simplest)

    @property
    def effects(self) -> dict[str, Effect]:
        return {attempt.method: attempt.effect for attempt in self.attempts if attempt.effect}

    @property
    def audits(self) -> dict[str, Audit]:
        return {PLAIN: self.plain} | {method: effect.fixed for method, effect in self.effects.items()}

    @cached_property
    def recommended(self) -> dict[str, str | None]:
        """The test rows can only confirm or reject what the training rows chose."""
        recommended = {}
        for name, allow_sensitive in (("with_sensitive", True), ("without_sensitive", False)):
            picked = self.attempts[0] if self.is_named else None
            if self.choice:
                picked = self.tested(self.choice.pick(allow_sensitive and not self.choice.takes_simplest))
            is_sound = picked and self.aim.gap and not picked.objection
            recommended[name] = (
                picked.method if picked and is_sound and (allow_sensitive or not picked.needs_sensitive) else None
            )
        return recommended

    @cached_property
    def shipped(self) -> Attempt | None:
        """The method that the user named, or else the recommended one. None for the plain model."""
        if self.is_named:
            return self.attempts[0]
        chosen = self.tested(self.choice.chosen) if self.choice else None
        return None if chosen is None or chosen.objection else chosen

    def tested(self, trial: Attempt | None) -> Attempt | None:
        """The same method, as it did on the test rows."""
        return next((attempt for attempt in self.attempts if trial and attempt.method == trial.method), None)

    @property
    def saved(self) -> str:
        return self.shipped.method if self.shipped else PLAIN

    @property
    def verdict(self) -> str:
        if self.shipped:
            return about_fix(self.shipped, self.attempts, self.aim, self.choice, self.exposed)
        return about_no_fix(self.plain, self.attempts, self.aim, self.choice, self.exposed, self.obstacle)

    @cached_property
    def search(self) -> pd.DataFrame:
        return self.choice.table() if self.choice else pd.DataFrame()

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`gap` is the size of the worst gap on the metric that is aimed at."""
        plain = {"method": PLAIN, "needs_sensitive": False, **self._figures(self.plain), "feasible": True}
        strain = strain_of(self.plain, self.aim)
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
        if self.choice and self.is_search:
            lines += [f"{trial.method}: {trial.error}" for trial in self.choice.trials if trial.error]
        for attempt in self.attempts:
            lines += [f"{attempt.method}: {text}" for text in (*attempt.notes, attempt.error) if text]
            for verb in ("breaks", "reverses"):
                if attempt.effect and (names := attempt.effect.metrics_that_it(verb)):
                    lines.append(f"{attempt.method} {verb} {', '.join(names)}.")
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        frontier = next((a.frontier for a in self.attempts if a.frontier is not None), pd.DataFrame())
        tables = {"summary": self.summary, "changes": self.changes, "gains": self.gains, "frontier": frontier}
        return tables | {"search": self.search}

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
            | {"title": attempt.title, "dropped": attempt.dropped}
            | {"notes": attempt.notes, "seconds": attempt.seconds, "thresholds": attempt.thresholds}
            | {"metrics": attempt.effect.fixed.metrics if attempt.effect else []}
            for attempt, row in zip(self.attempts, self.summary.iloc[1:].to_dict("records"), strict=True)
        ]
        return {"mitigation": methods, "mitigation_comparison": self.to_dict()}

    def draw(self) -> Figures:
        if self.choice:
            metric = self.plain.metric(self.aim.metric)
            yield from draw_trials(self.search.dropna(subset="accuracy"), metric, self.aim.limits[metric.name])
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
        tested = [self.summary[["method"]].assign(**shares).join(self.summary[["gap", "flags"]]), *self.remarks]
        if not self.is_search:
            return tested
        trials = self.search.assign(accuracy=self.search["accuracy"].map("{:.1%}".format, na_action="ignore"))
        return [
            "Tried on the training rows:",
            trials[["candidate", "accuracy", "gap", "chosen"]],
            "On the test rows:",
            *tested,
        ]

    def record(self) -> Record:
        metrics: dict[str, float] = {}
        for method, audit in self.audits.items():
            metrics |= {key("mitigation", method, name): audit.overall[name] for name in SCORES}
            metrics[key("mitigation", method, "gap")] = audit.worst_gap(self.aim.metric, self.aim.judged_on).size
            for attribute in audit.attributes:
                metrics |= {
                    key("mitigation", method, name, attribute): audit.worst(name, attribute) for name in _LOGGED
                }
        children = (
            [attempt.record() for attempt in self.attempts] if len(self.attempts) > 1 and not self.is_search else []
        )
        tags, trials = {"shipped": self.saved}, self.search.to_dict("records")
        if self.choice and (chosen := self.choice.chosen):
            tags["chosen"] = chosen.title
        # A step is a row of the table, in which the plain model is 0.
        steps = [
            (key("search", name), trial[name], step)
            for step, trial in enumerate(trials)
            for name in ("accuracy", "balanced_accuracy", "gap")
            if pd.notna(trial[name])
        ]
        return Record(tags=tags, metrics=metrics, steps=steps, children=children)

    def why(self, attempt: Attempt) -> str:
        """The reason for or against recommending it."""
        if self.aim.gap is None:
            return NO_GAP
        if self.choice is None:
            return attempt.objection or ("it clearly narrows the gap" if self.is_named else "it is only for comparison")
        if attempt is self.tested(chosen := self.choice.chosen) and chosen:
            if attempt.objection:
                return f"it was chosen on the training rows, but on the test rows {attempt.objection}"
            return f"{self.choice.why(chosen)}, and the test rows confirm the gain"
        trial = next(trial for trial in self.choice.trials if trial.method == attempt.method)
        return (
            self.choice.why(trial)
            if trial.needs_sensitive > self.choice.allow_sensitive
            else f"on the training rows, {self.choice.why(trial)}"
        )

    def _figures(self, audit: Audit) -> dict[str, float]:
        overall = audit.evaluation[audit.evaluation["attribute"] == OVERALL].set_index("metric")
        ends = {"": "value", "_low": "low", "_high": "high"}
        gap = audit.worst_gap(self.aim.metric, self.aim.judged_on)
        scores = {f"{name}{end}": overall.at[name, column] for name in SCORES for end, column in ends.items()}
        return scores | {"gap": gap.size, "gap_low": gap.low, "gap_high": gap.high}

    def _row(self, attempt: Attempt) -> dict[str, Any]:
        row = {"method": attempt.method, "needs_sensitive": attempt.needs_sensitive, "feasible": attempt.feasible}
        row |= {"flags": ", ".join(attempt.flags), "why": self.why(attempt), "error": attempt.error}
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
