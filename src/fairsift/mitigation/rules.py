"""How a fitted mitigator decides. A rule holds only what deciding needs, and is all that is saved of it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairsift.common.arrays import Bools, Floats
from fairsift.models import Model


class Rule(ABC):
    """`slots` numbers each row's group, or is None if the rule needs no group."""

    @abstractmethod
    def score(self, X: Any, slots: Any) -> Floats:
        """Higher is nearer the favourable decision."""

    def decide(self, X: Any, slots: Any) -> Bools:
        return self.score(X, slots) > 0.5


@dataclass(frozen=True, eq=False)
class ModelRule(Rule):
    """One ordinary model decides."""

    model: Model

    def score(self, X: Any, slots: None) -> Floats:
        return self.model.score(X)

    def decide(self, X: Any, slots: None) -> Bools:
        return self.model.decide(X)


@dataclass(frozen=True, eq=False)
class MeanScore:
    """A weighted mean of fitted models' scores for the favourable outcome."""

    models: tuple[Model, ...]
    weights: tuple[float, ...]

    def __call__(self, X: Any) -> Floats:
        total = np.zeros(X.shape[0])
        for model, weight in zip(self.models, self.weights, strict=True):
            total += weight * model.score(X)
        return total
