"""A result declares all that is shown or stored of it, so no other file needs to know its kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from fairsift.common.storage import write_atomically
from fairsift.results.charts import Figures
from fairsift.results.pages import in_frame, render
from fairsift.results.pictures import Picture, as_pictures, styled
from fairsift.results.plain import as_json, plain
from fairsift.results.spreadsheets import csv_bytes
from fairsift.tracking.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Printed = list[str | pd.DataFrame]


@dataclass(frozen=True)
class Section:
    """A result's place in a report."""

    name: str  # its key in result.json, and the start of its files' names
    title: str  # the heading of its part of the page
    question: str | None  # what its verdict answers on the first screen. With None, the verdict opens its section
    template: str = "section.html"  # a path in the package. The default shows the figures and the tables


class Result(ABC):
    """What a stage found: a verdict, tables, figures, a page, and plain values."""

    section: ClassVar[Section]

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The main point, in plain words."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by name."""

    @property
    def heading(self) -> str:
        """What stands above its verdict."""
        return self.section.question or self.section.title

    def details(self) -> dict[str, Any]:
        """What `to_dict` holds besides the tables."""
        return {"verdict": self.verdict}

    def sections(self) -> list["Result"]:
        """The sections of its page: itself, and any results that it holds."""
        return [self]

    def draw(self) -> Figures:
        """The figures of its page."""
        yield from ()

    def draw_tables(self) -> Figures:
        """Figures of what its page shows better as a table."""
        yield from ()

    def printed(self) -> Printed:
        """The lines and tables that follow its verdict in a terminal."""
        return []

    def record(self) -> Record:
        """Its tags, metrics and steps in MLflow."""
        return Record()

    def to_dict(self) -> dict[str, Any]:
        """Plain values that make strict JSON: an undefined number is None."""
        return plain({**self.tables(), **self.details()})

    def entries(self) -> dict[str, Any]:
        """What it adds to a report's result.json."""
        return {self.section.name: self.to_dict()}

    def table_files(self) -> dict[str, bytes]:
        tables = {name: rows for name, rows in self.tables().items() if not rows.empty}
        return {f"tables/{self.section.name}_{name}.csv": csv_bytes(rows) for name, rows in tables.items()}

    def figure_files(self) -> dict[str, bytes]:
        return {f"figures/{self.section.name}_{name}.svg": picture.svg for name, picture in self.pictures.items()}

    def figures(self) -> dict[str, "Figure"]:
        """Every Matplotlib figure, by name."""
        with styled():
            return dict(self.draw()) | dict(self.draw_tables())

    @cached_property
    def pictures(self) -> dict[str, Picture]:
        """The figures of its page, as SVG."""
        return as_pictures(self.draw())

    def to_html(self, path: str | Path | None = None) -> str:
        """A self-contained page, which is also saved if `path` is given."""
        page = self._page()
        if path is not None:
            write_atomically(Path(path), page)
        return page

    def files(self) -> dict[str, bytes]:
        """Its page, its values, and its tables and figures, by file name."""
        files = {
            f"{self.section.name}.html": self._page().encode(),
            f"{self.section.name}.json": as_json(self.to_dict()),
        }
        for part in self.sections():
            files |= part.table_files() | part.figure_files()
        return files

    def log_to_mlflow(self, *, run_id: str | None = None, prefix: str = "") -> str:
        """Log its metrics, tags, page and tables into the active MLflow run, which stays open.

        Args:
            run_id: Another run to log into. With no run at all, one is made and ended.
            prefix: Goes before every name, such as "before/", to keep two results of one kind apart.

        Returns:
            The run's id.
        """
        from fairsift.tracking.writing import log_record

        record = self.whole_record()
        record.files = self.files()
        for part in ("tags", "metrics", "files"):
            setattr(record, part, {prefix + name: value for name, value in getattr(record, part).items()})
        record.steps = [(prefix + name, value, step) for name, value, step in record.steps]
        return log_record(record, run_id=run_id).run_id

    def whole_record(self) -> Record:
        """The records of all its sections as one."""
        verdicts = [part.verdict for part in self.sections() if part.section.question]
        record = Record(self.section.name, "\n\n".join(verdicts))
        for part in self.sections():
            record.add(part.record())
        return record

    def _page(self) -> str:
        return render("page.html", title=self.section.title, results=self.sections())

    def _repr_html_(self) -> str:
        return in_frame(self._page())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.verdict}>"
