"""Randomness that belongs to the row, for the methods whose decisions are random by design."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Floats, Ints
from fairsift.common.seeds import stream
from fairsift.data.encoding import TableEncoder


@dataclass(frozen=True, eq=False)
class RowLottery:
    """A number in [0, 1) from a row's values and the seed, and so the same in any call, batch or order."""

    encoder: TableEncoder
    keys: Ints  # one for each encoded column

    @classmethod
    def of(cls, X: Any, seed: int) -> "RowLottery":
        encoder = TableEncoder().fit(X)
        return cls(encoder, stream(seed, "lottery").integers(2**64, size=len(encoder.sources_), dtype=np.uint64))

    def __call__(self, X: Any) -> Floats:
        # Single precision hides the last bits, which an earlier Pipeline step may round differently by batch.
        bits = (self.encoder.transform(X).astype(np.float32) + np.float32(0)).view(np.uint32)
        mixed = np.zeros(len(bits), dtype=np.uint64)
        for column, key in zip(bits.T, self.keys, strict=True):
            mixed += pd.util.hash_array(column ^ key)
        return (mixed >> np.uint64(11)) / 2.0**53
