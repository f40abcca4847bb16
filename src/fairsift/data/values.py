"""When two cells hold the same value. Labels, groups and categories all follow this one rule."""

import re
import unicodedata
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from fairsift.common.arrays import Ints
from fairsift.data.inputs import is_other_frame
from fairsift.errors import InputError, listing
from fairsift.metrics.counts import tally

_INVISIBLE = " \0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
_LONG, _FEW = 10_000, 1_024
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def spelling(value: object) -> str:
    """A value as it is shown: without stray spaces, and with 1.0 written as 1."""
    text = " ".join(unicodedata.normalize("NFC", str(value)).strip(_INVISIBLE).split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def value_key(value: object) -> str:
    """Equal for values that differ only in letter case, spacing, a word's closing full stop or number type."""
    key = unicodedata.normalize("NFKC", spelling(value)).casefold()
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def factorize(values: Any, frequencies: Ints | None = None) -> tuple[Ints, list[Any]]:
    """Each row's code (-1 if missing or blank), and each code's value in its commonest spelling.

    `frequencies` says how many rows each entry stands for, when the rows are already tallied.
    """
    codes, uniques = _codes_and_values(values)
    distinct = uniques.tolist()
    if uniques.dtype.kind in "biuf":  # a number has only one spelling
        return codes, distinct
    keys = [value_key(value) for value in distinct]
    if all(keys) and len(set(keys)) == len(keys):
        return codes, distinct
    sizes = np.bincount(codes + 1, frequencies, minlength=len(distinct) + 1)[1:]
    commonest: dict[str, Any] = {}
    for index in sorted(range(len(distinct)), key=lambda i: (-sizes[i], str(distinct[i]))):
        if keys[index]:
            commonest.setdefault(keys[index], distinct[index])
    merged = {key: code for code, key in enumerate(commonest)}
    return np.array([*(merged.get(key, -1) for key in keys), -1])[codes], list(commonest.values())


def _codes_and_values(values: Any) -> tuple[Ints, Any]:
    """As `pd.factorize`. Hashing is most of an audit's time, and two kinds of long column can do with less."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and len(array := np.asarray(values)) >= _LONG:
        if dtype.kind == "i" and (size := int(array.max()) - int(low := array.min()) + 1) < _FEW:
            codes = np.subtract(array, low, dtype=np.intp)
            occurs = tally(codes, size) > 0
            return codes if occurs.all() else (occurs.cumsum() - 1).take(codes), np.flatnonzero(occurs) + low
        if dtype.kind == "O" and len(set(map(id, array[:_FEW]))) < _FEW / 2:  # the same objects, again and again
            by_address, addresses = pd.factorize(np.frombuffer(array.tobytes(), np.intp), size_hint=_FEW)
            holders = np.empty(len(addresses), dtype=np.intp)
            holders[by_address] = np.arange(len(array))
            codes, uniques = pd.factorize(array[holders])
            return codes.take(by_address), uniques
    return pd.factorize(values, size_hint=_FEW)  # or it makes room for as many values as there are rows


def as_column(values: Any, argument: str) -> Any:
    """One value a row, as a Series or a NumPy array, without copying either."""
    if not isinstance(values, pd.Series | np.ndarray) and nw.dependencies.is_into_series(values):
        return nw.from_native(values, series_only=True).to_pandas().to_numpy()  # it has no index to pair rows by
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, list | tuple | pd.api.extensions.ExtensionArray) and np.ndim(values[:1]) == 1:
        return pd.Series(values)  # NumPy would turn a NaN among strings into the text "nan"
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{argument} has the shape {array.shape}. Give one value for each row.")
    return array


def check_aligned(**arguments: Any) -> None:
    """Refuse arguments whose rows cannot safely be paired by position. None is passed over."""
    given = {name: value for name, value in arguments.items() if value is not None}
    lengths = {name: _n_rows(value) for name, value in given.items()}
    if len(set(lengths.values())) > 1:
        counted = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InputError(f"The numbers of rows differ: {counted}. Give one entry for each row in all of them.")
    if 0 in lengths.values():
        raise InputError(f"There are no rows in {', '.join(lengths)}. Give at least one.")
    indexed = [(name, value.index) for name, value in given.items() if isinstance(value, pd.Series | pd.DataFrame)]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} have different indexes, so pairing their rows by position could "
                "mix people up. Align them with .loc or .reindex, or pass .to_numpy() if the order is right."
            )


def _n_rows(value: Any) -> int:
    if hasattr(value, "shape"):
        return int(value.shape[0])
    return len(value if hasattr(value, "__len__") else np.atleast_1d(np.asarray(value)))


def as_table(X: Any) -> pd.DataFrame:
    """Features as a DataFrame whose column names are distinct strings."""
    if hasattr(X, "toarray"):
        X = X.toarray()
    elif is_other_frame(X):
        X = nw.from_native(X).to_pandas()
    table = (X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)).infer_objects().rename(columns=str)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()]
        raise InputError(f"X has more than one column named {listing(repeated)}. Rename or drop the extras.")
    return table


def column_kind(column: pd.Series) -> str:
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return "number"
    return "category"


def as_weights(sample_weight: Any, argument: str = "sample_weight") -> Any:
    """Row weights as floats, or None if there are none."""
    if sample_weight is None:
        return None
    column = pd.Series(as_column(sample_weight, argument))
    weights = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        raise InputError(
            f"{argument} holds {str(column[bad].iloc[0])!r} ({bad.sum():,} such rows). "
            "Every weight must be a number of 0 or more."
        )
    if not weights.any():
        raise InputError(f"{argument} is 0 in every row. Give some rows a weight above 0.")
    return weights
