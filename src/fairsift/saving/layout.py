"""The shape of the input that a model was fitted on, and how new rows are put into it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from fairsift.data.values import as_table
from fairsift.errors import InputError
from fairsift.models.inspecting import recorded_columns, recorded_width
from fairsift.saving.columns import Column, find_input
from fairsift.saving.inspecting import estimator_columns


@dataclass(frozen=True)
class FrameLayout:
    """Named columns. A frame's other columns are ignored."""

    columns: tuple[Column, ...]
    keys: tuple[Any, ...]  # their names as the model knows them, which need not be text
    is_polars: bool = False

    def arrange(self, X: Any, decimal: str | None, dayfirst: bool | None) -> Any:
        if self.is_polars and nw.dependencies.is_polars_dataframe(X):
            return X[[find_input(column.name, X.columns) for column in self.columns]]
        table = X if isinstance(X, pd.DataFrame) else as_table(X)
        if not hasattr(X, "columns") and table.columns[:1].tolist() == ["0"]:
            _check_width(table.shape[1], len(self.columns))
            table = table.set_axis([column.name for column in self.columns], axis=1)
        arranged = pd.DataFrame(
            {
                key: column.accept(table[find_input(column.name, table.columns)], decimal, dayfirst)
                for key, column in zip(self.keys, self.columns, strict=True)
            }
        )
        return nw.from_native(arranged).to_polars() if self.is_polars else arranged

    def informed_by(self, model: Any, schema: Sequence[Column] | None) -> "FrameLayout":
        """With what the model knows of its text and the rows may not show, such as that "NA" is a value."""
        if not schema and any(column.kind in ("text", "unknown") for column in self.columns):
            schema = estimator_columns(model, [Column(column.name) for column in self.columns])
        known, columns = {column.name: column for column in schema or ()}, []
        for column in self.columns:
            own = known.get(column.name, column)
            words, has_none = {*column.real_words, *own.real_words}, column.none_for_gaps or own.none_for_gaps
            informed = replace(column, real_words=tuple(sorted(words)), none_for_gaps=has_none)
            columns.append(own if own.kind in ("category", "banded") else informed)  # a model of ours reads its own way
        return replace(self, columns=tuple(columns))


@dataclass(frozen=True)
class MatrixLayout:
    """Columns known by their places."""

    width: int | None
    positions: tuple[int, ...] | None = None  # the ones that the model reads, if not all
    is_sparse: bool = False  # to XGBoost, a zero that is not stored is a gap

    def arrange(self, X: Any, decimal: str | None, dayfirst: bool | None) -> Any:
        matrix = X.tocsr() if sparse.issparse(X) else np.asarray(X)
        if matrix.ndim != 2:
            raise InputError(f"X has the shape {matrix.shape}. Give a table, with one row for each person.")
        _check_width(matrix.shape[1], self.width or matrix.shape[1])
        matrix = matrix if self.positions is None else matrix[:, list(self.positions)]
        return sparse.csr_matrix(matrix) if self.is_sparse else matrix


Layout = FrameLayout | MatrixLayout


def layout_of_rows(X: Any, subset: Sequence[Any] | None, *, is_from_file: bool) -> Layout:
    """From the training rows, of which only the names and types are kept."""
    if not hasattr(X, "columns"):
        positions = None if subset is None else tuple(map(int, subset))
        return MatrixLayout(np.shape(X)[1], positions, sparse.issparse(X))
    table, keys = X if isinstance(X, pd.DataFrame) else as_table(X), tuple(X.columns if subset is None else subset)
    describe = Column.from_file if is_from_file else Column.from_frame
    return FrameLayout(tuple(describe(table[key]) for key in keys), keys, nw.dependencies.is_polars_dataframe(X))


def layout_of_estimator(fitted: Any) -> Layout:
    """From what the model itself recorded."""
    if (columns := estimator_columns(fitted)) is None:
        return MatrixLayout(recorded_width(fitted))
    return FrameLayout(tuple(columns), recorded_columns(fitted) or ())


def _check_width(found: int, expected: int) -> None:
    if found != expected:
        raise InputError(f"X has {found} columns, but the model takes {expected}. Give the ones that it was fitted on.")
