"""Learned fair representations (Zemel, Wu, Swersky, Pitassi and Dwork, 2013)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.utils import TransformerTags
from threadpoolctl import threadpool_limits

from fairsift.common.arrays import Bools, Floats
from fairsift.common.seeds import stream
from fairsift.data.encoding import TableEncoder
from fairsift.mitigation.base import Mitigator, Span, TrainingRows
from fairsift.mitigation.rules import Rule

_SMOOTHING = 3e-3  # rounds the corner of the absolute value, on which L-BFGS would stall


@dataclass(frozen=True, eq=False)
class PrototypeRule(Rule):
    encoder: TableEncoder
    prototypes: Floats
    label_weights: Floats
    threshold: float

    def transform(self, X: Any) -> Floats:
        return memberships(self.prototypes @ self.encoder.transform(X).T, self.prototypes).T

    def score(self, X: Any, slots: None) -> Floats:
        return self.transform(X) @ self.label_weights

    def decide(self, X: Any, slots: None) -> Bools:
        return self.score(X, slots) > self.threshold


class LearnedFairRepresentation(Mitigator):
    """Map rows to prototypes that every group uses alike, and predict from the prototypes.

    Args:
        n_prototypes: K in the paper.
        parity_weight: Az, on the gap between groups in their use of the prototypes.
        reconstruction_weight: Ax, on the squared error of rebuilding a row, per encoded column.
        label_weight: Ay, on the log loss.
        max_iter: The most steps of L-BFGS.
        min_group_size: Groups with fewer training rows are pooled.
        pos_label: The favourable label. Needed if the result depends on it, unless the labels are 0/1 or true/false.
        reference: The group that others are compared with. By default the largest.
        random_state: The seed.

    Attributes:
        threshold_: The probability above which a row is accepted. It accepts as many training rows as had
            a favourable true outcome: at 0.5, an uncommon outcome would never be predicted.
        feasible_: Whether it did what was asked. `notes_` says what else to know.

    Example:
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import LearnedFairRepresentation
        >>> df = demo_table(2000)
        >>> X, y, sex = df[["income", "credit_score", "shopping_profile"]], df["decision"], df["sex"]
        >>> fair = LearnedFairRepresentation(n_prototypes=4).fit(X, y, sensitive_features=sex)
        >>> fair.transform(X).shape
        (2000, 4)
    """

    name = "lfr"
    title = "a new model on a summary of each person that hides their group"
    search_space: ClassVar = {"n_prototypes": Span(4, 30, log=True), "parity_weight": Span(0.03, 10.0, log=True)}

    rule_: PrototypeRule

    def __init__(
        self,
        *,
        n_prototypes: int = 10,
        parity_weight: float = 1.0,
        reconstruction_weight: float = 0.01,
        label_weight: float = 1.0,
        max_iter: int = 150,
        min_group_size: int = 30,
        pos_label: Any = None,
        reference: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.parity_weight = parity_weight
        self.reconstruction_weight = reconstruction_weight
        self.label_weight = label_weight
        self.max_iter = max_iter
        self.min_group_size = min_group_size
        self.pos_label = pos_label
        self.reference = reference
        self.random_state = random_state

    def transform(self, X: Any) -> Floats:
        """The representation: each row's membership of each prototype."""
        rows = self._new_rows(X, None)[0]
        return self.rule_.transform(rows)

    def fit_transform(self, X: Any, y: Any, **arguments: Any) -> Floats:
        return self.fit(X, y, **arguments).transform(X)

    def predict_proba(self, X: Any) -> Floats:
        return self._class_probabilities(self.favorable_score(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags()
        return tags

    def _check_settings(self) -> None:
        self._require_number("n_prototypes", 2, 1_000, int)
        self._require_number("max_iter", 1, kind=int)
        for name in ("parity_weight", "reconstruction_weight", "label_weight"):
            self._require_number(name, 0)

    def _fit(self, rows: TrainingRows) -> None:
        encoder = TableEncoder().fit(rows.X)
        X = encoder.transform(rows.X)
        loss = Loss(X, rows, self.parity_weight, self.reconstruction_weight, self.label_weight)
        # Prototypes start near the centre, half leaning to each outcome. Further out, memberships saturate.
        lean = np.resize([1.0, -1.0], self.n_prototypes)
        noise = stream(self.seed_, "prototypes").normal(0, 0.1 / np.sqrt(X.shape[1]), (self.n_prototypes, X.shape[1]))
        direction = X[rows.y].mean(axis=0) - X[~rows.y].mean(axis=0)
        start = X.mean(axis=0) + noise + 0.05 * lean[:, None] * direction
        with threadpool_limits(1):  # threads cost more than they save on matrices this thin
            optimum = minimize(
                loss, np.append(start, 2 * lean), jac=True, method="L-BFGS-B", options={"maxiter": self.max_iter}
            )
        self.prototypes_, self.label_weights_ = loss.unpack(optimum.x)
        self.n_iter_ = optimum.nit

        scores = self.label_weights_ @ memberships(self.prototypes_ @ X.T, self.prototypes_)
        refused = np.average(~rows.y, weights=rows.weights)
        last = np.quantile(scores, refused, weights=rows.weights_or_ones, method="inverted_cdf")
        self.threshold_ = float(last + scores[scores > last + 1e-9].min(initial=1)) / 2
        self.rule_ = PrototypeRule(encoder, self.prototypes_, self.label_weights_, self.threshold_)


def memberships(products: Floats, prototypes: Floats) -> Floats:
    """The softmax of negative squared distance, shaped (prototype, row). A row's own length cancels out."""
    logits = 2 * products - (prototypes**2).sum(axis=1, keepdims=True)
    logits -= logits.max(axis=0)
    shares = np.exp(logits, out=logits)
    shares /= shares.sum(axis=0)
    return shares


class Loss:
    """The objective and its exact gradient, in two matrix products over the rows."""

    def __init__(self, X: Floats, rows: TrainingRows, parity: float, reconstruction: float, label: float) -> None:
        self._X, self._y, self._slots = X, rows.y, rows.slots + 1
        self._shares = rows.weights_or_ones / rows.weights_or_ones.sum()
        sizes = np.bincount(self._slots, self._shares, rows.n_slots + 1)
        self._within_group = self._shares / np.where(sizes > 0, sizes, 1)[self._slots]
        # Each group's gap to the reference counts by its size. With two groups, that is the paper's term.
        self._parity = parity * sizes[2:] / sizes[2:].sum()
        self._reconstruction, self._label = reconstruction / X.shape[1], label
        self._mean_square = self._shares @ np.einsum("ij,ij->i", X, X)

    def unpack(self, parameters: Floats) -> tuple[Floats, Floats]:
        size = len(parameters) // (self._X.shape[1] + 1)
        return parameters[:-size].reshape(size, -1), expit(parameters[-size:])

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        prototypes, label_weights = self.unpack(parameters)
        products = prototypes @ self._X.T
        member = memberships(products, prototypes)
        weighted = member * self._shares

        p = (label_weights @ member).clip(1e-12, 1 - 1e-12)
        value = -self._label * self._shares @ np.log(np.where(self._y, p, 1 - p))
        by_p = self._label * self._shares * (p - self._y) / (p * (1 - p))
        by_member = np.outer(label_weights, by_p)

        means = np.array(
            [np.bincount(self._slots, self._within_group * shares, len(self._parity) + 2) for shares in member]
        )
        gaps = means[:, 2:] - means[:, 1:2]
        sizes = np.hypot(gaps, _SMOOTHING)
        value += ((sizes - _SMOOTHING) * self._parity).sum()
        by_gap = self._parity * gaps / sizes
        by_mean = np.column_stack([np.zeros(len(gaps)), -by_gap.sum(axis=1), by_gap])
        by_member += by_mean.take(self._slots, axis=1) * self._within_group

        overlap, gram = weighted @ member.T, prototypes @ prototypes.T
        value += self._reconstruction * (self._mean_square - 2 * np.vdot(weighted, products) + np.vdot(overlap, gram))
        by_member += (gram @ member - products) * (2 * self._reconstruction * self._shares)

        by_logit = member * (by_member - np.einsum("kn,kn->n", member, by_member))
        by_prototype = 2 * (
            (by_logit - self._reconstruction * weighted) @ self._X
            - by_logit.sum(axis=1, keepdims=True) * prototypes
            + self._reconstruction * overlap @ prototypes
        )
        return float(value), np.append(by_prototype, (member @ by_p) * label_weights * (1 - label_weights))
