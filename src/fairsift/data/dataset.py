"""A table that is ready for modelling, whatever its source."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.groups import Attribute, require_two_groups
from fairsift.data.inputs import take_rows
from fairsift.data.labels import Labels, encode_labels
from fairsift.data.rules import GroupRule
from fairsift.errors import amount


@dataclass(frozen=True)
class Preparation:
    """Everything that was done to the data on the way in. The output shows all of it."""

    rows_read: int
    dropped_rows: dict[str, int] = field(default_factory=dict)  # reason -> rows
    left_out_columns: dict[str, str] = field(default_factory=dict)  # column -> reason
    warnings: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for column, reason in self.left_out_columns.items():
            by_reason.setdefault(reason, []).append(column)
        return [
            *self.warnings,
            *(f"Dropped {amount(count, 'row')}: {reason}." for reason, count in self.dropped_rows.items()),
            *(f"Not features ({reason}): {', '.join(columns)}." for reason, columns in by_reason.items()),
        ]


@dataclass(frozen=True)
class Dataset:
    name: str
    table: pd.DataFrame  # the features and the sensitive columns: numbers, dates or text
    feature_names: tuple[str, ...]
    target: str
    y: Bools
    labels: Labels
    rules: tuple[GroupRule, ...]
    attributes: tuple[Attribute, ...]  # one for each rule
    preparation: Preparation
    row_numbers: Ints  # in the source, from 1, before any row was dropped
    weights: Floats | None = None
    scan_rules: tuple[GroupRule, ...] = ()  # further attributes that the bias scan should try
    given_input: Any = None  # the features just as a library user gave them, which is how their model must get them
    model_schema: tuple[Any, ...] | None = None  # if the features are typed for a loaded model: what it says of them
    meaning: str | None = None  # the favourable outcome in words, where its label does not say
    hidden: tuple[str, ...] = ()  # columns of `X` that identify people. Only the model sees them; `table` lacks them
    reading: dict[str, Any] = field(default_factory=dict)  # the `decimal` and `dayfirst` that a file was read with
    baseline: Bools | None = None  # another model's decisions
    controls: pd.DataFrame | None = None
    time: pd.Series | None = None
    every: str | None = None

    @property
    def features(self) -> pd.DataFrame:
        return self.table[list(self.feature_names)]

    @property
    def X(self) -> Any:
        """What a model is fitted on, and decides."""
        return self.features if self.given_input is None else self.given_input

    @property
    def outcome(self) -> str:
        """The favourable outcome, for a reader."""
        return self.meaning or self.labels.in_words(self.target)

    @property
    def sensitive(self) -> pd.DataFrame:
        """Each row's groups by name, to pass as `sensitive_features`."""
        rows = self.given_input if isinstance(self.given_input, pd.DataFrame) else self.table
        return pd.DataFrame({a.name: a.values() for a in self.attributes}, index=rows.index)

    @property
    def references(self) -> list[str]:
        return [attribute.groups[attribute.reference] for attribute in self.attributes]

    def take(self, rows: Ints) -> "Dataset":
        X = None if self.given_input is None else take_rows(self.given_input, rows)
        return replace(
            self,
            table=self.table.iloc[rows].reset_index(drop=True),
            given_input=X.reset_index(drop=True) if isinstance(X, pd.DataFrame) else X,
            y=self.y[rows],
            row_numbers=self.row_numbers[rows],
            attributes=tuple(attribute.take(rows) for attribute in self.attributes),
            weights=None if self.weights is None else self.weights[rows],
            baseline=None if self.baseline is None else self.baseline[rows],
            controls=None if self.controls is None else self.controls.iloc[rows].reset_index(drop=True),
            time=None if self.time is None else self.time.iloc[rows].reset_index(drop=True),
        )

    def fingerprint(self) -> str:
        """A hash of everything that a result depends on. It reveals no row."""
        digest = hashlib.sha256(repr((self.feature_names, self.references, self.target)).encode())
        for table in (self.table, self.controls, self.time):
            if table is not None:
                digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
        for array in (self.y, self.weights, self.baseline, *(attribute.codes for attribute in self.attributes)):
            if array is not None:
                digest.update(np.asarray(array, dtype="<f8").tobytes())
        return digest.hexdigest()[:16]


def build_dataset(
    name: str,
    table: pd.DataFrame,
    *,
    target: str,
    favorable: Any,
    sensitive: Mapping[GroupRule, Any],
    features: list[str],
    preparation: Preparation,
    **others: Any,
) -> Dataset:
    """Encode a clean table. `sensitive` maps each rule to its reference group, or to None.

    `others` are further fields of the `Dataset`.
    """
    row_numbers, table = table.index.to_numpy() + 1, table.reset_index(drop=True)
    (y,), labels = encode_labels({repr(target): table[target]}, favorable, "dataset.favorable")
    attributes = tuple(rule.encode(table, reference) for rule, reference in sensitive.items())
    require_two_groups(attributes)
    columns = list(dict.fromkeys([*features, *(rule.column for rule in sensitive)]))
    return Dataset(
        name,
        table[columns],
        tuple(features),
        target,
        y,
        labels,
        tuple(sensitive),
        attributes,
        preparation,
        row_numbers,
        **others,
    )
