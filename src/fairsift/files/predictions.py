"""A user's file of decisions that are already made, ready to audit."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.data.association import giveaway_warnings
from fairsift.data.dataset import Preparation
from fairsift.data.groups import encode_attributes
from fairsift.data.labels import Labels, encode_labels
from fairsift.data.outcomes import Outcomes
from fairsift.data.rules import GroupRule
from fairsift.data.values import as_weights
from fairsift.errors import InputError
from fairsift.files.features import type_features
from fairsift.files.numbers import require_numbers
from fairsift.files.opening import open_table
from fairsift.files.rows import RowFilter, as_labels, blank_rows, group_rules, refuse_continuous
from fairsift.files.source import TableSource
from fairsift.files.spec import FileSpec, as_number
from fairsift.files.tally import ROWS, SQUARES, stream_tally

_DECISION = "\0decision"


@dataclass(frozen=True)
class Predictions:
    name: str
    outcomes: Outcomes  # every row that counts, one by one or tallied
    scored: Outcomes | None  # rows with their scores: all of them, or a sample of a streamed file
    features: pd.DataFrame | None  # None if the file was streamed
    scan_rules: tuple[GroupRule, ...]
    preparation: Preparation


def read_predictions(spec: FileSpec, seed: int = 0, *, with_features: bool = True) -> Predictions:
    """Read the file whole, or if it has over `spec.max_rows` rows, stream the columns that the counts need."""
    spec.require(
        path="your CSV, Parquet or Excel file",
        sensitive="the column that holds the groups, or a list of such columns",
    )
    if (spec.prediction is None) == (spec.threshold is None) or (spec.threshold is not None and spec.score is None):
        raise InputError(
            "Say where the decisions are: either dataset.prediction=<column>, "
            "or dataset.score=<column> with dataset.threshold=<number>."
        )
    source = open_table(spec.path, spec.needed, spec)
    spec = spec.spelled_as(source.columns)
    if source.estimated_rows > spec.max_rows:
        return _streamed(source, spec, seed)
    return _whole(source, spec, source.columns if with_features else spec.needed)


def _whole(source: TableSource, spec: FileSpec, columns: list[str]) -> Predictions:
    table, skipped = source.read(columns, spec.needed)
    rules = group_rules(spec, table, source.decimal)
    rows = RowFilter(len(table), skipped)
    rows.drop(blank_rows(table), "an empty row")
    outcomes = _decode(_Essentials(spec, rules, source.decimal)(table), rows, spec, rules)
    # No model is trained on the other columns, so one that cannot be read need not stop the audit.
    features, left_out = type_features(table[rows.kept], source, spec, strict=False)
    warnings = () if outcomes.y_true is None else giveaway_warnings(features, outcomes.y_true)
    return Predictions(
        spec.name or source.path.name,
        outcomes,
        None if spec.score is None else outcomes,
        features.reset_index(drop=True),
        tuple(rule for name, rule in rules.items() if name in features and name not in spec.listed("sensitive")),
        Preparation(rows.rows_read, rows.dropped, left_out, warnings),
    )


def _streamed(source: TableSource, spec: FileSpec, seed: int) -> Predictions:
    first = next((frame for part in source.parts() for frame in source.frames(part, spec.needed, Counter())), None)
    if first is None:
        raise source.no_rows()
    first = first.head(10_000)
    rules = group_rules(spec, first, source.decimal)
    refuse_continuous(first, rules, spec)
    keys = [name for name in (spec.target, spec.prediction or _DECISION, *spec.listed("sensitive")) if name is not None]
    share = 0 if spec.score is None else min(spec.max_rows, 250_000) / source.estimated_rows
    tally, sample, skipped = stream_tally(
        source, spec.needed, _Essentials(spec, rules, source.decimal), keys, spec.weight, share, seed
    )
    rows = RowFilter(len(tally), skipped, tally[ROWS].to_numpy())
    outcomes = _decode(tally, rows, spec, rules)
    note = (
        f"The file has over {spec.max_rows:,} rows (dataset.max_rows), so it was streamed. Counts and the metrics "
        "on them are exact. The scan, proxies and consistency need whole rows, and were not computed."
    )
    scored = None
    if len(sample):
        # A rare reference group may be absent from the sample, and nothing computed on it needs one.
        unreferenced = replace(spec, reference=None)
        scored = _decode(sample, RowFilter(len(sample), Counter()), unreferenced, rules)
        note += f" ROC-AUC and the impact ratios of scores come from a random {len(scored.y_pred):,} rows."
    preparation = Preparation(rows.rows_read, rows.dropped, warnings=(note,))
    return Predictions(spec.name or source.path.name, outcomes, scored, None, (), preparation)


@dataclass(frozen=True)
class _Essentials:
    """The steps that look at one row at a time, and so give the same result in any batches."""

    spec: FileSpec
    rules: dict[str, GroupRule]
    decimal: str | None

    def __call__(self, table: pd.DataFrame) -> pd.DataFrame:
        spec = self.spec
        columns: dict[str, Any] = {name: table[name] for name in spec.needed}
        for name in spec.listed("sensitive"):
            if self.rules[name].edges:
                columns[name] = self.rules[name].apply(require_numbers(table[name], self.decimal).to_frame())
        for name in (*spec.listed("score"), *spec.listed("weight")):
            columns[name] = require_numbers(table[name], self.decimal)
        if spec.threshold is not None:
            scores = columns[str(spec.score)].to_numpy()
            # NumPy compares in the scores' own precision, so a float32 0.7 meets a threshold of 0.7.
            favored = (scores >= as_number(spec.threshold, "dataset.threshold")).view(np.int8)
            columns[_DECISION] = favored - np.isnan(scores).view(np.int8)  # -1 where there is no score
        return pd.DataFrame(columns, copy=False)


def _decode(table: pd.DataFrame, rows: RowFilter, spec: FileSpec, rules: dict[str, GroupRule]) -> Outcomes:
    """Drop the rows that cannot count, and encode the rest. The table may be a tally."""
    if spec.target is not None:
        rows.keep_two_labels(table[spec.target], spec)
    if spec.prediction is None:
        rows.drop(table[_DECISION].to_numpy() < 0, f"no value in {spec.score!r}")
    elif spec.target is None:
        rows.keep_two_labels(table[spec.prediction], spec)
    else:
        rows.drop_blank(table[spec.prediction])
    table = table[rows.kept]
    refuse_continuous(table, rules, spec)

    named = {repr(name): as_labels(table[name], spec) for name in (spec.target, spec.prediction) if name is not None}
    if named:
        remedy = "If the decisions are 0 and 1, or scores, give dataset.score and dataset.threshold instead."
        encoded, labels = encode_labels(named, spec.favorable, "dataset.favorable", remedy)
    else:
        encoded, labels = [], Labels(spec.favorable or "selected", None)
    frequencies = table[ROWS].to_numpy() if ROWS in table else None
    weights = None if spec.weight is None else as_weights(table[spec.weight], f"The weight column {spec.weight!r}")
    return Outcomes(
        y_true=None if spec.target is None else encoded[0],
        y_pred=table[_DECISION].to_numpy() == 1 if spec.prediction is None else encoded[-1],
        attributes=encode_attributes(table[spec.listed("sensitive")], spec.reference, frequencies),
        labels=labels,
        scores=table[spec.score].to_numpy(float) if spec.score in table else None,
        weights=weights,
        frequencies=frequencies,
        squares=table[SQUARES].to_numpy() if SQUARES in table else None,
    )
