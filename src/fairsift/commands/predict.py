"""`fairsift predict`: a logged model's decisions on a new file."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairsift.common.storage import replacing
from fairsift.errors import InputError
from fairsift.files import open_table
from fairsift.files.header import find_column
from fairsift.files.rows import blank_rows
from fairsift.files.spec import ReadOptions
from fairsift.results.spreadsheets import csv_bytes
from fairsift.saving.fair_model import UnseenCategoryWarning
from fairsift.tracking.models import load_model

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".parquet": None}


@dataclass(frozen=True, kw_only=True)
class Config:
    dataset: ReadOptions
    model_uri: str | None = None
    input: str | None = None
    output: str | None = None


def predict(config: Config) -> str:
    """Write the file, and return a line that says what was done."""
    if not (config.model_uri and config.input and config.output):
        missing = next(key for key in ("model_uri", "input", "output") if not getattr(config, key))
        raise InputError(f"{missing} is not set. Use: fairsift predict model_uri=URI input=FILE output=FILE")
    output, options = Path(config.output).expanduser(), config.dataset
    if output.suffix.lower() not in _SEPARATORS:
        raise InputError(f"output is {str(output)!r}. End its name in .csv, .tsv or .parquet.")
    if output.resolve() == Path(config.input).expanduser().resolve():
        raise InputError("output is the same file as input, which would be lost. Name another file.")
    model = load_model(config.model_uri)
    source = open_table(config.input, model.columns, options)
    needed = [find_column(name, source.columns, "A column that the model needs") for name in model.columns]
    table, skipped = source.read(source.columns, needed)
    blank = blank_rows(table)
    table, left_out = table[~blank], skipped.total() + int(blank.sum())
    if table.empty:
        raise source.no_rows()
    with warnings.catch_warnings(record=True, action="always", category=UnseenCategoryWarning) as caught:
        decided = model.predict(table, source.decimal, options.dayfirst)
    name = "prediction"
    while name in table:
        name = f"fairsift_{name}"
    table[name] = decided
    try:
        with replacing(output) as draft:
            if (separator := _SEPARATORS[output.suffix.lower()]) is None:
                table.to_parquet(draft, index=False)
            else:
                draft.write_bytes(csv_bytes(table, separator))
    except OSError as error:
        raise InputError(f"{output} could not be written ({error.strerror}). Choose another output.") from error
    favored = np.mean(decided == model.labels.favorable)
    note = f" {left_out:,} empty or one-cell lines were left out." if left_out else ""
    note += "".join(f"\nwarning: {warning.message}" for warning in caught or ())
    return f"Wrote {len(table):,} decisions to {output}, in the column {name!r}; {favored:.1%} are favourable.{note}"
