"""Figures of a scan."""

import pandas as pd

from fairsift.results.charts import BLUE, ORANGE, Figures, bars, canvas, label, legend

_MOST_BARS = 10


def draw_densities(densities: pd.DataFrame) -> Figures:
    columns = densities.groupby("column", sort=False)
    if not len(columns):
        return
    rows = (len(columns) + 1) // 2
    figure, grid = canvas(
        "Density by outcome", 0.4 + 1.5 * rows, rows=rows, columns=min(2, len(columns)), squeeze=False
    )
    lines = {}
    for axes, (name, own) in zip(grid.flat, columns, strict=False):
        for outcome, colour, dash in (("favourable", BLUE, "-"), ("unfavourable", ORANGE, "--")):
            curve = own[own["outcome"] == outcome]
            (lines[outcome],) = axes.plot(curve["x"], curve["density"], color=colour, linestyle=dash)
        axes.set(title=label(name), yticks=[], ylim=0)
        axes.locator_params(axis="x", nbins=3)
    for axes in grid.flat[len(columns) :]:
        axes.remove()
    legend(figure, list(lines.values()), list(lines))
    yield "densities", figure


def draw_proxies(proxies: pd.DataFrame) -> Figures:
    for number, (attribute, own) in enumerate(proxies.groupby("attribute", sort=False), start=1):
        own = own.head(_MOST_BARS)
        yield (
            f"proxies_{number}",
            bars(f"What reveals {attribute}", own["feature"], own["auc"], "ROC-AUC; 0.5 is chance"),
        )
