"""The tables of the gaps at every cut-off, and of calibration."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairsift.common.arrays import Floats, Ints
from fairsift.data.outcomes import Outcomes
from fairsift.detection.counting import FEWEST_SHOWN, SMALL_GROUP, GroupCounts
from fairsift.detection.measured import Measured
from fairsift.detection.probing.calibration import equal_bins, gap_at_equal_scores, gap_to_probabilities
from fairsift.detection.probing.cut_offs import Curve, Ranked
from fairsift.detection.probing.rows import Masses, rows_by_group
from fairsift.detection.tables import Record
from fairsift.metrics.fairness import PARITY
from fairsift.metrics.significance import holm

EQUAL_SCORES, PROBABILITIES = "same meaning as in the reference", "matches the probabilities"
MOST_GROUPS = 12  # of an attribute, the largest
_TRUE_OUTCOMES = {PARITY: None, "equal_opportunity_difference": True, "false_positive_rate_difference": False}
_CUT_OFFS, _CALIBRATION_BINS = 50, 10
_CURVE_COLUMNS = ["attribute", "group", "reference", "metric", "cut_off", "value", "low", "high"]


@dataclass(frozen=True, eq=False)
class ScoreTables:
    audit: Measured
    outcomes: Outcomes  # in order of score

    @cached_property
    def are_probabilities(self) -> bool:
        scores = self._sign * self._scores[self._order]
        return bool(len(scores) and scores.min() >= 0 and scores.max() <= 1 and (scores % 1).any())

    @cached_property
    def curves(self) -> pd.DataFrame:
        """At evenly spread cut-offs, and at each curve's widest."""
        records = []
        for names, curve in self._curves.items():
            records += self._points(names, curve, np.union1d(self._grid, [curve.widest]))
        return pd.DataFrame(records, columns=_CURVE_COLUMNS)

    @cached_property
    def largest(self) -> pd.DataFrame:
        """`is_clear` marks a gap that is beyond the tolerance and not chance, allowing for all curves and cut-offs."""
        records = []
        for names, curve in self._curves.items():
            (point,) = self._points(names, curve, np.array([curve.widest]))
            strain = self.audit.metric(names[-1]).strain(point[5], self.audit.tolerances[names[-1]])
            is_sure = abs(point[5]) > curve.reach((1 - self.audit.confidence) / len(self._curves))
            records.append((*point, bool(strain > 1 and is_sure)))
        return pd.DataFrame(records, columns=[*_CURVE_COLUMNS, "is_clear"])

    @cached_property
    def calibration(self) -> pd.DataFrame:
        records = []
        for attribute, code, rows in self._labelled_groups():
            bins = equal_bins(self._scores[rows], self._masses.people[rows], _bins_for(self._people(rows)))
            masses, truth = self._masses.take(rows), self._truth[rows]
            parts = (masses.people, masses.weights, masses.weights * self._scores[rows], masses.weights * truth)
            sums = np.column_stack([np.bincount(bins, part) for part in parts])
            for people, weight, score, favorable in sums[sums[:, 0] >= FEWEST_SHOWN].tolist():
                figures = int(people), self._sign * score / weight, favorable / weight
                records.append((attribute.name, attribute.groups[code], *figures))
        return pd.DataFrame(records, columns=["attribute", "group", "n", "score", "favorable_rate"])

    @cached_property
    def calibration_tests(self) -> pd.DataFrame:
        """The p-values allow for the number of tests of each claim."""
        records = []
        for attribute, code, rows in self._labelled_groups():
            names, members = (attribute.name, attribute.groups[code]), self._members[attribute]
            if self.are_probabilities:
                chances = self._scores[rows] + self.outcomes.scores_turned  # a risk of r is a chance of 1 - r
                figures = gap_to_probabilities(chances, self._truth[rows], self._masses.take(rows))
                records.append((*names, PROBABILITIES, *figures))
            if code != attribute.reference and attribute.reference in members:
                both = np.concatenate([rows, members[attribute.reference]])
                order = np.argsort(self._scores[both], kind="stable")
                both, in_group = both[order], order < len(rows)
                figures = gap_at_equal_scores(self._scores[both], self._truth[both], in_group, self._masses.take(both))
                records.append((*names, EQUAL_SCORES, *figures))
        tests = pd.DataFrame(records, columns=["attribute", "group", "claim", "value", "p_value"])
        for _, p_values in tests.dropna(subset="p_value").groupby("claim")["p_value"]:
            tests.loc[p_values.index, "p_value"] = holm(p_values.to_numpy(), np.ones(len(p_values)))
        return tests

    @cached_property
    def n_left_out(self) -> int:
        """The known groups that have no curve."""
        return sum(len(attribute.known) - len(members) for attribute, members in self._members.items())

    @property
    def _sign(self) -> int:
        return -1 if self.outcomes.scores_turned else 1

    @property
    def _scores(self) -> Floats:
        assert self.outcomes.scores is not None
        return self.outcomes.scores

    @property
    def _truth(self) -> np.ndarray:
        assert self.outcomes.y_true is not None
        return self.outcomes.y_true

    @cached_property
    def _masses(self) -> Masses:
        return Masses.of(self.outcomes)

    @cached_property
    def _order(self) -> Ints:
        """The rows that have a score, the lowest first."""
        return np.flatnonzero(~np.isnan(self._scores))

    @cached_property
    def _grid(self) -> Floats:
        reached = self._masses.people[self._order].cumsum()
        places = np.searchsorted(reached, reached[-1] * np.arange(_CUT_OFFS + 1) / _CUT_OFFS)
        return np.unique(self._scores[self._order[places]])

    @cached_property
    def _members(self) -> dict[GroupCounts, dict[int, Ints]]:
        """The rows, in order of score, of the reference and of the largest known groups that have 30."""
        members = {}
        for attribute in map(self.audit.attribute, self.audit.attributes):
            rows = rows_by_group(self.outcomes, attribute, self._order)
            by_size = sorted(attribute.known, key=lambda code: (code != attribute.reference, -attribute.sizes[code]))
            codes = [int(code) for code in by_size[:MOST_GROUPS] if self._people(rows[code]) >= SMALL_GROUP]
            members[attribute] = {code: rows[code] for code in codes}
        return members

    @cached_property
    def _curves(self) -> dict[tuple[str, str, str, str], Curve]:
        curves = {}
        for attribute, members in self._members.items():
            for metric, outcome in _TRUE_OUTCOMES.items():
                if outcome is not None and self.outcomes.y_true is None:
                    continue
                concerned = {c: r if outcome is None else r[self._truth[r] == outcome] for c, r in members.items()}
                ranked = {
                    code: Ranked.of(self._scores[rows], self._masses.take(rows))
                    for code, rows in concerned.items()
                    if self._people(rows) >= FEWEST_SHOWN
                }
                if reference := ranked.pop(attribute.reference, None):
                    for code, group in ranked.items():
                        names = attribute.name, attribute.groups[code], attribute.groups[attribute.reference], metric
                        curves[names] = Curve(group, reference)
        return curves

    def _people(self, rows: Ints) -> int:
        return int(self._masses.people[rows].sum())

    def _labelled_groups(self) -> Iterator[tuple[GroupCounts, int, Ints]]:
        for attribute, members in self._members.items() if self.outcomes.y_true is not None else ():
            yield from ((attribute, code, rows) for code, rows in members.items())

    def _points(self, names: tuple[str, ...], curve: Curve, cut_offs: Floats) -> list[Record]:
        values, reach = curve.at(cut_offs), curve.reach(1 - self.audit.confidence)
        figures = self._sign * cut_offs + 0.0, values, (values - reach).clip(min=-1), (values + reach).clip(max=1)
        return [(*names, *point) for point in np.column_stack(figures).tolist()]


def _bins_for(people: int) -> int:
    return int(np.clip(people // SMALL_GROUP, 2, _CALIBRATION_BINS))
