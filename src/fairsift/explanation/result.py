"""The result of an explanation."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairsift.explanation.figures import draw_parts
from fairsift.explanation.summaries import Part
from fairsift.results import Result, Section
from fairsift.results.charts import Figures
from fairsift.results.wording import and_list, quoted


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Result):
    """What `fairsift.explain` found. An effect above 0 pushes toward the favourable outcome.

    Attributes:
        importance: method, feature, mean_abs, direction.
        effects: method, feature, value, n, mean_effect.
        gaps: attribute, group, reference, gap, feature, contribution, share. Empty without SHAP.
        local: method, row, score, feature, value, effect. Empty unless rows were asked for.
    """

    parts: tuple[Part, ...]
    # The (attribute, group) pairs whose gap the verdict may speak of. In a run, only the headline's. None is all.
    focus: tuple[tuple[str, str], ...] | None = None

    section = Section("explanation", "Explanations", "What drives it", "explanation/explanation.html")

    @property
    def importance(self) -> pd.DataFrame:
        return self._joined("importance")

    @property
    def effects(self) -> pd.DataFrame:
        return self._joined("effects")

    @property
    def gaps(self) -> pd.DataFrame:
        return pd.DataFrame() if self.parts[0].gaps is None else self.parts[0].gaps

    @property
    def local(self) -> pd.DataFrame:
        return self._joined("local")

    @property
    def verdict(self) -> str:
        text = f"The model leans most on {and_list(map(quoted, self.parts[0].importance['feature'].head(3)))}."
        gaps = self.gaps
        if self.focus is not None and not gaps.empty:
            gaps = gaps[pd.MultiIndex.from_frame(gaps[["attribute", "group"]]).isin(self.focus)]
        if gaps.empty:
            return text
        widest = gaps.loc[gaps["gap"].abs().idxmax()]
        if widest["gap"] == 0:
            return f"{text} All groups have the same mean score."
        features = gaps[(gaps["attribute"] == widest["attribute"]) & (gaps["group"] == widest["group"])]
        driver = features.loc[features["share"].idxmax()]
        share = "all" if driver["share"] >= 1 else f"{driver['share']:.0%}"
        lower, higher = map(quoted, widest[["group", "reference"]].iloc[:: 1 if widest["gap"] < 0 else -1])
        return (
            f"{text} By {widest['attribute']}, it scores {lower} lower on average than {higher}, and "
            f"{quoted(driver['feature'])} accounts for {share} of that."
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
