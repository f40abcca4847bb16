"""Where else is it? `fairsift.subgroups`: combinations of conditions under which the decisions are more often wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.seeds import as_seed, stream
from fairsift.data.identifiers import identifying_columns
from fairsift.data.labels import encode_labels
from fairsift.data.values import as_column, as_table, as_weights, check_aligned
from fairsift.detection.counting import FEWEST_SHOWN
from fairsift.detection.probing.beam import LARGEST_SHARE, LEAST_EXCESS, Beam
from fairsift.detection.probing.conditions import FEWEST_ROWS, Binned, Condition, bin_column, describe, meets
from fairsift.detection.probing.figures import draw_subgroups
from fairsift.detection.stories import rate_in_words
from fairsift.errors import InputError, amount
from fairsift.metrics import Rate, confusion_counts
from fairsift.metrics.intervals import draw_counts, interval
from fairsift.metrics.rates import RATES, error_rate, false_negative_rate, false_positive_rate, total
from fairsift.metrics.significance import effective_rows, gap_p_value, holm
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.results.wording import percent
from fairsift.tracking.record import Record

_COLUMNS = ["description", "n", "rate", "value", "low", "high", "elsewhere", "p_value"]
_SEARCHES = ((error_rate, 3), (false_negative_rate, 1), (false_positive_rate, 1))  # with the most finds of each
_CONFIDENCE = 0.95
_MOST_SEARCHED = 50_000
_DRAWS = 1_000

_Candidate = tuple[Rate, tuple[Condition, ...]]


@dataclass(frozen=True, repr=False, eq=False)
class Subgroups(Result):
    """What `fairsift.subgroups` found.

    Attributes:
        found: A row for each confirmed subgroup. `description` gives its conditions, and `n` the rows that meet them.
            `rate` names the error rate that is higher there. `value`, `low` and `high` are that rate with its 95%
            interval, and `elsewhere` is the other rows'. These come from the rows that the search did not see.
            `p_value` allows for the number of candidates.
        left_out: The columns that took no part, each with the reason.
        n_searched: The rows that were searched. 0 if there were too few rows, or no columns.
        n_confirming: The rows that were kept to confirm on.
    """

    found: pd.DataFrame
    left_out: dict[str, str]
    n_searched: int
    n_confirming: int

    section = Section("subgroups", "Where the errors gather", None, "detection/probing/subgroups.html")

    @property
    def verdict(self) -> str:
        if not self.n_searched:
            return "There are too few rows or columns to look for subgroups."
        if self.found.empty:
            return "No subgroup was confirmed to have clearly more errors. A small one could have been missed."
        first = self.found.iloc[0]
        figures = rate_in_words(RATES[first["rate"]], percent(first["value"]), None)
        where = f"Where {first['description']} ({amount(first['n'], 'row')})"
        text = f"{where}, {figures}, against {percent(first['elsewhere'])} elsewhere."
        return text + f" Errors gather in {amount(len(self.found) - 1, 'other subgroup')} too." * (len(self.found) > 1)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"found": self.found}

    def details(self) -> dict[str, Any]:
        sizes = {"n_searched": self.n_searched, "n_confirming": self.n_confirming}
        return {"verdict": self.verdict, "left_out": self.left_out, **sizes}

    def draw(self) -> Figures:
        if len(self.found):
            yield "found", draw_subgroups(self.found)

    def printed(self) -> Printed:
        return ["Some cases are hard for any model, so this is no finding of bias."] * (not self.found.empty)

    def record(self) -> Record:
        if self.found.empty:
            return Record(metrics={"subgroups/found": 0 if self.n_searched else np.nan})
        excess = (self.found["value"] - self.found["elsewhere"]).max()
        metrics = {"subgroups/found": len(self.found), "subgroups/largest_excess": excess}
        return Record(tags={"subgroup": self.found["description"].iloc[0]}, metrics=metrics)


def subgroups(
    y_true: Any, y_pred: Any, X: Any, *, pos_label: Any = None, sample_weight: Any = None, random_state: Any = 0
) -> Subgroups:
    """Find combinations of up to three conditions under which the decisions are clearly more often wrong.

    They are found on half of the rows and confirmed on the rest. If errors do not depend on the columns, the
    chance of any find is at most 5%. Identifying columns and subgroups of under 30 rows take no part.

    Args:
        y_true: The true outcomes.
        y_pred: The decisions, in the same two labels, on rows that the model was not trained on.
        X: The columns to search. Include the sensitive ones.
        pos_label: The favourable label. Required unless the labels are 0/1 or true/false.
        sample_weight: Sampling weights.
        random_state: The seed of the split.

    Returns:
        A `Subgroups`, whose `found` is the table of finds.

    Example:
        >>> import numpy as np, pandas as pd, fairsift
        >>> rng = np.random.default_rng(0)
        >>> X = pd.DataFrame({"region": rng.choice(list("NESW"), 4000), "owner": rng.choice(["yes", "no"], 4000)})
        >>> y = rng.random(4000) < 0.5
        >>> is_wrong = rng.random(4000) < np.where((X["region"] == "N") & (X["owner"] == "no"), 0.4, 0.1)
        >>> fairsift.subgroups(y, y ^ is_wrong, X).found["description"].tolist()
        ['region = N and owner = no']
    """
    if y_true is None or y_pred is None or X is None:
        raise InputError("subgroups looks for wrong decisions, so it needs all of y_true, y_pred and X.")
    columns = {"y_true": as_column(y_true, "y_true"), "y_pred": as_column(y_pred, "y_pred")}
    weights = None if sample_weight is None else as_column(sample_weight, "sample_weight")
    features = as_table(X)
    check_aligned(**columns, X=X if isinstance(X, pd.DataFrame | pd.Series) else features.index, sample_weight=weights)
    (truth, decided), _ = encode_labels(columns, pos_label)
    return find_subgroups(features, truth, decided, as_weights(weights), as_seed(random_state))


def find_subgroups(
    features: pd.DataFrame, y_true: Bools, y_pred: Bools, weights: Floats | None, seed: int
) -> Subgroups:
    if weights is not None and not weights.all():
        kept = weights > 0
        features, y_true, y_pred, weights = features[kept], y_true[kept], y_pred[kept], weights[kept]
    left_out = identifying_columns(features)
    features = features.drop(columns=list(left_out))
    if features.columns.empty or len(features) < 2 * FEWEST_ROWS:
        return Subgroups(pd.DataFrame(columns=_COLUMNS), left_out, 0, 0)
    n_searched = min(len(features) // 2, _MOST_SEARCHED)
    is_searched = np.zeros(len(features), dtype=bool)
    is_searched[stream(seed, "subgroups").choice(len(features), n_searched, replace=False)] = True
    searched = np.flatnonzero(is_searched)
    columns = [bin_column(name, column, at, searched) for at, (name, column) in enumerate(features.items())]
    rows = _Rows(np.array([column.codes for column in columns]), y_true, y_pred, weights)
    candidates = [
        (rate, conditions)
        for rate, conditions in _search(columns, rows.take(searched))
        if FEWEST_ROWS <= meets(conditions, rows.codes).sum() <= LARGEST_SHARE * len(features)
    ]
    records = [
        (describe(conditions, columns), int(meets(conditions, rows.codes).sum()), rate.name, *figures)
        for (rate, conditions), figures in _confirm(candidates, rows.take(np.flatnonzero(~is_searched)), seed)
    ]
    return Subgroups(pd.DataFrame(records, columns=_COLUMNS), left_out, n_searched, len(features) - n_searched)


@dataclass(frozen=True)
class _Rows:
    codes: Ints  # (column, row)
    y_true: Bools
    y_pred: Bools
    weights: Floats | None

    def take(self, rows: Ints) -> "_Rows":
        weights = None if self.weights is None else self.weights[rows]
        return _Rows(self.codes.take(rows, axis=1), self.y_true[rows], self.y_pred[rows], weights)

    def without(self, conditions: Sequence[Condition]) -> "_Rows":
        return self.take(np.flatnonzero(~meets(conditions, self.codes)))

    def count(self, conditions: Sequence[Condition]) -> tuple[Floats, Floats]:
        """The counts and summed squared weights, each shaped (2, 4): of those that meet them, and of the rest."""
        sides = (~meets(conditions, self.codes)).view(np.int8)
        amounts = (None, None) if self.weights is None else (self.weights, self.weights**2)
        counts, squares = (confusion_counts(self.y_true, self.y_pred, sides, 2, part) for part in amounts)
        return counts, squares


def _search(columns: Sequence[Binned], rows: _Rows) -> Iterator[_Candidate]:
    """Each find's rows are set aside, so that the next is no mere variant of it."""
    everyone = rows
    for rate, most in _SEARCHES:
        for _ in range(most):
            cells = 2 * ~rows.y_pred + ~rows.y_true
            concerned = np.flatnonzero(np.isin(cells, rate.denominator))
            if len(concerned) < FEWEST_ROWS:
                break
            some = rows.take(concerned)
            score, conditions = Beam(columns, some.codes, some.y_true != some.y_pred, some.weights).best()
            # Any model refuses nearly all where scores are low. That is only of interest if it errs more there.
            if score <= 0 or np.diff(error_rate(everyone.count(conditions)[0]))[0] > 0:
                break
            yield rate, conditions
            rows = rows.without(conditions)


