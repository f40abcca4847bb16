"""LIME, on the user's own columns."""

from typing import Any

import numpy as np

from fairsift.common.arrays import Floats, Ints
from fairsift.common.seeds import stream
from fairsift.data.association import coarse_codes
from fairsift.data.inputs import mix_rows, take_rows
from fairsift.data.values import as_table
from fairsift.errors import import_extra
from fairsift.models import Model

_SAMPLES = 2_000
_BANDS = 4


def lime_weights(model: Model, X: Any, rows: Ints, background: Ints, seed: int) -> Floats:
    """How much each row's own value, or quartile for a number, adds to its score. Shaped (row, feature).

    LIME sees every column as codes, and they are turned back into real values for the model, so text,
    dates and missing values all work.
    """
    lime_tabular = import_extra("lime.lime_tabular", "lime")
    pool = take_rows(X, np.concatenate([rows, background]))
    codes = np.column_stack([coarse_codes(column, _BANDS) for _, column in as_table(pool).items()])
    width = X.shape[1]
    weights = np.zeros((len(rows), width))
    for position in range(len(rows)):
        rng = stream(seed, "lime", position)

        def probabilities(asked: Floats, position: int = position, rng: np.random.Generator = rng) -> Floats:
            donors = [_donors(codes[:, at], asked[:, at].astype(int), position, rng) for at in range(width)]
            scores = model.score(mix_rows(pool, np.array(donors)))
            return np.column_stack([1 - scores, scores])

        explainer = lime_tabular.LimeTabularExplainer(
            codes.astype(float),
            categorical_features=range(width),
            discretize_continuous=False,
            feature_selection="none",
            random_state=int(rng.integers(2**31)),
        )
        surrogate = explainer.explain_instance(codes[position].astype(float), probabilities, num_samples=_SAMPLES)
        for feature, weight in surrogate.as_map()[1]:
            weights[position, feature] = weight
    return weights


def _donors(codes: Ints, asked: Ints, explained: int, rng: np.random.Generator) -> Ints:
    """For each code asked for, a row that has it: the explained row itself if it does."""
    sizes = np.bincount(codes)
    drawn = (np.cumsum(sizes) - sizes)[asked] + rng.integers(sizes[asked])
    return np.where(asked == codes[explained], explained, np.argsort(codes, kind="stable")[drawn])
