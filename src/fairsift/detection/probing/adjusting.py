"""Each group's gaps to the reference, among people who are alike in the controls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Ints
from fairsift.common.seeds import stream
from fairsift.data.groups import Attribute
from fairsift.data.outcomes import Outcomes
from fairsift.detection.counting import FEWEST_SHOWN, GroupCounts
from fairsift.detection.measured import Measured
from fairsift.detection.probing.balancing import Balanced, balance
from fairsift.detection.probing.propensity import Control, Propensity, by_model, by_strata, strata_of
from fairsift.detection.probing.rows import Masses, rows_by_group
from fairsift.detection.proxies import find_proxies
from fairsift.metrics import Metric, Rate

ADJUSTED_COLUMNS = [
    *("attribute", "group", "reference", "metric", "raw", "value", "low", "high"),
    *("n", "no_counterpart", "method", "is_clear", "reason"),
]
PROXY_COLUMNS = ["attribute", "group", "reference", "control", "auc"]
_PROXY_ROWS = 2_500  # of each side
_MOST_PROXY_GROUPS = 10


@dataclass(frozen=True)
class _Comparison:
    people: int
    no_counterpart: int
    method: str | None
    balanced: Balanced | None


def adjusted_gaps(audit: Measured, outcomes: Outcomes, metrics: Sequence[Metric]) -> pd.DataFrame:
    """`is_clear` marks a gap that is beyond the tolerance and not chance, allowing for all the gaps in the table."""
    assert outcomes.controls is not None
    controls, masses = [Control.of(column) for _, column in outcomes.controls.items()], Masses.of(outcomes)
    cells = 2 * ~outcomes.y_pred + ~(outcomes.y_pred if outcomes.y_true is None else outcomes.y_true)
    rates = list(dict.fromkeys(metric.rates[0] for metric in metrics))
    n_tests = len(rates) * sum(len(audit.attribute(name).others) for name in audit.attributes)
    strict = 1 - (1 - audit.confidence) / max(n_tests, 1)
    records = []
    for attribute, code, ours, theirs in _pairs(audit, outcomes):
        rows = np.concatenate([ours, theirs])
        in_group = np.arange(len(rows)) < len(ours)
        compared = {rate: _compare(rate, cells, rows, in_group, controls, masses) for rate in rates}
        for metric in metrics:
            comparison = compared[metric.rates[0]]
            raw = float(metric(attribute.counts[code], attribute.counts[attribute.reference]))
            figures, is_clear, reason = (np.nan,) * 3, False, "too few rows have a counterpart"
            if comparison.balanced:
                estimate = comparison.balanced.ratio if metric.is_ratio else comparison.balanced.difference
                figures, (_, low, high) = estimate(audit.confidence), comparison.balanced.difference(strict)
                is_beyond = metric.strain(figures[0], audit.tolerances[metric.name]) > 1
                is_clear = bool(is_beyond and not low <= 0 <= high and code not in attribute.unknown)
                reason = "the reference group's rate is 0" if np.isnan(figures[0]) else ""
            counts = (comparison.people, comparison.no_counterpart, comparison.method)
            records.append((*_names(attribute, code), metric.name, raw, *figures, *counts, is_clear, reason or None))
    return pd.DataFrame(records, columns=ADJUSTED_COLUMNS)


def control_proxies(audit: Measured, outcomes: Outcomes) -> pd.DataFrame:
    """How well the controls tell each of the larger groups from the reference, as ROC-AUC on held-out people."""
    assert outcomes.controls is not None
    people, seed = Masses.of(outcomes).people, audit.resampler.seed
    records = []
    for attribute, code, *sides in _pairs(audit, outcomes):
        if np.count_nonzero(attribute.sizes > attribute.sizes[code]) > _MOST_PROXY_GROUPS:
            continue
        ours, theirs = (_some_people(rows, people, seed) for rows in sides)
        sample = outcomes.controls.iloc[np.concatenate([ours, theirs])]
        side = Attribute("", ("group", "reference"), np.repeat([0, 1], [len(ours), len(theirs)]), 1, True)
        powers = find_proxies(sample, [side], seed)
        records += [(*_names(attribute, code), row.feature, row.auc) for row in powers.itertuples()]
    return pd.DataFrame(records, columns=PROXY_COLUMNS)


def _pairs(audit: Measured, outcomes: Outcomes) -> Iterator[tuple[GroupCounts, int, Ints, Ints]]:
    for attribute in map(audit.attribute, audit.attributes):
        members = rows_by_group(outcomes, attribute)
        yield from ((attribute, code, members[code], members[attribute.reference]) for code in attribute.others)


def _names(attribute: GroupCounts, code: int) -> tuple[str, str, str]:
    return attribute.name, attribute.groups[code], attribute.groups[attribute.reference]


def _compare(
    rate: Rate, cells: Ints, rows: Ints, in_group: Bools, controls: Sequence[Control], masses: Masses
) -> _Comparison:
    concerned = np.isin(cells[rows], rate.denominator)
    rows, in_group = rows[concerned], in_group[concerned]
    masses = masses.take(rows)
    people = int(masses.people.sum())
    if np.bincount(in_group, masses.people, minlength=2).min() < FEWEST_SHOWN:
        return _Comparison(people, people, None, None)
    fit, method = _fit([control.take(rows) for control in controls], in_group, masses)
    matched = np.bincount(in_group, masses.people * fit.has_counterpart)
    balanced = balance(np.isin(cells[rows], rate.numerator), in_group, fit) if matched.min() >= FEWEST_SHOWN else None
    return _Comparison(people, people - int(matched.sum()), method, balanced)


def _fit(controls: Sequence[Control], in_group: Bools, masses: Masses) -> tuple[Propensity, str]:
    if (strata := strata_of(controls, masses.people)) is not None:
        return by_strata(strata, in_group, masses), "strata"
    return by_model(controls, in_group, masses), "model"


def _some_people(rows: Ints, people: Ints, seed: int) -> Ints:
    """A row for each of a random few of the people whom the rows stand for."""
    everyone = int(people[rows].sum())
    chosen = stream(seed, "people").choice(everyone, min(everyone, _PROXY_ROWS), replace=False)
    return rows[np.searchsorted(people[rows].cumsum(), chosen, side="right")]
