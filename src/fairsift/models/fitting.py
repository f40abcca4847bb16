"""Fitting copies of the user's classifier, on their own labels and the input that it expects."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats
from fairsift.data.encoding import TableEncoder, as_categories, text_categories
from fairsift.data.inputs import as_input, column_names
from fairsift.data.labels import Labels, label_key
from fairsift.data.values import as_table, column_kind
from fairsift.models import inspecting
from fairsift.models.adapter import Model
from fairsift.models.copying import seeded, unfitted
from fairsift.models.weighting import fit_weighted

Encoding = Literal["none", "categories", "numbers"]


@dataclass(frozen=True, eq=False)
class Learner:
    """An estimator, with its labels and its input settled once, so that every copy is fitted alike."""

    estimator: Any
    labels: Labels  # as the estimator is given them
    encoding: Encoding

    @classmethod
    def of(cls, estimator: Any, X: Any, labels: Labels, *, is_raw: bool = False) -> "Learner":
        """The estimator gets `X` untouched if it can take it. Raw columns, such as a file's, are always prepared."""
        if isinstance(estimator, Learner):
            return estimator
        inspecting.check_classifier(estimator)
        encoder, estimator = inspecting.without_encoding(estimator)
        if inspecting.has_part_from(estimator, "catboost"):
            estimator = unfitted(estimator)  # whose settings name its categorical columns
        return cls(estimator, _labels_for(estimator, labels), "numbers" if encoder else _encoding(estimator, X, is_raw))

    def fit(self, X: Any, favored: Bools, *, seed: int, weights: Floats | None = None) -> Model:
        """Fit a copy in which every `random_state` that was left open is `seed`."""
        inputs = as_input(X)
        columns, encoder, categories = column_names(inputs), None, None
        if self.encoding == "numbers":
            encoder = TableEncoder().fit(inputs)
            inputs = encoder.transform(inputs)
        elif self.encoding == "categories":
            categories = text_categories(inputs)
            inputs = as_categories(inputs, categories)
        estimator, y = seeded(self.estimator, seed), self.labels.decode(favored)
        with warnings.catch_warnings():
            # scikit-learn's networks swallow Ctrl-C, and would hand back a half-trained model.
            warnings.filterwarnings("error", "Training interrupted by user")
            try:
                estimator.fit(inputs, y) if weights is None else fit_weighted(estimator, inputs, y, weights, seed)
            except UserWarning as warning:
                if isinstance(warning.__context__, KeyboardInterrupt):
                    raise KeyboardInterrupt from None
                raise
        return Model(estimator, self.labels, None if columns is None else tuple(columns), encoder, categories)


def _labels_for(estimator: Any, labels: Labels) -> Labels:
    """The user's own, unless it cannot take them. Then 0 and 1, in the order that scikit-learn gives the classes."""
    pair = labels.decode(np.array([False, True]))
    is_fractional = pair.dtype.kind == "f" and bool((pair % 1).any())
    is_binary = set(map(label_key, pair)) == {"0", "1"} and pair.dtype.kind in "biuf"
    if is_fractional or (inspecting.has_part_from(estimator, "xgboost") and not is_binary):
        return Labels(*((1, 0) if pair[1] > pair[0] else (0, 1)))
    return Labels(*pair[::-1].tolist())


def _encoding(estimator: Any, X: Any, is_raw: bool) -> Encoding:
    X = as_input(X)
    if column_names(X) is None and X.dtype.kind in "biuf":
        has_gaps = bool(np.isnan(X.data if hasattr(X, "tocsr") else X).any())
        has_text = has_categories = has_odd_names = False
        is_raw = is_raw and not hasattr(X, "tocsr")
    else:
        table = as_table(X)
        others = [
            column.dtype for _, column in table.items() if column_kind(column) != "number" and column.dtype != bool
        ]
        has_categories = any(isinstance(dtype, pd.CategoricalDtype) for dtype in others)
        has_text = not all(isinstance(dtype, pd.CategoricalDtype) for dtype in others)
        has_gaps = bool(table.isna().any(axis=None))
        has_odd_names = inspecting.has_part_from(estimator, "xgboost") and table.columns.str.contains(r"[\[\]<]").any()
    if inspecting.reads_categories(estimator) and column_names(X) is not None:
        return "categories" if is_raw or has_text else "none"
    if inspecting.encodes_own_input(estimator):
        return "none"
    cannot_take = (
        has_text or has_categories or has_odd_names or (has_gaps and not inspecting.takes_missing_values(estimator))
    )
    return "numbers" if is_raw or cannot_take else "none"
