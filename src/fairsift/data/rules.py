"""How a raw column becomes groups. A saved model carries these rules, so that it can take raw rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fairsift.data.values import factorize, spelling, value_key
from fairsift.errors import InputError

REST = "other"


@dataclass(frozen=True)
class GroupRule:
    """With only a `column`, each of its values is a group."""

    column: str
    edges: tuple[float, ...] = ()  # cut numbers into bands; an edge belongs to the band above it
    against_rest: str | None = None  # keep this value, and merge all the others

    @property
    def bands(self) -> list[str]:
        edges = [spelling(edge) for edge in self.edges]
        middle = [f"{low} to under {high}" for low, high in pairwise(edges)]
        return [f"under {edges[0]}", *middle, f"{edges[-1]} and over"]

    def apply(self, table: pd.DataFrame) -> pd.Series:
        """Each row's group. Missing values stay missing."""
        values = table[self.column]
        if self.edges:
            numbers = pd.to_numeric(values, errors="coerce")
            if (unreadable := values[numbers.isna() & values.notna()]).size:
                raise InputError(
                    f"{self.column!r} is cut into bands, but holds {str(unreadable.iloc[0])!r}. "
                    "Give a number in every row, or leave the cell empty."
                )
            codes = np.searchsorted(self.edges, numbers.to_numpy(float, na_value=np.nan), side="right")
            return _named(np.where(numbers.isna(), -1, codes), self.bands, values)
        if self.against_rest is not None:
            codes, found = factorize(values)
            is_rest = [int(value_key(value) != value_key(self.against_rest)) for value in found]
            return _named(np.array([*is_rest, -1])[codes], [self.against_rest, REST], values)
        return values


def _named(codes: np.ndarray, names: list[str], like: pd.Series) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, names), index=like.index, name=like.name)
