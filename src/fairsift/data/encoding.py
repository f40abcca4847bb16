"""Mixed columns to a numeric matrix, learned from training rows only."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fairsift.common.arrays import Floats, Ints
from fairsift.common.limits import MAX_CATEGORIES, MAX_ENCODED_COLUMNS
from fairsift.data.inputs import column_names
from fairsift.data.labels import label_key
from fairsift.data.values import as_table, column_kind, factorize
from fairsift.errors import InputError, listing

_MISSING_KEY = ""


class TableEncoder(TransformerMixin, BaseEstimator):
    """Standardise numbers and dates, and one-hot encode everything else.

    A missing number becomes the training median, with a column that marks it if training rows had any.
    A missing category is a category. A rare or unseen one is all zeros.

    After fitting, `kinds_` maps each input column to "number", "date" or "category", and `sources_`
    gives, for each output column, the position of the input column that it came from.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        self.feature_names_in_ = np.array(table.columns, dtype=object)
        self.n_features_in_ = table.shape[1]
        self.kinds_ = {name: column_kind(column) for name, column in table.items()}
        self.categories_: dict[str, list[str]] = {}
        self.scaling_: dict[str, list[float]] = {}  # median, mean, standard deviation
        widths = []
        for name, column in table.items():
            if self.kinds_[name] == "category":
                self.categories_[name] = _common_categories(column)
                widths.append(len(self.categories_[name]))
            else:
                numbers = _as_numbers(column, self.kinds_[name])
                missing = np.isnan(numbers)
                median = 0.0 if missing.all() else float(np.median(numbers[~missing]))
                filled = np.where(missing, median, numbers)
                spread = float(filled.std()) if np.ptp(filled) else 1.0
                self.scaling_[name] = [median, float(filled.mean()), spread]
                widths.append(1 + int(missing.any()))
        if sum(widths) > MAX_ENCODED_COLUMNS:
            raise InputError(
                f"The features encode to {sum(widths):,} columns; the limit is {MAX_ENCODED_COLUMNS:,}. "
                "Leave some out, with dataset.drop on the command line."
            )
        self.sources_ = np.repeat(np.arange(len(widths)), widths)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        table = as_table(X)
        if column_names(X) is None and table.shape[1] == self.n_features_in_:
            table.columns = list(self.kinds_)
        if absent := [name for name in self.kinds_ if name not in table]:
            raise InputError(f"The rows lack {listing(absent)}, which the model was trained on. Add them.")
        encoded = np.zeros((len(table), len(self.sources_)))
        bounds = np.searchsorted(self.sources_, np.arange(self.n_features_in_ + 1))
        for (name, kind), start, stop in zip(self.kinds_.items(), bounds, bounds[1:], strict=False):
            if kind == "category":
                positions = _positions(table[name], self.categories_[name])
                rows = np.flatnonzero(positions >= 0)
                encoded[rows, start + positions[rows]] = 1
            else:
                numbers = _as_numbers(table[name], kind)
                missing = np.isnan(numbers)
                median, mean, spread = self.scaling_[name]
                encoded[:, start] = (np.where(missing, median, numbers) - mean) / spread
                encoded[:, start + 1 : stop] = missing[:, None]
        return encoded


def text_categories(X: Any) -> dict[str, list[str]]:
    """The categories of each column that holds neither numbers nor dates."""
    columns = (column for _, column in as_table(X).items() if column_kind(column) == "category")
    return {column.name: [key for key in _common_categories(column) if key != _MISSING_KEY] for column in columns}


def as_categories(X: Any, categories: dict[str, list[str]]) -> pd.DataFrame:
    """For models that take pandas' categories. A rare or unseen value is missing, and a date is a number of days."""
    columns = {
        name: pd.Categorical.from_codes(_positions(column, categories[name]), categories[name])
        if name in categories
        else _as_numbers(column, column_kind(column))
        for name, column in as_table(X).items()
    }
    return pd.DataFrame(columns)


def _as_numbers(column: pd.Series, kind: str) -> Floats:
    """Numbers, or days since 1970, with NaN for a missing or infinite value."""
    try:
        if kind == "date":
            dates = pd.to_datetime(column, utc=True, format="ISO8601")
            column = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
        numbers = pd.to_numeric(column).to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The column {column.name!r} must hold {kind}s, as in training: {cause}") from error
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _keyed(column: pd.Series) -> tuple[Ints, list[str]]:
    codes, distinct = factorize(column)
    return codes, [*map(label_key, distinct), _MISSING_KEY]  # the code -1 points at the last key


def _common_categories(column: pd.Series) -> list[str]:
    codes, keys = _keyed(column)
    sizes = pd.Series(np.bincount(codes % len(keys), minlength=len(keys)), keys).groupby(level=0).sum()
    return sorted(sizes[sizes > 0].nlargest(MAX_CATEGORIES).index)


def _positions(column: pd.Series, categories: list[str]) -> Ints:
    codes, keys = _keyed(column)
    return pd.Index(categories).get_indexer(keys)[codes]
