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
from fairsift.data.identifiers import identifying_columns
from fairsift.data.inputs import take_rows
from fairsift.data.values import as_table, as_weights
from fairsift.errors import InputError, import_extra, suggestion
from fairsift.explanation import summaries
from fairsift.explanation.result import Explanation
from fairsift.explanation.shapley import exact_explainer, shap_values
from fairsift.explanation.surrogate import lime_weights
from fairsift.models import Model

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
        X: The rows to explain: a data frame, an array or a sparse matrix.
        sensitive_features: Each row's group. A DataFrame or dict gives several attributes.
        pos_label: The favourable label. Required unless the labels are 0/1 or true/false.
        reference: The group to compare with, or a list or dict of them. By default the largest.
        sample_weight: Sampling weights.
        method: "shap", "lime" or "all".
        rows: Positions in `X` to explain one by one, or "typical" for each group's median scorer.
            The result then holds those people's values. By default it holds no one's.
        max_rows: The row budget. By default 1,000 where SHAP is exact (XGBoost, forests, logistic
            regression), 150 for other models, and 40 for LIME.
        random_state: The seed.

    Returns:
        An `Explanation`.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> import fairsift
        >>> from fairsift.data.demo import demo_table
        >>> df = demo_table()
        >>> X = df[["debt_to_income"]].assign(fashion=df["shopping_profile"] == "fashion")
        >>> model = LogisticRegression().fit(X, df["decision"])
        >>> explanation = fairsift.explain(model, X, sensitive_features=df["sex"], pos_label="approved")
        >>> explanation.gaps["feature"][0]
        'fashion'
    """
    settings = ExplainSettings(method, rows.tolist() if isinstance(rows, np.ndarray) else rows, max_rows)
    sensitive = sensitive_columns(sensitive_features, X=X, sample_weight=sample_weight)
    attributes, weights = encode_attributes(sensitive, reference), as_weights(sample_weight)
    return explain_rows(Model.of(model, pos_label=pos_label), X, attributes, weights, settings, as_seed(random_state))


def explain_rows(
    model: Model,
    X: Any,
    attributes: Sequence[Attribute],
    weights: Floats | None,
    settings: ExplainSettings,
    seed: int,
    *,
    among: Ints | None = None,
    row_numbers: Ints | None = None,
) -> Explanation:
    """Summarise over the positions `among`. Single rows are looked up among all, by their `row_numbers`."""
    X = model.arranged(X)
    among = np.arange(X.shape[0]) if among is None else among
    attributes = [attribute.take(among) for attribute in attributes]
    weights = np.ones(len(among)) if weights is None else weights[among]
    background = among[sample_rows(len(among), _BACKGROUND_ROWS, seed)]
    if settings.rows == "typical":
        singles = _typical_rows(model, X, among, attributes, seed)
    else:
        singles = _numbered_rows(settings.rows or (), np.arange(X.shape[0]) if row_numbers is None else row_numbers)
    alone = np.array(list(singles.values()), dtype=int)
    hidden = identifying_columns(as_table(take_rows(X, background)), keep=[attribute.name for attribute in attributes])

    def shown(rows: Ints) -> pd.DataFrame:
        """A column that identifies people keeps its name and its effect, but none of its values."""
        return as_table(take_rows(X, rows)).assign(**dict.fromkeys(hidden, "(hidden)"))

    parts = []
    for method in _METHODS[settings.method]:
        rows, chances = _within_budget(
            attributes, weights, settings.max_rows or _budget(method, model, X.shape[1]), seed
        )
        asked = np.concatenate([alone, among[rows]])
        sample = summaries.Sample(shown(among[rows]), weights[rows] / chances, [a.take(rows) for a in attributes])
        if method == "shap":
            shares = shap_values(model, X, asked, background, seed)
            values, base, unit, explainer = shares.values, shares.base, shares.unit, shares.explainer
            gaps = summaries.gap_shares(shares.in_score_units()[len(alone) :], sample)
        else:
            values, base, unit, explainer = lime_weights(model, X, asked, background, seed), None, "score", "lime"
            gaps = None
        of_singles, sampled = values[: len(alone)], values[len(alone) :]
        scores = model.score(take_rows(X, alone)) if singles else np.empty(0)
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
                local=summaries.local(of_singles, shown(alone).set_axis(list(singles)), scores),
            )
        )
    return Explanation(tuple(parts))


def _budget(method: str, model: Model, width: int) -> int:
    if method == "lime":
        return _LIME_BUDGET
    if exact_explainer(model):
        return _EXACT_BUDGET
    return int(np.clip(_SAMPLED_BUDGET * (_SAMPLED_WIDTH / width) ** 2, 20, _SAMPLED_BUDGET))


def _within_budget(attributes: Sequence[Attribute], weights: Floats, budget: int, seed: int) -> tuple[Ints, Floats]:
    """Rows to explain, and each one's chance of being drawn. Small groups get more than their share."""
    codes = intersect(attributes).codes
    usable = stream(seed, "explained rows").permutation(np.flatnonzero(weights > 0))
    sizes = np.bincount(codes[usable])
    by_group = usable[np.argsort(codes[usable], kind="stable")]
    # Rows queue by their place in their group over the root of its size, so every group's first row leads.
    place = np.arange(len(by_group)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    group_size = sizes[codes[by_group]]
    rows = by_group[np.lexsort((-group_size, place / np.sqrt(group_size)))[:budget]]
    return rows, np.bincount(codes[rows])[codes[rows]] / sizes[codes[rows]]


def _numbered_rows(asked: Sequence[Any], row_numbers: Ints) -> dict[str, int]:
    """Each row's position, by its title."""
    if absent := [number for number in asked if number not in row_numbers]:
        raise InputError(f"There is no row {absent[0]} to explain. It is out of range, or was dropped.")
    return {f"row {number}": int(np.argmax(row_numbers == number)) for number in asked}


def _typical_rows(model: Model, X: Any, among: Ints, attributes: Sequence[Attribute], seed: int) -> dict[str, int]:
    """The position of the median scorer in each of the largest groups, by its title."""
    some = sample_rows(len(among), 20_000, seed)
    by_score = some[np.argsort(model.score(take_rows(X, among[some])), kind="stable")]
    typical = []
    for attribute in attributes:
        for code, group in enumerate(attribute.groups):
            if len(members := by_score[attribute.codes[by_score] == code]):
                typical.append((len(members), f"typical of {attribute.name} = {group}", members[len(members) // 2]))
    kept = sorted(typical, key=lambda entry: -entry[0])[:_MOST_SINGLE_ROWS]
    return {title: int(among[row]) for size, title, row in typical if (size, title, row) in kept}
