"""The audit's tables, computed from counts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Counts, Floats, Ints
from fairsift.common.seeds import stream
from fairsift.detection.counting import GroupCounts
from fairsift.metrics import CELLS, EVALUATION, FP, TP, Metric, Rate
from fairsift.metrics.bounds import is_within
from fairsift.metrics.intervals import draw_counts, interval, metric_interval
from fairsift.metrics.rates import total

OVERALL = "(all)"
METRIC_COLUMNS = ["attribute", "group", "reference", "metric", "value", "low", "high", "status", "reason"]
EVALUATION_COLUMNS = ["attribute", "group", "metric", "value", "low", "high", "reason"]

# A value's status. "May" means that the value is on that side of the tolerance but its interval straddles it.
FAILS, MAY_FAIL, MAY_PASS, PASSES = "fails", "may fail", "may pass", "passes"
UNDEFINED, NOT_JUDGED = "undefined", "not judged"
FAILING, PASSING = (FAILS, MAY_FAIL), (MAY_PASS, PASSES)

ONE_OUTCOME = "the group lacks one of the two outcomes"
_DRAWS_AT_ONCE = 2**17
Record = tuple[Any, ...]


def evaluation_names(has_labels: bool) -> list[str]:
    return list(EVALUATION) if has_labels else ["selection_rate"]


def group_table(attributes: Sequence[GroupCounts], has_labels: bool) -> pd.DataFrame:
    counts = np.concatenate([attribute.counts for attribute in attributes])
    return pd.DataFrame(
        {
            "attribute": [a.name for a in attributes for _ in a.groups],
            "group": [group for a in attributes for group in a.groups],
            "n": np.concatenate([total(a.rows) for a in attributes]),
            **{cell: counts[:, at] if has_labels else np.nan for at, cell in enumerate(CELLS)},
            "selected": total(counts, (TP, FP)),
            **{name: EVALUATION[name](counts) for name in evaluation_names(has_labels)},
            "is_reference": [code == a.reference for a in attributes for code in range(len(a.groups))],
        }
    )


class Resampler:
    """Values with their intervals, for one attribute at a time."""

    def __init__(self, confidence: float, n_resamples: int, seed: int) -> None:
        self.confidence, self.n_resamples, self.seed = confidence, n_resamples, seed

    def records(
        self,
        attribute: GroupCounts,
        metrics: Sequence[Metric],
        evaluation: Sequence[str],
        tolerances: Mapping[str, tuple[float, float]],
    ) -> tuple[list[Record], list[Record]]:
        """Rows for the fairness table and for the evaluation table."""
        fairness, rates = list[Record](), list[Record]()
        batches = self._draws(attribute)
        _, reference_draws = next(batches)
        rates += self._rates(attribute, [attribute.reference], reference_draws, evaluation)
        for codes, draws in batches:
            fairness += self._gaps(attribute, codes, draws, reference_draws, metrics, tolerances)
            rates += self._rates(attribute, codes, draws, evaluation)
        return fairness, rates

    def between(self, attribute: GroupCounts, metric: Metric, pairs: Ints) -> Floats:
        """The values, lower ends and upper ends for pairs of groups, which all have the same second group."""
        estimates = np.full((3, len(attribute.groups)), np.nan)
        if len(pairs):
            batches = self._draws(replace(attribute, reference=pairs[0, 1]))
            (other,), other_draws = next(batches)
            for codes, draws in batches:
                if np.isin(codes, pairs[:, 0]).any():
                    sides = attribute.counts[codes], attribute.counts[other], draws, other_draws
                    estimates[:, codes] = metric_interval(metric, *sides, self.confidence)
            estimates[:, other] = metric(attribute.counts[other], attribute.counts[other])
        return estimates[:, pairs[:, 0]]

    def alone(self, attribute: GroupCounts, measure: Callable[[Counts], Floats]) -> Floats:
        """The values, lower ends and upper ends of each group's own rate."""
        estimates = np.empty((3, len(attribute.groups)))
        for codes, draws in self._draws(attribute):
            values = measure(attribute.counts[codes])
            estimates[:, codes] = values, *interval(values, measure(draws), self.confidence)
        return estimates

    def _draws(self, attribute: GroupCounts) -> Iterator[tuple[list[int], Floats]]:
        """The reference's draws, then the others' in batches that keep memory flat."""
        rng, others = stream(self.seed, "intervals"), attribute.others
        step = max(1, _DRAWS_AT_ONCE // self.n_resamples)
        for codes in ([attribute.reference], *(others[at : at + step] for at in range(0, len(others), step))):
            yield codes, draw_counts(attribute.counts[codes], attribute.squares[codes], self.n_resamples, rng)

    def _gaps(
        self,
        attribute: GroupCounts,
        codes: list[int],
        draws: Floats,
        reference_draws: Floats,
        metrics: Sequence[Metric],
        tolerances: Mapping[str, tuple[float, float]],
    ) -> Iterator[Record]:
        counts, reference = attribute.counts[codes], attribute.counts[attribute.reference]
        estimates = [metric_interval(m, counts, reference, draws, reference_draws, self.confidence) for m in metrics]
        by_group = np.transpose(estimates, (2, 0, 1)).tolist() if metrics else []
        for code, figures in zip(codes, by_group, strict=False):
            names = (attribute.name, attribute.groups[code], attribute.groups[attribute.reference])
            for metric, (value, low, high) in zip(metrics, figures, strict=True):
                status = _status(metric, value, low, high, tolerances[metric.name])
                reason = metric.why_undefined(attribute.counts[code], reference) if status == UNDEFINED else None
                yield (*names, metric.name, value, low, high, status, reason)

    def _rates(self, attribute: GroupCounts, codes: list[int], draws: Floats, names: Sequence[str]) -> Iterator[Record]:
        if not names:
            return
        values = np.array([EVALUATION[name](attribute.counts[codes]) for name in names])
        bounds = interval(values, np.array([EVALUATION[name](draws) for name in names]), self.confidence)
        for code, figures in zip(codes, np.transpose([values, *bounds], (2, 1, 0)).tolist(), strict=True):
            for name, (value, low, high) in zip(names, figures, strict=True):
                reason = _why_undefined(name) if value != value else None
                yield (attribute.name, attribute.groups[code], name, value, low, high, reason)


def _status(metric: Metric, value: float, low: float, high: float, tolerance: tuple[float, float]) -> str:
    if value != value:
        return UNDEFINED
    if not metric.in_verdict:
        return NOT_JUDGED
    if is_within(value, tolerance):
        return PASSES if is_within(low, tolerance) and is_within(high, tolerance) else MAY_PASS
    return FAILS if low > tolerance[1] or high < tolerance[0] else MAY_FAIL


def _why_undefined(name: str) -> str:
    measure = EVALUATION[name]
    return f"the group has no {measure.population}" if isinstance(measure, Rate) else ONE_OUTCOME
