"""What all mitigators share: checking input, encoding labels and groups, and decoding decisions."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.seeds import as_seed
from fairsift.data.groups import encode_attributes, require_two_groups, sensitive_columns
from fairsift.data.identifiers import lists_people
from fairsift.data.inputs import as_input, column_names, take_columns, take_rows
from fairsift.data.labels import Labels, encode_labels, label_key
from fairsift.data.values import as_column, as_weights, check_aligned, factorize
from fairsift.errors import InputError, listing, suggestion
from fairsift.metrics.bounds import Bounds
from fairsift.metrics.fairness import PARITY
from fairsift.mitigation.group_index import GroupIndex
from fairsift.mitigation.rules import Rule
from fairsift.models import Learner

DEFAULT_CONSTRAINTS: Bounds = {PARITY: (-0.02, 0.02)}
AIMS_BY_CONSTRAINT = {"demographic_parity": PARITY, "equalized_odds": "equalized_odds_difference"}
_ROWS_CHECKED_FOR_COLLAPSE = 2_000


@dataclass(frozen=True)
class Span:
    """The range of a setting to search. Whole-number ends make it a range of whole numbers."""

    low: float
    high: float
    log: bool = False


class MitigationWarning(UserWarning):
    """A mitigator was fitted, but did not achieve what was asked of it."""


@dataclass(frozen=True)
class TrainingRows:
    X: Any
    y: Bools
    slots: Ints  # each row's group in the GroupIndex; -1 for rows that take no part in balancing
    n_slots: int
    weights: Floats | None

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def cells(self) -> Ints:
        return (self.slots + 1) * 2 + self.y

    def members(self) -> list[np.ndarray]:
        """The row numbers of each slot."""
        ends = np.bincount(self.slots + 1, minlength=self.n_slots + 1).cumsum()
        return np.split(np.argsort(self.slots, kind="stable"), ends[:-1])[1:]


class Mitigator(ClassifierMixin, BaseEstimator, ABC):
    """Subclasses hold only the algorithm, on boolean labels and numbered groups.

    Each takes `pos_label`, `reference`, `min_group_size` and `random_state`.
    After fitting, `feasible_` says whether it did what was asked, and `notes_` says what else to know.
    """

    name: ClassVar[str]  # on the command line
    title: ClassVar[str]  # in plain words
    needs_sensitive_features: ClassVar[bool] = False  # at decision time
    # What `tune=mitigation` searches. For a method that takes `constraints`, "bound" is their width.
    search_space: ClassVar[Mapping[str, Span | tuple[str, ...]]]

    # With metadata routing on, scikit-learn passes these along without being asked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sensitive_features": True, "sample_weight": True}
    __metadata_request__predict: ClassVar[dict[str, bool]] = {"sensitive_features": True}
    __metadata_request__score: ClassVar[dict[str, bool]] = {"sensitive_features": True, "sample_weight": True}

    pos_label: Any
    reference: Any
    min_group_size: int
    random_state: Any
    rule_: Rule  # set by `_fit`

    def aims(self) -> list[str] | None:
        """The metrics that its settings make it aim at. None if it takes `constraints` and has been given none."""
        return [PARITY]

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None, sample_weight: Any = None) -> Self:
        """Learn to decide.

        Args:
            X: The features: a data frame, an array or a sparse matrix.
            y: The true outcomes.
            sensitive_features: Each row's group. Several attributes are crossed.
            sample_weight: Sampling weights.

        Returns:
            The mitigator itself.
        """
        self._check_settings()
        self._require_number("min_group_size", 1)
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X, y = as_input(X), as_column(y, "y")
        if not X.shape[1]:
            raise InputError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required. Give a column.")
        sensitive = sensitive_columns(sensitive_features, X=X, y=y, sample_weight=sample_weight)
        favored = self._encode_labels(y)
        attributes, weights = encode_attributes(sensitive, self.reference), as_weights(sample_weight)
        require_two_groups(attributes)
        self.n_features_in_ = X.shape[1]
        if (names := column_names(X)) is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self.dtypes_in_ = {name: _dtype_of(cells) for name, cells in X.items()} if isinstance(X, pd.DataFrame) else {}
        self.seed_ = as_seed(self.random_state)
        counted = np.full(len(y), True) if weights is None else weights > 0
        self.groups_ = GroupIndex(attributes, self.min_group_size, counted)
        self.feasible_, self.notes_ = True, list[str]()
        if small := self.groups_.small_groups:
            fate = "share one treatment" if self.groups_.shared_slot else "are treated as the reference is"
            self.notes_.append(f"Groups with under {self.groups_.min_size} training rows {fate}: {listing(small, 6)}.")
        rows = TrainingRows(X, favored, self.groups_.training_slots(attributes), len(self.groups_.names), weights)
        self._fit(rows)
        if len(np.unique(self._training_decisions(rows))) < 2:
            self._fall_short("The result gives every row the same decision, so it is no use as a classifier.")
        return self

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Decide each row. A row's decision depends on that row alone.

        Args:
            X: Rows like those given to `fit`. A data frame's columns are matched by name.
            sensitive_features: Each row's group, if `needs_sensitive_features`.

        Returns:
            The decisions, in the labels of `y`.
        """
        rows = self._new_rows(X, sensitive_features)
        favored = self.rule_.decide(*rows)
        return self.classes_[(favored == self.favors_second_class_).astype(np.intp)]

    def favorable_score(self, X: Any, *, sensitive_features: Any = None) -> Floats:
        """Ranks the rows: higher is nearer the favourable decision. It need not be a probability."""
        rows = self._new_rows(X, sensitive_features)
        return self.rule_.score(*rows)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None) -> float:
        """Accuracy."""
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        decided = self.predict(X, sensitive_features=sensitive_features)
        (truth, decided), _ = encode_labels({"y": y, "the decisions": decided}, decided[0])
        return float(np.average(truth == decided, weights=as_weights(sample_weight)))

    @abstractmethod
    def _check_settings(self) -> None: ...

    @abstractmethod
    def _fit(self, rows: TrainingRows) -> None: ...

    @property
    def labels_(self) -> Labels:
        check_is_fitted(self, "classes_")
        return Labels(*self.classes_.tolist()[:: -1 if self.favors_second_class_ else 1])

    def _learner(self, estimator: Any, rows: TrainingRows) -> Learner:
        return Learner.of(estimator, rows.X, self.labels_)

    def _training_decisions(self, rows: TrainingRows) -> Bools:
        some = np.arange(0, len(rows.y), 1 + len(rows.y) // _ROWS_CHECKED_FOR_COLLAPSE)
        return self.rule_.decide(take_rows(rows.X, some), rows.slots[some].clip(min=0))

    def _is_symmetric(self) -> bool:
        """Whether the aim is the same whichever label is the favourable one."""
        return True

    def _fall_short(self, message: str) -> None:
        self.feasible_ = False
        self.notes_.append(message)
        warnings.warn(f"{type(self).__name__}: {message}", MitigationWarning, stacklevel=2)

    def _class_probabilities(self, favorable: Floats) -> Floats:
        return np.column_stack([1 - favorable, favorable])[:, :: 1 if self.favors_second_class_ else -1]

    def _require_number(self, name: str, low: float, high: float = np.inf, kind: type = Real) -> None:
        value = getattr(self, name)
        if not isinstance(value, kind) or not low <= value <= high:  # type: ignore[operator]
            span = f"of {low:g} or more" if high == np.inf else f"from {low:g} to {high:g}"
            raise InputError(f"{name} is {value!r}. Give a {'' if kind is Real else 'whole '}number {span}.")

    def _require_choice(self, name: str, choices: Any) -> None:
        if (value := getattr(self, name)) not in list(choices):
            raise InputError(f"{name} is {value!r}. {suggestion(value, choices)}")

    def _encode_labels(self, y: Any) -> Bools:
        outcomes = sorted(factorize(y)[1])
        favorable = outcomes[-1] if self.pos_label is None and self._is_symmetric() and outcomes else self.pos_label
        (favored,), labels = encode_labels({"y": y}, favorable)
        if favored.all() or not favored.any():
            raise InputError(f"y holds only one class, {outcomes[0]!r}. A model needs both outcomes.")
        self.classes_ = np.array(sorted([labels.favorable, labels.unfavorable]), dtype=np.asarray(y[:1]).dtype)
        self.favors_second_class_ = label_key(self.classes_[1]) == label_key(labels.favorable)
        return favored

    def _new_rows(self, X: Any, sensitive_features: Any) -> tuple[Any, Ints | None]:
        check_is_fitted(self)
        X = as_input(X)
        names = getattr(self, "feature_names_in_", None)
        if names is not None and (given := column_names(X)) is not None:
            if absent := [name for name in names if name not in given]:
                raise InputError(f"X lacks {listing(absent)}, which the model was trained on. Add them.")
            X = take_columns(X, list(names))
        elif X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input."
            )
        if not self.needs_sensitive_features:
            return X, None
        if sensitive_features is None:
            raise InputError(
                f"{type(self).__name__} decides by group. Pass sensitive_features to predict too. In a search, "
                "score it with fairsift.scorer('f1') or the like, since named scorers do not pass them on."
            )
        return X, self.groups_.slots(sensitive_columns(sensitive_features, X=X))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # By name, since the migration is built on the subclasses.
        super().__setstate__(import_module("fairsift.mitigation.released").upgraded(type(self), state))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _dtype_of(column: pd.Series) -> Any:
    """What a saved copy needs, to read a file or a request in the same type. `str` is for objects that are text."""
    if column.dtype == object and pd.api.types.infer_dtype(column) == "string":
        return str
    return "category" if lists_people(column) else column.dtype
