"""From each row's attributions to tables. Only `local` holds anyone's own values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairsift.common.arrays import Floats
from fairsift.data.groups import MISSING, Attribute, encode_attribute
from fairsift.data.values import column_kind, spelling
from fairsift.metrics.rates import divide

_FEWEST_ROWS = 5  # a mean over fewer could point to one person
_MOST_LISTED = 12
_SPREAD_FEATURES, _SPREAD_POINTS = 12, 60
_GAP_COLUMNS = ["attribute", "group", "reference", "gap", "feature", "contribution", "share"]


@dataclass(frozen=True)
class Sample:
    rows: pd.DataFrame
    weights: Floats  # how many rows of the data each stands for
    attributes: Sequence[Attribute]


@dataclass(frozen=True)
class Part:
    """What one method found."""

    method: str
    explainer: str
    unit: str
    base: float | None
    n_rows: int
    importance: pd.DataFrame
    effects: pd.DataFrame
    spread: pd.DataFrame
    gaps: pd.DataFrame | None
    local: pd.DataFrame


def importance(values: Floats, sample: Sample) -> pd.DataFrame:
    """`direction` is the rank correlation of a number with its effect: above 0, more is favourable."""
    directions = []
    for effect, (_, column) in zip(values.T, sample.rows.items(), strict=True):
        ranks = pd.DataFrame({"value": column.to_numpy(), "effect": effect}).dropna()
        is_ordered = column_kind(column) != "category"
        directions.append(ranks.rank().corr().iat[0, 1] if is_ordered else np.nan)
    table = pd.DataFrame(
        {
            "feature": sample.rows.columns.astype(str),
            "mean_abs": np.average(np.abs(values), axis=0, weights=sample.weights),
            "direction": directions,
        }
    )
    return table.sort_values("mean_abs", ascending=False, kind="stable", ignore_index=True)


def effects(values: Floats, sample: Sample) -> pd.DataFrame:
    """The mean effect of each common value of the columns that have few."""
    records = []
    for effect, (name, column) in zip(values.T, sample.rows.items(), strict=True):
        if column.nunique() <= _MOST_LISTED:
            coded = encode_attribute(str(name), column)
            means = divide(np.bincount(coded.codes, effect * sample.weights), np.bincount(coded.codes, sample.weights))
            rows = zip(coded.groups, np.bincount(coded.codes), means, strict=True)
            records += [(str(name), *row) for row in rows if row[1] >= _FEWEST_ROWS]
    return pd.DataFrame(records, columns=["feature", "value", "n", "mean_effect"])


def spread(values: Floats, sample: Sample) -> pd.DataFrame:
    """A smooth density of the effects of the leading features, for violins."""
    records = []
    sizes = np.average(np.abs(values), axis=0, weights=sample.weights)
    for at in np.argsort(-sizes, kind="stable")[:_SPREAD_FEATURES]:
        effect = values[:, at]
        bandwidth = max(effect.std() * len(effect) ** -0.2, 0.01 * np.ptp(values), 1e-9)
        points = np.linspace(effect.min() - bandwidth, effect.max() + bandwidth, _SPREAD_POINTS)
        heights = np.exp(-0.5 * ((points[:, None] - effect) / bandwidth) ** 2) @ sample.weights
        records += [(str(sample.rows.columns[at]), *pair) for pair in zip(points, heights / heights.max(), strict=True)]
    return pd.DataFrame(records, columns=["feature", "effect", "density"])


def gap_shares(values: Floats, sample: Sample) -> pd.DataFrame:
    """Each feature's part in the gap between a group's mean score and the reference's.

    A row's values add up to its score less a constant, so the differences of their means add up to the gap.
    """
    records = []
    for attribute in sample.attributes:
        means = {
            code: np.average(values[members], axis=0, weights=sample.weights[members])
            for code in range(len(attribute.groups))
            if (members := attribute.codes == code).sum() >= _FEWEST_ROWS
        }
        for code in (code for code in attribute.others if code not in attribute.unknown):
            if code in means and attribute.reference in means:
                parts = means[code] - means[attribute.reference]
                shares = divide(parts, parts.sum())
                names = (attribute.name, attribute.groups[code], attribute.groups[attribute.reference], parts.sum())
                order = np.argsort(-np.abs(parts), kind="stable")
                records += [(*names, str(sample.rows.columns[at]), parts[at], shares[at]) for at in order]
    return pd.DataFrame(records, columns=_GAP_COLUMNS)


def local(values: Floats, rows: pd.DataFrame, scores: Floats) -> pd.DataFrame:
    records = [
        (title, score, str(rows.columns[at]), _shown(rows.iat[position, at]), effect[at])
        for position, (title, score, effect) in enumerate(zip(rows.index, scores, values, strict=True))
        for at in np.argsort(-np.abs(effect), kind="stable")
    ]
    return pd.DataFrame(records, columns=["row", "score", "feature", "value", "effect"])


def _shown(value: object) -> str:
    if pd.isna(value):
        return MISSING
    return f"{value:.10g}" if isinstance(value, float) else spelling(value).removesuffix(" 00:00:00")
