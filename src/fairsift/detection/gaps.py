"""Which gaps are established: beyond the tolerance, and not chance, allowing for all that the audit looked at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from fairsift.common.arrays import Floats, Ints
from fairsift.detection.counting import GroupCounts
from fairsift.detection.measured import Measured
from fairsift.detection.stories import Story, story_of, story_of_rate
from fairsift.metrics import IMPACT_RATIO, Metric, Rate
from fairsift.metrics.rates import selection_rate
from fairsift.metrics.sets import fame
from fairsift.metrics.significance import effective_rows, gap_p_value, holm, normal_p_value

_INTERSECTIONS_SHARE = 0.2  # of the chance of a false alarm


@dataclass(frozen=True, eq=False)
class Gap:
    """One group against another, on one story."""

    attribute: GroupCounts
    group: int
    other: int  # the reference, or for an impact ratio the group with the higher rate
    metrics: tuple[Metric, ...]  # those of its story that are beyond the tolerance, the best known first
    rate: Rate | None  # None for a user's metric that names no rate
    p_value: float = np.nan  # after the correction
    sure_size: float = 0.0  # the gap in the rate, less two standard errors
    is_trade_off: bool = False  # it points the other way from a gap that matters more

    @property
    def metric(self) -> Metric:
        return self.metrics[0]

    @property
    def story(self) -> Story:
        return story_of_rate(self.rate) if self.rate else story_of(self.metric)

    @property
    def sides(self) -> tuple[int, int]:
        """The group that is worse off, and the other."""
        ours, theirs = self.attribute.counts[[self.group, self.other]]
        if self.rate:
            advantage = self.rate.direction * (self.rate(ours) - self.rate(theirs))
        else:
            advantage = self.metric.direction * (self.metric(ours, theirs) - self.metric.ideal)
        return (self.other, self.group) if advantage > 0 else (self.group, self.other)

    @property
    def is_accepted_less(self) -> bool:
        """Whether the group that is worse off also gets the favourable decision less often."""
        worse, better = selection_rate(self.attribute.counts[list(self.sides)])
        return bool(worse <= better)


@dataclass(frozen=True, eq=False)
class _Family:
    """The tests of one rate on one attribute."""

    attribute: GroupCounts
    rate: Rate | None
    metrics: Sequence[Metric]
    pairs: Ints  # (test, 2)
    p_values: Floats
    sure_sizes: Floats
    weight: float


def established_gaps(audit: Measured) -> list[Gap]:
    """The most pressing first. For a fair model there is none, with at least the audit's confidence."""
    families = [family for attribute in audit.counts for family in _families(audit, attribute)]
    families = [family for family in families if not np.isnan(family.p_values).all()]
    if not families or audit.is_constant:
        return []
    gaps = []
    for family, adjusted in zip(families, _corrected(families), strict=True):
        for test in np.flatnonzero(adjusted <= 1 - audit.confidence):
            group, other = family.pairs[test].tolist()
            if failing := _beyond_tolerance(audit, family, group, other):
                rate = failing[0].rates[0] if len(failing[0].rates) == 1 else family.rate
                gaps.append(Gap(family.attribute, group, other, failing, rate, adjusted[test], family.sure_sizes[test]))
    return _with_trade_offs(_ranked(gaps))


def _families(audit: Measured, attribute: GroupCounts) -> Iterator[_Family]:
    groups, reference = attribute.comparable, attribute.reference
    others = groups[groups != reference]
    to_reference = np.column_stack([others, np.full(len(others), reference)])[: len(others) * (reference in groups)]
    has_four_fifths_rule = any(metric.name == "disparate_impact" for metric in audit.audited)
    among_others = _impact_pairs(attribute, others if has_four_fifths_rule else others[:0])
    for rate, metrics in _metrics_by_rate(audit.judged_metrics):
        weight = story_of_rate(rate).weight
        if rate.sides == selection_rate.sides and len(among_others):
            weight /= 2
            yield _Family(attribute, rate, [IMPACT_RATIO], among_others, *_test(attribute, rate, among_others), weight)
        yield _Family(attribute, rate, metrics, to_reference, *_test(attribute, rate, to_reference), weight)
    for metric in audit.judged_metrics:
        if not metric.rates:
            tests = _test_by_interval(audit, attribute, metric, to_reference)
            yield _Family(attribute, None, [metric], to_reference, *tests, story_of(metric).weight)


def _metrics_by_rate(metrics: Sequence[Metric]) -> list[tuple[Rate, list[Metric]]]:
    """A rate and its complement make one test. A metric of two rates counts only where none is of that rate alone."""
    by_sides: dict[object, tuple[Rate, list[Metric]]] = {}
    for metric in sorted(metrics, key=lambda metric: (len(metric.rates), metric.is_ratio, -fame(metric.name))):
        for rate in metric.rates:
            members = by_sides.setdefault(rate.sides, (rate, []))[1]
            if not members or len(members[0].rates) == len(metric.rates):
                members.append(metric)
    return list(by_sides.values())


