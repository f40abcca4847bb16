"""LIME, on the user's own columns."""

import numpy as np
import pandas as pd

from fairsift.common.arrays import Floats, Ints
from fairsift.common.seeds import stream
from fairsift.data.association import coarse_codes
from fairsift.errors import import_extra
from fairsift.explanation.shapley import Subject

_SAMPLES = 2_000
_BANDS = 4


def lime_weights(subject: Subject, rows: pd.DataFrame, background: pd.DataFrame, seed: int) -> Floats:
    """How much each row's own value, or quartile for a number, adds to its score. Shaped (row, feature).

    LIME sees every column as codes, and they are turned back into real values for the model, so text,
    dates and missing values all work.
    """
    lime_tabular = import_extra("lime.lime_tabular", "lime")
    pool = pd.concat([rows, background], ignore_index=True)
    codes = np.column_stack([coarse_codes(column, _BANDS) for _, column in pool.items()])
    width = rows.shape[1]
    weights = np.zeros(rows.shape)
    for position in range(len(rows)):
        rng = stream(seed, "lime", position)

        def probabilities(asked: Floats, position: int = position, rng: np.random.Generator = rng) -> Floats:
            columns = {
                name: column.array.take(_donors(codes[:, at], asked[:, at].astype(int), position, rng))
                for at, (name, column) in enumerate(pool.items())
            }
            scores = subject.scores(pd.DataFrame(columns))
            return np.column_stack([1 - scores, scores])

        explainer = lime_tabular.LimeTabularExplainer(
            codes.astype(float),
            categorical_features=range(width),
            discretize_continuous=False,
            feature_selection="none",
            random_state=int(rng.integers(2**31)),
        )
        found = explainer.explain_instance(codes[position].astype(float), probabilities, num_samples=_SAMPLES)
        for feature, weight in found.as_map()[1]:
            weights[position, feature] = weight
    return weights


def _donors(codes: Ints, asked: Ints, own: int, rng: np.random.Generator) -> Ints:
    """For each code asked for, a row that has it: the explained row itself if it does."""
    sizes = np.bincount(codes)
    drawn = (np.cumsum(sizes) - sizes)[asked] + rng.integers(sizes[asked])
    return np.where(asked == codes[own], own, np.argsort(codes, kind="stable")[drawn])
