"""The model to ship: a decision rule, with all that it needs to take raw rows and return the user's own labels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

from fairsift.common.arrays import Floats, Ints
from fairsift.data.dataset import Dataset
from fairsift.data.groups import sensitive_columns
from fairsift.data.labels import Labels, label_key
from fairsift.data.rules import GroupRule
from fairsift.data.values import as_table
from fairsift.errors import InputError, listing
from fairsift.files.groups import read_groups
from fairsift.files.spec import ReadOptions
from fairsift.mitigation.group_index import GroupIndex
from fairsift.mitigation.rules import ModelRule, Rule
from fairsift.saving.columns import Column, find_input, read_columns
from fairsift.saving.fitted import rule_of
from fairsift.saving.inspecting import holds_training_rows
from fairsift.saving.layout import FrameLayout, Layout, layout_of_estimator, layout_of_rows


class UnseenCategoryWarning(UserWarning):
    """The rows were decided, but without some of their values."""


@dataclass(frozen=True, repr=False)
class FairModel:
    """A plain or mitigated model that takes raw rows. `fairsift.run` returns one as `report.model`.

    Attributes:
        labels: The favourable and the unfavourable label.
        columns: The names of the columns that it reads, the groups' among them. None if it takes an array.
        needs_sensitive_features: Whether it decides by group.

    Example:
        >>> import pandas as pd
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from fairsift.saving import FairModel
        >>> X = pd.DataFrame({"income": [10, 90]})
        >>> model = FairModel.of(DecisionTreeClassifier().fit(X, [0, 1]), X)
        >>> model.predict(pd.DataFrame({"name": ["a", "b"], "income": [80, 20]})).tolist()
        [1, 0]
    """

    rule: Rule
    layout: Layout
    labels: Labels
    groups: GroupIndex | None = None
    group_rules: tuple[GroupRule, ...] = ()  # one for each of the attributes in `groups`
    decimal: str | None = "."
    dayfirst: bool | None = None
    identifying_columns: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        fitted: Any,
        X: Any = None,
        labels: Labels | None = None,
        rules: Sequence[GroupRule] = (),
        reading: ReadOptions | None = None,
        columns: Sequence[Any] | None = None,
        hidden: Sequence[str] = (),
    ) -> "FairModel":
        """Take from a fitted mitigator or classifier just what deciding needs.

        Args:
            fitted: The mitigator or classifier.
            X: Its training rows, for their names and types. By default, what `fitted` recorded of them. A `Dataset`
                also gives `labels`, `rules`, `reading` and `hidden`.
            labels: The labels to return. By default its own.
            rules: How raw columns become its groups, where a value is not simply a group.
            reading: How the file was read, if `X` is a table that fairsift typed.
            columns: The columns of `X` that it reads, if not all: names, or positions in an array.
            hidden: The columns of `X` that identify people.

        Returns:
            The model.
        """
        is_from_file, schema = reading is not None, None
        if isinstance(X, Dataset):
            is_from_file, reading = X.given_input is None and X.model_schema is None, ReadOptions(**X.reading)
            X, labels, rules, hidden, schema = X.X, X.labels, X.rules, X.hidden, X.model_schema
        rule, groups, own_labels = rule_of(fitted, labels)
        by_column = {rule.column: rule for rule in rules}
        layout = layout_of_estimator(fitted) if X is None else layout_of_rows(X, columns, is_from_file=is_from_file)
        if isinstance(layout, FrameLayout) and X is not None and not is_from_file:
            layout = layout.informed_by(rule, schema)
        return cls(
            rule,
            layout,
            labels or own_labels,
            groups,
            tuple(by_column.get(name, GroupRule(name)) for name in (groups._known if groups else ())),
            (reading and reading.decimal) or ".",
            reading.dayfirst if reading else None,
            tuple(name for name in hidden if columns is None or name in columns),
        )

    def __repr__(self) -> str:
        return f"FairModel({type(self.rule).__name__}, columns={self.columns}, favorable={self.labels.favorable!r})"

    @property
    def needs_sensitive_features(self) -> bool:
        return self.groups is not None

    @property
    def schema(self) -> list[Column] | None:
        if not isinstance(self.layout, FrameLayout):
            return None
        features = {column.name: column for column in self.layout.columns}
        return [*features.values(), *(_group_column(rule) for rule in self.group_rules if rule.column not in features)]

    @property
    def columns(self) -> list[str] | None:
        return None if self.schema is None else [column.name for column in self.schema]

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(self.labels.decode(np.array([False, True])))

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Decide each row.

        Args:
            X: Rows of the kind that it was fitted on. A frame may have other columns, and numbers and dates as text.
            sensitive_features: Each row's group, if it decides by group and `X` has no such column.

        Returns:
            The decisions, in the user's own labels.
        """
        return self.labels.decode(self.rule.decide(*self._rows(X, sensitive_features)))

    def favorable_score(self, X: Any, *, sensitive_features: Any = None) -> Floats:
        """Rank the rows, which are as for `predict`: higher is nearer the favourable decision."""
        return self.rule.score(*self._rows(X, sensitive_features))

    @available_if(lambda model: isinstance(model.rule, ModelRule))
    def predict_proba(self, X: Any) -> Floats:
        """The scores of each of `classes_`, where one ordinary model decides."""
        scores = self.favorable_score(X)
        return np.column_stack([scores if label == self.labels.favorable else 1 - scores for label in self.classes_])

    def inputs(self, table: pd.DataFrame, decimal: str | None = None, dayfirst: bool | None = None) -> pd.DataFrame:
        """A file's raw table in the model's types. Its own reading options stand in for those not given."""
        by_name = {rule.column: _group_column(rule) for rule in self.group_rules}
        schema = self.schema or [by_name.get(name, Column(name)) for name in table]
        return read_columns(schema, table, decimal or self.decimal, self.dayfirst if dayfirst is None else dayfirst)

    def holds_training_rows(self) -> bool:
        """True if it is made of people's rows, as nearest neighbours is, or reads a column that identifies them."""
        return bool(self.identifying_columns) or holds_training_rows(self.rule)

    def _rows(self, X: Any, sensitive_features: Any) -> tuple[Any, Ints | None]:
        slots = None
        if self.groups is not None:
            if sensitive_features is None:
                X, sensitive_features = self._split_off_groups(X)
            slots = self.groups.slots(self._grouped(sensitive_columns(sensitive_features, X=X)))
        features = self.layout.arrange(X, self.decimal, self.dayfirst)
        for column in self.schema or ():
            if column.kind == "category" and column.categories is not None:
                _warn_of_unseen(column, features[column.name])
        return features, slots

    def _split_off_groups(self, X: Any) -> tuple[Any, dict[str, pd.Series]]:
        table, names = as_table(X), [rule.column for rule in self.group_rules]
        try:
            keys = [find_input(name, table.columns) for name in names]
        except InputError as error:
            raise InputError(
                f"The model decides by {listing(names)}. Give the rows such a column, or pass sensitive_features."
            ) from error
        groups = {name: table[key] for name, key in zip(names, keys, strict=True)}
        return X if self.schema else table.drop(columns=keys), groups

    def _grouped(self, given: dict[str, Any]) -> dict[str, Any]:
        if len(given) != len(self.group_rules):
            return given  # the group index says what is wrong
        by_name = all(rule.column in given for rule in self.group_rules)
        grouped = {}
        for rule, in_order in zip(self.group_rules, given.values(), strict=True):
            cells = pd.Series(given[rule.column] if by_name else in_order, name=rule.column)
            grouped[rule.column] = read_groups(_group_column(rule).read(cells, self.decimal, None), rule, ".").array
        return grouped


def _group_column(rule: GroupRule) -> Column:
    return Column(rule.column, "banded" if rule.edges else "category")


def _warn_of_unseen(column: Column, cells: pd.Series) -> None:
    known = set(column.categories or ())
    if unseen := [value for value in cells.cat.categories if label_key(value) not in known]:
        warnings.warn(
            f"{column.name!r} holds {listing(unseen, 5)}, which no training row had, so the model knows nothing "
            "about it. Check the spelling.",
            UnseenCategoryWarning,
            stacklevel=4,
        )
