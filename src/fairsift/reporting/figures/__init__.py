"""Each kind of result's figures. A module here draws one kind; `charts` holds the shapes that they share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from fairsift.reporting.figures.charts import STYLE
from fairsift.reporting.kinds import kind_of


@dataclass(frozen=True)
class Picture:
    svg: bytes
    description: str
    width: int  # in CSS pixels


def figures_of(result: Any, *, for_page: bool = False) -> dict[str, Figure]:
    """A page leaves out the figures whose content it shows better as a table."""
    module = import_module(f"{__name__}.{kind_of(result)}")
    with _styled():
        figures = dict(module.figures(result))
        return figures if for_page else figures | dict(getattr(module, "table_figures", lambda _: ())(result))


def drawn(result: Any) -> dict[str, Picture]:
    pictures = {}
    for name, figure in figures_of(result, for_page=True).items():
        file = io.BytesIO()
        with _styled():
            figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        svg = file.getvalue()
        description = " ".join(figure.get_suptitle().split())
        pictures[name] = Picture(svg[svg.index(b"<svg") :], description, round(figure.get_figwidth() * 96))
    return pictures


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # Text stays text in the SVG, so the browser finds a font for any script that Matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
