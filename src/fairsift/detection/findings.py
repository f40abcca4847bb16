"""An audit in plain words: who is worse off, by how much, and whether the data can tell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

from fairsift.data.groups import MISSING
from fairsift.detection.counting import GroupCounts
from fairsift.detection.tables import FAILING, FAILS, MAY_PASS, PASSING, UNDEFINED
from fairsift.errors import amount, listing
from fairsift.metrics import METRICS, Metric, rates

if TYPE_CHECKING:
    from fairsift.detection.result import Audit

SMALL_GROUP = 30

# Each rate in words, from the gap that a decision maker should hear about first.
_PHRASES = {
    rates.selection_rate: "get the favourable decision (\u201c{label}\u201d)",
    rates.true_positive_rate: "of the qualified are accepted",
    rates.false_negative_rate: "of the qualified are refused",
    rates.false_positive_rate: "of the unqualified are accepted",
    rates.error_rate: "of decisions are wrong",
    rates.false_omission_rate: "of the refused were qualified",
    rates.precision: "of the accepted were qualified",
    rates.false_discovery_rate: "of the accepted were unqualified",
}
# A rate and its complement tell one story, so they make one finding.
_SAME_STORY = {
    rates.false_negative_rate: rates.true_positive_rate,
    rates.false_discovery_rate: rates.precision,
}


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


def find_all(audit: "Audit") -> list[Finding]:
    """The clear gaps first, then the doubtful ones, then remarks on the data."""
    attributes = {attribute.name: attribute for attribute in audit.counts}
    comparisons: dict[tuple[str, str], list[Any]] = {}
    for row in audit.metrics.itertuples():
        comparisons.setdefault((row.attribute, row.group), []).append(row)
    ranked: list[tuple[Any, Finding]] = []
    undefined = []
    for (name, group), rows in comparisons.items():
        ranked += _gaps(attributes[name], rows, audit)
        if unknown := [row for row in rows if row.status == UNDEFINED]:
            text = (
                f"For {name} = {group}, {len(unknown)} of the metrics cannot be computed, because "
                f"{unknown[0].reason}. That is not a pass."
            )
            undefined.append(Finding("undefined", text, name, group, unknown[0].metric))
    gaps = [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])]
    return [*_one_decision(audit), *gaps, *undefined, *_remarks(audit)]


def _gaps(attribute: GroupCounts, rows: list[Any], audit: "Audit") -> Iterator[tuple[tuple[Any, ...], Finding]]:
    stories: dict[Any, list[Any]] = {}
    for row in rows:
        if row.status in FAILING:
            used = METRICS[row.metric].rates
            stories.setdefault(_SAME_STORY.get(used[0], used[0]) if len(used) == 1 else None, []).append(row)
    told = [row for rate in (rates.true_positive_rate, rates.false_positive_rate) for row in stories.get(rate, [])]
    for story, failing in stories.items():
        row = min(failing, key=lambda row: (row.status != FAILS, METRICS[row.metric].is_ratio))
        if story is None and any(other.status in (FAILS, row.status) for other in told):
            continue  # the odds metrics would only repeat the gaps that they are made of
        metric = METRICS[row.metric]
        is_real = not row.low <= metric.ideal <= row.high
        order = list(_PHRASES).index(story) if story else len(_PHRASES)
        size = abs(row.value - metric.ideal)
        rank = (row.status != FAILS, not is_real, attribute.is_intersection, order, metric.is_ratio, -size)
        yield rank, _gap_finding(attribute, row, metric, is_real, audit)


def _gap_finding(attribute: GroupCounts, row: Any, metric: Metric, is_real: bool, audit: "Audit") -> Finding:
    sides = [(row.group, attribute.groups.index(row.group)), (row.reference, attribute.reference)]
    if metric.direction * (row.value - metric.ideal) > 0:
        sides.reverse()
    (worse, worse_code), (better, better_code) = sides
    shares = " and ".join(
        f"{rate(attribute.counts[worse_code]):.1%} {_PHRASES[rate].format(label=audit.labels.favorable)}, "
        f"against {rate(attribute.counts[better_code]):.1%}"
        for rate in metric.rates
    )
    if not metric.direction:
        relation = "is treated differently from"
    else:
        relation = "is worse off than" if is_real else "may be worse off than"
    if row.status == FAILS:
        certainty = "The gap is clearly beyond the tolerance."
    elif is_real:
        certainty = "The gap is real, but the data cannot tell whether it is beyond the tolerance."
    else:
        certainty = "The data cannot tell this from chance."
    if is_real and _could_be_the_luckiest(row, metric, len(attribute.others), audit.confidence):
        certainty += f" Among {len(attribute.groups):,} groups, though, chance alone could give one such gap."
    text = (
        f"By {attribute.name}, \u201c{worse}\u201d {relation} \u201c{better}\u201d: {shares} "
        f"({metric.name} {row.value:.3f}, "
        f"{audit.confidence:.0%} interval {row.low:.3f} to {row.high:.3f}). {certainty}"
    )
    code = "gap" if row.status == FAILS else "possible_gap"
    return Finding(code, text, attribute.name, row.group, metric.name, worse if metric.direction else None)


def _could_be_the_luckiest(row: Any, metric: Metric, n_compared: int, confidence: float) -> bool:
    """Whether the interval would reach the ideal if it were widened for that many comparisons (Bonferroni)."""
    one, many = (NormalDist().inv_cdf(1 - (1 - confidence) / (2 * n)) for n in (1, n_compared))
    reach = row.value - row.low if row.value > metric.ideal else row.high - row.value
    return reach * many / one >= abs(row.value - metric.ideal)


def _one_decision(audit: "Audit") -> Iterator[Finding]:
    if audit.is_constant:
        text = "Every row got the same decision, so equal rates say nothing about fairness."
        yield Finding("one_decision", text)


def _remarks(audit: "Audit") -> Iterator[Finding]:
    for attribute in audit.counts:
        name, sizes = attribute.name, dict(zip(attribute.groups, rates.total(attribute.rows), strict=True))
        if small := [group for group, size in sizes.items() if size < SMALL_GROUP]:
            text = f"By {name}, these groups have under {SMALL_GROUP} rows, and wide intervals: {listing(small, 6)}."
            yield Finding("small_groups", text, name)
        if MISSING in sizes:
            text = f"{name} has no value in {amount(sizes[MISSING], 'row')}, audited as the group {MISSING}."
            yield Finding("missing_values", text, name, MISSING)
        if not attribute.reference_given:
            reference = attribute.groups[attribute.reference]
            text = f"The reference for {name} is its largest group, \u201c{reference}\u201d."
            yield Finding("default_reference", text, name, reference)
    if not audit.has_labels:
        yield Finding("no_labels", "There are no true outcomes, so only selection rates were compared.")


def verdict(audit: "Audit") -> str:
    """The one thing to know."""
    for finding in audit.findings:
        if finding.code in ("one_decision", "gap", "possible_gap"):
            return finding.text
    statuses = set(audit.metrics["status"])
    if UNDEFINED in statuses:
        return "No gap beyond the tolerance was found, but some metrics are undefined, so the model is not cleared."
    judged = {row.metric for row in audit.metrics.itertuples() if row.status in PASSING}
    if judged <= {"average_odds_difference"}:
        return "The metrics asked for cannot clear a model on their own. Audit with the standard set."
    if MAY_PASS in statuses:
        return "No gap is beyond the tolerance, but there are too few rows to rule one out."
    return "Every group is within the tolerance on every metric audited, and so are the intervals."


def hidden_failures(audit: "Audit", clusters: Mapping[str, Sequence[str]]) -> list[Finding]:
    """Metrics that move together need not reach zero together, so a passing representative clears no member."""
    statuses = audit.metrics.set_index(["attribute", "group", "metric"])["status"].to_dict()
    findings = []
    for (attribute, group, metric), status in statuses.items():
        if status not in PASSING:
            continue
        members = clusters.get(metric, ())
        if failing := [m for m in members if statuses.get((attribute, group, m)) in (*FAILING, UNDEFINED)]:
            found = ", ".join(f"{member} ({statuses[attribute, group, member]})" for member in failing)
            text = (
                f"For {attribute} = {group}, {metric} is within the tolerance, but not all that it stands for: {found}."
            )
            findings.append(Finding("member_fails", text, attribute, group, metric))
    return findings
