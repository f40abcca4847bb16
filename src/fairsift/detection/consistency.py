"""Individual fairness: do similar rows get the same decision?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats
from fairsift.data.association import sample_rows

_NEIGHBOURS = 5
# The neighbours are always sought among all rows. Past 5,000 rows, only a sample is asked about.
_ROW_PAIRS = 5_000**2
_FEWEST_ASKED = 1_000


@dataclass(frozen=True)
class Consistency:
    value: float  # 1 if every row gets the same decision as its five nearest other rows
    rows: int  # how many rows it is the mean over


def measure_consistency(features: pd.DataFrame, y_pred: Bools, weights: Floats | None, seed: int) -> Consistency | None:
    from sklearn.neighbors import NearestNeighbors

    from fairsift.data.encoding import TableEncoder

    if len(y_pred) <= _NEIGHBOURS:
        return None
    encoded = TableEncoder().fit_transform(features)
    asked = sample_rows(len(y_pred), max(_FEWEST_ASKED, _ROW_PAIRS // len(y_pred)), seed)
    search = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1).fit(encoded)
    nearest = search.kneighbors(encoded[asked], return_distance=False)
    # Among identical rows, a row need not come first in its own list, or be in it at all.
    others_first = np.argsort(nearest == asked[:, None], axis=1, kind="stable")
    nearest = np.take_along_axis(nearest, others_first, axis=1)[:, :_NEIGHBOURS]
    disagreement = np.abs(y_pred[asked] - y_pred[nearest].mean(axis=1))
    shares = np.ones(len(asked)) if weights is None else weights[asked]
    return Consistency(1 - float(np.average(disagreement, weights=shares)), len(asked)) if shares.any() else None
