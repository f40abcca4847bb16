"""How well the other features reveal each sensitive attribute, and which do most."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairsift.common.arrays import Ints
from fairsift.data.association import class_auc, coarse_codes, revealing_power, sample_rows
from fairsift.data.groups import Attribute
from fairsift.data.values import column_kind

ALL_FEATURES = "(all features)"
STRONG_PROXY = 0.7
_MOST_ROWS = 10_000
_FEWEST_ROWS = 40
_MOST_CLASSES = 20


def find_proxies(features: pd.DataFrame, attributes: Sequence[Attribute], seed: int) -> pd.DataFrame:
    """ROC-AUC on held-out rows: for each attribute, first of all the features together, then of each."""
    rows = sample_rows(len(features), _MOST_ROWS, seed)
    codes = {name: coarse_codes(column) for name, column in features.iloc[rows].items()}
    records = []
    for attribute in attributes:
        others = [name for name in codes if name != attribute.name]
        if not others or len(rows) < _FEWEST_ROWS:
            continue
        classes = _largest_classes(attribute.codes[rows])
        alone = sorted(((name, revealing_power(codes[name], classes)) for name in others), key=lambda p: -p[1])
        columns = [
            _ordered(codes[name], classes) if column_kind(features[name]) == "category" else codes[name]
            for name in others
        ]
        together = _forest_auc(np.column_stack(columns), classes, seed)
        records += [(attribute.name, *pair) for pair in ((ALL_FEATURES, together), *alone)]
    return pd.DataFrame(records, columns=["attribute", "feature", "auc"])


def _largest_classes(codes: Ints) -> Ints:
    """Groups numbered by size, with the smallest merged so that the work stays bounded."""
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes].clip(max=_MOST_CLASSES)


def _ordered(codes: Ints, classes: Ints) -> np.ndarray:
    """Categories in an order that a tree can cut: by the largest group's share in the learning half."""
    half, size = len(codes) // 2, codes.max() + 1
    is_largest = classes[:half] == 0
    wins, seen = np.bincount(codes[:half], is_largest, size), np.bincount(codes[:half], minlength=size)
    return ((wins + 20 * is_largest.mean()) / (seen + 20))[codes]


def _forest_auc(X: np.ndarray, classes: Ints, seed: int) -> float:
    from sklearn.ensemble import RandomForestClassifier

    half = len(X) // 2
    forest = RandomForestClassifier(25, min_samples_leaf=5, max_depth=12, random_state=seed)
    forest.fit(X[:half], classes[:half])
    scores = np.zeros((len(X) - half, classes.max() + 1))
    scores[:, forest.classes_] = forest.predict_proba(X[half:])
    return class_auc(classes[half:], scores)
