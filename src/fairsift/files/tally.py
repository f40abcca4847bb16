"""Streaming: a file of any length shrinks to one entry for each combination of values, since counts add up."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairsift.common.limits import MAX_TALLY_ENTRIES
from fairsift.common.parallel import cluster, ordered_map
from fairsift.common.seeds import stream
from fairsift.errors import InputError
from fairsift.files.source import TableSource

# No column of a file can have these names.
ROWS, SQUARES = "\0rows", "\0squared weights"
_MOST_THREADS = 4  # each holds a batch in memory
_DENSE_CELLS = 2**20

Tally = tuple[pd.DataFrame, pd.DataFrame, Counter[str]]


def stream_tally(
    source: TableSource,
    columns: list[str],
    prepare: Callable[[pd.DataFrame], pd.DataFrame],
    keys: list[str],
    weight: str | None,
    sample_share: float,
    seed: int,
) -> Tally:
    """The rows and weights of each combination of `keys`, a random share of the rows, and the skipped lines."""
    counter = _PartCounter(source, columns, prepare, keys, weight, sample_share, seed)
    parts = list(enumerate(source.parts()))
    if cluster.get():
        results = list(ordered_map(counter, parts))
    else:
        # Arrow and NumPy release the interpreter's lock, so threads do as well as processes here.
        pool = ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS))
        try:
            results = list(pool.map(counter, parts))
        finally:
            pool.shutdown(cancel_futures=True)
    tallies = [tally for part in results for tally in part[0]]
    if not tallies:
        raise source.no_rows()
    samples = [sample for part in results for sample in part[1]]
    sample = pd.concat(samples, ignore_index=True) if samples else pd.DataFrame()
    return _merged(tallies, keys), sample, sum((part[2] for part in results), Counter())


@dataclass(frozen=True)
class _PartCounter:
    source: TableSource
    columns: list[str]
    prepare: Callable[[pd.DataFrame], pd.DataFrame]
    keys: list[str]
    weight: str | None
    sample_share: float
    seed: int

    def __call__(self, numbered: tuple[int, Any]) -> tuple[list[pd.DataFrame], list[pd.DataFrame], Counter[str]]:
        rng = stream(self.seed, "sample of rows", numbered[0])
        tallies, samples = [], []
        skipped: Counter[str] = Counter()
        for frame in self.source.frames(numbered[1], self.columns, skipped):
            if (table := self.prepare(frame)).empty:
                continue
            tallies.append(self._count(table))
            if len(tallies) > 16 or len(tallies[-1]) > MAX_TALLY_ENTRIES:
                tallies = [_merged(tallies, self.keys)]
            if size := rng.binomial(len(table), min(1, self.sample_share)):
                samples.append(table.take(rng.choice(len(table), size, replace=False)))
        return tallies, samples, skipped

    def _count(self, table: pd.DataFrame) -> pd.DataFrame:
        joint, size = np.zeros(len(table), dtype=np.int32), 1
        levels = []
        for key in self.keys:
            codes, values = _codes(table[key])
            if size * len(values) > _DENSE_CELLS:
                return _merged([self._ungrouped(table)], self.keys)
            joint *= len(values)
            joint += codes
            size *= len(values)
            levels.append(values)
        rows = np.bincount(joint, table.get(ROWS), size).astype(np.int64)
        seen = np.flatnonzero(rows)
        positions = np.unravel_index(seen, [len(values) for values in levels])
        tally = {key: values[at] for key, values, at in zip(self.keys, levels, positions, strict=True)}
        tally[ROWS] = rows[seen]
        for name, amounts in self._weights(table).items():
            tally[name] = np.bincount(joint, amounts, size)[seen]
        return pd.DataFrame(tally)

    def _ungrouped(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({**table[self.keys].astype(object), ROWS: table.get(ROWS, 1), **self._weights(table)})

    def _weights(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        if self.weight is None:
            return {}
        weights = table[self.weight].to_numpy(float)
        # A sum could hide a negative weight. NaN survives it, and is refused if its row counts.
        weights = np.where(weights < 0, np.nan, weights)
        summed = weights * table[ROWS].to_numpy() if ROWS in table else weights
        return {self.weight: summed, SQUARES: summed * weights}


def _codes(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Codes from 0 and their values, without hashing where the column already is codes."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes + 1, np.array([None, *column.cat.categories], dtype=object)
    if column.dtype.kind in "bi":
        array = column.to_numpy()
        low, high = int(array.min()), int(array.max())
        if high - low < 100:
            return array - low if low else array, np.arange(low, high + 1).astype(array.dtype).astype(object)
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, values.to_numpy(object)


def _merged(tallies: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    merged = pd.concat(tallies).groupby(keys, dropna=False, sort=False).sum(skipna=False).reset_index()
    if len(merged) > MAX_TALLY_ENTRIES:
        varied = max(keys, key=lambda key: merged[key].nunique())
        raise InputError(
            f"The labels and groups form over {MAX_TALLY_ENTRIES:,} combinations, which is the limit; {varied!r} "
            f"alone has {merged[varied].nunique():,} values. Check that it is the column you meant."
        )
    return merged