def _confirm(
    candidates: Sequence[_Candidate], rows: _Rows, seed: int
) -> Iterator[tuple[_Candidate, tuple[float, ...]]]:
    """Each is tested without the rows of those before it, so that none passes on another's errors."""
    p_values, rest = [], rows
    for rate, conditions in candidates:
        counts, squares = rest.count(conditions)
        shares, sizes = rate(counts), effective_rows(rate, counts, squares)
        p_values.append(float(gap_p_value(shares[0], sizes[0], shares[1], sizes[1])) if shares[0] > shares[1] else 1.0)
        rest = rest.without(conditions)
    rng = stream(seed, "intervals")
    for (rate, conditions), p_value in zip(candidates, holm(np.array(p_values), np.ones(len(p_values))), strict=True):
        counts, squares = rows.count(conditions)
        value, elsewhere = rate(counts)
        is_sized = total(counts, rate.denominator)[0] ** 2 >= FEWEST_SHOWN * total(squares, rate.denominator)[0]
        if p_value <= 1 - _CONFIDENCE and value - elsewhere >= LEAST_EXCESS and is_sized:
            low, high = interval(value, rate(draw_counts(counts[:1], squares[:1], _DRAWS, rng))[0], _CONFIDENCE)
            yield (rate, conditions), (value, float(low), float(high), elsewhere, p_value)
