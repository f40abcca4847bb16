"""The mitigation stage of a run."""

import inspect
from dataclasses import replace

from fairsift.common.progress import tracked, working
from fairsift.data.values import as_table
from fairsift.detection import Audit, AuditSettings
from fairsift.errors import listing
from fairsift.fixing.aim import Aim, choose_aim
from fairsift.fixing.choice import Choice
from fairsift.fixing.comparison import Comparison
from fairsift.fixing.drivers import sensitive_places
from fairsift.fixing.effect import Bench
from fairsift.metrics import IMPACT_RATIO
from fairsift.metrics.fairness import PARITY
from fairsift.mitigation import MITIGATORS
from fairsift.running.methods import try_method
from fairsift.running.plan import ALL, SEARCH, Config, Plan
from fairsift.running.searching import search
from fairsift.running.training import Training


def mitigate(plan: Plan, training: Training, audit: Audit, settings: AuditSettings) -> Comparison:
    """`audit` is the plain model's, and says what to aim at."""
    named = [attribute.name for attribute in plan.narrowed(training.dataset).attributes] if plan.attributes else []
    aim = choose_aim(audit, training.outcomes, settings, plan.constraints, named, _asked_metrics(plan))
    columns = as_table(training.dataset.X).columns
    exposed = tuple(columns[place] for place in sensitive_places(training.dataset))
    if plan.name == SEARCH and aim.gap is None:
        return Comparison(audit, (), aim, exposed=exposed)
    if not plan.is_named:
        plan = replace(plan, attributes=list(aim.attributes))
    aimed_at = [name for name in aim.limits if name != IMPACT_RATIO.name]
    settings = replace(settings, metrics=[*audit.audited, *map(audit.metric, aimed_at)])
    bench = Bench(training.test_outcomes, settings, aim)
    if plan.name == SEARCH:
        with working("Searching for a fairer model"):
            return replace(search(plan, training, bench), exposed=exposed)

    methods = {method: _with_constraints(method, given, plan, aim) for method, given in plan.methods.items()}
    choice = _choose(methods, plan, training, bench) if plan.name == ALL and aim.gap else None
    attempts = [
        try_method(*method, plan, training, bench) for method in tracked(methods.items(), "Mitigating", len(methods))
    ]
    notes = []
    if exposed and plan.allow_sensitive:
        notes.append(
            f"The features include {listing(exposed)}, so every method uses a person's group in its decisions. "
            "Set dataset.keep_sensitive=false to change that."
        )
    return Comparison(bench.plain, tuple(attempts), aim, plan.is_named, tuple(notes), exposed, choice)


def _asked_metrics(plan: Plan) -> list[str]:
    """What a named method's own settings make it aim at."""
    if not plan.is_named:
        return []
    kind = MITIGATORS[plan.name]
    estimator = [None] if "estimator" in inspect.signature(kind).parameters else []
    mitigator = kind(*estimator, **plan.methods[plan.name])
    mitigator._check_settings()
    return mitigator.aims() or [PARITY]


def _with_constraints(method: str, settings: Config, plan: Plan, aim: Aim) -> Config:
    """A named method that is given none keeps its own default, as in the library."""
    takes_them = "constraints" in inspect.signature(MITIGATORS[method]).parameters
    is_bounded = plan.constraints or not (plan.is_named or settings.get("worst_pair"))
    return {**settings, "constraints": aim.constraints} if takes_them and is_bounded else settings


def _choose(methods: dict[str, Config], plan: Plan, training: Training, bench: Bench) -> Choice:
    """Each method is fitted on some of the training rows, and judged on the rest."""
    inner = training.inner()
    inner_bench = bench.for_trials(inner.test_outcomes)
    trials = [
        try_method(*method, plan, inner, inner_bench) for method in tracked(methods.items(), "Choosing", len(methods))
    ]
    unsaved = tuple(replace(trial, model=None) for trial in trials)
    return Choice(inner_bench.plain, bench.aim, unsaved, takes_simplest=False, allow_sensitive=plan.allow_sensitive)
