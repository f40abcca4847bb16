"""The result of an explanation."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairsift.explanation.figures import draw_parts
from fairsift.explanation.summaries import Part
from fairsift.results import Result, Section
from fairsift.results.charts import Figures


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Result):
    """What `fairsift.explain` found. An effect above 0 pushes toward the favourable outcome."""

    parts: tuple[Part, ...]

    section = Section("explanation", "Explanations", "What drives it", "explanation/explanation.html")

    @property
    def importance(self) -> pd.DataFrame:
        """method, feature, mean_abs, direction."""
        return self._joined("importance")

    @property
    def effects(self) -> pd.DataFrame:
        """method, feature, value, n, mean_effect."""
        return self._joined("effects")

    @property
    def gaps(self) -> pd.DataFrame:
        """attribute, group, reference, gap, feature, contribution, share. Empty without SHAP."""
        return pd.DataFrame() if self.parts[0].gaps is None else self.parts[0].gaps

    @property
    def local(self) -> pd.DataFrame:
        """method, row, score, feature, value, effect. Empty unless rows were asked for."""
        return self._joined("local")

    @property
    def verdict(self) -> str:
        text = f"The model leans most on {', '.join(self.parts[0].importance['feature'].head(3))}."
        if self.gaps.empty:
            return text
        widest = self.gaps.loc[self.gaps["gap"].abs().idxmax()]
        own = self.gaps[(self.gaps["attribute"] == widest["attribute"]) & (self.gaps["group"] == widest["group"])]
        if widest["gap"] == 0:
            return f"{text} All groups have the same mean score."
        driver = own.loc[own["share"].idxmax()]
        share = "all" if driver["share"] >= 1 else f"{driver['share']:.0%}"
        return (
            f"{text} By {widest['attribute']}, \u201c{widest['group']}\u201d scores {abs(widest['gap']):.3f} "
            f"{'lower' if widest['gap'] < 0 else 'higher'} on average than \u201c{widest['reference']}\u201d, "
            f"and {driver['feature']} accounts for {share} of that."
        )

    def draw(self) -> Figures:
        return draw_parts(self.parts)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"importance": self.importance, "effects": self.effects, "gaps": self.gaps, "local": self.local}

    def details(self) -> dict[str, Any]:
        keys = ("method", "explainer", "unit", "base", "n_rows")
        return {"verdict": self.verdict, "methods": [{key: getattr(part, key) for key in keys} for part in self.parts]}

    def _joined(self, name: str) -> pd.DataFrame:
        tables = {part.method: getattr(part, name) for part in self.parts}
        return pd.concat(tables, names=["method"]).reset_index(level=0).reset_index(drop=True)
