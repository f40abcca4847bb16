"""One data set, split and model: what a run's stages share, each part computed once."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fairsift.common.arrays import Bools, Floats
from fairsift.common.progress import working
from fairsift.data.dataset import Dataset
from fairsift.data.outcomes import Outcomes
from fairsift.data.splits import cells_of, split_rows
from fairsift.errors import InputError
from fairsift.models import decisions, favorable_scores, fit_classifier, with_encoding
from fairsift.selection.context import Context

if TYPE_CHECKING:
    from fairsift.mitigation.scoring import HeldOutScores


class Training:
    def __init__(self, dataset: Dataset, estimator: Any, test_size: float, seed: int, n_jobs: int | None) -> None:
        self.dataset, self.estimator, self.seed, self.n_jobs = dataset, estimator, seed, n_jobs
        self.split = split_rows(cells_of(dataset.y, dataset.attributes), test_size, seed)
        self.train, self.test = (dataset.take(rows) for rows in self.split)
        if dataset.weights is not None and not all(dataset.weights[rows].any() for rows in self.split):
            raise InputError("Every training row, or every test row, has a weight of 0. Give more rows with a weight.")
        self.warnings: list[str] = []
        self.memo: dict[Any, Any] = {}  # for later stages' results that the runs of a sweep can share

    def context(self) -> Context:
        data = self.dataset
        return Context(self.estimator, data.features, data.y, data.attributes, self.split, data.weights)

    @cached_property
    def model(self) -> Any:
        """The plain model, trained on all training rows. It takes raw columns."""
        with working("Training the model"), self._fitting():
            rows = self.train
            return fit_classifier(
                with_encoding(self.estimator), rows.features, rows.y, seed=self.seed, weights=rows.weights
            )

    @cached_property
    def outcomes(self) -> Outcomes:
        """The plain model's decisions on the test rows."""
        rows = self.test.features
        return outcomes_of(self.test, decisions(self.model, rows), favorable_scores(self.model, rows))

    @cached_property
    def held_out(self) -> "HeldOutScores":
        from fairsift.mitigation.scoring import cross_fit

        rows, estimator = self.train, with_encoding(self.estimator)
        cells = cells_of(rows.y, rows.attributes)
        with self._fitting():
            return cross_fit(
                estimator, rows.features, rows.y, cells, rows.weights, n_folds=5, seed=self.seed, n_jobs=self.n_jobs
            )

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(record=True, action="default") as caught:
                yield
        except InputError:
            raise
        except (ValueError, TypeError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"The model could not be trained: {cause} Check its settings.") from error
        texts = (f"While training: {str(found.message).strip().splitlines()[0]}" for found in caught or ())
        self.warnings = list(dict.fromkeys([*self.warnings, *texts]))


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
    )
