"""At which cut-off? The gaps at every cut-off of the scores, and calibration by group, as a result."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.detection.counting import SMALL_GROUP
from fairsift.detection.probing.figures import draw_calibration, draw_curves
from fairsift.detection.probing.score_tables import EQUAL_SCORES, MOST_GROUPS, PROBABILITIES, ScoreTables
from fairsift.detection.stories import story_of
from fairsift.errors import amount
from fairsift.metrics.fairness import PARITY
from fairsift.results import Result, Section
from fairsift.results.charts import Figures
from fairsift.results.wording import and_list, quoted
from fairsift.tracking.record import Record, key


@dataclass(frozen=True, repr=False, eq=False)
class ScoreCurves(Result):
    """The scores at every cut-off: `audit.cut_offs`. A cut-off accepts the scores that are at least as favourable.

    Attributes:
        curves: attribute, group, reference, metric, cut_off, value, low, high. The band from low to high holds for
            all of a curve's cut-offs at once.
        largest: The same columns for each curve's largest gap, and `is_clear`.
        roc: attribute, group, false_positive_rate, true_positive_rate.
        calibration: attribute, group, n, score, favorable_rate, in bins of the scores.
        calibration_tests: attribute, group, claim, value, p_value. A small p-value speaks against the claim.

    Example:
        >>> import fairsift
        >>> salary = [*range(30, 80), *range(50, 100)]
        >>> audit = fairsift.audit(None, None, sensitive_features=["f"] * 50 + ["m"] * 50, y_score=salary)
        >>> audit.cut_offs.largest["value"].round(2).tolist()
        [0.4]
    """

    source: ScoreTables
    roc: pd.DataFrame
    leading: str | None  # the attribute of the audit's headline

    section = Section("cut_offs", "At every cut-off", None, "detection/probing/score_curves.html")

    @property
    def curves(self) -> pd.DataFrame:
        return self.source.curves

    @property
    def largest(self) -> pd.DataFrame:
        return self.source.largest

    @property
    def calibration(self) -> pd.DataFrame:
        return self.source.calibration

    @property
    def calibration_tests(self) -> pd.DataFrame:
        return self.source.calibration_tests

    @property
    def verdict(self) -> str:
        if (row := self._lead) is None:
            return f"Curves need the scores of {SMALL_GROUP} rows in a group and in its reference."
        if not row.value:
            return "The groups are accepted equally often at every cut-off."
        behind, ahead = (row.group, row.reference) if row.value < 0 else (row.reference, row.group)
        subject = story_of(self.source.audit.metric(row.metric)).subject
        text = (
            f"The gap in {subject} is widest at a cut-off of {_in_figures(row.cut_off)}, where {quoted(behind)} by "
            f"{row.attribute} is {abs(100 * row.value):.1f} points behind {quoted(ahead)}."
        )
        if row.is_clear:
            return f"{text} That is past the limit, and too large to put down to chance."
        return f"{text} At no cut-off is a gap clearly past its limit."

    @cached_property
    def remarks(self) -> list[str]:
        """What the tests of calibration say, and which groups have no curve."""
        tests, lines = self.calibration_tests.dropna(subset="p_value"), []
        failed = tests[tests["p_value"] <= 1 - self.source.audit.confidence]
        for row in failed[failed["claim"] == EQUAL_SCORES].itertuples():
            lines.append(
                f"A score does not mean the same for {quoted(row.group)} by {row.attribute} as for the reference. At "
                f"equal scores, a favourable true outcome is {abs(100 * row.value):.1f} points "
                f"{'more' if row.value > 0 else 'less'} common in this group, on average."
            )
        if not lines and (tests["claim"] == EQUAL_SCORES).any():
            lines.append("At equal scores, the groups' true outcomes differ by no more than chance would explain.")
        if groups := [quoted(group) for group in failed.loc[failed["claim"] == PROBABILITIES, "group"]]:
            named = and_list(groups) if len(groups) <= 4 else amount(len(groups), "group")
            lines.append(f"If the scores are meant as probabilities, they do not match the true outcomes of {named}.")
        elif (tests["claim"] == PROBABILITIES).any():
            lines.append(
                "As probabilities, the scores match each group's true outcomes, as far as these rows can tell."
            )
        if left_out := self.source.n_left_out:
            lines.append(
                f"No curve for {amount(left_out, 'group')}: only an attribute's {MOST_GROUPS} largest have one, "
                f"if they have {SMALL_GROUP} rows."
            )
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in ("curves", "largest", "roc", "calibration", "calibration_tests")}

    def details(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "remarks": self.remarks, "probabilities": self.source.are_probabilities}

    def draw(self) -> Figures:
        """For one attribute, since every run has this section and drawing is slow."""
        return self._figures([self._lead.attribute] if self._lead else [])

    def draw_tables(self) -> Figures:
        return self._figures([name for name in self.largest["attribute"].unique() if name != self._lead.attribute])

    def record(self) -> Record:
        metrics: dict[str, float] = {}
        for metric, rows in self.largest.groupby("metric"):
            widest = rows.loc[rows["value"].abs().idxmax()]
            metrics |= {
                key("cut_offs", metric, "gap"): abs(widest["value"]),
                key("cut_offs", metric, "at"): widest["cut_off"],
            }
        tests = self.calibration_tests
        if len(p_values := tests.loc[tests["claim"] == EQUAL_SCORES, "p_value"]):
            metrics["cut_offs/calibration_p_value"] = p_values.min()
        return Record(metrics=metrics)

    @cached_property
    def _lead(self) -> Any:
        """The row that the verdict tells. A small group's noise does not rank high."""

        def interest(row: Any) -> tuple[bool, bool, bool, float]:
            return row.is_clear, row.metric == PARITY, row.attribute == self.leading, max(row.low, -row.high)

        return max(self.largest.itertuples(), key=interest, default=None)

    def _figures(self, attributes: list[str]) -> Figures:
        audit, is_turned = self.source.audit, self.source.outcomes.scores_turned
        for attribute in attributes:
            number = audit.attributes.index(attribute) + 1
            curves, largest, bins = (
                t[t["attribute"] == attribute] for t in (self.curves, self.largest, self.calibration)
            )
            sure_sizes = np.maximum(largest["low"], -largest["high"]).groupby(largest["group"]).max()
            groups = list(sure_sizes.sort_values(ascending=False, kind="stable").index)
            yield f"gaps_{number}", draw_curves(curves, groups, audit.tolerances, is_turned=is_turned)
            if len(bins):
                diagonal = (-1 if is_turned else 1) * self.source.are_probabilities
                yield f"calibration_{number}", draw_calibration(bins, [curves["reference"].iloc[0], *groups], diagonal)


def _in_figures(cut_off: float) -> str:
    return f"{cut_off:,.0f}" if abs(cut_off) >= 1000 else f"{cut_off:.4g}"
