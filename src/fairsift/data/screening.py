"""Keeping the columns that identify people out of a data set."""

from collections.abc import Collection
from dataclasses import replace

from fairsift.data.dataset import Dataset
from fairsift.data.identifiers import identifying_columns
from fairsift.data.inputs import column_names, take_columns
from fairsift.errors import InputError, listing


def without_identifiers(dataset: Dataset, *, model_needs_them: bool, keep: Collection[str] = ()) -> Dataset:
    """The same, with the features that identify people left out and named.

    A model that is already fitted, or that picks its own columns, needs them. It then still gets them in `X`,
    as it does if `X` has no column names. They are listed as `hidden`, and nothing else sees them.
    """
    groups = [attribute.name for attribute in dataset.attributes]
    reasons = identifying_columns(dataset.features, keep=[*keep, *groups])
    if not reasons:
        return dataset
    features = tuple(name for name in dataset.feature_names if name not in reasons)
    if not features:
        raise InputError(f"Every feature identifies people: {listing(reasons)}. Add columns that describe them.")
    X, warnings = dataset.X, dataset.preparation.warnings
    names = column_names(X)
    hidden = tuple(reasons) if model_needs_them or names is None else ()
    if hidden:
        warnings += (f"The model is given {listing(hidden)}, which can identify people. No such value is shown.",)
    else:
        X = take_columns(X, [name for name in names or () if str(name) not in reasons])
    left_out = dataset.preparation.left_out_columns | ({} if hidden else reasons)
    return replace(
        dataset,
        table=dataset.table.drop(columns=list(reasons)),
        feature_names=features,
        given_input=X,
        hidden=hidden,
        scan_rules=tuple(rule for rule in dataset.scan_rules if rule.column not in reasons),
        preparation=replace(dataset.preparation, left_out_columns=left_out, warnings=warnings),
    )
