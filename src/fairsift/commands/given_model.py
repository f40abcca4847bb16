"""`model_uri=`: a user's fitted model, and a data set whose features are just what that model reads."""

from dataclasses import replace
from typing import Any

from fairsift.commands.settings import DatasetOptions
from fairsift.common.progress import working
from fairsift.data.dataset import Dataset
from fairsift.files import open_table
from fairsift.saving import load_model

LOADING_NOTE = "Loading model_uri ran the code in its file. Load only models that you trust."


def rows_and_model(options: DatasetOptions, uri: str) -> tuple[Dataset, Any]:
    with working("Loading the model and the rows"):
        model, dataset = load_model(uri), options.load()
        cells = dataset.table
        decimal: str | None = "."
        if options.path is not None:
            # The cells as they stand in the file: the model was not trained on fairsift's reading of them.
            source = open_table(options.path, options.needed, options)
            table, _ = source.read(source.columns, options.spelled_as(source.columns).needed)
            cells, decimal = table.loc[dataset.row_numbers - 1].reset_index(drop=True), source.decimal
        inputs = model.inputs(cells if model.columns else cells[list(dataset.feature_names)], decimal, options.dayfirst)
    left_out = dict.fromkeys(dataset.feature_names, "not read by the model") | dataset.preparation.left_out_columns
    return replace(
        dataset,
        table=dataset.table.assign(**inputs),
        feature_names=tuple(inputs),
        scan_rules=tuple(rule for rule in dataset.scan_rules if rule.column in inputs),
        preparation=replace(
            dataset.preparation, left_out_columns={name: why for name, why in left_out.items() if name not in inputs}
        ),
    ), model.estimator
