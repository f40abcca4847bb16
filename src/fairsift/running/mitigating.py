"""The mitigation stage of a run."""

import copy
import inspect
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fairsift import mitigation
from fairsift.commands.settings import Config, check_keys
from fairsift.common.arrays import Bools
from fairsift.common.progress import tracked
from fairsift.data.dataset import Dataset
from fairsift.detection import AuditSettings, audit_outcomes
from fairsift.errors import InputError, listing, suggestion
from fairsift.files.header import find_column
from fairsift.files.spec import as_list
from fairsift.fixing.comparison import Attempt, Comparison
from fairsift.fixing.targets import DEFAULT_AIM, default_constraints, tightened
from fairsift.metrics import METRICS, resolve_metrics
from fairsift.metrics.bounds import parse_bounds
from fairsift.mitigation.base import Mitigator
from fairsift.mitigation.scoring import PostProcessor
from fairsift.mitigation.thresholds import USEFUL_SKILL
from fairsift.models import with_encoding
from fairsift.running.training import Training, outcomes_of
from fairsift.saving.fair_model import FairModel

MITIGATORS: dict[str, type[Mitigator]] = {
    "thresholds": mitigation.FairThresholds,
    "reweighing": mitigation.Reweighing,
    "lfr": mitigation.LearnedFairRepresentation,
    "adversarial": mitigation.AdversarialDebiasing,
    "exponentiated_gradient": mitigation.ExponentiatedGradient,
    "calibrated_odds": mitigation.CalibratedEqualizedOdds,
    "reject_option": mitigation.RejectOption,
}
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


def mitigate(
    plan: Plan, training: Training, settings: AuditSettings, clusters: Mapping[str, Sequence[str]]
) -> Comparison:
    train = plan.narrowed(training.train)
    constraints, notes = plan.constraints, []
    if not constraints and "thresholds" in plan.methods and not plan.methods["thresholds"].get("worst_pair"):
        # Judged on out-of-fold scores, so that the test rows have no say in what is fitted.
        decided = outcomes_of(train, training.held_out.scores > 0.5)
        wanted = default_constraints(audit_outcomes(decided, replace(settings, intersections=False)), clusters)
        constraints = _compatible(wanted, plan, training)
        if conflicting := [name for name in wanted if name not in constraints]:
            notes.append(
                f"Infeasible together with {', '.join(constraints)}, and so not bounded: {', '.join(conflicting)}. "
                "Set mitigation.constraints to choose otherwise."
            )
    aims = constraints or tightened([DEFAULT_AIM], settings.tolerances)
    names = [metric.name for metric in resolve_metrics(settings.metrics)]
    settings = replace(settings, metrics=[*names, *aims])
    if exposed := [attribute.name for attribute in train.attributes if attribute.name in train.feature_names]:
        notes.append(
            f"The features include {listing(exposed)}, so every method uses a person's group in its decisions. "
            "Set dataset.keep_sensitive=false to change that."
        )
    attempts = []
    for method, own in tracked(plan.methods.items(), "Mitigating", len(plan.methods)):
        own = {**own, "constraints": constraints or None} if method == "thresholds" else own
        try:
            attempts.append(_attempt(method, own, plan, training, settings))
        except Exception as error:  # one method's failure must not lose the others
            if len(plan.methods) == 1:
                raise
            needs_sensitive = MITIGATORS[method].needs_sensitive_features
            attempts.append(Attempt(method, needs_sensitive, feasible=False, error=f"{type(error).__name__}: {error}"))
    judged = tuple(attribute.name for attribute in train.attributes)
    plain = audit_outcomes(training.outcomes, settings)
    return Comparison(plain, tuple(attempts), aims, judged, clusters, tuple(notes), bool(exposed), plan.is_named)


def _compatible(wanted: Constraints, plan: Plan, training: Training) -> Constraints:
    """Each bound in turn, if useful thresholds can meet it along with those before it.

    When base rates differ, the metrics that fail can seldom all be fixed, and the compromise nearest to
    all of them usually fixes none.
    """
    kept: Constraints = {}
    for name, bounds in wanted.items():
        settings = {**plan.methods["thresholds"], "constraints": kept | {name: bounds}}
        trial = fit_mitigator("thresholds", settings, plan, training)
        if trial.feasible_ and trial.skill_ >= USEFUL_SKILL:
            kept[name] = bounds
    return kept or dict(list(wanted.items())[:1])


def fit_mitigator(method: str, settings: Config, plan: Plan, training: Training) -> Mitigator:
    kind, rows = MITIGATORS[method], plan.narrowed(training.train)
    arguments = {**settings, "reference": rows.references, "random_state": training.seed}
    if "estimator" in inspect.signature(kind).parameters:
        arguments["estimator"] = (
            training.held_out if issubclass(kind, PostProcessor) else with_encoding(training.estimator)
        )
    with warnings.catch_warnings(action="ignore"):  # what a mitigator warns of is in its notes
        return kind(**arguments).fit(
            rows.features, rows.y, sensitive_features=rows.sensitive, sample_weight=rows.weights
        )


def decide(mitigator: Mitigator, plan: Plan, rows: Dataset) -> Bools:
    return mitigator.predict(rows.features, sensitive_features=plan.narrowed(rows).sensitive)


def _attempt(method: str, own: Config, plan: Plan, training: Training, settings: AuditSettings) -> Attempt:
    started, test = time.perf_counter(), training.test
    mitigator = fit_mitigator(method, own, plan, training)
    seconds = time.perf_counter() - started
    scores = mitigator.favorable_score(test.features, sensitive_features=plan.narrowed(test).sensitive)
    audit = audit_outcomes(outcomes_of(test, decide(mitigator, plan, test), scores), settings)
    frontier = mitigator.frontier_.drop(columns="thresholds") if method == "thresholds" else None
    shipped = copy.copy(mitigator)
    if isinstance(shipped, PostProcessor):
        shipped.estimator = None  # it holds every training row's score, and deciding needs only `scorer_`
    return Attempt(
        method,
        mitigator.needs_sensitive_features,
        audit,
        FairModel.of(shipped, plan.narrowed(training.train)),
        mitigator.feasible_,
        tuple(mitigator.notes_),
        seconds=seconds,
        frontier=frontier,
        thresholds=getattr(mitigator, "thresholds_", None),
    )
