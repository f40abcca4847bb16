"""Exponentiated gradient (Agarwal, Beygelzimer, Dudík, Langford and Wallach, 2018), on Fairlearn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.progress import working
from fairsift.data.inputs import take_rows
from fairsift.data.splits import assign_folds
from fairsift.metrics.rates import divide
from fairsift.mitigation.base import AIMS_BY_CONSTRAINT, Mitigator, Span, TrainingRows
from fairsift.mitigation.lottery import RowLottery
from fairsift.mitigation.rules import Rule
from fairsift.models import Model
from fairsift.models.weighting import resample_by_weight

_FOLDS = 3
_MOMENTS = {"demographic_parity": "DemographicParity", "equalized_odds": "EqualizedOdds"}


@dataclass(frozen=True, eq=False)
class LotteryRule(Rule):
    members: tuple[Model | bool, ...]  # a bool is a constant decision
    weights: tuple[float, ...]
    lottery: RowLottery

    def score(self, X: Any, slots: None) -> Floats:
        total = np.zeros(X.shape[0])
        for member, weight in zip(self.members, self.weights, strict=True):
            total += weight * (member if isinstance(member, bool) else member.decide(X))
        return total

    def decide(self, X: Any, slots: None) -> Bools:
        return self.lottery(X) < self.score(X, slots)


class ExponentiatedGradient(Mitigator):
    """A lottery over classifiers trained on reweighted rows. A row always draws the same one.

    Args:
        estimator: A classifier or Pipeline.
        constraint: "demographic_parity" or "equalized_odds".
        bound: How far a group's rate may be from the overall rate, on the training rows. Two groups can
            so be twice this far apart. `feasible_` says whether that also holds on rows that the models did not see.
        eps: Fairlearn's `eps`, which limits how hard the bound is enforced. It is not the bound.
        max_iter: The most rounds of training.
    """

    name = "exponentiated_gradient"
    title = "a lottery among retrained models"
    search_space: ClassVar = {"bound": Span(0.005, 0.3, log=True)}

    def __init__(
        self,
        estimator: Any,
        *,
        constraint: str = "demographic_parity",
        bound: float = 0.02,
        eps: float = 0.01,
        max_iter: int = 50,
        min_group_size: int = 30,
        pos_label: Any = None,
        reference: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.constraint = constraint
        self.bound = bound
        self.eps = eps
        self.max_iter = max_iter
        self.min_group_size = min_group_size
        self.pos_label = pos_label
        self.reference = reference
        self.random_state = random_state

    def selection_probability(self, X: Any) -> Floats:
        """The chance that the lottery accepts each row. It is not the chance of a favourable true outcome."""
        return self.favorable_score(X)

    def aims(self) -> list[str]:
        return [AIMS_BY_CONSTRAINT[self.constraint]]

    def _check_settings(self) -> None:
        self._require_choice("constraint", _MOMENTS)
        self._require_number("bound", 0, 1)
        self._require_number("eps", 1e-6, 1)
        self._require_number("max_iter", 1, kind=int)

    def _fit(self, rows: TrainingRows) -> None:
        from fairlearn import reductions

        # Fairlearn takes no weights, so the rows are resampled by them.
        used = np.arange(len(rows.y)) if rows.weights is None else resample_by_weight(rows.weights, self.seed_)
        X, y, slots = take_rows(rows.X, used), rows.y[used], rows.slots[used].clip(min=0)
        learner = self._learner(self.estimator, rows)

        def learn(targets: Bools, weights: Floats, train: Ints, test: Ints) -> tuple[Model | bool, Bools]:
            if targets[train].all() or not targets[train].any():
                return bool(targets[train[0]]), np.full(len(test), targets[train[0]])
            model = learner.fit(take_rows(X, train), targets[train], seed=self.seed_, weights=weights[train])
            return model, model.decide(take_rows(X, test))

        moment = getattr(reductions, _MOMENTS[self.constraint])(difference_bound=self.bound)
        search = reductions.ExponentiatedGradient(_Learner(learn), moment, eps=self.eps, max_iter=self.max_iter)
        with working("Fitting the exponentiated gradient"):
            search.fit(np.zeros((len(y), 1)), y.astype(int), sensitive_features=slots)
        drawn = [(search.predictors_[index], float(weight)) for index, weight in search.weights_.items() if weight > 0]
        # Where reweighting leaves one label, Fairlearn uses a constant in place of our learner.
        members = (member.model_ if isinstance(member, _Learner) else bool(member.constant) for member, _ in drawn)
        self.rule_ = LotteryRule(
            tuple(members), tuple(weight for _, weight in drawn), RowLottery.of(rows.X, self.seed_)
        )

        # A flexible model can meet any bound on its own training rows, so each member is fitted again on folds.
        folds, accepted = assign_folds(slots * 2 + y, _FOLDS, self.seed_), np.zeros(len(y))
        for member, weight in drawn:
            accepted += weight * (member.out_of_fold(folds) if isinstance(member, _Learner) else member.constant)
        self._check_bound(accepted, slots, y if self.constraint == "equalized_odds" else np.zeros_like(y))

    def _check_bound(self, accepted: Floats, slots: Ints, strata: Bools) -> None:
        """Beyond the bound by more than Fairlearn allows, and by more than chance."""
        for stratum in np.unique(strata):
            chances, groups = accepted[strata == stratum], slots[strata == stratum]
            sizes = np.bincount(groups)
            distances = np.abs(divide(np.bincount(groups, chances), sizes) - chances.mean())
            errors = chances.std() * np.sqrt(np.maximum(divide(np.ones(len(sizes)), sizes) - 1 / len(groups), 0))
            if (is_beyond := distances > self.bound + self.eps + 2 * errors).any():
                worst = distances[is_beyond].max()
                self._fall_short(
                    f"Infeasible: on rows that it did not see, a group is {worst:.3f} from the overall rate."
                )
                return


class _Learner(BaseEstimator):
    """What Fairlearn trains. It only ever asks about the training rows, so those decisions are made once."""

    def __init__(self, learn: Callable[[Bools, Floats, Ints, Ints], tuple[Model | bool, Bools]]) -> None:
        self.learn = learn

    def fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        self.task_, everyone = (np.asarray(y) == 1, np.asarray(sample_weight, dtype=float)), np.arange(len(y))
        self.model_, self.decisions_ = self.learn(*self.task_, everyone, everyone)
        return self

    def out_of_fold(self, folds: Ints) -> Bools:
        decided = np.empty(len(folds), dtype=bool)
        for fold in np.unique(folds):
            decided[folds == fold] = self.learn(
                *self.task_, np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            )[1]
        return decided

    def predict(self, X: Any) -> np.ndarray:
        return self.decisions_.astype(int)
