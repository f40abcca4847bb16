"""The data before any model: distributions, rank correlations with the outcome, and densities."""

from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats
from fairsift.data.groups import Attribute, encode_attribute
from fairsift.data.values import column_kind
from fairsift.metrics.rates import divide

_MOST_CATEGORIES = 50
_MOST_NUMBERS = 20
_FEWEST_ROWS = 5  # a rarer value could point to one person, so it is not listed
_DENSITY_PLOTS = 4


def as_groups(column: pd.Series) -> Attribute | None:
    """The column's values as groups, if it has few enough of them."""
    most = {"category": _MOST_CATEGORIES, "number": _MOST_NUMBERS, "date": 0}[column_kind(column)]
    return encode_attribute(str(column.name), column) if 1 < column.nunique(dropna=False) <= most else None


def distributions(table: pd.DataFrame, y: Bools) -> pd.DataFrame:
    records = []
    for attribute in filter(None, (as_groups(column) for _, column in table.items())):
        sizes, favored = np.bincount(attribute.codes), np.bincount(attribute.codes, y)
        rare = sizes < _FEWEST_ROWS
        listed = [row for row in zip(attribute.groups, sizes, favored, strict=True) if row[1] >= _FEWEST_ROWS]
        if rare.any():
            pooled = sizes[rare].sum()
            listed.append(("(rare values)", pooled, favored[rare].sum() if pooled >= _FEWEST_ROWS else np.nan))
        records += [(attribute.name, value, n, n / len(y), wins / n) for value, n, wins in listed]
    return pd.DataFrame(records, columns=["column", "value", "n", "share", "favorable_rate"])


def correlations(table: pd.DataFrame, y: Bools) -> pd.DataFrame:
    """Spearman's correlation with the favourable outcome, strongest first."""
    records: list[tuple[Any, ...]] = []
    for name, column in table.items():
        if column_kind(column) != "category":
            known = column.notna().to_numpy()
            records.append((name, None, _pearson(column[known].rank().to_numpy(float), y[known]), known.sum()))
        elif attribute := as_groups(column):
            # Categories have no order, so each is set against the rest. With two, one says it all.
            sizes = np.bincount(attribute.codes)
            for code in attribute.others if len(sizes) == 2 else range(len(sizes)):
                if sizes[code] >= _FEWEST_ROWS:
                    records.append((name, attribute.groups[code], _pearson(attribute.codes == code, y), len(y)))
    found = pd.DataFrame(records, columns=["column", "value", "spearman", "n"]).dropna(subset="spearman")
    found.insert(3, "p_value", _p_values(found["spearman"].to_numpy(float), found["n"].to_numpy(float)))
    return found.sort_values("spearman", key=abs, ascending=False, kind="stable", ignore_index=True)


def _pearson(ranks: np.ndarray, y: Bools) -> float:
    """A two-valued column is its own ranks, up to scale."""
    if len(y) < 3:
        return np.nan
    ranks, outcome = ranks - ranks.mean(), y - y.mean()
    return float(divide((ranks * outcome).sum(), np.sqrt((ranks**2).sum() * (outcome**2).sum())))


def _p_values(rho: Floats, n: Floats) -> Floats:
    from scipy.special import betainc

    return betainc((n - 2) / 2, 0.5, np.clip(1 - rho**2, 0, 1))  # the two-sided t-test


def densities(table: pd.DataFrame, y: Bools, ranked: pd.DataFrame) -> pd.DataFrame:
    """Smoothed histograms by outcome, without the outer percent of rows at either end."""
    continuous = (
        name
        for name in ranked["column"]
        if column_kind(table[name]) == "number" and table[name].nunique() > _MOST_NUMBERS / 2
    )
    records = []
    for _, name in zip(range(_DENSITY_PLOTS), continuous, strict=False):
        values = table[name].to_numpy(float, na_value=np.nan)
        known = np.isfinite(values)
        low, high = np.quantile(values[known], [0.01, 0.99])
        edges = np.linspace(low, high, 101)
        kernel = np.exp(-0.5 * (np.arange(-12, 13) / 3.5) ** 2)
        for outcome, rows in (("favourable", y & known), ("unfavourable", ~y & known)):
            if high > low and rows.sum() >= _FEWEST_ROWS:
                heights = np.histogram(values[rows], edges)[0] / (rows.sum() * (edges[1] - edges[0]))
                smooth = np.convolve(heights, kernel, "same") / np.convolve(np.ones(100), kernel, "same")
                records += [(name, outcome, *point) for point in zip((edges[1:] + edges[:-1]) / 2, smooth, strict=True)]
    return pd.DataFrame(records, columns=["column", "outcome", "x", "density"])
