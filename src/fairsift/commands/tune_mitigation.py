"""`tune=mitigation`: one mitigator's settings, accuracy against the gap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from fairsift.commands.job import Job, versions
from fairsift.commands.schema import checked, flattened
from fairsift.commands.settings import as_overrides, build_estimator, fingerprint
from fairsift.commands.tune import Config
from fairsift.common.arrays import Bools
from fairsift.common.progress import tracked
from fairsift.data.dataset import Dataset
from fairsift.detection.counting import count_groups
from fairsift.detection.findings import SMALL_GROUP
from fairsift.errors import InputError
from fairsift.metrics import EVALUATION, Metric, get_metric
from fairsift.reporting.report import DataSummary, Report
from fairsift.running.mitigating import Plan, decide, fit_mitigator
from fairsift.running.training import Training, outcomes_of
from fairsift.tuning.results import MitigationSearch
from fairsift.tuning.studies import Params, open_storage, open_study, search

_SPACES: dict[str, dict[str, BaseDistribution]] = {
    "thresholds": {"bound": FloatDistribution(0.005, 0.5, log=True)},
    "reweighing": {"strength": FloatDistribution(0, 3)},
    "lfr": {"n_prototypes": IntDistribution(4, 30, log=True), "parity_weight": FloatDistribution(0.03, 10, log=True)},
    "adversarial": {
        "alpha": FloatDistribution(0.1, 30, log=True),
        "weight_decay": FloatDistribution(1e-4, 0.05, log=True),
    },
    "exponentiated_gradient": {"bound": FloatDistribution(0.005, 0.3, log=True)},
    "calibrated_odds": {"cost": CategoricalDistribution(["weighted", "fnr", "fpr"])},
    "reject_option": {"tolerance": FloatDistribution(0, 0.4)},
}
_VALIDATION_SHARE = 0.3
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
    chosen = {**config.mitigation, "name": "thresholds"} if job.choices["mitigation"] == "search" else config.mitigation
    options, plan = checked(MitigationOptions, config.tune, "tune."), Plan.of(chosen)
    if plan is None or len(plan.methods) > 1:
        raise InputError("tune=mitigation searches one method. Choose it with, for example, mitigation=lfr.")
    ((method, fixed),), metric = plan.methods.items(), get_metric(options.metric)
    outer = Training(
        config.dataset.load(), build_estimator(config.model), config.test_size, config.seed, config.engine.n_jobs
    )
    inner = Training(outer.train, outer.estimator, _VALIDATION_SHARE, outer.seed, outer.n_jobs)

    def own_settings(params: Params) -> Params:
        if method != "thresholds":
            return params
        bounds = [metric.ideal - params["bound"], metric.ideal + params["bound"]]
        return {"objective": options.objective, "constraints": {metric.name: bounds}}

    def measure(params: Params, training: Training) -> dict[str, float]:
        mitigator = fit_mitigator(method, {**fixed, **own_settings(params)}, plan, training)
        return _figures(plan.narrowed(training.test), decide(mitigator, plan, training.test), metric, options.objective)

    def evaluate(params: Params) -> tuple[list[float], dict[str, Any]]:
        found = measure(params, inner)
        values = [np.nan_to_num(found["score"]), np.nan_to_num(found["gap"], nan=_WORST_GAP)]
        return values, {f"validation_{name}": value for name, value in found.items()}

    data = outer.dataset
    depends_on = [config.model, chosen, config.test_size, config.seed]
    name = f"mitigation-{fingerprint(data.fingerprint(), depends_on, options.metric, options.objective, versions())}"
    study, space = open_study(open_storage(options.storage), name, ["maximize", "minimize"]), _SPACES[method]
    choices = [{key: c} for key, own in space.items() if isinstance(own, CategoricalDistribution) for c in own.choices]
    trials = pd.DataFrame(search(study, space, evaluate, choices or options.n_trials, outer.seed))
    trials = trials.astype({"validation_score": float, "validation_gap": float})

    front = _front(trials, metric)
    points = front[list(space)].to_dict("records")
    tested = pd.DataFrame(measure(point, outer) for point in tracked(points, "Testing the front", len(points)))
    front = front.join(tested.add_prefix("test_"))
    front["override"] = [
        as_overrides({"mitigation": method, **dict(flattened(own_settings(p), "mitigation."))}) for p in points
    ]
    plain = _figures(plan.narrowed(outer.test), outer.outcomes.y_pred, metric, options.objective)
    result = MitigationSearch(method, metric.name, options.objective, list(space), trials, front, plain)
    summary = DataSummary(data.name, data.fingerprint(), len(data.y), len(outer.test.y), data.preparation)
    return Report("tune", f"{method} on {data.name}", {"tuning": result}, summary)


def _figures(rows: Dataset, decided: Bools, metric: Metric, objective: str) -> dict[str, float]:
    """The objective, and the worst gap among the groups large enough to judge. A constant decision has none."""
    counted = [count_groups(outcomes_of(rows, decided), attribute) for attribute in rows.attributes]
    sizes = np.concatenate([own.rows[own.others].sum(axis=1) for own in counted])
    values = np.concatenate([metric(own.counts[own.others], own.counts[own.reference]) for own in counted])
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
