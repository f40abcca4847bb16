"""Keeping some columns from a model."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from fairsift.common.arrays import Bools, Floats
from fairsift.data.inputs import column_names, is_other_frame, take_columns
from fairsift.data.values import as_table
from fairsift.errors import InputError
from fairsift.mitigation.rules import Rule
from fairsift.models import Learner, encodes_own_input


@dataclass(frozen=True, eq=False)
class Blinding:
    """Columns are taken out. A model that picks its columns by name or place gets one value in every row instead."""

    keys: tuple[Any, ...]  # of all the columns: names, or places in an array
    kept: tuple[Any, ...]
    fills: dict[Any, tuple[Any, str]]  # for such a model, each other column's value and type

    @classmethod
    def of(cls, X: Any, places: Collection[int], learner: Learner | None) -> "Blinding":
        keys = tuple(column_names(X) or range(X.shape[1]))
        kept = tuple(key for place, key in enumerate(keys) if place not in places)
        if not kept:
            raise InputError("No feature is left without the sensitive columns. Give the model some others.")
        hidden = [keys[place] for place in places if learner and encodes_own_input(learner.estimator)]
        return cls(keys, kept, {key: _commonest(as_table(take_columns(X, [key])).iloc[:, 0]) for key in hidden})

    @property
    def dropped(self) -> tuple[str, ...]:
        kept = set(self.kept)
        return tuple(str(key) for key in self.keys if key not in kept)

    def __call__(self, X: Any) -> Any:
        """From rows with all the columns to the rows as the model gets them."""
        return X if self.kept == self.keys else self.filled(take_columns(X, self.kept))

    def around(self, rule: Rule) -> Rule:
        """A rule for rows that have only the kept columns."""
        return FilledRule(rule, self) if self.fills else rule

    def filled(self, X: Any) -> Any:
        if not self.fills:
            return X
        if isinstance(X, pd.DataFrame):
            fills = {key: pd.Series(value, X.index, dtype) for key, (value, dtype) in self.fills.items()}
            return pd.concat([X, pd.DataFrame(fills)], axis=1)[list(self.keys)]
        if is_other_frame(X):
            fills = {key: nw.lit(value) for key, (value, _) in self.fills.items()}
            return nw.from_native(X).with_columns(**fills).select(list(self.keys)).to_native()
        columns = np.tile(np.array([value for value, _ in self.fills.values()], X.dtype), (X.shape[0], 1))
        joined = sparse.hstack([X, columns], format="csr") if sparse.issparse(X) else np.hstack([X, columns])
        return joined[:, np.argsort([*self.kept, *self.fills])]


@dataclass(frozen=True, eq=False)
class FilledRule(Rule):
    rule: Rule
    blinding: Blinding

    def score(self, X: Any, slots: Any) -> Floats:
        return self.rule.score(self.blinding.filled(X), slots)

    def decide(self, X: Any, slots: Any) -> Bools:
        return self.rule.decide(self.blinding.filled(X), slots)


def _commonest(column: pd.Series) -> tuple[Any, str]:
    return column.value_counts(dropna=column.notna().any()).index.tolist()[0], str(column.dtype)
