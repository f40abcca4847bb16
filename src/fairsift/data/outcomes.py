"""Decisions and true outcomes by group, encoded: all that an audit needs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.association import sample_rows
from fairsift.data.groups import Attribute, encode_attributes, sensitive_columns
from fairsift.data.labels import Labels, encode_labels
from fairsift.data.values import as_column, as_weights
from fairsift.errors import InputError
from fairsift.metrics.ranking import roc_auc

_BACKWARDS_AUC = 0.4
_MOST_ROWS_CHECKED = 50_000


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    y_true: Bools | None
    y_pred: Bools
    attributes: tuple[Attribute, ...]
    labels: Labels
    scores: Floats | None = None  # higher is more favourable; NaN if a row has none
    scores_turned: bool = False  # the user's scores are these, negated
    weights: Floats | None = None  # in a tally, summed over the entry's rows
    # In a tally, an entry stands for several rows: their number, and their summed squared weights.
    frequencies: Ints | None = None
    squares: Floats | None = None
    is_cut_at_median: bool = False  # no decisions were given, so `y_pred` is a score better than the median
    baseline: Bools | None = None  # another model's decisions
    controls: pd.DataFrame | None = None  # typed as features are
    time: pd.Series | None = None  # dates, numbers or text; may be missing
    every: str | None = None  # the length of a window, for dates
    pending: "Outcomes | None" = None  # with `time`: the rows that have a decision, but no true outcome yet

    def take(self, rows: Ints) -> "Outcomes":
        columns = {name: value.take(rows, axis=0) for name, value in vars(self).items() if hasattr(value, "shape")}
        return replace(self, attributes=tuple(attribute.take(rows) for attribute in self.attributes), **columns)


def encode_outcomes(
    y_true: Any,
    y_pred: Any,
    sensitive_features: Any,
    *,
    pos_label: Any = None,
    reference: Any = None,
    unknown: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    y_score: Any = None,
    lower_is_favorable: bool = False,
    X: Any = None,
) -> Outcomes:
    """Check and encode the arguments of `fairsift.audit`."""
    given = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight, "counts": counts, "y_score": y_score}
    columns = {name: as_column(value, name) for name, value in given.items() if value is not None}
    if y_pred is None and y_score is None:
        raise InputError("y_pred is None. Give the decisions, or give scores as y_score.")
    sensitive = sensitive_columns(sensitive_features, **columns, X=X)
    weights, frequencies, squares = as_weights(sample_weight), as_counts(counts), None
    if frequencies is not None:
        # An entry for no one must not bring in a group or a label.
        kept = frequencies > 0
        columns, sensitive = ({name: column[kept] for name, column in named.items()} for named in (columns, sensitive))
        frequencies = frequencies[kept]
        if weights is not None:
            weights, squares = weights[kept] * frequencies, weights[kept] ** 2 * frequencies
    labelled: dict[str, Any] = {name: columns[name] for name in ("y_true", "y_pred") if name in columns}
    encoded, labels = encode_labels(labelled, pos_label) if labelled else ([], Labels("selected", None))
    scores = None
    if y_score is not None:
        scores = pd.to_numeric(pd.Series(columns["y_score"]), errors="coerce").to_numpy(float, na_value=np.nan)
        if missing := int(np.isnan(scores).sum()):
            raise InputError(f"y_score is not a number in {missing:,} rows. Give every row a score.")
        scores = -scores if lower_is_favorable else scores
        if y_pred is None:
            encoded.append(scores > median_score(scores, frequencies if weights is None else weights))
    return Outcomes(
        y_true=None if y_true is None else encoded[0],
        y_pred=encoded[-1],
        attributes=encode_attributes(sensitive, reference, frequencies, unknown),
        labels=labels,
        scores=scores,
        scores_turned=lower_is_favorable,
        weights=weights,
        frequencies=frequencies,
        squares=squares,
        is_cut_at_median=y_pred is None,
    )


def backwards_auc(outcomes: Outcomes) -> float | None:
    """The ROC-AUC, if the scores clearly rank the unfavourable rows first: by true outcome, or else by decision."""
    if outcomes.scores is None:
        return None
    rows = np.flatnonzero(~np.isnan(outcomes.scores))
    rows = rows[sample_rows(len(rows), _MOST_ROWS_CHECKED, seed=0)]
    is_favorable = (outcomes.y_pred if outcomes.y_true is None else outcomes.y_true)[rows]
    people = np.ones(len(rows)) if outcomes.frequencies is None else outcomes.frequencies[rows].astype(float)
    favorable, unfavorable = people[is_favorable].sum(), people[~is_favorable].sum()
    if not (favorable and unfavorable):
        return None
    auc = roc_auc(is_favorable, outcomes.scores[rows], people)
    chance = np.sqrt((favorable + unfavorable + 1) / (12 * favorable * unfavorable))  # its standard error at 0.5
    return auc if auc <= min(_BACKWARDS_AUC, 0.5 - 2 * chance) else None


def median_score(scores: Floats, weights: Floats | Ints | None = None) -> float:
    """With weights too, it lies midway between the lower and the upper median."""
    if weights is None:
        return float(np.median(scores))
    lower, upper = (sign * np.quantile(sign * scores, 0.5, weights=weights, method="inverted_cdf") for sign in (1, -1))
    return float(lower + upper) / 2


def as_counts(counts: Any, argument: str = "counts") -> Ints | None:
    """How many people each row stands for, or None."""
    if counts is None:
        return None
    column = pd.Series(as_column(counts, argument))
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    is_count = (numbers >= 0) & (numbers < 2**53) & (np.round(numbers) == numbers)
    if not is_count.all():
        raise InputError(
            f"{argument} holds {str(column[~is_count].iloc[0])!r}. A count of people is a whole number of 0 or more; "
            "give sampling weights as weights."
        )
    if not numbers.any():
        raise InputError(f"{argument} is 0 in every row. Give some rows a count above 0.")
    return numbers.astype(np.int64)
