"""Figures as SVG. Matplotlib is slow to import, so that waits until something is drawn."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fairsift.results.charts import STYLE, Figures


@dataclass(frozen=True)
class Picture:
    svg: bytes
    description: str
    width: int  # in CSS pixels


def as_pictures(figures: Figures) -> dict[str, Picture]:
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    pictures = {}
    with styled():
        for name, figure in figures:
            if layout := figure.get_layout_engine():  # `savefig` would draw the whole figure once more for this
                layout.execute(FigureCanvasSVG(figure).figure)
                figure.set_layout_engine(None)
            file = io.BytesIO()
            figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
            svg = file.getvalue()
            description = " ".join(figure.get_suptitle().split())
            pictures[name] = Picture(svg[svg.index(b"<svg") :], description, round(figure.get_figwidth() * 96))
    return pictures


@contextmanager
def styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # Text stays text in the SVG, so the browser finds a font for any script that Matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
