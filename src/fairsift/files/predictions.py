"""A user's file of decisions that are already made, ready to audit."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from fairsift.data.dataset import Preparation
from fairsift.data.outcomes import Outcomes
from fairsift.data.rules import GroupRule
from fairsift.errors import InputError
from fairsift.files.cells import DECISION, CellReader
from fairsift.files.counts import count_hints
from fairsift.files.decoding import Decoder
from fairsift.files.features import choose_features
from fairsift.files.groups import refuse_continuous
from fairsift.files.numbers import FIRST_ROWS
from fairsift.files.rows import RowFilter
from fairsift.files.scores import check_decisions_named, check_direction
from fairsift.files.spec import FileSpec
from fairsift.files.table import UserTable
from fairsift.files.tally import ROWS, stream_tally

_FEWEST_SAMPLED, _MOST_SAMPLED = 10_000, 250_000
_MOST_STRATA = 1_000  # combinations of the controls that a stream counts exactly
_NEED_ROWS = "The scan, proxies and consistency need whole rows, and were not computed."


@dataclass(frozen=True)
class Predictions:
    name: str
    outcomes: Outcomes  # every row that counts, one by one or tallied
    scored: Outcomes | None  # rows with their scores and controls: all of them, or a sample of a streamed file
    features: pd.DataFrame | None  # None if the rows are tallied
    scan_rules: tuple[GroupRule, ...]
    preparation: Preparation
    meaning: str | None = None  # the favourable decision, in words


def read_predictions(spec: FileSpec, seed: int = 0, *, with_features: bool = True) -> Predictions:
    """Read the file whole, or if it has over `spec.max_rows` rows, stream the columns that the counts need."""
    if spec.path is not None and spec.sensitive is not None:  # or else UserTable asks for those first
        check_decisions_named(spec)
    user = UserTable(spec)
    if user.source.estimated_rows > spec.max_rows:
        return _streamed(user, seed)
    return _whole(user, with_features)


def _whole(user: UserTable, with_features: bool) -> Predictions:
    spec = user.spec
    table, skipped, warnings = user.read(user.columns if with_features else spec.needed)
    cells = CellReader(user, table)
    read = cells(table)
    decoder = Decoder(cells, read)
    rows = RowFilter(len(table), skipped, table[ROWS].to_numpy() if ROWS in table else None)
    outcomes = decoder.outcomes(read, rows)
    warnings += [*decoder.warnings, *check_direction(outcomes, spec)]
    features, left_out = None, dict[str, str]()
    if ROWS in table:
        warnings.append(f"The table counts over {spec.max_rows:,} people (dataset.max_rows). {_NEED_ROWS}")
    else:
        # No model is trained on the other columns, so one that cannot be read need not stop the audit.
        features, left_out, flags = choose_features(table[rows.kept], user, outcomes.y_true, strict=False)
        features, warnings = features.reset_index(drop=True), warnings + flags
    scanned = [] if features is None else features.columns.difference(spec.listed("sensitive"))
    return Predictions(
        user.name,
        outcomes,
        None if spec.score is None else outcomes,
        features,
        tuple(rule for name, rule in cells.rules.items() if name in scanned),
        Preparation(rows.rows_read, rows.dropped, left_out, tuple(warnings)),
        _meaning(spec, outcomes),
    )


def _streamed(user: UserTable, seed: int) -> Predictions:
    spec, source = user.spec, user.source
    _refuse_what_needs_all_rows(spec, source.estimated_rows)
    first, _ = source.read(spec.needed, spec.needed, most=FIRST_ROWS)
    cells = CellReader(user, first)
    refuse_continuous(first, cells.rules, spec)
    controls = spec.listed("controls")
    samples_controls = bool(controls) and len(first[controls].drop_duplicates()) > _MOST_STRATA
    keys = [name for key in ("target", "prediction", "baseline", "sensitive", "time") for name in spec.listed(key)]
    keys += [DECISION] * (spec.prediction is None) + ([] if samples_controls else controls)
    sampled = ["ROC-AUC and all else that needs scores"] * (spec.score is not None) + [
        "the adjusted gap"
    ] * samples_controls
    share = min(max(spec.max_rows, _FEWEST_SAMPLED), _MOST_SAMPLED) / source.estimated_rows if sampled else 0
    tally, sample, skipped = stream_tally(source, spec.needed, cells.with_counts, keys, spec.weight, share, seed)

    decoder = Decoder(cells, tally)
    rows = RowFilter(len(tally), skipped, tally[ROWS].to_numpy())
    outcomes, scored = decoder.outcomes(tally, rows), None
    note = (
        f"The file has over {spec.max_rows:,} rows (dataset.max_rows), so it was streamed. Counts and the metrics "
        f"on them are exact. {_NEED_ROWS}"
    )
    warnings = [*count_hints(first, spec), *decoder.warnings]
    if len(sample):
        scored = decoder.outcomes(sample, RowFilter(len(sample), Counter()), is_sample=True)
        note += f" Figures for {' and for '.join(sampled)} come from a random {len(scored.y_pred):,} rows."
        warnings += check_direction(scored, spec)
    preparation = Preparation(rows.rows_read, rows.dropped, warnings=(*warnings, note))
    return Predictions(user.name, outcomes, scored, None, (), preparation, _meaning(spec, outcomes))


def _refuse_what_needs_all_rows(spec: FileSpec, rows: int) -> None:
    if spec.join is not None:
        reason = "dataset.join needs every key at once. Join the files beforehand"
    elif spec.prediction is None and spec.threshold is None:
        cut = "The median score" if spec.top is None else "dataset.top"
        reason = f"{cut} needs every score at once. Give dataset.threshold"
    else:
        return
    raise InputError(
        f"The file has about {rows:,} rows, over dataset.max_rows, so it would be streamed. {reason}, "
        f"or read it whole with dataset.max_rows={2 * rows} audit.scan=false."
    )


def _meaning(spec: FileSpec, outcomes: Outcomes) -> str:
    if spec.prediction is not None:
        return outcomes.labels.in_words(spec.target or spec.prediction)
    best = "lowest" if spec.lower_is_favorable else "highest"
    if spec.top is not None:
        return f"a \u201c{spec.score}\u201d among the {best} {spec.top}"
    if spec.threshold is None:
        return f"a \u201c{spec.score}\u201d {'below' if spec.lower_is_favorable else 'above'} the median"
    return f"a \u201c{spec.score}\u201d of {spec.threshold} or {'less' if spec.lower_is_favorable else 'more'}"
