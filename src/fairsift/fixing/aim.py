"""What a fix is meant to achieve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairsift.data.outcomes import Outcomes
from fairsift.detection import Audit, AuditSettings, audit_outcomes
from fairsift.detection.gaps import Gap
from fairsift.metrics import IMPACT_RATIO, METRICS
from fairsift.metrics.bounds import Bounds

PARITY = "statistical_parity_difference"
# A fix that is fitted to the very edge of the tolerance would miss it on new rows half the time.
_SHARE_OF_TOLERANCE = 0.5


@dataclass(frozen=True)
class Aim:
    metric: str  # whose worst gap must shrink
    constraints: Bounds  # for the methods that take bounds
    attributes: tuple[str, ...]  # the sensitive columns to mitigate against
    judged_on: tuple[str, ...]  # those, or an intersection of them
    gap: Gap | None  # the established gap that calls for a fix


def choose_aim(
    audit: Audit, outcomes: Outcomes, settings: AuditSettings, constraints: Bounds, attributes: Sequence[str]
) -> Aim:
    """The headline's gap, unless the user names constraints or attributes."""
    if constraints:
        # The user's bounds say what counts as a gap, and it must still be more than chance.
        ideals = {name: audit.metric(name).ideal for name in constraints}
        ranges = {name: (min(low, ideals[name]), max(high, ideals[name])) for name, (low, high) in constraints.items()}
        metrics = [audit.metric(name) for name in constraints]
        audit = audit_outcomes(replace(outcomes, scores=None), replace(settings, metrics=metrics, tolerance=ranges))
    allowed = set(attributes or audit.attributes)
    gap = next((gap for gap in audit.gaps if allowed.issuperset(_columns(gap))), None)
    if gap is None:
        names = tuple(attributes or audit.attributes)
        constraints = constraints or tightened([PARITY], audit.tolerances)
        return Aim(next(iter(constraints)), constraints, names, names, None)
    # If every group is near enough to the reference, no two are far apart.
    failing = ["disparate_impact" if metric == IMPACT_RATIO else metric.name for metric in gap.metrics]
    if len(failing) > 1 and failing[0] != PARITY:
        failing = failing[:1]  # the others are the same rate's complement, or a ratio of rare errors
    bounded = [name for name in failing if name in METRICS] or [PARITY]
    judged_on = (*attributes, *([gap.attribute.name] if gap.attribute.name not in attributes else []))
    columns = tuple(attributes) or _columns(gap)
    return Aim(gap.metric.name, constraints or tightened(bounded, audit.tolerances), columns, judged_on, gap)


def tightened(names: Sequence[str], tolerances: Bounds) -> Bounds:
    bounds = {}
    for name in names:
        low, high = METRICS[name].ideal + _SHARE_OF_TOLERANCE * (np.array(tolerances[name]) - METRICS[name].ideal)
        bounds[name] = (round(float(low), 12), round(float(high), 12))
    return bounds


def _columns(gap: Gap) -> tuple[str, ...]:
    return gap.attribute.crossed or (gap.attribute.name,)
