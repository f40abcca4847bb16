"""How a raw column becomes groups. A saved model carries these rules, so that it can take raw rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fairsift.data.groups import Attribute, encode_attribute, is_unknown
from fairsift.data.labels import label_key
from fairsift.data.values import factorize, spelling, value_key
from fairsift.errors import InputError

REST = "other"


@dataclass(frozen=True)
class GroupRule:
    """With only a `column`, each of its values is a group."""

    column: str
    edges: tuple[float, ...] = ()  # cut numbers into bands; an edge belongs to the band above it
    against_rest: str | None = None  # keep this value, and merge all the others
    renamed: tuple[tuple[str, str], ...] = ()  # a spelling, and the group that it stands for
    unknown: tuple[str, ...] = ()  # values that name no group. They fall into no band

    @property
    def bands(self) -> list[str]:
        edges = [spelling(edge) for edge in self.edges]
        middle = [f"{low} to under {high}" for low, high in pairwise(edges)]
        return [f"under {edges[0]}", *middle, f"{edges[-1]} and over"]

    def apply(self, table: pd.DataFrame) -> pd.Series:
        """Each row's group. Missing values stay missing."""
        values = self.respelled(table[self.column])
        if self.edges:
            return self.banded(self.without_unknown(values))
        if self.against_rest is not None:
            codes, spellings = factorize(values)
            is_rest = [int(value_key(value) != value_key(self.against_rest)) for value in spellings]
            return _named(np.array([*is_rest, -1])[codes], [self.against_rest, REST], values)
        return values

    def banded(self, values: pd.Series) -> pd.Series:
        numbers = pd.to_numeric(values, errors="coerce")
        if (unreadable := values[numbers.isna() & values.notna()]).size:
            raise InputError(
                f"{self.column!r} is cut into bands, but holds {str(unreadable.iloc[0])!r}. "
                "Give a number in every row, or leave the cell empty."
            )
        codes = np.searchsorted(self.edges, numbers.to_numpy(float, na_value=np.nan), side="right")
        return _named(np.where(numbers.isna(), -1, codes), self.bands, values)

    def respelled(self, values: pd.Series) -> pd.Series:
        if not self.renamed:
            return values
        codes, spellings = pd.factorize(values)
        new_name = {label_key(old): new for old, new in self.renamed}
        group_codes, groups = pd.factorize(pd.Series([new_name.get(label_key(v), str(v)) for v in spellings]))
        return _named(np.append(group_codes, -1)[codes], list(groups), values)

    def without_unknown(self, values: pd.Series) -> pd.Series:
        """The same, with the values that mean "not known" missing."""
        if values.dtype.kind in "iuf":
            return values.mask(values.isin(pd.to_numeric(list(self.unknown), errors="coerce")))
        return values.mask(
            values.isin([value for value in values.dropna().unique() if is_unknown(value, self.unknown)])
        )

    def encode(self, table: pd.DataFrame, reference: object = None) -> Attribute:
        return encode_attribute(self.column, self.apply(table), reference, unknown=self.unknown)


def _named(codes: np.ndarray, names: list[str], like: pd.Series) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, names), index=like.index, name=like.name)
