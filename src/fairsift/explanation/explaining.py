"""`fairsift.explain`: choose the rows, explain them, and sum the explanations up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Floats, Ints
from fairsift.common.seeds import as_seed, stream
from fairsift.data.association import sample_rows
from fairsift.data.groups import Attribute, encode_attributes, intersect, sensitive_columns
from fairsift.data.values import as_table, as_weights
from fairsift.errors import InputError, import_extra, suggestion
from fairsift.explanation import summaries
from fairsift.explanation.result import Explanation
from fairsift.explanation.shapley import Subject, exact_explainer, shap_values
from fairsift.explanation.surrogate import lime_weights
from fairsift.models import favors_first_class

_METHODS = {"shap": ("shap",), "lime": ("lime",), "all": ("shap", "lime")}
_EXACT_BUDGET, _SAMPLED_BUDGET, _LIME_BUDGET = 1_000, 150, 40
_SAMPLED_WIDTH = 40  # past this many columns the budget shrinks, since a row costs the square of its width
_BACKGROUND_ROWS = 2_000
_MOST_SINGLE_ROWS = 20


@dataclass(frozen=True)
class ExplainSettings:
    method: str = "shap"
    rows: str | Sequence[int] | None = None
    max_rows: int | None = None

    def __post_init__(self) -> None:
        if self.method not in _METHODS:
            raise InputError(f"The explanation method is {self.method!r}. {suggestion(self.method, _METHODS)}")
        if "lime" in _METHODS[self.method]:
            import_extra("lime", "lime")
        numbers = self.rows if isinstance(self.rows, list | tuple | range) else [None]
        are_numbers = len(numbers) <= _MOST_SINGLE_ROWS and all(map(pd.api.types.is_integer, numbers))
        if not are_numbers and self.rows not in (None, "typical"):
            raise InputError(
                f"rows is {self.rows!r}. Give 'typical', or a list of up to {_MOST_SINGLE_ROWS} row numbers."
            )
        if self.max_rows is not None and (not isinstance(self.max_rows, int) or self.max_rows < 10):
            raise InputError(f"max_rows is {self.max_rows!r}. Give a whole number of 10 or more.")


def explain(
    model: Any,
    X: Any,
    *,
    sensitive_features: Any,
    pos_label: Any = None,
    reference: Any = None,
    sample_weight: Any = None,
    method: str = "shap",
    rows: str | Sequence[int] | None = None,
    max_rows: int | None = None,
    random_state: Any = 0,
) -> Explanation:
    """Explain a fitted model's scores for the favourable outcome, and split the gaps between groups by feature.

    Args:
        model: A fitted classifier or Pipeline that takes `X` as it is.
        method: "shap", "lime" or "all".
        rows: Positions in `X` to explain one by one, or "typical" for each group's median scorer.
            The result then holds those people's values. By default it holds no one's.
        max_rows: The row budget. By default 1,000 where SHAP is exact (XGBoost, forests, logistic
            regression), 150 for other models, and 40 for LIME.

    The other arguments are those of `fairsift.audit`.
    """
    settings = ExplainSettings(method, rows.tolist() if isinstance(rows, np.ndarray) else rows, max_rows)
    sensitive = sensitive_columns(sensitive_features, X=X, sample_weight=sample_weight)
    is_frame = isinstance(X, pd.DataFrame)
    table = (X if is_frame else as_table(X)).reset_index(drop=True)
    subject = Subject(model, favors_first_class(model, pos_label), takes_array=not is_frame)
    attributes, weights = encode_attributes(sensitive, reference), as_weights(sample_weight)
    return explain_rows(subject, table, attributes, weights, settings, as_seed(random_state), table)


def explain_rows(
    subject: Subject,
    table: pd.DataFrame,
    attributes: Sequence[Attribute],
    weights: Floats | None,
    settings: ExplainSettings,
    seed: int,
    numbered: pd.DataFrame,
) -> Explanation:
    """Summarise over `table`. Single rows are looked up by number in the index of `numbered`."""
    background = table.iloc[sample_rows(len(table), _BACKGROUND_ROWS, seed)]
    singles = _single_rows(subject, table, attributes, settings.rows, numbered, seed)
    weights = np.ones(len(table)) if weights is None else weights
    parts = []
    for method in _METHODS[settings.method]:
        rows, chances = _within_budget(attributes, weights, settings.max_rows or _budget(method, subject, table), seed)
        asked = pd.concat([singles, table.iloc[rows]])
        sample = summaries.Sample(table.iloc[rows], weights[rows] / chances, [a.take(rows) for a in attributes])
        if method == "shap":
            found = shap_values(subject, asked, background, seed)
            values, base, unit, explainer = found.values, found.base, found.unit, found.explainer
            gaps = summaries.gap_shares(found.in_score_units()[len(singles) :], sample)
        else:
            values, base, unit, explainer = lime_weights(subject, asked, background, seed), None, "score", "lime"
            gaps = None
        own, sampled = values[: len(singles)], values[len(singles) :]
        parts.append(
            summaries.Part(
                method=method,
                explainer=explainer,
                unit=unit,
                base=base,
                n_rows=len(rows),
                importance=summaries.importance(sampled, sample),
                effects=summaries.effects(sampled, sample),
                spread=summaries.spread(sampled, sample),
                gaps=gaps,
                local=summaries.local(own, singles, subject.scores(singles) if len(singles) else np.empty(0)),
            )
        )
    return Explanation(tuple(parts))


def _budget(method: str, subject: Subject, table: pd.DataFrame) -> int:
    if method == "lime":
        return _LIME_BUDGET
    if exact_explainer(subject):
        return _EXACT_BUDGET
    return int(np.clip(_SAMPLED_BUDGET * (_SAMPLED_WIDTH / table.shape[1]) ** 2, 20, _SAMPLED_BUDGET))


def _within_budget(attributes: Sequence[Attribute], weights: Floats, budget: int, seed: int) -> tuple[Ints, Floats]:
    """Rows to explain, and each one's chance of being drawn. Small groups get more than their share."""
    codes = intersect(attributes).codes
    usable = stream(seed, "explained rows").permutation(np.flatnonzero(weights > 0))
    sizes = np.bincount(codes[usable])
    by_group = usable[np.argsort(codes[usable], kind="stable")]
    # Rows queue by their place in their group over the root of its size, so every group's first row leads.
    place = np.arange(len(by_group)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    own_size = sizes[codes[by_group]]
    rows = by_group[np.lexsort((-own_size, place / np.sqrt(own_size)))[:budget]]
    return rows, np.bincount(codes[rows])[codes[rows]] / sizes[codes[rows]]


def _single_rows(
    subject: Subject,
    table: pd.DataFrame,
    attributes: Sequence[Attribute],
    asked: Any,
    numbered: pd.DataFrame,
    seed: int,
) -> pd.DataFrame:
    """The rows to explain one by one, indexed by their titles."""
    if asked != "typical":
        if absent := [number for number in asked or () if number not in numbered.index]:
            raise InputError(f"There is no row {absent[0]} to explain. It is out of range, or was dropped.")
        chosen = numbered.loc[list(dict.fromkeys(asked or ()))]
        return chosen.set_axis([f"row {number}" for number in chosen.index])
    some = sample_rows(len(table), 20_000, seed)
    by_score = some[np.argsort(subject.scores(table.iloc[some]), kind="stable")]
    typical = []
    for attribute in attributes:
        for code, group in enumerate(attribute.groups):
            if len(members := by_score[attribute.codes[by_score] == code]):
                typical.append((len(members), f"typical of {attribute.name} = {group}", members[len(members) // 2]))
    kept = sorted(typical, key=lambda entry: -entry[0])[:_MOST_SINGLE_ROWS]
    titles, rows = zip(*(entry[1:] for entry in typical if entry in kept), strict=True)
    return table.iloc[list(rows)].set_axis(list(titles))
