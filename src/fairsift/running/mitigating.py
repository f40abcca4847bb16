"""The mitigation stage of a run."""

import copy
import inspect
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairsift.common.arrays import Bools
from fairsift.common.progress import tracked
from fairsift.data.dataset import Dataset
from fairsift.detection import Audit, AuditSettings, audit_outcomes
from fairsift.errors import InputError, check_keys, listing, suggestion
from fairsift.files.header import find_column
from fairsift.files.spec import as_list
from fairsift.fixing.aim import Aim, choose_aim
from fairsift.fixing.attempt import Attempt
from fairsift.fixing.comparison import Comparison
from fairsift.fixing.effect import Effect
from fairsift.metrics import METRICS
from fairsift.metrics.bounds import parse_bounds
from fairsift.mitigation import MITIGATORS
from fairsift.mitigation.base import Mitigator
from fairsift.mitigation.scoring import PostProcessor
from fairsift.running.training import Training, outcomes_of
from fairsift.saving.fair_model import FairModel

Config = Mapping[str, Any]
Constraints = dict[str, tuple[float, float]]
_SHARED_KEYS = ("name", "constraints", "attributes")
_SET_BY_THE_RUN = {"estimator", "constraints", "prefit", "cv", "pos_label", "reference", "random_state", "n_jobs"}


@dataclass(frozen=True)
class Plan:
    methods: dict[str, Config]  # each method's own settings
    constraints: Constraints  # empty for the default
    attributes: list[str]  # empty for all
    is_named: bool  # the user asked for this one method, and so gets its model whatever it does

    @classmethod
    def of(cls, values: Config) -> "Plan | None":
        name = values.get("name")
        if name == "none":
            return None
        is_named, name = name in MITIGATORS, "thresholds" if name == "search" else name
        if name not in (*MITIGATORS, "all"):
            raise InputError(f"mitigation.name is {name!r}. {suggestion(name, MITIGATORS)}")
        if name == "all":
            check_keys(values, [*_SHARED_KEYS, *MITIGATORS], "mitigation")
            methods = {method: values.get(method, {}) for method in MITIGATORS}
        else:
            methods = {name: {key: value for key, value in values.items() if key not in _SHARED_KEYS}}
        for method, own in methods.items():
            known = [key for key in inspect.signature(MITIGATORS[method]).parameters if key not in _SET_BY_THE_RUN]
            check_keys(own, known, f"mitigation.{method}" if name == "all" else "mitigation")
        constraints = parse_bounds(values.get("constraints"), "mitigation.constraints", METRICS)
        return cls(methods, constraints, as_list(values.get("attributes")), is_named)

    def narrowed(self, rows: Dataset) -> Dataset:
        """The rows with only the attributes to mitigate against."""
        names = [attribute.name for attribute in rows.attributes]
        wanted = [find_column(name, names, "mitigation.attributes") for name in self.attributes] or names
        kept = [names.index(name) for name in wanted]
        return replace(
            rows, rules=tuple(rows.rules[at] for at in kept), attributes=tuple(rows.attributes[at] for at in kept)
        )


def mitigate(plan: Plan, training: Training, audit: Audit, settings: AuditSettings) -> Comparison:
    """`audit` is the plain model's, and says what to aim at."""
    named = [attribute.name for attribute in plan.narrowed(training.dataset).attributes] if plan.attributes else []
    aim = choose_aim(audit, training.outcomes, settings, plan.constraints, named)
    if aim.gap is None and len(plan.methods) == 1 and not plan.is_named:
        return Comparison(audit, (), aim)
    if not plan.is_named:
        plan = replace(plan, attributes=list(aim.attributes))
    notes = []
    train = plan.narrowed(training.train)
    if exposed := [attribute.name for attribute in train.attributes if attribute.name in train.feature_names]:
        notes.append(
            f"The features include {listing(exposed)}, so every method uses a person's group in its decisions. "
            "Set dataset.keep_sensitive=false to change that."
        )
    settings = replace(settings, metrics=[*audit.audited, *aim.constraints])
    plain = audit_outcomes(training.test_outcomes, settings)
    attempts = []
    for method, own in tracked(plan.methods.items(), "Mitigating", len(plan.methods)):
        own = {**own, "constraints": aim.constraints} if method == "thresholds" and not own.get("worst_pair") else own
        try:
            attempts.append(_attempt(method, own, plan, training, settings, plain, aim))
        except Exception as error:  # one method's failure must not lose the others
            if len(plan.methods) == 1:
                raise
            needs_sensitive = MITIGATORS[method].needs_sensitive_features
            cause = f"{type(error).__name__}: {error}"
            attempts.append(Attempt(method, method, needs_sensitive, feasible=False, error=cause))
    return Comparison(plain, tuple(attempts), aim, plan.is_named, tuple(notes), bool(exposed))


def fit_mitigator(method: str, settings: Config, plan: Plan, training: Training) -> Mitigator:
    kind, rows = MITIGATORS[method], plan.narrowed(training.train)
    arguments = {**settings, "reference": rows.references, "random_state": training.seed}
    if "estimator" in inspect.signature(kind).parameters:
        arguments["estimator"] = training.held_out if issubclass(kind, PostProcessor) else training.learner
    with warnings.catch_warnings(action="ignore"):  # what a mitigator warns of is in its notes
        return kind(**arguments).fit(rows.X, rows.y, sensitive_features=rows.sensitive, sample_weight=rows.weights)


def decide(mitigator: Mitigator, plan: Plan, rows: Dataset) -> Bools:
    return mitigator.predict(rows.X, sensitive_features=plan.narrowed(rows).sensitive)


def _attempt(
    method: str, own: Config, plan: Plan, training: Training, settings: AuditSettings, plain: Audit, aim: Aim
) -> Attempt:
    started, test = time.perf_counter(), training.test
    mitigator = fit_mitigator(method, own, plan, training)
    seconds = time.perf_counter() - started
    scores = mitigator.favorable_score(test.X, sensitive_features=plan.narrowed(test).sensitive)
    decided = decide(mitigator, plan, test)
    audit = audit_outcomes(outcomes_of(test, decided, scores), settings)
    frontier = mitigator.frontier_.drop(columns="thresholds") if method == "thresholds" else None
    shipped = copy.copy(mitigator)
    if isinstance(shipped, PostProcessor):
        shipped.estimator = None  # it holds every training row's score, and deciding needs only `scorer_`
    return Attempt(
        method,
        method,
        mitigator.needs_sensitive_features,
        Effect(plain, audit, aim, training.test_outcomes, decided),
        FairModel.of(shipped, plan.narrowed(training.train)),
        mitigator.feasible_,
        tuple(mitigator.notes_),
        seconds=seconds,
        frontier=frontier,
        thresholds=getattr(mitigator, "thresholds_", None),
    )
