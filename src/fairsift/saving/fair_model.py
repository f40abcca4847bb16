"""A fitted mitigator with all it needs to take raw rows and return the user's own labels."""

import io
import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from fairsift.common.formats import MODEL_FORMAT, check_format
from fairsift.common.limits import MAX_CATEGORIES
from fairsift.data.dataset import Dataset
from fairsift.data.labels import Labels, label_key
from fairsift.data.rules import GroupRule
from fairsift.data.values import column_kind, factorize, spelling
from fairsift.errors import InputError, listing
from fairsift.files.dates import parse_dates
from fairsift.files.features import as_text
from fairsift.files.header import find_column
from fairsift.files.numbers import require_numbers
from fairsift.mitigation.base import Mitigator

_ROW_HOLDERS = (
    "sklearn.neighbors.",
    "sklearn.gaussian_process.",
    "sklearn.semi_supervised._label_propagation.",
    "sklearn.svm._classes.SVC",
    "sklearn.svm._classes.NuSVC",
    "sklearn.kernel_approximation.Nystroem",
    "sklearn.impute._knn.",
    "sklearn.decomposition._kernel_pca.",
)


class UnseenCategoryWarning(UserWarning):
    """The rows were decided, but without some of their values."""


@dataclass(frozen=True)
class FairModel:
    mitigator: Mitigator
    kinds: dict[str, str]  # each feature: "number", "date" or "category"
    rules: tuple[GroupRule, ...]  # empty if the decision does not use the groups
    labels: Labels
    categories: dict[str, set[str]]  # of the features that have few enough to list

    @classmethod
    def of(cls, mitigator: Mitigator, dataset: Dataset) -> "FairModel":
        kinds = {name: column_kind(column) for name, column in dataset.features.items()}
        rules = dataset.rules if mitigator.needs_sensitive_features else ()
        found = {name: factorize(dataset.table[name])[1] for name, kind in kinds.items() if kind == "category"}
        categories = {name: set(map(label_key, own)) for name, own in found.items() if len(own) <= MAX_CATEGORIES}
        return cls(mitigator, kinds, rules, dataset.labels, categories)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.kinds, *(rule.column for rule in self.rules)]))

    def predict(self, rows: pd.DataFrame, decimal: str | None = ".", dayfirst: bool | None = None) -> np.ndarray:
        """Other columns are ignored. Numbers and dates may be text, as in a file."""
        rows = rows.rename(columns=spelling)
        raw = {name: rows[find_column(name, list(rows), "A column that the model needs")] for name in self.columns}
        features = pd.DataFrame(
            {name: _as_kind(raw[name], kind, decimal, dayfirst) for name, kind in self.kinds.items()}
        )
        for name, known in self.categories.items():
            if unseen := [value for value in features[name].cat.categories if label_key(value) not in known]:
                warnings.warn(
                    f"{name!r} holds {listing(unseen, 5)}, which no training row had, so the model knows nothing "
                    "about it. Check the spelling.",
                    UnseenCategoryWarning,
                    stacklevel=2,
                )
        groups = {}
        for rule in self.rules:
            column = _as_kind(raw[rule.column], "number" if rule.edges else "category", decimal, dayfirst)
            groups[rule.column] = rule.apply(column.to_frame(rule.column))
        return self.labels.decode(self.mitigator.predict(features, sensitive_features=groups or None))

    def holds_training_rows(self) -> bool:
        """True if it contains a model, such as nearest neighbours, that is made of people's rows."""
        kinds = set()

        class Inspector(cloudpickle.Pickler):
            def reducer_override(self, part: Any) -> Any:
                kinds.add(f"{type(part).__module__}.{type(part).__name__}")
                return super().reducer_override(part)

        Inspector(io.BytesIO()).dump(self)
        return any(kind.startswith(_ROW_HOLDERS) for kind in kinds)

    def to_files(self) -> dict[str, bytes]:
        return {
            "model.pkl": cloudpickle.dumps(self),
            "format.json": json.dumps({"format_version": MODEL_FORMAT}).encode(),
        }

    @staticmethod
    def load(folder: Path) -> "FairModel":
        """This runs the pickle's code, so load only models that you trust."""
        check_format(json.loads((folder / "format.json").read_text())["format_version"], MODEL_FORMAT, "This model")
        return cloudpickle.loads((folder / "model.pkl").read_bytes())


def _as_kind(column: pd.Series, kind: str, decimal: str | None, dayfirst: bool | None) -> pd.Series:
    if kind == "number":
        return require_numbers(column, decimal)
    if kind == "category":
        return as_text(column)
    if (dates := parse_dates(column, dayfirst)) is None:
        raise InputError(f"The column {column.name!r} must hold dates, as in training. Write them like 2024-12-31.")
    return dates
