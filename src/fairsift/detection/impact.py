"""Impact ratios, laid out as hiring audits do. They are figures, not a finding of legal compliance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairsift.data.groups import MISSING
from fairsift.detection.counting import GroupCounts
from fairsift.metrics.rates import divide, selection_rate, total

SMALL_SHARE = 0.02


def impact_table(attributes: Sequence[GroupCounts], basis: str) -> pd.DataFrame:
    """Each category's rate over the highest rate among the categories that hold 2% of the rows or more."""
    tables = []
    for attribute in attributes:
        sizes, rates = total(attribute.rows), selection_rate(attribute.counts)
        unknown = np.array([MISSING in group for group in attribute.groups])
        small = sizes < SMALL_SHARE * sizes[~unknown].sum()
        eligible = ~unknown if (small | unknown).all() else ~(small | unknown)
        ratios = np.where(unknown, np.nan, divide(rates, np.nanmax(rates[eligible], initial=0)))
        notes = np.select(
            [unknown, np.isnan(ratios), ~eligible],
            ["no value", "no rate to compare", "under 2% of rows, so never the benchmark"],
            "",
        )
        columns = {
            "group": attribute.groups,
            "n": sizes,
            "rate": rates,
            "impact_ratio": ratios,
            "note": notes,
        }
        tables.append(pd.DataFrame({"basis": basis, "attribute": attribute.name, **columns}))
    return pd.concat(tables, ignore_index=True)