def _impact_pairs(attribute: GroupCounts, groups: Ints) -> Ints:
    """Each pair that holds a possible benchmark, the lower rate first. Any might have been the worst, so all count."""
    benchmarks = np.intersect1d(groups, attribute.benchmarks)
    pairs = np.column_stack([np.repeat(groups, len(benchmarks)), np.tile(benchmarks, len(groups))])
    pairs = pairs[(pairs[:, 0] < pairs[:, 1]) | ~np.isin(pairs[:, 0], benchmarks)]
    return np.take_along_axis(pairs, selection_rate(attribute.counts)[pairs].argsort(axis=1), axis=1)


def _test(attribute: GroupCounts, rate: Rate, pairs: Ints) -> tuple[Floats, Floats]:
    shares, rows = rate(attribute.counts)[pairs.T], effective_rows(rate, attribute.counts, attribute.squares)[pairs.T]
    error = np.sqrt((shares * (1 - shares) / np.maximum(rows, 1) + 1 / np.maximum(rows, 1) ** 2).sum(axis=0))
    return gap_p_value(shares[0], rows[0], shares[1], rows[1]), np.abs(shares[0] - shares[1]) - 2 * error


def _test_by_interval(audit: Measured, attribute: GroupCounts, metric: Metric, pairs: Ints) -> tuple[Floats, Floats]:
    """With no rate to test, the standard error is read off the interval's side that faces the ideal."""
    value, low, high = audit.resampler.between(attribute, metric, pairs)
    reach = np.where(value > metric.ideal, value - low, high - value)
    error = np.maximum(reach, 1e-12) / NormalDist().inv_cdf((1 + audit.confidence) / 2)
    return normal_p_value((value - metric.ideal) / error), np.abs(value - metric.ideal) - 2 * error


def _corrected(families: Sequence[_Family]) -> list[Floats]:
    """One Holm correction over all the tests. A family's weight is shared among those that could be made."""
    totals = {
        is_crossed: sum(family.weight for family in families if family.attribute.is_intersection == is_crossed)
        for is_crossed in (False, True)
    }
    weights = []
    for family in families:
        is_crossed = family.attribute.is_intersection
        share = (_INTERSECTIONS_SHARE if is_crossed else 1 - _INTERSECTIONS_SHARE) * family.weight / totals[is_crossed]
        weights.append(np.full(len(family.pairs), share / np.isfinite(family.p_values).sum()))
    p_values = np.concatenate([family.p_values for family in families])
    made = np.isfinite(p_values)
    p_values[made] = holm(p_values[made], np.concatenate(weights)[made])
    return np.split(p_values, np.cumsum([len(family.pairs) for family in families])[:-1])


def _beyond_tolerance(audit: Measured, family: _Family, group: int, other: int) -> tuple[Metric, ...]:
    if family.metrics[0] == IMPACT_RATIO and other not in family.attribute.benchmarks:
        return ()
    ours, theirs = family.attribute.counts[[group, other]]
    strains = (
        (metric, metric.strain(metric(ours, theirs), audit.tolerances[metric.name])) for metric in family.metrics
    )
    # The rates differ, so a ratio is undefined only because the other's is 0, and that is beyond any tolerance.
    return tuple(metric for metric, strain in strains if strain > 1 or (metric.is_ratio and np.isnan(strain)))


def _ranked(gaps: Sequence[Gap]) -> list[Gap]:
    """One gap for each story and group that is worse off: against the reference if that one is established."""
    by_subject: dict[object, list[Gap]] = {}
    for gap in gaps:
        by_subject.setdefault((gap.attribute.name, gap.story, gap.sides[0]), []).append(gap)
    told = []
    for alike in by_subject.values():
        chosen = max(alike, key=lambda gap: (gap.metric != IMPACT_RATIO, gap.sure_size))
        told.append(replace(chosen, sure_size=max(gap.sure_size for gap in alike)))
    return sorted(told, key=lambda g: (not g.story.is_main, g.attribute.is_intersection, g.story.rank, -g.sure_size))


def _with_trade_offs(gaps: Sequence[Gap]) -> list[Gap]:
    """When base rates differ, the group that is accepted more often does worse on other rates, by arithmetic."""
    marked, directions, accepted_less = [], set(), set[GroupCounts]()
    for gap in gaps:
        is_reversed = (gap.attribute, *gap.sides[::-1]) in directions
        is_opposed = not gap.is_accepted_less and any(map(gap.attribute.overlaps, accepted_less))
        marked.append(replace(gap, is_trade_off=is_reversed or is_opposed))
        if not marked[-1].is_trade_off:
            directions.add((gap.attribute, *gap.sides))
            if gap.is_accepted_less:
                accepted_less.add(gap.attribute)
    return marked
