"""Exponentiated gradient (Agarwal, Beygelzimer, Dudík, Langford and Wallach, 2018), on Fairlearn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.progress import tracked, working
from fairsift.data.inputs import take_rows
from fairsift.data.splits import assign_folds
from fairsift.metrics.rates import divide
from fairsift.mitigation.base import AIMS_BY_CONSTRAINT, Mitigator, Span, TrainingRows
from fairsift.mitigation.lottery import RowLottery
from fairsift.mitigation.rules import Rule
from fairsift.models import Learner, Model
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
        max_fits: The most models to train in the search. The best lottery among them is then taken.
        min_group_size: Groups with fewer training rows are pooled.
        pos_label: The favourable label. Needed if the result depends on it, unless the labels are 0/1 or true/false.
        reference: The group that others are compared with. By default the largest.
        random_state: The seed.

    Attributes:
        n_fits_: How many models the search trained.
        feasible_: Whether it did what was asked. `notes_` says what else to know.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import ExponentiatedGradient
        >>> df = demo_table(2000)
        >>> X, y, sex = df[["income", "credit_score", "shopping_profile"]], df["decision"], df["sex"]
        >>> fair = ExponentiatedGradient(LogisticRegression()).fit(X, y, sensitive_features=sex)
        >>> approved = fair.predict(X) == "approved"
        >>> bool(abs(approved[sex == "female"].mean() - approved[sex == "male"].mean()) < 0.08)
        True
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
        max_fits: int = 130,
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
        self.max_fits = max_fits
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
        self._require_number("max_fits", 1, kind=int)

    def _fit(self, rows: TrainingRows) -> None:
        from fairlearn import reductions

        # Fairlearn takes no weights, so the rows are resampled by them.
        used = np.arange(len(rows.y)) if rows.weights is None else resample_by_weight(rows.weights, self.seed_)
        X, y, slots = take_rows(rows.X, used), rows.y[used], rows.slots[used].clip(min=0)
        moment = getattr(reductions, _MOMENTS[self.constraint])(difference_bound=self.bound)
        with working("Training the lottery's models", self.max_fits) as show_done:
            trainer = _Trainer(self._learner(self.estimator, rows), X, self.seed_, self.max_fits, show_done)
            search = reductions.ExponentiatedGradient(
                _Oracle(trainer.answer), moment, eps=self.eps, max_iter=self.max_iter
            )
            search.fit(np.zeros((len(y), 1)), y.astype(int), sensitive_features=slots)
        self.n_fits_, self.n_iter_ = trainer.n_fits, search.last_iter_ + 1
        if trainer.n_fits == self.max_fits:
            self.notes_.append(f"The search stopped at max_fits={self.max_fits}. More may find a better lottery.")
        drawn = [(search.predictors_[index], float(weight)) for index, weight in search.weights_.items() if weight > 0]
        # Where reweighting leaves one label, Fairlearn uses a constant in place of our oracle.
        members = (
            member.answer_.model if isinstance(member, _Oracle) else bool(member.constant) for member, _ in drawn
        )
        self.rule_ = LotteryRule(
            tuple(members), tuple(weight for _, weight in drawn), RowLottery.of(rows.X, self.seed_)
        )

        # A flexible model can meet any bound on its own training rows, so each member is fitted again on folds.
        # The copies of a resampled row share its fold.
        folds, accepted = assign_folds(rows.cells, _FOLDS, self.seed_)[used], np.zeros(len(y))
        for member, weight in tracked(drawn, "Checking the lottery on unseen rows", len(drawn)):
            is_trained = isinstance(member, _Oracle)
            accepted += weight * (trainer.out_of_fold(member.answer_, folds) if is_trained else member.constant)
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


@dataclass(frozen=True, eq=False)
class _Answer:
    """A model trained on one of Fairlearn's relabellings, with its decisions on the training rows."""

    targets: Bools
    weights: Floats
    model: Model | bool
    decisions: Bools


@dataclass(eq=False)
class _Trainer:
    learner: Learner
    X: Any
    seed: int
    max_fits: int
    show_done: Callable[[int], None]
    n_fits: int = 0
    latest: _Answer | None = None

    def answer(self, targets: Bools, weights: Floats) -> _Answer:
        """Past `max_fits` it repeats itself. Fairlearn then sees no gain, and ends with its best lottery so far."""
        if self.latest is None or self.n_fits < self.max_fits:
            everyone = np.arange(len(targets))
            self.latest = _Answer(targets, weights, *self._learn(targets, weights, everyone, everyone))
            self.n_fits += 1
            self.show_done(self.n_fits)
        return self.latest

    def out_of_fold(self, answer: _Answer, folds: Ints) -> Bools:
        decided = np.empty(len(folds), dtype=bool)
        for fold in np.unique(folds):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            decided[test] = self._learn(answer.targets, answer.weights, train, test)[1]
        return decided

    def _learn(self, targets: Bools, weights: Floats, train: Ints, test: Ints) -> tuple[Model | bool, Bools]:
        if targets[train].all() or not targets[train].any():
            return bool(targets[train].any()), np.full(len(test), targets[train].any())
        model = self.learner.fit(take_rows(self.X, train), targets[train], seed=self.seed, weights=weights[train])
        return model, model.decide(take_rows(self.X, test))


class _Oracle:
    """What Fairlearn trains. It only ever asks about the training rows, so those decisions are made once."""

    def __init__(self, answer: Callable[[Bools, Floats], _Answer]) -> None:
        self._answer = answer

    def __sklearn_clone__(self) -> "_Oracle":
        return _Oracle(self._answer)  # a deep copy would copy the rows, and lose count of the fits

    def fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        self.answer_ = self._answer(np.asarray(y) == 1, np.asarray(sample_weight, dtype=float))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.answer_.decisions.astype(int)
