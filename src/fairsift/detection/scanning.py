"""`fairsift.scan`: where bias might lie, in the data and in a model's decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairsift.common.arrays import Bools
from fairsift.common.seeds import as_seed
from fairsift.data.groups import Attribute
from fairsift.data.identifiers import identifying_columns
from fairsift.data.outcomes import Outcomes, encode_outcomes
from fairsift.data.rules import GroupRule
from fairsift.data.values import as_table
from fairsift.detection import describing
from fairsift.detection.candidates import rank_candidates
from fairsift.detection.probing.subgroups import Subgroups, find_subgroups
from fairsift.detection.proxies import STRONG_PROXY, find_proxies
from fairsift.detection.scan_figures import draw_densities, draw_proxies
from fairsift.results import Result, Section
from fairsift.results.charts import Figures


@dataclass(frozen=True, repr=False, eq=False)
class Scan(Result):
    """What `fairsift.scan` found.

    Attributes:
        distributions: column, value, n, share, favorable_rate, for the columns with few values.
        correlations: column, value, spearman, p_value, n. A category has a row for each of its values.
        densities: column, outcome, x, density, for the continuous columns most tied to the outcome.
        candidates: the four headline metrics for each candidate attribute's worst group, ranked.
        proxies: attribute, feature, auc. The feature "(all features)" is a model on all of them.
        subgroups: What `fairsift.subgroups` finds in the features and sensitive attributes. None unless there are
            both true outcomes and decisions.
    """

    distributions: pd.DataFrame
    correlations: pd.DataFrame
    densities: pd.DataFrame
    candidates: pd.DataFrame
    proxies: pd.DataFrame
    subgroups: Subgroups | None = None

    section = Section("scan", "Bias scan", None, "detection/scan.html")

    @property
    def verdict(self) -> str:
        sentences = []
        for attribute, rows in self.proxies.groupby("attribute", sort=False):
            together, best = rows.iloc[0], rows.iloc[1]
            if max(together["auc"], best["auc"]) >= STRONG_PROXY:
                sentences.append(
                    f"The other features reveal {attribute} (ROC-AUC {together['auc']:.2f}), "
                    f"{best['feature']} most of all ({best['auc']:.2f} on its own)."
                )
        if self.proxies["auc"].isna().all():
            sentences.append("There are too few rows or features to look for proxies.")
        elif not sentences:
            sentences.append("No feature stands in strongly for a sensitive attribute.")
        sensitive = self.candidates[self.candidates["is_sensitive"].astype(bool)]
        if len(sensitive) > 1 and sensitive["evidence"].iloc[0] > 0:
            sentences.append(f"Of the sensitive attributes, {sensitive['attribute'].iloc[0]} shows the clearest gap.")
        return " ".join(sentences)

    def sections(self) -> list[Result]:
        return [self, self.subgroups] if self.subgroups else [self]

    def details(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "subgroups": self.subgroups.found if self.subgroups else []}

    def draw(self) -> Figures:
        return draw_densities(self.densities)

    def draw_tables(self) -> Figures:
        return draw_proxies(self.proxies)

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("distributions", "correlations", "candidates", "proxies")
        return {name: getattr(self, name) for name in names}


def scan(
    X: Any,
    y_true: Any,
    y_pred: Any = None,
    *,
    sensitive_features: Any,
    pos_label: Any = None,
    reference: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
) -> Scan:
    """Describe the data, find proxies, and if `y_pred` is given, rank every candidate attribute by its gaps.

    Identifying columns take no part.

    Args:
        X: The features.
        y_true: The true outcomes.
        y_pred: The decisions, in the same two labels. They add the ranking and the subgroups.
        sensitive_features: Each row's group. A DataFrame or dict gives several attributes.
        pos_label: The favourable label. Required unless the labels are 0/1 or true/false.
        reference: The group to compare with, or a list or dict of them. By default the largest.
        sample_weight: Sampling weights. They count in the ranking and the subgroups; the rest describes the rows.
        random_state: The seed.

    Returns:
        A `Scan`.

    Example:
        >>> import fairsift
        >>> from fairsift.data.demo import demo_table
        >>> df = demo_table()
        >>> X = df[["income", "shopping_profile"]]
        >>> scan = fairsift.scan(X, df["decision"], sensitive_features=df["sex"], pos_label="approved")
        >>> scan.proxies["feature"].tolist()
        ['(all features)', 'shopping_profile', 'income']
    """
    decided = y_true if y_pred is None else y_pred
    outcomes = encode_outcomes(
        y_true, decided, sensitive_features, pos_label=pos_label, reference=reference, sample_weight=sample_weight, X=X
    )
    features, seed = as_table(X).reset_index(drop=True), as_seed(random_state)
    y = outcomes.y_pred if outcomes.y_true is None else outcomes.y_true
    return scan_rows(features, y, outcomes.attributes, (), None if y_pred is None else (features, outcomes), seed)


def scan_rows(
    features: pd.DataFrame,
    y: Bools,
    attributes: Sequence[Attribute],
    rules: Sequence[GroupRule],
    decided: tuple[pd.DataFrame, Outcomes] | None,
    seed: int,
) -> Scan:
    """Describe all rows, and rank the attributes on the `decided` ones, which may be only the test rows."""
    identifying = list(identifying_columns(features))
    features = features.drop(columns=identifying)
    subgroups = None if decided is None else _subgroups(*decided, seed)
    if decided is not None:
        decided = decided[0].drop(columns=identifying, errors="ignore"), decided[1]
    groups = {a.name: pd.Series(a.values(), index=features.index) for a in attributes}
    table = pd.DataFrame(groups | dict(features.items()))
    banded = {rule.column: rule.apply(features) for rule in rules}
    correlations = describing.correlations(table, y)
    return Scan(
        distributions=describing.distributions(pd.DataFrame(dict(table.items()) | groups | banded), y),
        correlations=correlations,
        densities=describing.densities(table, y, correlations),
        candidates=rank_candidates(decided, rules, seed),
        proxies=find_proxies(features, attributes, seed),
        subgroups=subgroups,
    )


def _subgroups(features: pd.DataFrame, outcomes: Outcomes, seed: int) -> Subgroups | None:
    if outcomes.y_true is None or outcomes.is_cut_at_median or outcomes.frequencies is not None:
        return None
    table = features.assign(**{a.name: a.values() for a in outcomes.attributes if a.name not in features})
    return find_subgroups(table, outcomes.y_true, outcomes.y_pred, outcomes.weights, seed)
