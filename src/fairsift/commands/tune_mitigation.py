"""`tune=mitigation`: one mitigator's settings, accuracy against the gap."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from fairsift.commands.job import Job
from fairsift.commands.schema import checked, flattened
from fairsift.commands.settings import as_overrides, build_estimator, fingerprint
from fairsift.commands.tune_config import Config, trained_with
from fairsift.common.arrays import Bools
from fairsift.common.progress import tracked
from fairsift.data.dataset import Dataset
from fairsift.detection.counting import count_groups
from fairsift.detection.findings import SMALL_GROUP
from fairsift.errors import InputError
from fairsift.metrics import EVALUATION, Metric, get_metric
from fairsift.mitigation import MITIGATORS
from fairsift.mitigation.base import Span
from fairsift.reporting.report import DataSummary, Report
from fairsift.running.methods import fit_mitigator
from fairsift.running.plan import Plan
from fairsift.running.training import Training, outcomes_of
from fairsift.tuning.results import MitigationSearch
from fairsift.tuning.studies import Params, open_storage, open_study, search

_WORST_GAP = 1e6  # what the search is told of an undefined gap or a collapsed model


@dataclass(frozen=True)
class MitigationOptions:
    name: str
    metric: str
    objective: str
    n_trials: int
    storage: str

    def __post_init__(self) -> None:
        if self.objective not in ("accuracy", "balanced_accuracy"):
            raise InputError(f"tune.objective is {self.objective!r}. Give accuracy or balanced_accuracy.")
        if self.n_trials < 1:
            raise InputError(f"tune.n_trials is {self.n_trials}. Give 1 or more.")


def tune_mitigation(config: Config, job: Job) -> Report:
    job.refuse("method", "metrics", because="tune=mitigation selects no metrics; tune.metric names its gap")
    chosen = {**config.mitigation, "name": "refit"} if job.choices["mitigation"] == "search" else config.mitigation
    options, plan = checked(MitigationOptions, config.tune, "tune."), Plan.of(chosen)
    if plan is None or not plan.is_named:
        raise InputError("tune=mitigation searches one method. Choose it with, for example, mitigation=lfr.")
    ((method, fixed),), metric = plan.methods.items(), get_metric(options.metric)
    space = {key: _distribution(span) for key, span in MITIGATORS[method].search_space.items()}
    job.refuse(*(f"mitigation.{key}" for key in space), because="the search sets it")
    parameters = inspect.signature(MITIGATORS[method]).parameters
    outer = Training(
        config.dataset.load(), build_estimator(config.model), config.test_size, config.seed, config.engine.n_jobs
    )
    inner = outer.inner()

    def settings_at(params: Params) -> Params:
        """Where a method has no setting `bound`, that is the width of its `constraints`."""
        if "bound" not in params or "bound" in parameters:
            return params
        bounds = [metric.ideal - params["bound"], metric.ideal + params["bound"]]
        objective = {"objective": options.objective} if "objective" in parameters else {}
        rest = {key: value for key, value in params.items() if key != "bound"}
        return {**rest, **objective, "constraints": {metric.name: bounds}}

    def measure(params: Params, training: Training) -> dict[str, float]:
        mitigator = fit_mitigator(method, {**fixed, **settings_at(params)}, plan, training)
        return _figures(plan.narrowed(training.test), mitigator.decide(training.test), metric, options.objective)

    def evaluate(params: Params) -> tuple[list[float], dict[str, Any]]:
        figures = measure(params, inner)
        values = [np.nan_to_num(figures["score"]), np.nan_to_num(figures["gap"], nan=_WORST_GAP)]
        return values, {f"validation_{name}": value for name, value in figures.items()}

    data = outer.dataset
    depends_on = [config.model, chosen, config.test_size, config.seed]
    made_with = trained_with(config.model)
    name = f"mitigation-{fingerprint(data.fingerprint(), depends_on, options.metric, options.objective, made_with)}"
    study = open_study(open_storage(options.storage), name, ["maximize", "minimize"])
    choices = _every_point(MITIGATORS[method].search_space)
    trials = pd.DataFrame(search(study, space, evaluate, choices or options.n_trials, outer.seed))
    trials = trials.astype({"validation_score": float, "validation_gap": float})

    front = _front(trials, metric)
    points = front[list(space)].to_dict("records")
    tested = pd.DataFrame(measure(point, outer) for point in tracked(points, "Testing the front", len(points)))
    front = front.join(tested.add_prefix("test_"))
    front["override"] = [
        as_overrides({"mitigation": method, **dict(flattened(settings_at(p), "mitigation."))}) for p in points
    ]
    plain = _figures(plan.narrowed(outer.test), outer.outcomes.y_pred, metric, options.objective)
    result = MitigationSearch(method, metric.name, options.objective, list(space), trials, front, plain)
    summary = DataSummary(data.name, data.fingerprint(), len(data.y), len(outer.test.y), data.preparation)
    return Report("tune", f"{method} on {data.name}", {"tuning": result}, summary)


def _distribution(span: Span | tuple[str, ...]) -> BaseDistribution:
    if not isinstance(span, Span):
        return CategoricalDistribution(span)
    if isinstance(span.low, int) and isinstance(span.high, int):
        return IntDistribution(span.low, span.high, log=span.log)
    return FloatDistribution(span.low, span.high, log=span.log)


def _every_point(space: Mapping[str, Span | tuple[str, ...]]) -> list[Params]:
    """Of a space that has only choices. None, if it has a range."""
    choices = [() if isinstance(span, Span) else span for span in space.values()]
    return [dict(zip(space, point, strict=True)) for point in product(*choices)]


def _figures(rows: Dataset, decided: Bools, metric: Metric, objective: str) -> dict[str, float]:
    """The objective, and the worst gap among the groups large enough to judge. A constant decision has none."""
    counted = [count_groups(outcomes_of(rows, decided), attribute) for attribute in rows.attributes]
    sizes = np.concatenate([groups.rows[groups.others].sum(axis=1) for groups in counted])
    values = np.concatenate(
        [metric(groups.counts[groups.others], groups.counts[groups.reference]) for groups in counted]
    )
    gap = np.abs(values - metric.ideal)[sizes >= min(SMALL_GROUP, sizes.max())].max()
    score = EVALUATION[objective](counted[0].counts.sum(axis=0))
    return {"score": float(score), "gap": float(gap) if decided.any() and not decided.all() else np.nan}


def _front(trials: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """The trials that no other beats on both counts. The suggestion, too, looks only at validation rows."""
    ordered = trials.dropna().sort_values(["validation_gap", "validation_score"], ascending=[True, False])
    if ordered.empty:
        raise InputError(
            f"In every trial the model collapsed or {metric.name} was undefined. Try another method or metric."
        )
    front = ordered[ordered["validation_score"] > ordered["validation_score"].cummax().shift(fill_value=-1)]
    front = front.reset_index(drop=True)
    # The most accurate within half the tolerance, or else the fairest.
    within = int((front["validation_gap"] <= (metric.ideal - metric.tolerance[0]) / 2).sum())
    return front.assign(suggested=front.index == max(within - 1, 0))
