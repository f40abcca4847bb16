"""Fitting one mitigator within a run, and judging it."""

import inspect
import time
import warnings
from dataclasses import dataclass, replace
from typing import Any

from fairsift.common.arrays import Bools, Floats
from fairsift.data.dataset import Dataset
from fairsift.errors import InputError
from fairsift.fixing.attempt import Attempt
from fairsift.fixing.drivers import sensitive_places
from fairsift.fixing.effect import Bench
from fairsift.mitigation import MITIGATORS, FairThresholds
from fairsift.mitigation.base import Mitigator
from fairsift.mitigation.blind_columns import Blinding
from fairsift.mitigation.scoring import PostProcessor
from fairsift.running.plan import Config, Plan
from fairsift.running.training import Training
from fairsift.saving.fair_model import FairModel

CANNOT_REFIT = "The model was given as fitted, and cannot be trained again. Give its unfitted estimator."


@dataclass(frozen=True)
class Fitted:
    mitigator: Mitigator
    plan: Plan
    blinding: Blinding | None = None

    def decide(self, rows: Dataset) -> Bools:
        decided = self.mitigator.predict(self._features(rows), sensitive_features=self._groups(rows))
        return decided.astype(bool)

    def score(self, rows: Dataset) -> Floats:
        return self.mitigator.favorable_score(self._features(rows), sensitive_features=self._groups(rows))

    def attempt(self, training: Training, bench: Bench, seconds: float = 0.0) -> Attempt:
        """`bench` has the test rows of `training`."""
        mitigator, test = self.mitigator, training.test
        has_frontier = isinstance(mitigator, FairThresholds)
        return Attempt(
            mitigator.name,
            mitigator.title,
            mitigator.needs_sensitive_features,
            bench.judge(self.decide(test), None if bench.outcomes.scores is None else self.score(test)),
            model_to_ship(mitigator, self.plan.narrowed(training.train), self.blinding),
            mitigator.feasible_,
            tuple(mitigator.notes_),
            seconds=seconds,
            frontier=mitigator.frontier_.drop(columns="thresholds") if has_frontier else None,
            thresholds=mitigator.thresholds_ if has_frontier else None,
            dropped=self.blinding.dropped if self.blinding else (),
        )

    def _features(self, rows: Dataset) -> Any:
        return self.blinding(rows.X) if self.blinding else rows.X

    def _groups(self, rows: Dataset) -> Any:
        return {attribute.name: attribute.values() for attribute in self.plan.narrowed(rows).attributes}


def fit_mitigator(method: str, settings: Config, plan: Plan, training: Training) -> Fitted:
    kind, blinding = MITIGATORS[method], None
    parameters = inspect.signature(kind).parameters
    arguments = {**settings, **({"n_jobs": training.n_jobs} if "n_jobs" in parameters else {})}
    if issubclass(kind, PostProcessor):
        arguments["estimator"] = training.held_out
    elif "estimator" in parameters:
        if not training.can_refit:
            raise InputError(CANNOT_REFIT)
        arguments["estimator"] = training.learner
    if not (plan.allow_sensitive or kind.needs_sensitive_features) and (places := sensitive_places(training.train)):
        blinding = Blinding.of(training.train.X, places, training.learner if "estimator" in arguments else None)
    return fit_on(training.train, kind(**arguments, random_state=training.seed), plan, blinding)


def fit_on(rows: Dataset, mitigator: Mitigator, plan: Plan, blinding: Blinding | None = None) -> Fitted:
    fitted = Fitted(mitigator.set_params(reference=plan.narrowed(rows).references), plan, blinding)
    with warnings.catch_warnings(action="ignore"):  # what a mitigator warns of is in its notes
        groups = fitted._groups(rows)
        mitigator.fit(fitted._features(rows), rows.y, sensitive_features=groups, sample_weight=rows.weights)
    return fitted


def try_method(method: str, settings: Config, plan: Plan, training: Training, bench: Bench) -> Attempt:
    started = time.perf_counter()
    try:
        return fit_mitigator(method, settings, plan, training).attempt(training, bench, time.perf_counter() - started)
    except Exception as error:  # one method's failure must not lose the others
        if plan.is_named:
            raise
        kind = MITIGATORS[method]
        return Attempt.failed(method, kind.title, kind.needs_sensitive_features, error)


def model_to_ship(fitted: Any, rows: Dataset, blinding: Blinding | None) -> FairModel:
    if blinding is None or not blinding.dropped:
        return FairModel.of(fitted, rows)
    model = FairModel.of(fitted, rows, columns=blinding.kept)
    return replace(model, rule=blinding.around(model.rule))
