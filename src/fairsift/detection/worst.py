"""The one definition of a metric's worst gap. Verdicts, tables, charts and MLflow all use it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairsift.common.arrays import Counts, Floats, Ints
from fairsift.detection.counting import SMALL_GROUP, GroupCounts
from fairsift.detection.gaps import Gap
from fairsift.metrics import IMPACT_RATIO, Metric
from fairsift.metrics.rates import divide, selection_rate


@dataclass(frozen=True)
class WorstGap:
    """All NaN if the metric is undefined for a judged group, or every row got the same decision."""

    attribute: str | None = None
    group: str | None = None
    other: str | None = None  # the reference, or the benchmark of an impact ratio
    value: float = np.nan  # the metric's own value, with its sign
    size: float = np.nan  # never signed, and 0 if fair
    low: float = np.nan  # the interval of the size
    high: float = np.nan


def judged_groups(attributes: Sequence[GroupCounts], gaps: Sequence[Gap] = ()) -> dict[GroupCounts, Ints]:
    """The known groups that have 30 rows or an established gap. Failing any, the largest. Never a reference."""
    others = {attribute: attribute.known[attribute.known != attribute.reference] for attribute in attributes}
    enough = min(SMALL_GROUP, max((a.sizes[codes].max(initial=0) for a, codes in others.items()), default=0))
    judged = {}
    for attribute, codes in others.items():
        proven = [code for gap in gaps if gap.attribute is attribute for code in (gap.group, gap.other)]
        if len(kept := codes[(attribute.sizes[codes] >= enough) | np.isin(codes, proven)]):
            judged[attribute] = kept
    return judged


def compared(metric: Metric, attribute: GroupCounts, codes: Ints, counts: Counts) -> tuple[Ints, Ints, Floats]:
    """The groups, whom they are compared with, and the values. `counts` is shaped (..., group, 4)."""
    if metric != IMPACT_RATIO:
        reference = np.full(counts.shape[:-2], attribute.reference)
        return codes, reference, metric(counts[..., codes, :], counts[..., [attribute.reference], :])
    codes = np.union1d(codes, [attribute.reference])
    benchmarks, shares = np.intersect1d(codes, attribute.benchmarks), selection_rate(counts)
    benchmarks = benchmarks if len(benchmarks) else codes
    highest = np.nan_to_num(shares[..., benchmarks])
    ratios = divide(shares[..., codes], highest.max(axis=-1, keepdims=True))
    return codes, benchmarks[highest.argmax(axis=-1)], np.minimum(ratios, 1)


def worst_size(metric: Metric, judged: dict[GroupCounts, Ints], counts: Sequence[Counts]) -> Floats:
    """For other counts of the same groups, such as draws: one array shaped (..., group, 4) for each attribute."""
    values = [compared(metric, *entry, drawn)[2] for entry, drawn in zip(judged.items(), counts, strict=True)]
    return metric.gap(np.concatenate(values, axis=-1)).max(axis=-1)


def worst_pair(metric: Metric, judged: dict[GroupCounts, Ints]) -> tuple[GroupCounts, int, int, float] | None:
    """The attribute, the group, whom it is compared with, and the value. None if any value is undefined."""
    candidates = []
    for attribute, codes in judged.items():
        groups, other, values = compared(metric, attribute, codes, attribute.counts)
        if np.isnan(values).any():
            return None
        at = metric.gap(values).argmax()
        candidates.append((attribute, int(groups[at]), int(other), float(values[at])))
    return max(candidates, key=lambda candidate: float(metric.gap(candidate[3])), default=None)
