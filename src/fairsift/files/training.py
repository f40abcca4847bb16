"""A user's file as a data set to train on, or for a fitted model to decide."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from fairsift.data.dataset import Dataset, Preparation
from fairsift.data.groups import require_two_groups
from fairsift.data.screening import without_identifiers
from fairsift.errors import InputError
from fairsift.files.cells import CellReader
from fairsift.files.dates import leads_with_day
from fairsift.files.decoding import Decoder
from fairsift.files.features import choose_features
from fairsift.files.groups import band_numbers
from fairsift.files.header import find_column
from fairsift.files.numbers import NumberReader
from fairsift.files.rows import RowFilter
from fairsift.files.spec import FileSpec
from fairsift.files.table import UserTable
from fairsift.files.tally import ROWS


class FittedModel(Protocol):
    @property
    def columns(self) -> list[str] | None: ...

    def keeping_text(self, table: pd.DataFrame, typed: Iterable[str]) -> pd.DataFrame: ...

    def inputs(self, table: pd.DataFrame, decimal: str | None, dayfirst: bool | None) -> pd.DataFrame: ...


def load_file(spec: FileSpec, model: FittedModel | None = None) -> Dataset:
    """With a `model`, the features are the columns that it reads, whatever they hold."""
    spec.require(path="your CSV, Parquet or Excel file", target="the column that holds the true outcome")
    user = UserTable(spec, (model and model.columns) or ())
    spec, target = user.spec, str(user.spec.target)
    table, skipped, warnings = user.read(user.columns)
    if ROWS in table:
        raise InputError(
            f"{spec.count!r} counts {table[ROWS].sum():,} people. A model needs a row for each, and the limit is "
            f"{spec.max_rows:,}. Raise dataset.max_rows, or give the column as dataset.weight."
        )
    places = np.cumsum(~table.index.duplicated())  # from 1, among the file's rows

    # Decisions that the file already holds are no features, and play no other part here.
    cells = CellReader(user, table, replace(spec, prediction=None, score=None, threshold=None, top=None))
    read = cells(table)
    decoder = Decoder(cells, read)
    rows = RowFilter(len(table), skipped)
    outcomes = decoder.outcomes(read, rows)
    table, y, labels = table[rows.kept], outcomes.y_pred, outcomes.labels
    if y.all() or not y.any():
        only = labels.favorable if y.all() else labels.unfavorable
        raise InputError(f"Every row has {str(only)!r} in {target!r}. A model needs both outcomes.")
    require_two_groups(outcomes.attributes)

    if model is None:
        features, left_out, flags = choose_features(table, user, y, strict=True)
    else:
        (features, left_out), flags = _model_inputs(table, user, model), []
    if features.columns.empty:
        reasons = "; ".join(f"{name} ({reason})" for name, reason in left_out.items())
        raise InputError(f"No column is left to learn from. Left out: {reasons}. Add feature columns.")

    sensitive, columns = spec.listed("sensitive"), dict(features.items())
    for name, rule in cells.rules.items():
        if rule.edges and name in (*sensitive, *features):
            numbers = band_numbers(table[name], rule, NumberReader(user.decimal(name)))
            # A feature keeps a code such as 8888, since the rows that the model decides later will have it too.
            if name not in features or (model is None and features[name].dtype.kind not in "iuf"):
                columns[name] = numbers
        elif name in sensitive:
            columns.setdefault(name, table[name])
    dates = [table[name] for name, column in features.items() if column.dtype.kind == "M" and name in table]
    orders = {leads_with_day(column, spec.dayfirst) for column in dates} - {None}
    dataset = Dataset(
        name=user.name,
        table=pd.DataFrame(columns).reset_index(drop=True),
        feature_names=tuple(features),
        target=target,
        y=y,
        labels=labels,
        rules=tuple(cells.rules[name] for name in sensitive),
        attributes=outcomes.attributes,
        preparation=Preparation(rows.rows_read, rows.dropped, left_out, (*warnings, *decoder.warnings, *flags)),
        row_numbers=places[rows.kept],
        weights=outcomes.weights,
        scan_rules=tuple(rule for name, rule in cells.rules.items() if name in features and name not in sensitive),
        reading={"decimal": user.source.decimal, "dayfirst": orders.pop() if len(orders) == 1 else spec.dayfirst},
        baseline=outcomes.baseline,
        controls=outcomes.controls,
        time=outcomes.time,
        every=spec.every,
    )
    if model is not None:
        return without_identifiers(dataset, model_needs_them=True, keep=spec.listed("categorical"))
    return dataset


def _model_inputs(table: pd.DataFrame, user: UserTable, model: FittedModel) -> tuple[pd.DataFrame, dict[str, str]]:
    """The cells as the model takes them, since it was not trained on fairsift's reading, and the other columns."""
    spec = user.spec
    names = model.columns or spec.listed("features") or list(choose_features(table, user, None, strict=True)[0])
    used = [find_column(name, user.columns, "A column that the model needs") for name in names]
    unused = [name for name in user.columns if name not in (*used, spec.target)]
    cells = model.keeping_text(table[used], [name for name in used if user.source_of(name).is_typed])
    inputs = model.inputs(cells, user.source.decimal, spec.dayfirst)
    return inputs.set_axis(table.index), dict.fromkeys(unused, "not read by the model")
