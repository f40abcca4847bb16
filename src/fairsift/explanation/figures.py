"""Figures of an explanation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairsift.explanation.summaries import Part
from fairsift.results.charts import BLUE, GREY, Figures, bars, label, named_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS, _MOST_GAPS = 10, 3


def draw_parts(parts: Sequence[Part]) -> Figures:
    for part in parts:
        name, top = part.method.upper(), part.importance.head(_MOST_BARS)
        axis = f"mean size of the effect on the {part.unit}"
        yield f"{part.method}_mean", bars(f"What the model leans on ({name})", top["feature"], top["mean_abs"], axis)
        if part.method == "shap":
            yield "shap_violin", _violins(part)
        if part.gaps is not None:
            yield from _gaps(part.gaps)
        for number, (title, table) in enumerate(part.local.groupby("row", sort=False), start=1):
            yield f"{part.method}_row_{number}", _single_row(f"{name}: {title}", table, part)


def _violins(part: Part) -> "Figure":
    shapes = list(part.spread.groupby("feature", sort=False))[:_MOST_BARS]
    axis = f"effect on the {part.unit}; to the right is favourable"
    figure, axes = named_rows("How the effects are spread (SHAP)", [name for name, _ in shapes], axis)
    for row, (_, shape) in enumerate(shapes):
        axes.fill_between(
            shape["effect"], row - 0.42 * shape["density"], row + 0.42 * shape["density"], color=BLUE, alpha=0.7
        )
    axes.axvline(0, color=GREY, linewidth=0.8)
    return figure


def _gaps(gaps: pd.DataFrame) -> Figures:
    widest = sorted(gaps.groupby(["attribute", "group", "reference", "gap"]), key=lambda entry: -abs(entry[0][3]))
    for number, ((attribute, group, reference, gap), table) in enumerate(widest[:_MOST_GAPS], start=1):
        names, values = _with_rest(table["feature"], table["contribution"])
        title = f"The gap of {gap:+.3f} by {attribute}: {group} against {reference}"
        yield f"gap_{number}", bars(title, names, values, "each feature's part of the gap in mean score")


def _single_row(title: str, table: pd.DataFrame, part: Part) -> "Figure":
    pairs = [f"{row.feature} = {label(row.value, 20, lines=1)}" for row in table.itertuples()]
    names, values = _with_rest(pairs, table["effect"])
    title = f"{title} (score {table['score'].iloc[0]:.2f})"
    if part.base is None:
        return bars(title, names[:_MOST_BARS], values[:_MOST_BARS], "effect on the score; to the right is favourable")
    # A waterfall: from the base at the bottom, each bar starts where the one below it ends.
    starts = part.base + np.cumsum(values[::-1])[::-1] - values
    return bars(title, names, values, f"{part.unit}, from the base of {part.base:.2f} upward", left=starts)


def _with_rest(names: pd.Series | list[str], values: pd.Series) -> tuple[list[str], np.ndarray]:
    if len(values) <= _MOST_BARS + 1:
        return list(names), values.to_numpy()
    rest = values.iloc[_MOST_BARS:]
    return [*list(names)[:_MOST_BARS], f"{len(rest):,} others"], np.append(values.iloc[:_MOST_BARS], rest.sum())
