"""Which columns of a comparison are shares. Exported tables keep them as numbers."""

import pandas as pd

from fairsift.analysis.audits import GAPS
from fairsift.results.wording import percent

_SHARES = {
    "models_saved",
    "seconds_saved",
    "share_of_seeds",
    "alone",
    "represents",
    "accuracy",
    "balanced_accuracy",
    *GAPS,
}


def with_percentages(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: table[name].map(percent, na_action="ignore") for name in table if name in _SHARES})
