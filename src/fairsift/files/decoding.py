"""From read cells to encoded outcomes. The same steps serve single rows, a tally, and a sample of a stream."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.groups import encode_attribute, match_references
from fairsift.data.labels import Labels
from fairsift.data.outcomes import Outcomes, median_score
from fairsift.data.values import as_weights
from fairsift.files.cells import DECISION, CellReader
from fairsift.files.dates import read_time
from fairsift.files.features import typed_column
from fairsift.files.groups import check_groups, refuse_continuous
from fairsift.files.joining import UNMATCHED
from fairsift.files.labels import BLANK, FAVORABLE, keep_labelled, label_rule
from fairsift.files.rows import NOTHING_NAMED, RowFilter, blank_rows
from fairsift.files.scores import top_rows
from fairsift.files.tally import ROWS, SQUARES


class Decoder:
    """Settles the labels on `table`, which must hold every value that occurs."""

    def __init__(self, cells: CellReader, table: pd.DataFrame) -> None:
        self._cells, spec = cells, cells.spec
        self.spec = spec
        labelled = [name for key in ("target", "prediction", "baseline") for name in spec.listed(key)]
        self._rules = {name: cells.cut.rule for name in cells.cut_columns if cells.cut}
        if uncut := [name for name in labelled if name not in self._rules]:
            self._rules |= dict.fromkeys(uncut, label_rule(table[uncut], spec))
        self._rules = {name: self._rules[name] for name in labelled}
        self.labels = self._rules[labelled[0]].labels if labelled else Labels(spec.favorable or "selected", None)
        self.warnings = list(dict.fromkeys(line for rule in self._rules.values() for line in rule.warnings))

    def outcomes(self, table: pd.DataFrame, rows: RowFilter, *, is_sample: bool = False) -> Outcomes:
        """The rows that count. `rows` drops the others, and is left keeping those of the result."""
        spec, kinds = self.spec, {name: rule.classify(table[name]) for name, rule in self._rules.items()}
        keys = [*kinds, *spec.listed("sensitive"), *([] if spec.prediction else [DECISION, spec.score])]
        rows.drop(blank_rows(table[[name for name in keys if name in table]]), NOTHING_NAMED)
        decided = self._decisions(table, kinds)

        # Over time, a decision counts even before its outcome is known.
        waits = spec.target if spec.time is not None and decided is not None else None
        if UNMATCHED in table and waits is None:
            rows.drop(table[UNMATCHED].to_numpy(), "no match in the second file")
        keep_labelled(table, kinds, rows, may_be_blank=waits)
        if spec.prediction is None and spec.score is not None:
            rows.drop(
                table[DECISION if DECISION in table else spec.score].isna().to_numpy(), f"no value in {spec.score!r}"
            )
        pending = None
        if waits is not None and (is_pending := rows.kept & (kinds[waits] == BLANK)).any():
            without_truth = {name: kind for name, kind in kinds.items() if name != waits}
            if is_pending.sum() == rows.kept.sum():
                kinds = without_truth
            else:
                pending = self._encode(table, is_pending, without_truth, decided, reference=None)
                rows.drop(is_pending, f"no value in {waits!r} yet; they count only in the selection rates over time")
        # A rare reference group may be absent from a sample, and nothing computed on it needs one.
        outcomes = self._encode(table, rows.kept, kinds, decided, None if is_sample else spec.reference)
        if not is_sample:
            refuse_continuous(table[spec.listed("sensitive")][rows.kept], self._cells.rules, spec)
            self.warnings += check_groups(table, self._cells.rules, outcomes.attributes)
        return replace(outcomes, pending=pending)

    def _decisions(self, table: pd.DataFrame, kinds: dict[str, Ints]) -> Bools | None:
        """None if there are only scores, or nothing but a target."""
        if self.spec.prediction is not None:
            return kinds[self.spec.prediction] == FAVORABLE
        if DECISION in table:
            return (table[DECISION] == "1").to_numpy()
        if self.spec.top is None or (scores := self._scores(table)) is None:
            return None
        # Before any row is dropped, since a row with no known outcome can take a place too.
        is_top, note = top_rows(scores, _column(table, ROWS), self.spec.top)
        self.warnings.append(note)
        return is_top

    def _scores(self, table: pd.DataFrame) -> Floats | None:
        if self.spec.score not in table:
            return None
        return table[self.spec.score].to_numpy(float) * (-1 if self.spec.lower_is_favorable else 1)

    def _encode(
        self, whole: pd.DataFrame, kept: Bools, kinds: dict[str, Ints], decided: Bools | None, reference: Any
    ) -> Outcomes:
        spec, table = self.spec, whole[kept].reset_index(drop=True)
        favored: dict[str | None, Bools] = {name: kind[kept] == FAVORABLE for name, kind in kinds.items()}
        frequencies, squares, scores = _column(table, ROWS), _column(table, SQUARES), self._scores(table)
        weights = None if spec.weight is None else as_weights(table[spec.weight], f"The weight column {spec.weight!r}")
        if weights is not None and frequencies is not None and squares is None:  # a table of counts, not yet summed
            weights, squares = weights * frequencies, weights**2 * frequencies
        if decided is not None:
            y_pred = decided[kept]
        elif scores is not None:
            y_pred = scores > median_score(scores, frequencies if weights is None else weights)
        else:
            y_pred = favored[spec.target]  # rows to train on have no decisions yet

        sensitive, attributes = spec.listed("sensitive"), []
        for name, group in zip(sensitive, match_references(sensitive, reference), strict=True):
            rule = self._cells.rules[name]
            values = table[name] if rule.edges else rule.apply(table)
            attributes.append(encode_attribute(name, values, group, frequencies, rule.unknown))
        controls = {
            name: typed_column(whole[name][kept], self._cells.decimals[name], spec).reset_index(drop=True)
            for name in spec.listed("controls")
            if name in table
        }
        return Outcomes(
            y_true=favored.get(spec.target),
            y_pred=y_pred,
            attributes=tuple(attributes),
            labels=self.labels,
            scores=scores,
            scores_turned=bool(spec.lower_is_favorable),
            weights=weights,
            frequencies=frequencies,
            squares=squares,
            is_cut_at_median=decided is None and scores is not None,
            baseline=favored.get(spec.baseline),
            every=spec.every,
            controls=pd.DataFrame(controls) if controls else None,
            # From all rows, so that those that wait for an outcome are read in the same order of day and month.
            time=None if spec.time is None else read_time(whole[spec.time], spec.dayfirst)[kept].reset_index(drop=True),
        )


def _column(table: pd.DataFrame, name: str) -> np.ndarray | None:
    return table[name].to_numpy() if name in table else None
