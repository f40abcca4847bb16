"""A model's input, in the kind that the user gave: a data frame of any library, an array, or a sparse matrix."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from fairsift.common.arrays import Ints
from fairsift.errors import InputError


def is_other_frame(X: object) -> bool:
    """A data frame that is not pandas', such as Polars'."""
    return not isinstance(X, pd.DataFrame | np.ndarray) and nw.dependencies.is_into_dataframe(X)


def as_input(X: Any) -> Any:
    """As it is, if its rows can be picked by position."""
    if hasattr(X, "tocsr"):
        return X.tocsr()
    if not (isinstance(X, pd.DataFrame | np.ndarray) or is_other_frame(X)):
        X = np.asarray(X) if hasattr(X, "__array__") else pd.DataFrame(X).infer_objects()
    if len(X.shape) != 2:
        raise InputError(f"X has the shape {X.shape}. Reshape your data as a table, with one row for each person.")
    return X


def column_names(X: Any) -> list[Any] | None:
    if is_other_frame(X):
        return nw.from_native(X).columns
    return list(X.columns) if isinstance(X, pd.DataFrame) else None


def take_rows(X: Any, rows: Ints) -> Any:
    if is_other_frame(X):
        return nw.from_native(X)[rows].to_native()
    return X.iloc[rows] if hasattr(X, "iloc") else as_input(X)[rows]


def take_columns(X: Any, columns: Sequence[Any]) -> Any:
    """By name from a data frame, and by position from anything else."""
    if is_other_frame(X):
        return nw.from_native(X).select(list(columns)).to_native()
    return X[list(columns)] if isinstance(X, pd.DataFrame) else X[:, list(columns)]


def mix_rows(X: Any, donors: Ints) -> Any:
    """New rows, in which each cell comes from the row of `X` that `donors`, shaped (column, new row), names."""
    if isinstance(X, pd.DataFrame):
        cells = (column.array.take(rows) for (_, column), rows in zip(X.items(), donors, strict=True))
        return pd.DataFrame(dict(zip(X.columns, cells, strict=True))).astype(X.dtypes)
    if is_other_frame(X):
        frame = nw.from_native(X)
        columns = {name: frame[name][rows] for name, rows in zip(frame.columns, donors, strict=True)}
        return nw.from_dict(columns, backend=frame.implementation).to_native()
    if hasattr(X, "toarray"):  # to XGBoost, a cell that is absent from a sparse matrix is missing, and not 0
        return type(X)(mix_rows(X.toarray(), donors))
    return np.take_along_axis(X, donors.T, axis=0)
