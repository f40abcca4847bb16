"""An audit in plain words: who is worse off, by how much, and what else to know."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairsift.data.groups import MISSING
from fairsift.detection.counting import FEWEST_SHOWN, SMALL_GROUP, GroupCounts
from fairsift.detection.gaps import Gap
from fairsift.detection.measured import Measured
from fairsift.detection.stories import rate_in_words, story_of
from fairsift.errors import amount, listing
from fairsift.metrics.rates import selection_rate, total
from fairsift.results.wording import about, and_list, percent, quoted, words

ONE_DECISION = "Every row got the same decision, so equal rates say nothing about fairness."


@dataclass(frozen=True)
class Finding:
    code: str  # stable, for programs; docs/auditing.md lists the codes
    text: str
    attribute: str | None = None
    group: str | None = None
    metric: str | None = None
    worse_off: str | None = None

    def __str__(self) -> str:
        return self.text


def find_all(audit: Measured, gaps: Sequence[Gap]) -> list[Finding]:
    """The established gaps first, then the doubtful ones, then remarks on the data."""
    return [
        *([Finding("one_decision", ONE_DECISION)] if audit.is_constant else []),
        *(gap_finding(audit, gap) for gap in gaps if not gap.is_trade_off),
        *_trade_off(audit, [gap for gap in gaps if gap.is_trade_off]),
        *(finding for attribute in audit.counts for finding in _possible_gaps(audit, attribute, gaps)),
        *(finding for attribute in audit.counts for finding in _undefined(audit, attribute)),
        *(finding for attribute in audit.counts for finding in _remarks(attribute)),
        *([] if audit.has_labels else [Finding("no_labels", _NO_LABELS)]),
        *([Finding("weights_like_counts", _LIKE_COUNTS)] if _has_weights_like_counts(audit) else []),
    ]


def gap_finding(audit: Measured, gap: Gap) -> Finding:
    attribute, has_sides = gap.attribute, bool(gap.rate or gap.metric.direction)
    worse, better = (attribute.groups[code] for code in gap.sides)
    relation = "is worse off than" if has_sides else "is treated differently from"
    text = f"By {attribute.name}, {quoted(worse)} {relation} {quoted(better)}: {_figures(audit, gap)}."
    if gap.rate:
        people = int(total(attribute.rows[gap.sides[0]], gap.rate.denominator))
        affected = about(people * float(np.ptp(gap.rate(attribute.counts[list(gap.sides)]))))
        if gap.rate == selection_rate:
            text += f" At the higher rate, about {affected} more of these {people:,} people would."
        else:
            text += f" The difference comes to about {affected} of the {people:,} people concerned."
    text += " That is too large to put down to chance."
    return Finding("gap", text, attribute.name, attribute.groups[gap.group], gap.metric.name, worse * has_sides or None)


def _figures(audit: Measured, gap: Gap) -> str:
    counts = gap.attribute.counts
    if gap.rate is None:
        return f"{words(gap.metric.name)} is {float(gap.metric(counts[gap.group], counts[gap.other])):.3f}"
    ours, theirs = (percent(float(gap.rate(counts[code]))) for code in gap.sides)
    return f"{rate_in_words(gap.rate, ours, audit.labels.favorable)}, against {theirs}"


def _trade_off(audit: Measured, gaps: Sequence[Gap]) -> Iterator[Finding]:
    if not gaps:
        return
    first, subjects = gaps[0], list(dict.fromkeys(gap.story.subject for gap in gaps))
    one, other = (quoted(first.attribute.groups[code]) for code in first.sides)
    text = (
        f"Some gaps point the other way: in {and_list(subjects)}. Take {one} against {other}: "
        f"{_figures(audit, first)}. This is a trade-off, and does not cancel the gap above. When groups differ in "
        "their true outcomes, no useful model is even on every measure at once."
    )
    yield Finding("trade_off", text, first.attribute.name, first.attribute.groups[first.group], first.metric.name)


def _possible_gaps(audit: Measured, attribute: GroupCounts, gaps: Sequence[Gap]) -> Iterator[Finding]:
    """For each group with no established gap, its leading metric that is beyond the tolerance."""
    if attribute.reference not in attribute.comparable:
        return
    told = {attribute.reference, *(gap.group for gap in gaps if gap.attribute is attribute)}
    for metric in sorted(audit.judged_metrics, key=lambda metric: story_of(metric).rank):
        values = metric(attribute.counts[attribute.comparable], attribute.counts[attribute.reference])
        beyond = set(attribute.comparable[metric.strain(values, audit.tolerances[metric.name]) > 1].tolist())
        for code in sorted(beyond - told):
            rate = metric.rates[0] if len(metric.rates) == 1 else None
            gap = Gap(attribute, code, attribute.reference, (metric,), rate)
            one, other = (quoted(attribute.groups[side]) for side in gap.sides)
            text = (
                f"By {attribute.name}, {one} and {other} may differ: {_figures(audit, gap)}. Among so many "
                "comparisons, that could be chance."
            )
            yield Finding("possible_gap", text, attribute.name, attribute.groups[code], metric.name)
        told |= beyond


def _undefined(audit: Measured, attribute: GroupCounts) -> Iterator[Finding]:
    reference = attribute.counts[attribute.reference]
    is_undefined = np.isnan([metric(attribute.counts, reference) for metric in audit.audited])
    for code in attribute.others:
        if n_undefined := int(is_undefined[:, code].sum()):
            metric, group = audit.audited[is_undefined[:, code].argmax()], attribute.groups[code]
            cause = f"{n_undefined} of the metrics cannot be computed, because "
            cause += metric.why_undefined(attribute.counts[code], reference)
            if min(attribute.sizes[[code, attribute.reference]]) < FEWEST_SHOWN:
                cause = "there are too few rows to compute every metric"
            text = f"For {attribute.name} = {group}, {cause}. That is not a pass."
            yield Finding("undefined", text, attribute.name, group, metric.name)


def _remarks(attribute: GroupCounts) -> Iterator[Finding]:
    name, sizes = attribute.name, dict(zip(attribute.groups, attribute.sizes, strict=True))
    if small := [group for group, size in sizes.items() if size < SMALL_GROUP]:
        text = f"By {name}, these groups have under {SMALL_GROUP} rows, and wide intervals: {listing(small, 6)}."
        yield Finding("small_groups", text, name)
    if MISSING in sizes:
        text = f"{name} has no value in {amount(sizes[MISSING], 'row')}, shown as the group {MISSING} but not judged."
        yield Finding("missing_values", text, name, MISSING)
    unknown = [attribute.groups[code] for code in attribute.unknown if attribute.groups[code] != MISSING]
    if unknown and not attribute.is_intersection:
        rows = amount(sum(sizes[group] for group in unknown), "row")
        text = (
            f"By {name}, {and_list(map(quoted, unknown))} ({rows}) is taken to mean not known: shown, but not judged."
        )
        yield Finding("unknown_values", text, name, unknown[0])
    if not attribute.reference_given:
        reference = attribute.groups[attribute.reference]
        text = f"The reference for {name} is its largest known group, {quoted(reference)}."
        yield Finding("default_reference", text, name, reference)


def _has_weights_like_counts(audit: Measured) -> bool:
    """A table of counts has one row for each group and outcome, and whole numbers in it."""
    finest = audit.counts[-1]
    is_whole = not (finest.counts % 1).any()
    return bool(audit.is_weighted and is_whole and finest.rows.max() == 1 and finest.counts.max() > 1)


_LIKE_COUNTS = "The weights look like counts of people. If they are, give them as counts."
_NO_LABELS = "There are no true outcomes, so only selection rates were compared."
