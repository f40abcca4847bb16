"""How much a single column reveals about a label or a group."""

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.seeds import stream
from fairsift.data.values import column_kind, factorize
from fairsift.metrics.ranking import roc_auc

_MOST_ROWS = 20_000
_FLAGGED_AUC = 0.95
GIVEAWAY_AUC = 0.99  # no honest feature reaches this alone
_FEWEST_OF_EACH = 10  # with fewer rows of an outcome, a column can fit by chance
_MOST_CLASSES = 20


def sample_rows(size: int, most: int, seed: int) -> Ints:
    """Up to `most` row numbers, in random order."""
    return stream(seed, "sample").choice(size, min(size, most), replace=False)


def coarse_codes(column: pd.Series, bands: int = 32) -> Ints:
    """A code for each category, or for each of some equally full bands. 0 marks a missing value."""
    if column_kind(column) == "category":
        return factorize(column)[0] + 1
    ranks = column.rank(method="dense" if column.nunique() <= bands else "average", pct=True)
    return np.ceil(ranks.fillna(0).to_numpy(float) * bands).astype(np.intp)


def class_auc(classes: Ints, scores: Floats) -> float:
    """Each class's ROC-AUC against the rest, averaged by class size. `scores` is shaped (row, class)."""
    sizes = np.bincount(classes)
    largest = [code for code in np.argsort(-sizes)[:_MOST_CLASSES] if 0 < sizes[code] < len(classes)]
    if not largest:
        return np.nan
    return float(np.average([roc_auc(classes == c, scores[:, c]) for c in largest], weights=sizes[largest]))


def revealing_power(codes: Ints, classes: Ints) -> float:
    """How well the codes alone predict the classes on other rows: 0.5 is not at all, 1 is perfectly.

    The rows must be in random order, since the first half is learned from and the second is scored.
    """
    half = len(codes) // 2
    codes = np.unique(codes, return_inverse=True)[1]
    seen = np.zeros((codes.max() + 1, classes.max() + 1))
    np.add.at(seen, (codes[:half], classes[:half]), 1)
    seen += seen.sum(axis=0) / max(half, 1) + 1e-9  # a code that was not seen gets the overall shares
    return class_auc(classes[half:], (seen / seen.sum(axis=1, keepdims=True))[codes[half:]])


def giveaways(features: pd.DataFrame, y: Bools) -> dict[str, float]:
    """The ROC-AUC of each column that alone all but tells the target."""
    # Equal numbers of both outcomes, if there are enough, so that a rare one is not lost in the sample.
    sides = [side[sample_rows(len(side), _MOST_ROWS // 2, seed=0)] for side in (np.flatnonzero(y), np.flatnonzero(~y))]
    if min(map(len, sides)) < _FEWEST_OF_EACH:
        return {}
    rows = np.concatenate([side[half::2] for half in (0, 1) for side in sides])
    powers = {}
    for name, column in features.iloc[rows].items():
        power = revealing_power(coarse_codes(column), y[rows].astype(np.intp))
        if column_kind(column) != "category" and column.notna().all():
            ordered = float(roc_auc(y[rows], column.rank().to_numpy(float)))  # bands blur a sharp cut
            power = max(power, ordered, 1 - ordered)
        powers[str(name)] = power
    return {name: power for name, power in powers.items() if power >= _FLAGGED_AUC}


def giveaway_warning(name: str, auc: float) -> str:
    return (
        f"The column {name!r} all but gives the target away (ROC-AUC {auc:.2f} on its own). "
        "If it is known only after the outcome, leave it out of X, or list it in dataset.drop."
    )
