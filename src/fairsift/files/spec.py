"""What the user says about a file: the `dataset.*` keys."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairsift.common.text import Label
from fairsift.errors import InputError
from fairsift.files.header import find_column

# The command line reads each key by its annotation. From YAML or Python, a label may be a number or a list too.
Labels = Label | Sequence[Label] | None
Columns = str | Sequence[str] | None

_ROLES = ("target", "prediction", "baseline", "score", "weight", "count", "time", "key")
_COLUMN_LISTS = ("sensitive", "features", "drop", "categorical", "controls")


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
    """docs/data.md explains each key."""

    path: str | None = None
    name: str | None = None
    join: str | None = None
    key: str | None = None
    max_rows: int = 1_000_000

    # The true outcome.
    target: str | None = None
    favorable: Label | None = None
    unfavorable: Labels = None
    at_least: float | None = None
    at_most: float | None = None

    # The decisions.
    prediction: str | None = None
    baseline: str | None = None
    score: str | None = None
    threshold: float | None = None
    top: int | str | None = None
    lower_is_favorable: bool | None = None

    # The groups.
    sensitive: Columns = None
    reference: Labels = None
    unknown: Labels | Mapping[str, Sequence[Label]] = None
    rename: Mapping[str, Mapping[str, Label]] | None = None
    bins: Mapping[str, Sequence[float]] | Sequence[float] | None = None

    # The other columns.
    weight: str | None = None
    count: str | None = None
    features: Columns = None
    drop: Columns = None
    categorical: Columns = None
    keep_sensitive: bool = False
    controls: Columns = None
    time: str | None = None
    every: str | None = None

    def require(self, **hints: str) -> None:
        for key, hint in hints.items():
            if getattr(self, key) in (None, "", []):
                raise InputError(f"dataset.{key} is not set. Set it to {hint}.")

    def listed(self, key: str) -> list[str]:
        """The columns that a key names."""
        return [str(name) for name in as_list(getattr(self, key))]

    @property
    def roles(self) -> dict[str, str]:
        """The columns that have a part of their own, and that part."""
        return {column: role for role in _ROLES for column in self.listed(role)}

    @property
    def needed(self) -> list[str]:
        """The columns that an audit reads."""
        return list(dict.fromkeys([*self.roles, *self.listed("sensitive"), *self.listed("controls")]))

    def spelled_as(self, columns: list[str]) -> "FileSpec":
        """The same, with every column named exactly as the file names it."""
        spelled: dict[str, Any] = {}
        for key in (*_ROLES, *_COLUMN_LISTS):
            names = [find_column(name, columns, f"dataset.{key}") for name in self.listed(key)]
            spelled[key] = names if key in _COLUMN_LISTS else next(iter(names), None)
        for key in ("bins", "rename", "unknown", "reference"):
            if isinstance(by_column := getattr(self, key), Mapping):
                spelled[key] = {find_column(name, columns, f"dataset.{key}"): v for name, v in by_column.items()}
        spec = replace(self, **spelled)
        key_of: dict[str, str] = {}
        for key in (*_ROLES, "sensitive", "controls"):
            for name in spec.listed(key):
                if name in key_of:
                    raise InputError(
                        f"The column {name!r} is named twice, in dataset.{key_of[name]} and dataset.{key}. "
                        "Give each its own column."
                    )
                key_of[name] = key
        return spec
