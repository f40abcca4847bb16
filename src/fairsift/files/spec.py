"""What the user says about a file: the `dataset.*` keys."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairsift.errors import InputError
from fairsift.files.header import find_column


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def as_number(value: Any, argument: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if isinstance(value, bool) or not math.isfinite(number):
        raise InputError(f"{argument} is {value!r}. Give a number, with a point as its decimal mark.")
    return number


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Needed only when the file itself leaves the answer open."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None


@dataclass(frozen=True, kw_only=True)
class FileSpec(ReadOptions):
    path: str | None = None
    name: str | None = None
    target: str | None = None
    favorable: Any = None
    unfavorable: Any = None
    sensitive: Any = None
    reference: Any = None
    drop: Any = None
    bins: Any = None
    weight: str | None = None
    prediction: str | None = None
    score: str | None = None
    threshold: Any = None
    categorical: Any = None
    keep_sensitive: bool = False
    max_rows: int = 1_000_000

    def require(self, **hints: str) -> None:
        for key, hint in hints.items():
            if getattr(self, key) in (None, "", []):
                raise InputError(f"dataset.{key} is not set. Set it to {hint}.")

    @property
    def roles(self) -> dict[str, str]:
        """The columns that have a part of their own, and that part."""
        named = {role: getattr(self, role) for role in ("target", "prediction", "score", "weight")}
        return {str(column): role for role, column in named.items() if column is not None}

    @property
    def needed(self) -> list[str]:
        return [*self.roles, *map(str, as_list(self.sensitive))]

    def spelled_as(self, columns: list[str]) -> "FileSpec":
        """The same, with every column named exactly as the file names it."""
        found: dict[str, Any] = {}
        for key in ("target", "prediction", "score", "weight"):
            if (name := getattr(self, key)) is not None:
                found[key] = find_column(name, columns, f"dataset.{key}")
        used = list(found.values())
        for key in ("sensitive", "drop", "categorical"):
            found[key] = [find_column(name, columns, f"dataset.{key}") for name in as_list(getattr(self, key))]
        used += found["sensitive"]
        if repeated := [name for name in used if used.count(name) > 1]:
            raise InputError(
                f"The column {repeated[0]!r} is named twice among the target, prediction, score, weight "
                "and sensitive columns. Give each its own column."
            )
        if isinstance(self.bins, Mapping):
            found["bins"] = {find_column(name, columns, "dataset.bins"): e for name, e in self.bins.items()}
        return replace(self, **found)
