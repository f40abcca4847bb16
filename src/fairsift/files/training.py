"""A user's file as a data set to train on."""

import pandas as pd

from fairsift.data.association import giveaway_warnings
from fairsift.data.dataset import Dataset, Preparation, build_dataset
from fairsift.data.groups import match_references
from fairsift.data.labels import encode_labels
from fairsift.data.values import as_weights
from fairsift.errors import InputError
from fairsift.files.features import type_features
from fairsift.files.numbers import require_numbers
from fairsift.files.opening import open_table
from fairsift.files.rows import RowFilter, as_labels, blank_rows, group_rules, refuse_continuous
from fairsift.files.spec import FileSpec


def load_file(spec: FileSpec) -> Dataset:
    spec.require(
        path="your CSV, Parquet or Excel file",
        target="the column that holds the true outcome",
        sensitive="the column that holds the groups, or a list of such columns",
    )
    source = open_table(spec.path, spec.needed, spec)
    spec = spec.spelled_as(source.columns)
    target = str(spec.target)
    references = match_references(spec.listed("sensitive"), spec.reference)
    table, skipped = source.read(source.columns, spec.needed)

    rows = RowFilter(len(table), skipped)
    rows.drop(blank_rows(table), "an empty row")
    rows.keep_two_labels(table[target], spec)
    table = table[rows.kept]
    labels = as_labels(table[target], spec)
    (y,), _ = encode_labels({repr(target): labels}, spec.favorable, "dataset.favorable")
    if y.all() or not y.any():
        raise InputError(f"Every row has {str(labels.iloc[0])!r} in {target!r}. A model needs both outcomes.")

    rules = group_rules(spec, table, source.decimal)
    refuse_continuous(table, rules, spec)
    features, left_out = type_features(table, source, spec, strict=True)
    if features.columns.empty:
        reasons = "; ".join(f"{name} ({reason})" for name, reason in left_out.items())
        raise InputError(f"No column is left to learn from. Left out: {reasons}. Add feature columns.")
    columns = {target: labels} | {name: table[name] for name in spec.listed("sensitive")} | dict(features.items())
    columns |= {name: require_numbers(table[name], source.decimal) for name, rule in rules.items() if rule.edges}
    weights = None if spec.weight is None else require_numbers(table[spec.weight], source.decimal)
    return build_dataset(
        spec.name or source.path.name,
        pd.DataFrame(columns),
        target=target,
        favorable=spec.favorable,
        sensitive={
            rules[name]: reference for name, reference in zip(spec.listed("sensitive"), references, strict=True)
        },
        features=list(features),
        preparation=Preparation(rows.rows_read, rows.dropped, left_out, giveaway_warnings(features, y)),
        weights=as_weights(weights, f"The weight column {spec.weight!r}"),
        scan_rules=tuple(
            rule for name, rule in rules.items() if name in features and name not in spec.listed("sensitive")
        ),
    )
