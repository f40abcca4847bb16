"""Exponentiated gradient (Agarwal, Beygelzimer, Dudík, Langford and Wallach, 2018), on Fairlearn."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from fairsift.common.arrays import Bools, Floats
from fairsift.mitigation.base import Mitigator, TrainingRows
from fairsift.mitigation.lottery import RowLottery
from fairsift.models import check_classifier, decisions, fit_classifier, take_rows
from fairsift.models.fitting import able_to_read, resample_by_weight

_MOMENTS = {"demographic_parity": "DemographicParity", "equalized_odds": "EqualizedOdds"}


class ExponentiatedGradient(Mitigator):
    """A lottery over classifiers trained on reweighted rows. A row always draws the same one.

    Args:
        estimator: A classifier or Pipeline.
        constraint: "demographic_parity" or "equalized_odds".
        bound: How far a group's rate may be from the overall rate, on the training rows. Two groups can
            so be twice this far apart.
        eps: Fairlearn's `eps`, which limits how hard the bound is enforced. It is not the bound.
        max_iter: The most rounds of training.
    """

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
        """The chance that the lottery accepts each row. It is not the chance that the row is qualified."""
        return self.favorable_score(X)

    def _check_settings(self) -> None:
        check_classifier(self.estimator)
        self._require_choice("constraint", _MOMENTS)
        self._require_number("bound", 0, 1)
        self._require_number("eps", 1e-6, 1)
        self._require_number("max_iter", 1, kind=int)

    def _fit(self, rows: TrainingRows) -> None:
        from fairlearn import reductions

        # Fairlearn takes no weights, so the rows are resampled by them.
        used = np.arange(len(rows.y)) if rows.weights is None else resample_by_weight(rows.weights, self.seed_)
        X, estimator = take_rows(rows.X, used), able_to_read(self.estimator, rows.X)

        def learn(y: Bools, weights: Floats) -> tuple[Any, Bools]:
            model = fit_classifier(estimator, X, y, seed=self.seed_, weights=weights)
            return model, decisions(model, X)

        moment = getattr(reductions, _MOMENTS[self.constraint])(difference_bound=self.bound)
        search = reductions.ExponentiatedGradient(_Learner(learn), moment, eps=self.eps, max_iter=self.max_iter)
        placeholder = np.zeros((len(used), 1))
        search.fit(placeholder, rows.y[used].astype(int), sensitive_features=rows.slots[used].clip(min=0))
        drawn = [(search.predictors_[index], float(weight)) for index, weight in search.weights_.items() if weight > 0]
        # Where reweighting leaves one label, Fairlearn uses a constant in place of our learner.
        self.members_ = [
            (found.model_ if isinstance(found, _Learner) else bool(found.constant), weight) for found, weight in drawn
        ]
        self.lottery_ = RowLottery(rows.X, self.seed_)
        mean = sum(weight * found.predict(placeholder) for found, weight in drawn)
        if (worst := search.constraints_.gamma(lambda _: mean).max()) > self.bound + 2 * self.eps:
            self._fall_short(f"Infeasible: on the training rows, a group is {worst:.3f} from the overall rate.")

    def _scores(self, X: Any, slots: None) -> Floats:
        total = np.zeros(X.shape[0])
        for model, weight in self.members_:
            total += weight * (model if isinstance(model, bool) else decisions(model, X))
        return total

    def _decide(self, X: Any, slots: None) -> Bools:
        return self.lottery_(X) < self._scores(X, slots)


class _Learner(BaseEstimator):
    """What Fairlearn trains. It only ever asks about the training rows, so those decisions are made once."""

    def __init__(self, learn: Callable[[Bools, Floats], tuple[Any, Bools]]) -> None:
        self.learn = learn

    def fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        self.model_, self.decisions_ = self.learn(np.asarray(y) == 1, np.asarray(sample_weight, dtype=float))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.decisions_.astype(int)
