"""Selection rates and impact ratios, laid out as New York City's Local Law 144 asks of a bias audit."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from fairsift.detection.counting import FEWEST_SHOWN
from fairsift.detection.impact import NOT_KNOWN, RARE
from fairsift.detection.result import Audit
from fairsift.results import Printed, Result, Section
from fairsift.results.wording import percent

_TOO_FEW = "under five people, so only the size is shown"
_MOST_PRINTED = 4  # tables


@dataclass(frozen=True, repr=False, eq=False)
class HiringAudit(Result):
    """An audit's impact ratios, ready to hand over. They are figures, not a finding of legal compliance.

    Args:
        audit: What `fairsift.audit` returned. Give it sex and race, and their crossing is there too.
        bases: "decisions" for selection rates, and "scores" for the share that scores better than the median.
            By default, each that the audit was given.
        dropped_rows: Applicants who are not in the figures, by reason.
        date: The date of the audit. By default today.

    Attributes:
        categories: basis, attribute, group, applicants, selected, rate, impact_ratio, note.
        not_known: For each attribute, the number of applicants who are in no known category.
        left_out: The categories under 2%, which are never the highest rate in a ratio.

    Example:
        >>> import fairsift
        >>> from fairsift.detection import HiringAudit
        >>> sex = {"sex": ["male", "male", "female", "female"]}
        >>> audit = fairsift.audit(None, [1, 0, 1, 0], sensitive_features=sex, counts=[60, 40, 30, 70])
        >>> HiringAudit(audit).categories["impact_ratio"].tolist()
        [0.5, 1.0]
    """

    audit: Audit
    bases: tuple[str, ...] = ()
    dropped_rows: Mapping[str, int] = field(default_factory=dict)
    date: datetime.date = field(default_factory=datetime.date.today)

    section = Section("hiring", "Impact ratios for a hiring audit", None, "detection/hiring.html")

    @cached_property
    def _impact(self) -> pd.DataFrame:
        impact, cut_offs = self.audit.impact, self.audit.cut_offs
        has_decisions = not (cut_offs and cut_offs.source.outcomes.is_cut_at_median)
        return impact[impact["basis"].isin(self.bases or ["scores", *["decisions"] * has_decisions])]

    @cached_property
    def categories(self) -> pd.DataFrame:
        rows = self._impact[self._impact["note"] != NOT_KNOWN].reset_index(drop=True)
        is_tiny = rows["n"] < FEWEST_SHOWN
        rows = rows.astype({"selected": "Int64"})
        figures = {name: rows[name].mask(is_tiny) for name in ("selected", "rate", "impact_ratio")}
        return rows.assign(**figures, note=rows["note"].mask(is_tiny, _TOO_FEW)).rename(columns={"n": "applicants"})

    @cached_property
    def not_known(self) -> dict[str, int]:
        return {a.name: int(a.sizes[list(a.unknown)].sum()) for a in self.audit.counts}

    @property
    def left_out(self) -> pd.DataFrame:
        return self.categories[self.categories["note"].isin([RARE, _TOO_FEW])]

    @property
    def applicants(self) -> int:
        return int(self.audit.counts[0].sizes.sum())

    @property
    def verdict(self) -> str:
        opening = f"{self.applicants:,} applicants, audited on {self.date.isoformat()}."
        main = self.categories[
            (self.categories["note"] == "") & (self.categories["basis"] == self._impact["basis"].iloc[0])
        ]
        main = main[main.duplicated("attribute", keep=False)]  # a category alone has no one to be compared with
        if main.empty:
            return f"{opening} No impact ratio can be computed."
        lowest = main.loc[main["impact_ratio"].idxmin()]
        return (
            f"{opening} Among the categories that hold 2% of them or more, the lowest impact ratio is "
            f"{lowest['impact_ratio']:.3f}, for {lowest['group']} ({lowest['attribute']})."
        )

    def blocks(self) -> list[tuple[str, str, pd.DataFrame]]:
        """A basis, an attribute and its categories, in the words of the law."""
        blocks = []
        for (basis, attribute), rows in self.categories.groupby(["basis", "attribute"], sort=False):
            count, rate = (
                ("selected", "selection rate") if basis == "decisions" else ("beat the median", "scoring rate")
            )
            columns = {
                "category": rows["group"],
                "applicants": rows["applicants"],
                count: rows["selected"],
                rate: rows["rate"].map(percent, na_action="ignore").astype(object),
                "impact ratio": rows["impact_ratio"],
            }
            notes = {"note": rows["note"]} if (rows["note"] != "").any() else {}
            blocks.append((basis, attribute, pd.DataFrame(columns | notes)))
        return blocks

    def printed(self) -> Printed:
        blocks, lines = self.blocks(), Printed()
        for basis, attribute, rows in blocks[:_MOST_PRINTED]:
            lines += [f"{basis.capitalize()} by {attribute} (not known: {self.not_known[attribute]:,})", rows]
        return lines + ["More tables are in the report."] * (len(blocks) > _MOST_PRINTED)

    def tables(self) -> dict[str, pd.DataFrame]:
        not_known = pd.DataFrame(self.not_known.items(), columns=["attribute", "applicants"])
        tables = {"categories": self.categories, "not_known": not_known, "left_out": self.left_out}
        return {name: rows.assign(date=self.date.isoformat()) for name, rows in tables.items()}

    def details(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "date": self.date.isoformat(),
            "applicants": self.applicants,
            "median_score": self.audit.scores.median if self.audit.scores else None,
            "dropped_rows": self.dropped_rows,
        }
