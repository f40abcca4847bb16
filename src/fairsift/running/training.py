"""One data set, split and model: what a run's stages share, each part computed once."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from sklearn.frozen import FrozenEstimator

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.progress import working
from fairsift.common.text import cause_of
from fairsift.data.dataset import Dataset
from fairsift.data.outcomes import Outcomes
from fairsift.data.splits import cells_of, split_rows
from fairsift.detection import Audit
from fairsift.errors import InputError
from fairsift.explanation import ExplainSettings, Explanation, explain_rows
from fairsift.metrics import Metric
from fairsift.mitigation.rules import MeanScore
from fairsift.mitigation.scoring import HeldOutScores, cross_fit
from fairsift.models import Learner, Model
from fairsift.saving.fair_model import FairModel
from fairsift.selection import METHODS, Method, Selection
from fairsift.selection.context import Context
from fairsift.selection.selecting import select_from_counts, select_in

T = TypeVar("T")
_VALIDATION_SHARE = 0.3
_UNSEEN_ROWS = "The model was given as fitted. These figures hold only if it was not trained on these rows."


class Training:
    def __init__(
        self, dataset: Dataset, estimator: Any, test_size: float, seed: int, n_jobs: int | None, *, prefit: bool = False
    ) -> None:
        self.dataset, self.estimator, self.seed, self.n_jobs, self.prefit = dataset, estimator, seed, n_jobs, prefit
        self._test_size = test_size
        self.notes = [_UNSEEN_ROWS] if prefit else []
        self._memo: dict[str, Any] = {}

    @cached_property
    def split(self) -> tuple[Ints, Ints]:
        data = self.dataset
        split = split_rows(cells_of(data.y, data.attributes), self._test_size, self.seed)
        if data.weights is not None and not all(data.weights[rows].any() for rows in split):
            raise InputError("Every training row, or every test row, has a weight of 0. Give more rows with a weight.")
        return split

    @cached_property
    def train(self) -> Dataset:
        return self.dataset.take(self.split[0])

    @cached_property
    def test(self) -> Dataset:
        return self.dataset.take(self.split[1])

    @property
    def unseen(self) -> Dataset:
        """The rows that the plain model was not trained on."""
        return self.dataset if self.prefit else self.test

    @property
    def model_name(self) -> str:
        return type(self.estimator).__name__

    @cached_property
    def learner(self) -> Learner:
        """Fits further copies of the model. A table that fairsift typed is raw, and a library user's own is not."""
        data = self.dataset
        return Learner.of(self.estimator, data.X, data.labels, is_raw=data.given_input is None and not self.prefit)

    @property
    def can_refit(self) -> bool:
        return not self.prefit or (
            hasattr(self.estimator, "get_params") and not isinstance(self.estimator, FrozenEstimator)
        )

    @cached_property
    def model(self) -> Model:
        """The plain model."""
        if self.prefit:
            return Model.of(self.estimator, self.dataset.labels)
        with working("Training the model"), self._fitting():
            return self.learner.fit(self.train.X, self.train.y, seed=self.seed, weights=self.train.weights)

    @cached_property
    def outcomes(self) -> Outcomes:
        """The plain model's decisions on the rows that it did not see."""
        return outcomes_of(self.unseen, *self.model.decide_and_score(self.unseen.X))

    @cached_property
    def test_outcomes(self) -> Outcomes:
        if not self.prefit:
            return self.outcomes
        rows, scores = self.split[1], self.outcomes.scores
        return outcomes_of(self.test, self.outcomes.y_pred[rows], None if scores is None else scores[rows])

    def inner(self) -> "Training":
        """The training rows, split again, so that a choice can be made without the test rows."""
        return Training(self.train, self.estimator, _VALIDATION_SHARE, self.seed, self.n_jobs, prefit=self.prefit)

    def plain_model(self) -> FairModel:
        return FairModel.of(self.model, self.train)

    def context(self) -> Context:
        data = self.dataset
        return Context(self.learner, data.X, data.y, data.attributes, self.split, data.weights)

    def select(self, method: Method, metrics: tuple[Metric, ...], audit: Audit) -> Selection:
        if method.samples_models and not self.can_refit:
            method = replace(METHODS["counts"], pinned=method.pinned)
        if not method.samples_models:
            return select_from_counts([audit.attribute(name) for name in audit.attributes], method, metrics, self.seed)
        return select_in(self.context(), method, metrics, self.seed, self.n_jobs)

    def explain(self, settings: ExplainSettings, audit: Audit) -> Explanation:
        data, among = self.dataset, None if self.prefit else self.split[1]
        arguments = (self.model, data.X, data.attributes, data.weights, settings, self.seed)
        result = self.once(repr(settings), lambda: explain_rows(*arguments, among=among, row_numbers=data.row_numbers))
        headline = audit.gaps[:1]
        return replace(result, focus=tuple((gap.attribute.name, gap.attribute.groups[gap.group]) for gap in headline))

    def once(self, key: str, compute: Callable[[], T]) -> T:
        """For later stages' results that the runs of a sweep can share."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    @cached_property
    def held_out(self) -> HeldOutScores:
        """The training rows' scores, each from a model that did not see the row."""
        rows = self.train
        if self.prefit:
            return HeldOutScores(MeanScore((self.model,), (1.0,)), self.model.score(rows.X))
        cells = cells_of(rows.y, rows.attributes)
        with self._fitting():
            return cross_fit(
                self.learner, rows.X, rows.y, cells, rows.weights, n_folds=5, seed=self.seed, n_jobs=self.n_jobs
            )

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(record=True, action="default") as caught:
                yield
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the user's model may fail in any way
            raise InputError(f"The model could not be trained ({cause_of(error)}). Check its settings.") from error
        texts = (f"While training: {str(found.message).strip().splitlines()[0]}" for found in caught or ())
        self.notes = list(dict.fromkeys([*self.notes, *texts]))


def build_context(
    datasets: dict[str, Dataset], estimators: dict[str, Any], test_size: float, seed: int, names: tuple[str, str]
) -> Context:
    """The context of one named data set and model, just as a run with that seed would make it."""
    return Training(datasets[names[0]], estimators[names[1]], test_size, seed, n_jobs=1).context()


def outcomes_of(rows: Dataset, decided: Bools, scores: Floats | None = None) -> Outcomes:
    return Outcomes(
        y_true=rows.y,
        y_pred=decided,
        attributes=rows.attributes,
        labels=rows.labels,
        scores=scores,
        weights=rows.weights,
        baseline=rows.baseline,
        controls=rows.controls,
        time=rows.time,
        every=rows.every,
    )
