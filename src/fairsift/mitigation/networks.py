"""The two small networks of adversarial debiasing. Each keeps its parameters in one flat array."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairsift.common.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Classifier:
    """One hidden layer of rectified units."""

    n_hidden: int
    parameters: Floats

    @classmethod
    def drawn(cls, n_inputs: int, n_hidden: int, rng: np.random.Generator) -> "Classifier":
        first, second = rng.normal(0, n_inputs**-0.5, n_inputs * n_hidden), rng.normal(0, n_hidden**-0.5, n_hidden)
        return cls(n_hidden, np.concatenate([first, np.zeros(n_hidden), second, [0.0]]))

    def _layers(self) -> tuple[Floats, Floats, Floats, float]:
        rows = self.parameters[:-1].reshape(-1, self.n_hidden)
        return rows[:-2], rows[-2], rows[-1], self.parameters[-1]

    def forward(self, X: Floats) -> tuple[Floats, Floats]:
        """The logits and the hidden layer."""
        first, first_bias, second, second_bias = self._layers()
        hidden = np.maximum(X @ first + first_bias, 0)
        return hidden @ second + second_bias, hidden

    def gradient(self, X: Floats, hidden: Floats, by_logit: Floats) -> Floats:
        """The gradient of any loss, given its derivative by each row's logit."""
        by_hidden = np.outer(by_logit, self._layers()[2]) * (hidden > 0)
        return np.concatenate([(X.T @ by_hidden).ravel(), by_hidden.sum(axis=0), by_logit @ hidden, [by_logit.sum()]])


class Adversary:
    """Predicts the group from s = sigmoid((1 + |c|) logit), and for equalized odds from s y, s (1 - y) and y."""

    def __init__(self, group_shares: Floats, *, sees_label: bool) -> None:
        self._sees_label = sees_label
        slopes = np.zeros((3 if sees_label else 1) * len(group_shares))
        self.parameters = np.concatenate([slopes, np.log(group_shares + 1e-9), [1.0]])
        self._is_slope = np.arange(len(self.parameters)) < (2 if sees_label else 1) * len(group_shares)

    def slopes(self) -> Floats:
        """The parameters, with all but those that multiply s set to 0."""
        return self.parameters * self._is_slope

    def loss(self, logits: Floats, y: Floats, groups: Ints) -> tuple[float, Floats, Floats]:
        """The mean cross-entropy, its gradient by the parameters, and its derivative by each logit."""
        sharpness = 1 + abs(self.parameters[-1])
        s = expit(sharpness * logits)
        gates = np.column_stack([y, 1 - y]) if self._sees_label else np.ones((len(y), 1))
        # With the label as an input of its own, s is no use to the adversary merely for revealing it.
        inputs = np.hstack([gates * s[:, None], gates[:, :-1], np.ones((len(y), 1))])
        weights = self.parameters[:-1].reshape(inputs.shape[1], -1)
        outputs = inputs @ weights
        guesses = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        guesses /= guesses.sum(axis=1, keepdims=True)
        truth = np.arange(len(y)), groups
        value = -np.log(guesses[truth] + 1e-300).mean()
        guesses[truth] -= 1
        by_output = guesses / len(y)
        by_sharp_logit = (gates * (by_output @ weights[: gates.shape[1]].T)).sum(axis=1) * s * (1 - s)
        by_c = np.sign(self.parameters[-1]) * (by_sharp_logit @ logits)
        return float(value), np.append(inputs.T @ by_output, by_c), sharpness * by_sharp_logit


class Adam:
    """Updates the given array in place (Kingma and Ba, 2015)."""

    def __init__(self, parameters: Floats) -> None:
        self._parameters, self._steps = parameters, 0
        self._mean, self._square = np.zeros_like(parameters), np.zeros_like(parameters)

    def step(self, gradient: Floats, rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient**2 - self._square)
        mean, square = self._mean / (1 - 0.9**self._steps), self._square / (1 - 0.999**self._steps)
        self._parameters -= rate * mean / (np.sqrt(square) + 1e-8)
