"""Reweighing (Kamiran and Calders, 2012)."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from fairsift.common.arrays import Floats
from fairsift.errors import listing
from fairsift.metrics.rates import divide
from fairsift.mitigation.base import Mitigator, Span, TrainingRows
from fairsift.mitigation.rules import ModelRule


class Reweighing(Mitigator):
    """Train on rows weighted by P(group) P(label) / P(group, label), which makes the two independent.

    Args:
        estimator: A classifier or Pipeline. If it takes no weights, the rows are resampled by weight.
        strength: 1 is the published method, and 0 leaves the weights as they are.
        min_group_size: Groups with fewer training rows are pooled.
        pos_label: The favourable label. Needed if the result depends on it, unless the labels are 0/1 or true/false.
        reference: The group that others are compared with. By default the largest.
        random_state: The seed.

    Attributes:
        weights_: The factor for each group (a row) and each label (a column).
        estimator_: The fitted copy of `estimator` that decides.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import Reweighing
        >>> df = demo_table(2000)
        >>> X, y, sex = df[["income", "credit_score", "shopping_profile"]], df["decision"], df["sex"]
        >>> fair = Reweighing(LogisticRegression()).fit(X, y, sensitive_features=sex)
        >>> fair.weights_["approved"].idxmax()
        'female'
    """

    name = "reweighing"
    title = "training the model again on reweighted rows"
    search_space: ClassVar = {"strength": Span(0.0, 3.0)}

    def __init__(
        self,
        estimator: Any,
        *,
        strength: float = 1.0,
        min_group_size: int = 1,
        pos_label: Any = None,
        reference: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.strength = strength
        self.min_group_size = min_group_size
        self.pos_label = pos_label
        self.reference = reference
        self.random_state = random_state

    def predict_proba(self, X: Any) -> Floats:
        return self._class_probabilities(self.favorable_score(X))

    def _check_settings(self) -> None:
        self._require_number("strength", 0, 5)

    def _fit(self, rows: TrainingRows) -> None:
        balancing = balancing_factors(rows)
        factors, has_one_outcome = balancing**self.strength, np.isnan(balancing[1:]).any(axis=1)
        by_class = factors[1:, :: 1 if self.favors_second_class_ else -1]
        self.weights_ = pd.DataFrame(by_class, index=self.groups_.names, columns=self.classes_)
        if lopsided := [self.groups_.names[slot] for slot in np.flatnonzero(has_one_outcome)]:
            self.notes_.append(f"No weights can balance a group that has only one outcome: {listing(lopsided, 6)}.")
        weights = rows.weights_or_ones * np.nan_to_num(factors).reshape(-1)[rows.cells]
        model = self._learner(self.estimator, rows).fit(rows.X, rows.y, seed=self.seed_, weights=weights)
        self.rule_, self.estimator_ = ModelRule(model), model.estimator


def balancing_factors(rows: TrainingRows) -> Floats:
    """Shaped (slot + 1, label), as `rows.cells` numbers them. NaN for a cell with no rows."""
    joint = np.bincount(rows.cells, rows.weights_or_ones, 2 * rows.n_slots + 2).reshape(-1, 2)
    factors = divide(np.outer(joint.sum(axis=1), joint.sum(axis=0)) / joint.sum(), joint)
    factors[0] = 1  # the rows that take no part in balancing
    return factors
