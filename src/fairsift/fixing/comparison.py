"""Mitigations beside the plain model, on rows that no fitting or tuning saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.detection import Audit
from fairsift.detection.findings import SMALL_GROUP
from fairsift.detection.tables import FAILS, OVERALL
from fairsift.fixing.figures import figures
from fairsift.metrics import METRICS
from fairsift.metrics.sets import fame
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures

PLAIN = "none"
SCORES = ("accuracy", "balanced_accuracy", "f1", "roc_auc")
_KEYS = ["attribute", "group", "metric"]
_INTERVAL = {"": "value", "_low": "low", "_high": "high"}
_NEARLY_AS_FAIR = 0.5  # in tolerances
_NOTICEABLE = 0.02  # a change in a rate or gap that is worth a remark


@dataclass(frozen=True)
class Attempt:
    """One method, fitted and audited, or the error that stopped it."""

    method: str
    needs_sensitive: bool  # at decision time
    audit: Audit | None = None
    model: Any = None
    feasible: bool = True
    notes: tuple[str, ...] = ()
    error: str | None = None
    seconds: float = 0.0
    frontier: pd.DataFrame | None = None
    thresholds: Mapping[str, float] | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    plain: Audit
    attempts: tuple[Attempt, ...]
    constraints: dict[str, tuple[float, float]]  # the metrics aimed at, the most pressing first
    attributes: tuple[str, ...]  # those mitigated against
    clusters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    group_is_feature: bool = False  # then even a method that needs no group reads it
    is_named: bool = False  # the user asked for the one method that was tried

    section = Section("mitigation", "Mitigation", "What to do", "fixing/comparison.html")

    @property
    def audits(self) -> dict[str, Audit]:
        return {PLAIN: self.plain} | {a.method: a.audit for a in self.attempts if a.audit is not None}

    @property
    def lead_metric(self) -> str:
        return next(iter(self.constraints))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each method, the plain model first.

        `gap` is the worst group's distance from the ideal on the lead metric. `unfairness` is that distance
        in tolerances, averaged over the metrics aimed at, so that 1 is the edge of what counts as fair.
        """
        records = []
        for attempt in (Attempt(PLAIN, False, self.plain), *self.attempts):
            record: dict[str, Any] = {"method": attempt.method, "needs_sensitive": attempt.needs_sensitive}
            if (audit := attempt.audit) is not None:
                overall = audit.evaluation[audit.evaluation["attribute"] == OVERALL].set_index("metric")
                for name in SCORES:
                    record |= {f"{name}{end}": overall.at[name, part] for end, part in _INTERVAL.items()}
                distances = [self._distances(audit, name) for name in self.constraints]
                record |= {f"gap{end}": value for end, value in zip(_INTERVAL, self._gap(audit), strict=True)}
                record["unfairness"] = float(np.mean([own.max() for own in distances]))
                is_within = bool(max(own.max() for own in distances) <= 1 + 1e-9)
                record["within_tolerance"] = is_within and not audit.is_constant
            flags = self._flags(attempt)
            records.append(record | {"feasible": attempt.feasible, "flags": ", ".join(flags), "error": attempt.error})
        return pd.DataFrame(records)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Before and after for every metric and group, with the representative that stands for the metric."""
        owners = {member: owner for owner, members in self.clusters.items() for member in (owner, *members)}
        before = self.plain.metrics[[*_KEYS, "value", "status"]].rename(
            columns={"value": "before", "status": "status_before"}
        )
        tables = [
            before.merge(audit.metrics[[*_KEYS, "value", "low", "high", "status"]], on=_KEYS)
            .rename(columns={"value": "after"})
            .assign(method=method, representative=lambda table: table["metric"].map(owners))
            for method, audit in self.audits.items()
            if method != PLAIN
        ]
        columns = ["method", *_KEYS, "representative", "before", "status_before", "after", "low", "high", "status"]
        return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)

    @cached_property
    def gains(self) -> pd.DataFrame:
        """What each group gains or loses. A gap closed by losses alone is levelling down."""
        rates = ["selection_rate", "true_positive_rate", "accuracy"]
        before = self.plain.groups
        tables = [
            before[["attribute", "group", "n"]]
            .assign(method=method)
            .join((audit.groups[rates] - before[rates]).add_suffix("_change"))
            for method, audit in self.audits.items()
            if method != PLAIN
        ]
        columns = ["method", "attribute", "group", "n", *(f"{rate}_change" for rate in rates)]
        return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)

    @cached_property
    def recommended(self) -> dict[str, str | None]:
        """The best method where the sensitive attribute may be used in a decision, and where it may not."""
        rows = self.summary.iloc[1:]
        rows = rows[rows["error"].isna() & ~rows["flags"].str.contains("collapsed")]
        rows = rows[rows["unfairness"] < self.summary.at[0, "unfairness"]]
        if not (self.plain.metrics["status"] == FAILS).any():  # with no clear gap, a fix can only add noise
            rows = rows.iloc[:0]
        rows = rows[~rows["flags"].str.contains("widens")]
        return {"with_sensitive": _best(rows), "without_sensitive": _best(rows[~rows["needs_sensitive"]])}

    @property
    def shipped(self) -> Attempt | None:
        """The run's own model: the method that the user named, or else the recommended one."""
        wanted = self.attempts[0].method if self.is_named else self.recommended["with_sensitive"]
        return next((attempt for attempt in self.attempts if attempt.method == wanted), None)

    @property
    def verdict(self) -> str:
        best, blind = self.recommended.values()
        if self.plain.is_constant:
            return "The plain model gives every row the same decision. Train a better one before judging a fix."
        if self.summary.at[0, "within_tolerance"]:
            best, text = PLAIN, f"The plain model is already within the tolerance on {', '.join(self.constraints)}."
        elif best is None:
            return "No mitigation tried was fairer than the plain model on the test rows."
        else:
            text = f"Recommended fix: {self._describe(best)}"
            if blind not in (None, best):
                text += f" Where that is not allowed: {self._describe(str(blind))}"
        if (self.plain.groups["attribute"].isin(self.attributes) & (self.plain.groups["n"] < SMALL_GROUP)).any():
            text += f" Groups with under {SMALL_GROUP} test rows are too small to judge."
        rows = self.audits[best].metrics
        failing = rows.loc[(rows["status"] == FAILS) & rows["attribute"].isin(self.attributes), "metric"].unique()
        if len(failing):
            more = f" and {len(failing) - 1} more" if len(failing) > 1 else ""
            text += f" With {'it' if best == PLAIN else best}, {max(failing, key=fame)}{more} would still fail."
        return text

    @property
    def remarks(self) -> list[str]:
        """The comparison's notes, and each method's notes or error."""
        own = [f"{a.method}: {text}" for a in self.attempts for text in (*a.notes, a.error) if text]
        return [*self.notes, *own]

    def draw(self) -> Figures:
        return figures(self)

    def printed(self) -> Printed:
        return [
            self.summary[["method", "accuracy", "balanced_accuracy", "gap", "needs_sensitive", "flags"]],
            *self.remarks,
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        frontier = next((a.frontier for a in self.attempts if a.frontier is not None), pd.DataFrame())
        return {"summary": self.summary, "changes": self.changes, "gains": self.gains, "frontier": frontier}

    def details(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "constraints": self.constraints,
            "recommended": self.recommended,
            "notes": self.notes,
        }

    def records(self) -> list[dict[str, Any]]:
        """One for each method, for result.json."""
        return [
            row
            | {
                "notes": a.notes,
                "seconds": a.seconds,
                "thresholds": a.thresholds,
                "metrics": [] if a.audit is None else a.audit.metrics,
            }
            for a, row in zip(self.attempts, self.summary.iloc[1:].to_dict("records"), strict=True)
        ]

    def _describe(self, method: str) -> str:
        rows = self.summary.set_index("method")
        before, after = rows.loc[PLAIN], rows.loc[method]
        text = (
            f"{method}. It takes the worst {self.lead_metric} gap from {before['gap']:.3f} to {after['gap']:.3f}, "
            f"and accuracy from {before['accuracy']:.1%} to {after['accuracy']:.1%}."
        )
        if not after["within_tolerance"]:
            text += " Some groups stay beyond the tolerance."
        if after["flags"]:
            text += f" Beware: {after['flags']}."
        if after["needs_sensitive"]:
            text += " It uses each person's group in the decision."
        elif self.group_is_feature:
            text += " As trained here, it still reads each person's group as a feature."
        return text

    @cached_property
    def _judged(self) -> pd.MultiIndex:
        """The groups with enough test rows to rank methods on, if there are any."""
        groups = self.plain.groups[
            self.plain.groups["attribute"].isin(self.attributes) & ~self.plain.groups["is_reference"]
        ]
        return pd.MultiIndex.from_frame(groups[groups["n"] >= min(SMALL_GROUP, groups["n"].max())][_KEYS[:2]])

    def _rows(self, audit: Audit, name: str) -> pd.DataFrame:
        return audit.metrics[audit.metrics["metric"] == name].set_index(_KEYS[:2]).loc[self._judged]

    def _distances(self, audit: Audit, name: str) -> np.ndarray:
        """Each group's distance from the ideal, in tolerances. Undefined is never fair, so it is infinite."""
        offsets = self._rows(audit, name)["value"].to_numpy() - METRICS[name].ideal
        low, high = np.subtract(audit.tolerances[name], METRICS[name].ideal)
        return np.nan_to_num(np.abs(offsets) / np.maximum(np.where(offsets < 0, -low, high), 1e-9), nan=np.inf)

    def _gap(self, audit: Audit) -> tuple[float, float, float]:
        """The worst group's distance from the ideal on the lead metric, and its interval."""
        offsets = self._rows(audit, self.lead_metric)[["value", "low", "high"]] - METRICS[self.lead_metric].ideal
        value, low, high = offsets.to_numpy()[np.abs(offsets["value"].to_numpy()).argmax()]
        return abs(value), np.max([0, low, -high]), np.max([-low, high])

    def _flags(self, attempt: Attempt) -> list[str]:
        if attempt.audit is None:
            return ["failed"]
        if attempt.audit.is_constant:
            return ["collapsed to one decision"]
        if attempt.method == PLAIN:
            return []
        ideal = METRICS[self.lead_metric].ideal
        before, after = (self._rows(audit, self.lead_metric) for audit in (self.plain, attempt.audit))
        was, now = before["value"] - ideal, after["value"] - ideal
        is_real = (after["low"] > ideal) | (after["high"] < ideal)
        gains = self.gains[self.gains["method"] == attempt.method].set_index(_KEYS[:2])["selection_rate_change"]
        gains = gains[
            [*self._judged, *((a.name, a.groups[a.reference]) for a in self.plain.counts if a.name in self.attributes)]
        ]
        found = {
            "infeasible": not attempt.feasible,
            "widens the gap": now.abs().max() > was.abs().max() + _NOTICEABLE,
            "reverses a gap": ((was * now < 0) & is_real & (was.abs() > _NOTICEABLE)).any(),
            "levels down": gains.max() < _NOTICEABLE / 2 and gains.min() < -_NOTICEABLE,
        }
        return [flag for flag, applies in found.items() if applies]


def _best(rows: pd.DataFrame) -> str | None:
    """The most accurate of the methods within the tolerance, or failing any, of those about as fair as the fairest."""
    if rows.empty:
        return None
    within = rows["within_tolerance"].astype(bool)
    fair = rows[within if within.any() else rows["unfairness"] <= rows["unfairness"].min() + _NEARLY_AS_FAIR]
    return str(fair.at[fair["balanced_accuracy"].idxmax(), "method"])
