"""What an audit learns from scores: ROC-AUC, the ROC curves, and who scores above the median."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairsift.data.groups import Attribute
from fairsift.data.outcomes import Outcomes, median_score
from fairsift.detection.counting import GroupCounts, count_groups
from fairsift.detection.tables import ONE_OUTCOME, OVERALL, Record
from fairsift.metrics.ranking import area_under_roc, auc_interval, counts_by_cut
from fairsift.metrics.rates import false_positive_rate, true_positive_rate

_CURVE_POINTS = np.linspace(0, 1, 101)
_CURVES_PER_ATTRIBUTE = 5


@dataclass(frozen=True)
class ScoreMeasures:
    median: float  # in the user's own scores
    above_median: tuple[GroupCounts, ...]  # counts in which "selected" means a score more favourable than the median
    auc: list[Record]  # rows for the evaluation table
    roc: pd.DataFrame  # attribute, group, false_positive_rate, true_positive_rate


def measure_scores(outcomes: Outcomes, attributes: Sequence[Attribute], confidence: float) -> ScoreMeasures | None:
    """Rows that have no score take no part. None if no row has one."""
    assert outcomes.scores is not None
    frequencies = np.ones(len(outcomes.scores), dtype=int) if outcomes.frequencies is None else outcomes.frequencies
    weights = frequencies.astype(float) if outcomes.weights is None else outcomes.weights
    rows = np.flatnonzero(~np.isnan(outcomes.scores) & (weights > 0))
    if not len(rows):
        return None
    scores, weights, frequencies = outcomes.scores[rows], weights[rows], frequencies[rows]
    squares = weights**2 / frequencies
    attributes = [attribute.take(rows) for attribute in attributes]
    is_plain = outcomes.weights is None and outcomes.frequencies is None
    median = median_score(scores, None if is_plain else weights)
    above = replace(
        outcomes, y_true=None, y_pred=scores > median, weights=weights, frequencies=frequencies, squares=squares
    )
    median = -median if outcomes.scores_turned else median
    above_median = tuple(count_groups(above, attribute) for attribute in attributes)
    if outcomes.y_true is None:
        return ScoreMeasures(median, above_median, [], pd.DataFrame())

    y_true = outcomes.y_true[rows]
    everyone = Attribute(OVERALL, (OVERALL,), np.zeros(len(rows), dtype=np.int8), 0, reference_given=False)
    records, curves = list[Record](), list[Record]()
    for position, attribute in enumerate([everyone, *attributes]):
        sizes = np.bincount(attribute.codes, minlength=len(attribute.groups))
        members = np.split(np.argsort(attribute.codes, kind="stable"), sizes.cumsum()[:-1])
        drawn = np.argsort(-sizes)[: _CURVES_PER_ATTRIBUTE if position <= len(outcomes.attributes) else 0]
        for code, (group, group_rows) in enumerate(zip(attribute.groups, members, strict=True)):
            counts = counts_by_cut(y_true[group_rows], scores[group_rows], weights[group_rows])[1]
            auc = area_under_roc(counts)
            if np.isnan(auc):
                records.append((attribute.name, group, "roc_auc", auc, auc, auc, ONE_OUTCOME))
                continue
            positives, negatives = (
                weights[side].sum() ** 2 / squares[side].sum()
                for side in (group_rows[y_true[group_rows]], group_rows[~y_true[group_rows]])
            )
            bounds = auc_interval(auc, positives, negatives, confidence)
            records.append((attribute.name, group, "roc_auc", auc, *bounds, None))
            if code in drawn:
                heights = np.interp(_CURVE_POINTS, false_positive_rate(counts), true_positive_rate(counts))
                curves += [(attribute.name, group, *point) for point in zip(_CURVE_POINTS, heights, strict=True)]
    roc = pd.DataFrame(curves, columns=["attribute", "group", "false_positive_rate", "true_positive_rate"])
    return ScoreMeasures(median, above_median, records, roc)
