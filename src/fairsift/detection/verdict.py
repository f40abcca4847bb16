"""The audit's answer: a gap, no gap, or too few rows to tell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairsift.common.arrays import Floats
from fairsift.detection.counting import GroupCounts
from fairsift.detection.findings import ONE_DECISION, gap_finding
from fairsift.detection.gaps import Gap
from fairsift.detection.measured import Measured
from fairsift.detection.stories import story_of
from fairsift.detection.tables import FAILING, FAILS, PASSES
from fairsift.errors import amount
from fairsift.metrics import Metric
from fairsift.metrics.rates import base_rate, divide, selection_rate, total
from fairsift.results.wording import about, and_list, percent, quoted

GAP, NO_GAP, TOO_FEW_ROWS, CANNOT_TELL = "gap", "no_gap", "too_few_rows", "cannot_tell"
# Rows are enough when the tolerance is this many standard errors wide. A fair model's interval then fits within
# it 19 times in 20, and a gap beyond it is nearly always established.
_ERRORS_IN_TOLERANCE = 4
_ALIKE = 0.95  # two rates are, if the lower is this share of the higher


@dataclass(frozen=True)
class Answer:
    code: str
    text: str
    rows_needed: int | None = None  # in all, with the groups in their present shares


def answer(audit: Measured, gaps: Sequence[Gap]) -> Answer:
    if audit.is_constant:
        return Answer(CANNOT_TELL, ONE_DECISION)
    if gaps:
        return Answer(GAP, gap_finding(audit, gaps[0]).text + _if_trade_off(gaps[0]) + _others_worse_off(gaps))
    attributes = [attribute for attribute in audit.counts if not attribute.is_intersection]
    if lonely := [attribute.name for attribute in attributes if len(attribute.known) < 2]:
        return Answer(CANNOT_TELL, f"Fewer than two groups are known for {lonely[0]}, so they cannot be compared.")
    metrics = _clearing_metrics(audit)
    if not metrics:
        return Answer(
            CANNOT_TELL, "The metrics asked for cannot clear a model on their own. Audit with the standard set."
        )
    growth = {attribute: _growth_needed(audit, attribute, metrics) for attribute in audit.counts}
    if any(np.isnan(growth[attribute]).any() for attribute in attributes):
        return Answer(CANNOT_TELL, "No gap was found, but some metrics are undefined, so the model is not cleared.")
    neediest = max(attributes, key=lambda attribute: growth[attribute].max())
    if growth[neediest].max() > 1:
        return _too_few_rows(neediest, growth[neediest])
    subjects = and_list(dict.fromkeys(story_of(metric).subject for metric in metrics))
    text = f"No gap. The groups are treated alike, within the limits set, in {subjects}."
    if any(not (factors <= 1).all() for factors in growth.values()):
        text += " Some combinations of groups have too few people to judge."
    elif np.isin(audit.statuses[0], FAILING).any():
        text += " The few figures below that are past a limit could be so by chance."
    if (audit.statuses[1] == FAILS).any():
        text += " People whose group is not known do fare differently, but are not judged."
    return Answer(NO_GAP, text)


def _if_trade_off(gap: Gap) -> str:
    """Acting on the headline alone would favour a group that is already accepted more, or whose records are better."""
    counts = gap.attribute.counts[list(gap.sides)]
    (ours, theirs), (our_records, their_records) = selection_rate(counts), base_rate(counts)
    if ours * _ALIKE > theirs:
        relation = "more often than"
    elif ours >= theirs * _ALIKE and our_records * _ALIKE > their_records:
        relation = "about as often as"
    else:
        return ""
    worse, other = (quoted(gap.attribute.groups[code]) for code in gap.sides)
    return (
        f" But {worse} is accepted {relation} {other}: {percent(ours)} against {percent(theirs)}. This is a trade-off: "
        "narrowing the one gap could widen the other. It also trusts the recorded outcomes, which can be biased."
    )


def _others_worse_off(gaps: Sequence[Gap]) -> str:
    first, *rest = dict.fromkeys((gap.attribute, gap.sides[0]) for gap in gaps if not gap.is_trade_off)
    names = [
        quoted(a.groups[code]) + f" by {a.name}" * (a is not first[0]) for a, code in rest if not a.is_intersection
    ]
    if not names:
        return ""
    return f" There are gaps against {and_list(names) if len(names) <= 2 else amount(len(names), 'other group')} too."


def _clearing_metrics(audit: Measured) -> list[Metric]:
    """Ratios of error rates are left out, since for an accurate model they never settle. Average odds can cancel."""
    metrics = [metric for metric in audit.judged_metrics if len(metric.rates) < 2 or not metric.direction]
    main = [m for m in metrics if story_of(m).is_main and (not m.is_ratio or m.rates == (selection_rate,))]
    return main or metrics


def _growth_needed(audit: Measured, attribute: GroupCounts, metrics: Sequence[Metric]) -> Floats:
    """For each group, how many times the rows would settle it. 0 if it passes, and NaN if no number would."""
    table = audit.metrics[audit.metrics["attribute"] == attribute.name]
    shape = (len(attribute.others), len(audit.audited))
    statuses, low, high = (table[column].to_numpy().reshape(shape) for column in ("status", "low", "high"))
    growth = np.zeros(len(attribute.groups))
    for metric in metrics:
        at = audit.audited.index(metric)
        error = _standard_error(attribute, metric)[attribute.others] if metric.rates else (high - low)[:, at] / 4
        one_error_away = np.exp(-error.clip(max=700)) if metric.is_ratio else -error
        factor = (_ERRORS_IN_TOLERANCE * metric.strain(one_error_away, audit.tolerances[metric.name])) ** 2
        # A value that is beyond the tolerance or undefined never clears a model, however many rows there are.
        is_open = np.isin(statuses[:, at], FAILING) | np.isnan(low[:, at])
        factor = np.where(statuses[:, at] == PASSES, 0, np.maximum(factor, 2 * is_open))
        growth[attribute.others] = np.maximum(growth[attribute.others], factor)
    growth[list(attribute.unknown)] = 0
    return np.where(np.isinf(growth), np.nan, growth)


def _standard_error(attribute: GroupCounts, metric: Metric) -> Floats:
    """Of each group's value, if every group had the overall rates."""
    everyone = attribute.counts.sum(axis=0)
    rows = np.maximum(np.nan_to_num(divide(total(attribute.counts) ** 2.0, total(attribute.squares))), 1)
    errors = []
    for rate in metric.rates:
        share, concerned = rate(everyone), rows * total(everyone, rate.denominator) / total(everyone)
        variance = divide(share * (1 - share), concerned)
        error = np.sqrt(variance + variance[attribute.reference])
        errors.append(divide(error, share) if metric.is_ratio else error)
    return np.max(errors, axis=0)


def _too_few_rows(attribute: GroupCounts, growth: Floats) -> Answer:
    code, rows = int(growth.argmax()), int(attribute.sizes.sum())
    smaller = min(code, attribute.reference, key=lambda side: attribute.sizes[side])
    needed = _rounded_up(rows * growth[code])
    text = (
        f"No gap is established, but there are too few rows to rule one out. About {needed:,} rows would do, in place "
        f"of {rows:,}. By {attribute.name}, the group to grow most is {quoted(attribute.groups[smaller])}: from "
        f"{attribute.sizes[smaller]:,} to about {about(max(attribute.sizes[smaller], 1) * needed / rows)}."
    )
    return Answer(TOO_FEW_ROWS, text, needed)


def _rounded_up(number: float) -> int:
    step = 10 ** max(0, int(np.log10(number)) - 1)
    return int(np.ceil(number / step) * step)
