"""What every result object offers: a verdict, tables, figures, plain records and a notebook view."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(ABC):
    """Drawing is `fairsift.reporting`'s job. It is imported only when asked for, as it is slow to load."""

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The main point, in plain words."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by name."""

    def details(self) -> dict[str, Any]:
        """What `to_dict` holds besides the tables."""
        return {"verdict": self.verdict}

    def to_dict(self) -> dict[str, Any]:
        """Plain values that make strict JSON: an undefined number is None."""
        return plain({**self.tables(), **self.details()})

    def figures(self) -> dict[str, "Figure"]:
        """Every Matplotlib figure, by name."""
        from fairsift.reporting.figures import figures_of

        return figures_of(self)

    def to_html(self, path: str | Path | None = None) -> str:
        """A self-contained page, which is also saved if `path` is given."""
        from fairsift.reporting.pages import result_page
        from fairsift.storage import write_atomically

        page = result_page(self)
        if path is not None:
            write_atomically(Path(path), page)
        return page

    def _repr_html_(self) -> str:
        from fairsift.reporting.pages import notebook_view

        return notebook_view(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.verdict}>"


def plain(value: Any) -> Any:
    if isinstance(value, str | bool | int | None):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return None if pd.isna(value) else str(value)
