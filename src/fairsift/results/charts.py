"""The shapes that figures share. Figures are narrow, so that they read on a phone.

Colour is never the only signal: series also differ in dash or marker, and values are printed.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich.cells import cell_len, chop_cells

from fairsift.results.wording import printable, short_metric

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Figures = Iterator[tuple[str, "Figure"]]

BLUE, ORANGE, GREY = "#0b62a4", "#c8551b", "#66707a"
COLOURS = (BLUE, ORANGE, "#13795b", "#9c4f96", "#8a6d00", "#333333")
DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
MARKERS = "osD^vPX*"
WIDTH = 4.6
STYLE: Any = {
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fairsift",
    "font.size": 9,
    "figure.titlesize": 10,
    "figure.titleweight": "bold",
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


def label(text: object, width: int = 26, lines: int = 2) -> str:
    """Wrapped to fit. What is too long loses its middle, since names often differ only at the end."""
    text = printable(text)
    extra = sum(0.7 if char in "WMm@%" else 0.2 * char.isupper() for char in text)  # for the broad letters
    width = round(width / (1 + extra / max(len(text), width)))
    rows = [part for row in textwrap.wrap(text, width) for part in chop_cells(row, width)]
    if len(rows) <= lines:
        return "\n".join(rows)
    if cell_len(text) <= width * lines and len(chopped := chop_cells(text, width)) <= lines:
        return "\n".join(chopped)
    tail = chop_cells(text[::-1], width // 2)[0][::-1]
    head = chop_cells(text, width)[: lines - 1]
    last = chop_cells(text[len("".join(head)) :], width // 2 - 1)[0]
    return "\n".join([*head, f"{last}\N{HORIZONTAL ELLIPSIS}{tail}"])


def canvas(
    title: str, height: float, width: float = WIDTH, rows: int = 1, columns: int = 1, **shared: Any
) -> tuple[Figure, Any]:
    from matplotlib.figure import Figure

    heading = label(title, int(width * 9.5), lines=3)
    figure = Figure((width, height + 0.17 * heading.count("\n")), layout="constrained")
    figure.suptitle(heading)
    return figure, figure.subplots(rows, columns, **shared)


def named_rows(title: str, names: Sequence[object], axis: str) -> tuple[Figure, Axes]:
    """A chart with one row for each name, the first on top."""
    labels = [label(name) for name in names]
    figure, axes = canvas(title, 0.95 + len(names) * (0.34 if any("\n" in text for text in labels) else 0.23))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)
    figure.supxlabel(label(axis, 52), fontsize=9)
    return figure, axes


def bars(
    title: str, names: Sequence[object], values: Any, axis: str, *, low: Any = None, high: Any = None, left: Any = 0
) -> Figure:
    """With the values printed in a column on the right, where they can overlap nothing."""
    figure, axes = named_rows(title, names, axis)
    values, rows = np.asarray(values, dtype=float), np.arange(len(names))
    axes.barh(rows, np.nan_to_num(values), 0.65, left, color=np.where(values < 0, ORANGE, BLUE), alpha=0.85)
    if low is not None:
        axes.hlines(rows, np.asarray(low, dtype=float), np.asarray(high, dtype=float), color="black", linewidth=1.2)
    axes.axvline(np.ravel(left)[-1], color=GREY, linewidth=0.8)
    style = "+z.3f" if (values < 0).any() else ".3f"
    for row, value in enumerate(values):
        text = "undefined" if np.isnan(value) else format(value, style)
        axes.annotate(
            text, (1, row), (4, 0), xycoords=axes.get_yaxis_transform(), textcoords="offset points", va="center"
        )
    return figure


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[object], columns: int = 2) -> None:
    columns = columns if max(cell_len(str(name)) for name in names) <= 52 // columns else 1
    labels = [label(name, 52 // columns) for name in names]
    lines = sum(text.count("\n") + 1.3 for text in labels) / columns
    figure.set_figheight(figure.get_figheight() + 0.14 * lines + 0.1)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def metric_matrix(title: str, matrix: pd.DataFrame, low: float, blocks: Sequence[int] = ()) -> Figure:
    """A heat map over metrics, in hundredths. `blocks` are the sizes of boxes on the diagonal."""
    size = len(matrix)
    figure, axes = canvas(title, 1.0 + 0.27 * size, max(WIDTH, 2.0 + 0.28 * size))
    values = matrix.to_numpy(float)
    axes.pcolormesh(
        np.arange(size + 1) - 0.5, np.arange(size + 1) - 0.5, values, cmap="RdBu" if low else "Blues", vmin=low, vmax=1
    )
    for (row, column), value in np.ndenumerate(values):
        # The matrix is symmetric, so half of the numbers say it all.
        if column < row:
            text = "\N{EN DASH}" if np.isnan(value) else f"{100 * value:z.0f}"
            colour = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=7, color=colour, in_layout=False)
    for end, block in zip(np.cumsum(blocks), blocks, strict=True):
        first, last = end - block - 0.5, end - 0.5
        axes.plot([first, last, last, first, first], [first, first, last, last, first], color="black", linewidth=1.3)
    axes.set_yticks(
        range(size), [f"{short_metric(name)}  {n}" for n, name in enumerate(matrix.index, start=1)], fontsize=8
    )
    axes.set_xticks(range(size), [str(number) for number in range(1, size + 1)], fontsize=8)
    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
