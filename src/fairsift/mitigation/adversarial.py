"""Adversarial debiasing (Zhang, Lemoine and Mitchell, 2018)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from fairsift.common.arrays import Floats
from fairsift.common.seeds import stream
from fairsift.data.encoding import TableEncoder
from fairsift.mitigation.base import AIMS_BY_CONSTRAINT, Mitigator, Span, TrainingRows
from fairsift.mitigation.networks import Adam, Adversary, Classifier
from fairsift.mitigation.rules import Rule

_BATCH_ROWS = 256
_ADVERSARY_HEAD_START = 10  # its learning rate over the classifier's: a lagging adversary makes the gap swing
_DAMPING = 0.02  # decay of the adversary's slopes, without which the two circle each other on small data


@dataclass(frozen=True, eq=False)
class NetworkRule(Rule):
    encoder: TableEncoder
    network: Classifier

    def score(self, X: Any, slots: None) -> Floats:
        return expit(self.network.forward(self.encoder.transform(X))[0])


class AdversarialDebiasing(Mitigator):
    """A small network that learns the label while hiding the group from an adversary.

    Args:
        constraint: "demographic_parity", or "equalized_odds", for which the adversary sees the label too.
        alpha: How hard the classifier works against the adversary.
        n_hidden: The units in the hidden layer.
        n_steps: Batches to train on, however many rows there are.
        learning_rate: Adam's, at the start. It falls to 0.
        weight_decay: Keeps the network from learning a small data set by heart.
        min_group_size: Groups with fewer training rows are pooled.
        pos_label: The favourable label. Needed if the result depends on it, unless the labels are 0/1 or true/false.
        reference: The group that others are compared with. By default the largest.
        random_state: The seed.

    Attributes:
        feasible_: Whether it did what was asked. `notes_` says what else to know.

    Example:
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import AdversarialDebiasing
        >>> df = demo_table(2000)
        >>> X, y, sex = df[["income", "credit_score", "shopping_profile"]], df["decision"], df["sex"]
        >>> fair = AdversarialDebiasing().fit(X, y, sensitive_features=sex)
        >>> approved = fair.predict(X) == "approved"
        >>> bool(abs(approved[sex == "female"].mean() - approved[sex == "male"].mean()) < 0.05)
        True
    """

    name = "adversarial"
    title = "a new neural network that is trained to hide the group"
    search_space: ClassVar = {"alpha": Span(0.1, 30.0, log=True), "weight_decay": Span(1e-4, 0.05, log=True)}

    def __init__(
        self,
        *,
        constraint: str = "demographic_parity",
        alpha: float = 5.0,
        n_hidden: int = 32,
        n_steps: int = 2000,
        learning_rate: float = 0.003,
        weight_decay: float = 0.003,
        min_group_size: int = 30,
        pos_label: Any = None,
        reference: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.constraint = constraint
        self.alpha = alpha
        self.n_hidden = n_hidden
        self.n_steps = n_steps
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.min_group_size = min_group_size
        self.pos_label = pos_label
        self.reference = reference
        self.random_state = random_state

    def predict_proba(self, X: Any) -> Floats:
        return self._class_probabilities(self.favorable_score(X))

    def aims(self) -> list[str]:
        return [AIMS_BY_CONSTRAINT[self.constraint]]

    def _check_settings(self) -> None:
        self._require_choice("constraint", AIMS_BY_CONSTRAINT)
        self._require_number("n_hidden", 1, 10_000, int)
        self._require_number("n_steps", 1, kind=int)
        for name in ("alpha", "learning_rate", "weight_decay"):
            self._require_number(name, 0)

    def _fit(self, rows: TrainingRows) -> None:
        encoder = TableEncoder().fit(rows.X)
        X, y, slots = encoder.transform(rows.X), rows.y.astype(float), rows.slots.clip(min=0)
        rng = stream(self.seed_, "adversarial")
        network = Classifier.drawn(X.shape[1], self.n_hidden, rng)
        shares = np.bincount(slots, rows.weights_or_ones) / rows.weights_or_ones.sum()
        adversary = Adversary(shares, sees_label=self.constraint == "equalized_odds")
        network_optimiser, adversary_optimiser = Adam(network.parameters), Adam(adversary.parameters)
        cumulative = np.cumsum(rows.weights_or_ones)  # batches are drawn by weight
        with threadpool_limits(1):  # threads cost more than they save on batches this small
            for step in range(self.n_steps):
                batch = np.searchsorted(cumulative, rng.random(_BATCH_ROWS) * cumulative[-1], side="right")
                inputs, labels = X[batch], y[batch]
                logits, hidden = network.forward(inputs)
                _, adversary_gradient, by_logit = adversary.loss(logits, labels, slots[batch])
                for_label = network.gradient(inputs, hidden, (expit(logits) - labels) / len(batch))
                for_label += self.weight_decay * network.parameters
                rate = self.learning_rate * (1 - step / self.n_steps)
                network_optimiser.step(
                    debiased(for_label, network.gradient(inputs, hidden, by_logit), self.alpha), rate
                )
                adversary_optimiser.step(
                    adversary_gradient + _DAMPING * adversary.slopes(), _ADVERSARY_HEAD_START * rate
                )
        self.rule_ = NetworkRule(encoder, network)


def debiased(for_label: Floats, adversarial: Floats, alpha: float) -> Floats:
    """The classifier's gradient, less its projection on the adversary's, less alpha times the adversary's."""
    return for_label - (for_label @ adversarial / (adversarial @ adversarial + 1e-30) + alpha) * adversarial
