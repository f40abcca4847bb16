"""A model's decisions on a file of any length, written beside the file's own columns."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fairsift.common.storage import replacing
from fairsift.errors import InputError, amount
from fairsift.files import ReadOptions, open_table
from fairsift.files.numbers import NumberReader
from fairsift.files.rows import blank_rows
from fairsift.files.source import TableSource, to_frame
from fairsift.saving.columns import OPEN_KINDS, Column, exact_numbers, find_input
from fairsift.saving.fair_model import FairModel, UnseenCategoryWarning
from fairsift.saving.loading import LoadedModel, load_model
from fairsift.saving.output import SEPARATORS, write_batches

_BATCH_ROWS = 2**16  # a model's encoded copy of a batch is many times its size
_MOST_WARNINGS = 10


def decide_file(model_uri: str, input: str, output: str, options: ReadOptions) -> str:
    """Write the input's rows with a column of decisions, and return a few lines that say what was done."""
    path = Path(output).expanduser()
    if path.suffix.lower() not in SEPARATORS:
        raise InputError(f"output is {str(path)!r}. End its name in .csv, .tsv or .parquet.")
    for key, kept in (("input", input), ("model_uri", model_uri)):
        if path.resolve().is_relative_to(Path(kept).expanduser().resolve()):
            raise InputError(f"output is the same file as {key}, or lies in it, and would spoil it. Name another file.")
    model = load_model(model_uri)
    job = _Job(model, open_table(input, model.columns or [], options), options.dayfirst)
    try:
        with (
            replacing(path) as draft,
            warnings.catch_warnings(record=True, action="always", category=UnseenCategoryWarning) as caught,
        ):
            n_escaped = write_batches(job.decided_batches(), draft, SEPARATORS[path.suffix.lower()])
    except OSError as error:
        raise InputError(f"{path} could not be written ({error.strerror or error}). Choose another output.") from error
    lines = [f"Wrote {amount(job.n_rows, 'decision')} to {path}, in the column {job.name!r}{job.shares}."]
    lines += [f"Left out {amount(count, 'line')}: {reason}." for reason, count in job.skipped.items() if count]
    if n_escaped:
        lines.append(f"An apostrophe now leads {amount(n_escaped, 'cell')} that a spreadsheet would run as a formula.")
    messages = list(dict.fromkeys(str(warning.message) for warning in caught or ()))
    return "\n".join([*lines, *(f"warning: {message}" for message in messages[:_MOST_WARNINGS])])


class _Job:
    def __init__(self, model: LoadedModel, source: TableSource, dayfirst: bool | None) -> None:
        self.skipped: Counter[str] = Counter()
        self.tally: Counter[Any] = Counter()  # of the commonest decisions
        self.n_rows, self.name = 0, "prediction"
        while self.name in source.columns:
            self.name = f"fairsift_{self.name}"
        self._model, self._source, self._dayfirst = model, source, dayfirst
        model.check_width(len(source.columns))
        self._needed = [find_input(name, source.columns) for name in model.columns or source.columns]

    @property
    def shares(self) -> str:
        total = self.n_rows
        if isinstance(self._model.estimator, FairModel):
            return f"; {self.tally[self._model.estimator.labels.favorable] / total:.1%} are favourable"
        if len(self.tally) > 2:
            return ". They take more than two values, so they may be scores"
        return "; " + " and ".join(f"{count / total:.1%} are {label!r}" for label, count in self.tally.most_common())

    def decided_batches(self) -> Iterator[pa.Table]:
        columns = self._with_categories(self._settled_columns())
        model, decimal = replace(self._model, schema=columns), self._source.decimal
        if isinstance(model.estimator, FairModel):
            decimal = decimal or model.estimator.decimal
        named = dict(zip(self._needed, columns, strict=True))
        number_readers = {name: NumberReader(decimal) for name, column in named.items() if column.kind == "number"}
        for batch, table in self._rows(self.skipped):
            for name, reader in number_readers.items():
                table[name] = exact_numbers(table[name], reader)
            for name, column in named.items():
                if column.dayfirst is not None:
                    table[name] = column.read(table[name], decimal, None)
            decided = pd.Series(model.predict(table, decimal, self._dayfirst))
            self.tally.update(decided.value_counts(dropna=False).head(3).to_dict())
            self.n_rows += len(decided)
            yield batch.append_column(self.name, pa.array(decided))
        if not self.tally:
            raise self._source.no_rows()

    def _rows(self, skipped: Counter[str]) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
        """Each batch as it is stored, and the model's columns of it."""
        stored = self._source.stored_batches(self._needed, skipped)
        for batch in (rows.slice(at, _BATCH_ROWS) for rows in stored for at in range(0, len(rows), _BATCH_ROWS)):
            table = to_frame(batch.select(list(dict.fromkeys(self._needed))))
            if self._source.is_typed:
                table = self._model.keeping_text(table, table.columns)
            elif (blank := blank_rows(table)).any():
                blank[blank] = blank_rows(to_frame(batch.filter(blank)))
                skipped["an empty row"] += int(blank.sum())
                batch, table = batch.filter(~blank), table[~blank].reset_index(drop=True)
            if len(table):
                yield batch, table

    def _settled_columns(self) -> list[Column]:
        """What the model leaves open is settled on the whole file, so that every batch is read alike."""
        columns, decimal = list(self._model.schema or map(Column, self._needed)), self._source.decimal
        open_kinds = ("date",) if self._source.is_typed else ("date", *OPEN_KINDS)
        clues: dict[int, list[str]] = {at: [] for at, column in enumerate(columns) if column.kind in open_kinds}
        for _, table in self._rows(Counter()) if clues else ():
            for at in clues:
                clues[at] += columns[at].clues(table[self._needed[at]], decimal)
        return [column.settled(clues[at], decimal) if clues.get(at) else column for at, column in enumerate(columns)]

    def _with_categories(self, columns: list[Column]) -> list[Column]:
        """A model that goes by a category's position must find it at the same one in every batch."""
        seen: dict[int, set[Any]] = {at: set() for at, c in enumerate(columns) if c.name in self._model.by_position}
        for _, table in self._rows(Counter()) if seen else ():
            for at in seen:
                seen[at].update(columns[at].read(table[self._needed[at]], self._source.decimal, None).cat.categories)
        return [replace(c, categories=tuple(sorted(seen[at]))) if at in seen else c for at, c in enumerate(columns)]
