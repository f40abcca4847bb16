"""`fairsift.audit`: every group's rates and gaps, with intervals."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.seeds import as_seed
from fairsift.data.groups import Attribute, require_two_groups
from fairsift.data.outcomes import Outcomes, backwards_auc, encode_outcomes
from fairsift.data.values import as_table
from fairsift.detection.consistency import measure_consistency
from fairsift.detection.counting import count_groups, with_intersections
from fairsift.detection.probing.arguments import Extras, encode_baseline
from fairsift.detection.probing.followed import followed_metrics
from fairsift.detection.probing.probes import Probes
from fairsift.detection.result import Audit
from fairsift.detection.scores import measure_scores
from fairsift.detection.tables import (
    EVALUATION_COLUMNS,
    METRIC_COLUMNS,
    OVERALL,
    Resampler,
    evaluation_names,
    group_table,
)
from fairsift.errors import InputError
from fairsift.metrics import IMPACT_RATIO, METRICS, MetricChoice, resolve_metrics
from fairsift.metrics.bounds import Bounds, parse_bounds

_MOST_RESAMPLES = 1_000_000


@dataclass(frozen=True)
class AuditSettings:
    metrics: MetricChoice = "standard"
    intersections: bool = True
    confidence: float = 0.95
    n_resamples: int = 1000
    tolerance: Mapping[str, Any] | None = None
    seed: int = 0
    fail_on_alarm: bool | str = False  # whether an alarm is a breach. "latest": only while it is still on

    def __post_init__(self) -> None:
        object.__setattr__(self, "metrics", resolve_metrics(self.metrics))
        _ = self.tolerances  # which refuses bad ones
        if not isinstance(self.confidence, float) or not 0.5 < self.confidence < 1:
            raise InputError(f"confidence is {self.confidence!r}. Give a share above 0.5 and below 1, such as 0.95.")
        if not isinstance(self.n_resamples, int) or not 100 <= self.n_resamples <= _MOST_RESAMPLES:
            raise InputError(
                f"n_resamples is {self.n_resamples!r}. Give a whole number from 100 to {_MOST_RESAMPLES:,}."
            )
        if self.fail_on_alarm not in (True, False, "latest"):
            raise InputError(f"fail_on_alarm is {self.fail_on_alarm!r}. Give true, false or latest.")

    @property
    def tolerances(self) -> Bounds:
        known = METRICS | {metric.name: metric for metric in resolve_metrics(self.metrics)}
        ranges = {name: metric.tolerance for name, metric in known.items()}
        ranges |= parse_bounds(self.tolerance, "tolerance", known)
        for name, (low, high) in ranges.items():
            if not low <= known[name].ideal <= high:
                raise InputError(
                    f"tolerance for {name} is [{low:g}, {high:g}]. It must hold {known[name].ideal:g}, which is fair."
                )
        return ranges | {IMPACT_RATIO.name: (ranges["disparate_impact"][0], np.inf)}


def audit(
    y_true: Any,
    y_pred: Any = None,
    *,
    sensitive_features: Any,
    pos_label: Any = None,
    reference: Any = None,
    sample_weight: Any = None,
    y_score: Any = None,
    lower_is_favorable: bool | None = None,
    counts: Any = None,
    unknown: Any = None,
    controls: Any = None,
    time: Any = None,
    every: str | None = None,
    fail_on_alarm: bool | str = False,
    baseline: Any = None,
    X: Any = None,
    metrics: MetricChoice = "standard",
    intersections: bool = True,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    tolerance: Mapping[str, Any] | None = None,
    random_state: Any = 0,
) -> Audit:
    """Compare every group's decisions with the reference group's.

    Args:
        y_true: The true outcomes, or None to get only the metrics that need none. With `time`, rows may lack
            one: they count towards the selection rates of their windows.
        y_pred: The decisions, in the same two labels. With None, a score better than the median counts as accepted.
        sensitive_features: Each row's group. A DataFrame or dict gives several attributes.
        pos_label: The favourable label. Required unless the labels are 0/1 or true/false.
        reference: The group to compare with, or a list or dict of them. By default the largest.
        sample_weight: Sampling weights. Their unit does not matter.
        y_score: Scores, higher for the favourable label. Adds ROC-AUC, impact ratios for scores, and `cut_offs`.
        lower_is_favorable: Whether the scores run the other way, as risk scores do. Scores that clearly rank the
            unfavourable rows first are refused until this is True or False.
        counts: How many people each row stands for. The result is that of a row for each person.
        unknown: Values that mean "group not known", or a dict of them by attribute. Plain words such as
            "Not disclosed" need no listing. Such groups are shown, but never judged.
        controls: A table of legitimate factors, categories or numbers. Adds `adjusted`.
        time: Each row's date, or the number or name of its window. Adds `over_time`.
        every: For dates, the length of a window: "day" (the default), "week", "month", "quarter" or "year".
        fail_on_alarm: Whether `breaches` lists the alarms too. With "latest", only those that are still on.
        baseline: The decisions of a model that this one must be no less fair than. Adds `baseline`.
        X: The features. Adds consistency.
        metrics: "standard", "published", or a list of metric names and `Metric`s.
        intersections: Whether to audit combinations of the attributes too.
        confidence: The level of the intervals.
        n_resamples: The number of draws behind each interval.
        tolerance: Ranges that count as fair, by metric, in place of -0.1 to 0.1 and 0.8 to 1.25.
        random_state: The seed of the draws.

    Returns:
        An `Audit`.

    Example:
        >>> import fairsift
        >>> audit = fairsift.audit(None, [1, 0, 1, 0], sensitive_features=list("aabb"), counts=[600, 400, 400, 600])
        >>> audit.headline.worse_off, audit.watch
        ('b', ['disparate_impact'])
    """
    seed = as_seed(random_state)
    settings = AuditSettings(metrics, intersections, confidence, n_resamples, tolerance, seed, fail_on_alarm)
    if time is None and fail_on_alarm:
        raise InputError("fail_on_alarm is set, but time is not. Give each row's date as time.")
    extras = Extras.of(controls, time, every, y_true, y_pred, y_score, sensitive_features)
    if counts is not None and X is not None:
        raise InputError("X is for consistency, which needs a row for each person. Leave out either X or counts.")
    outcomes = encode_outcomes(
        extras.y_true,
        y_pred,
        sensitive_features,
        pos_label=pos_label,
        reference=reference,
        unknown=unknown,
        sample_weight=sample_weight,
        counts=counts,
        y_score=y_score,
        lower_is_favorable=bool(lower_is_favorable),
        X=X,
    )
    if baseline is not None:
        outcomes = replace(outcomes, baseline=encode_baseline(baseline, y_pred, outcomes.labels, counts))
    outcomes, features = extras.added_to(outcomes, counts, None if X is None else as_table(X))
    if lower_is_favorable is None and (auc := backwards_auc(outcomes)) is not None:
        raise InputError(
            f"y_score ranks the unfavourable rows first (ROC-AUC {auc:.2f}). If a low score is good, as with a risk, "
            "set lower_is_favorable=True. Otherwise check pos_label, or set lower_is_favorable=False to go on."
        )
    result = audit_outcomes(outcomes, settings, features=features)
    _ = result.monitoring  # which refuses a bad time
    return result


def audit_outcomes(
    outcomes: Outcomes,
    settings: AuditSettings,
    *,
    features: pd.DataFrame | None = None,
    scored: Outcomes | None = None,
) -> Audit:
    """Audit encoded rows. `scored` stands in for them where scores are needed, if they are a tally."""
    require_two_groups(outcomes.attributes)
    has_labels, tolerances = outcomes.y_true is not None, settings.tolerances
    probes = Probes.of(outcomes, scored, followed_metrics(resolve_metrics(settings.metrics), tolerances))
    metrics = [metric for metric in resolve_metrics(settings.metrics) if has_labels or not metric.needs_labels]
    if not metrics:
        raise InputError("Every metric asked for needs the true outcomes. Give them, or ask for 'standard'.")

    def attributes_of(rows: Outcomes) -> list[Attribute]:
        return with_intersections(rows) if settings.intersections else list(rows.attributes)

    counted = [count_groups(outcomes, attribute) for attribute in attributes_of(outcomes)]
    sums = {part: getattr(counted[0], part).sum(axis=0, keepdims=True) for part in ("rows", "counts", "squares")}
    overall = replace(counted[0], name=OVERALL, groups=(OVERALL,), reference=0, unknown=(), **sums)

    resampler = Resampler(settings.confidence, settings.n_resamples, settings.seed)
    fairness, evaluation = [], []
    for attribute in (overall, *counted):
        gaps, rates = resampler.records(attribute, metrics, evaluation_names(has_labels), tolerances)
        fairness += gaps
        evaluation += rates

    scored = probes.scored
    scores = None if scored is None else measure_scores(scored, attributes_of(scored), settings.confidence)
    consistency = None
    if features is not None and not features.columns.empty:
        consistency = measure_consistency(features, outcomes.y_pred, outcomes.weights, settings.seed)
    return Audit(
        groups=group_table(counted, has_labels),
        metrics=pd.DataFrame(fairness, columns=METRIC_COLUMNS),
        evaluation=pd.DataFrame(evaluation + (scores.auc if scores else []), columns=EVALUATION_COLUMNS),
        counts=tuple(counted),
        labels=outcomes.labels,
        has_labels=has_labels,
        is_weighted=outcomes.weights is not None,
        audited=tuple(metrics),
        resampler=resampler,
        tolerances=tolerances,
        scores=scores,
        consistency=consistency,
        probes=probes,
        fail_on_alarm=settings.fail_on_alarm,
    )
