"""Impact ratios, laid out as hiring audits do. They are figures, not a finding of legal compliance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairsift.detection.counting import GroupCounts
from fairsift.metrics.rates import divide, selection_rate

NOT_KNOWN, RARE = "not known", "under 2% of rows, so never the benchmark"


def impact_table(attributes: Sequence[GroupCounts], basis: str) -> pd.DataFrame:
    """Each category's rate over the highest rate among the categories that hold 2% of the rows or more."""
    tables = []
    for attribute in attributes:
        rates, codes = selection_rate(attribute.counts), np.arange(len(attribute.groups))
        is_unknown = np.isin(codes, attribute.unknown)
        ratios = np.where(
            is_unknown, np.nan, divide(rates, np.nanmax(rates[attribute.benchmarks], initial=0, keepdims=True))
        )
        notes = np.select(
            [is_unknown, np.isnan(ratios), ~np.isin(codes, attribute.benchmarks)],
            [NOT_KNOWN, "no rate to compare", RARE],
            "",
        )
        columns = {
            "group": attribute.groups,
            "n": attribute.sizes,
            "selected": attribute.rows[:, :2].sum(axis=1),
            "rate": rates,
            "impact_ratio": ratios,
            "note": notes,
        }
        tables.append(pd.DataFrame({"basis": basis, "attribute": attribute.name, **columns}))
    return pd.concat(tables, ignore_index=True)
