"""`model_uri=` and `audit.baseline=`: users' fitted models, each given the rows as it expects them."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairsift.commands.settings import DatasetOptions
from fairsift.common.progress import working
from fairsift.data.dataset import Dataset
from fairsift.data.labels import encode_labels
from fairsift.errors import InputError
from fairsift.files import load_file
from fairsift.saving import LoadedModel, load_model


def load_rows(options: DatasetOptions, model_uri: str | None, baseline_uri: str | None) -> tuple[Dataset, Any]:
    """The data set, with the baseline's decisions, and the model if there is one."""
    if baseline_uri and options.baseline:
        raise InputError("Both audit.baseline and dataset.baseline are given. Give one of them.")
    with working("Loading"):
        model = load_model(model_uri) if model_uri else None
        dataset = _rows_for(model, options) if model else options.load()
        dataset = replace(dataset, model_schema=tuple(model.schema or ())) if model else dataset
        if baseline_uri:
            baseline, labels = load_model(baseline_uri), dataset.labels
            decided = np.asarray(baseline.estimator.predict(_rows_for(baseline, options).X)).ravel()
            columns = {"the outcome": [labels.favorable, labels.unfavorable], "audit.baseline": decided}
            dataset = replace(dataset, baseline=encode_labels(columns, labels.favorable, "dataset.favorable")[0][1])
    if model_uri or baseline_uri:
        note = "Loading a model ran the code in its file. Load only models that you trust."
        preparation = replace(dataset.preparation, warnings=(*dataset.preparation.warnings, note))
        dataset = replace(dataset, preparation=preparation)
    return dataset, model.estimator if model else None


def _rows_for(model: LoadedModel, options: DatasetOptions) -> Dataset:
    """With just the features that the model reads."""
    if options.is_file:
        return load_file(options, model)
    dataset = options.load()
    inputs = model.inputs(dataset.table if model.columns else dataset.features)
    return replace(
        dataset,
        table=dataset.table.assign(**inputs),
        feature_names=tuple(inputs),
        scan_rules=tuple(rule for rule in dataset.scan_rules if rule.column in inputs),
    )
