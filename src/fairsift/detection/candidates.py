"""The headline metrics for every column that could be a sensitive attribute."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairsift.data.groups import encode_attribute
from fairsift.data.outcomes import Outcomes
from fairsift.data.rules import GroupRule
from fairsift.detection.counting import count_groups
from fairsift.detection.describing import as_groups
from fairsift.detection.tables import Resampler
from fairsift.metrics import METRICS
from fairsift.metrics.rates import total

HEADLINE = (
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "average_odds_difference",
)
_COLUMNS = ["attribute", "group", "reference", "n", "is_sensitive", *HEADLINE, "evidence"]
_FEWEST_ROWS = 10


def rank_candidates(
    decided: tuple[pd.DataFrame, Outcomes] | None, rules: Sequence[GroupRule], seed: int
) -> pd.DataFrame:
    """Each attribute's worst group, ranked by `evidence`.

    That is the mean, over the three differences, of the smallest gap that the 95% interval allows, so a
    small group's noise does not rank high.
    """
    if decided is None:
        return pd.DataFrame(columns=_COLUMNS)
    features, outcomes = decided
    sensitive = {attribute.name: attribute for attribute in outcomes.attributes}
    found = {name: attribute for name, column in features.items() if (attribute := as_groups(column))}
    found |= {rule.column: encode_attribute(rule.column, rule.apply(features)) for rule in rules}
    metrics = [METRICS[name] for name in HEADLINE if outcomes.y_true is not None or not METRICS[name].needs_labels]
    resampler, tolerances = Resampler(0.95, 400, seed), {metric.name: metric.tolerance for metric in metrics}
    is_difference = [not metric.is_ratio for metric in metrics]

    records = []
    for name, attribute in (found | sensitive).items():
        counted = count_groups(outcomes, attribute)
        sizes = total(counted.rows)[counted.others]
        if not (sizes >= _FEWEST_ROWS).any():
            continue
        gaps, _ = resampler.records(counted, metrics, (), tolerances)
        values, low, high = np.array([gap[4:7] for gap in gaps]).T.reshape(3, len(sizes), len(metrics))
        certain = np.nan_to_num(np.maximum(low, -high).clip(min=0))[:, is_difference].mean(axis=1)
        worst = max(np.flatnonzero(sizes >= _FEWEST_ROWS), key=lambda at: (certain[at], abs(values[at, 0])))
        headline = [*values[worst], *[np.nan] * (len(HEADLINE) - len(metrics))]
        group, reference = (attribute.groups[code] for code in (counted.others[worst], attribute.reference))
        records.append((name, group, reference, sizes[worst], name in sensitive, *headline, certain[worst]))
    ranked = pd.DataFrame(records, columns=_COLUMNS)
    return ranked.sort_values("evidence", ascending=False, kind="stable", ignore_index=True)
