"""What a fix is meant to achieve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairsift.data.outcomes import Outcomes
from fairsift.detection import Audit, AuditSettings, audit_outcomes
from fairsift.detection.gaps import Gap
from fairsift.metrics import IMPACT_RATIO, METRICS
from fairsift.metrics.bounds import Bounds
from fairsift.metrics.fairness import PARITY

# A fix that is fitted to the very edge of the tolerance would miss it on new rows half the time.
_SHARE_OF_TOLERANCE = 0.5


@dataclass(frozen=True)
class Aim:
    metric: str  # whose worst gap must shrink
    constraints: Bounds  # for the methods that take bounds
    attributes: tuple[str, ...]  # the sensitive columns to mitigate against
    judged_on: tuple[str, ...]  # those, or an intersection of them
    gap: Gap | None  # the established gap that calls for a fix
    limits: Bounds  # what counts as closed: the user's constraints, or else the tolerances
    is_users: bool = False  # whether the user gave the constraints

    @property
    def sides(self) -> tuple[str, ...]:
        """The names of the group that is worse off, and of the other."""
        return tuple(self.gap.attribute.groups[code] for code in self.gap.sides) if self.gap else ()


def choose_aim(
    audit: Audit,
    outcomes: Outcomes,
    settings: AuditSettings,
    constraints: Bounds,
    attributes: Sequence[str],
    metrics: Sequence[str] = (),
) -> Aim:
    """The headline's gap, unless the user names constraints or attributes, or a method that aims at some `metrics`."""
    # The user's bounds say what counts as a gap, and it must still be more than chance.
    ideals = {name: audit.metric(name).ideal for name in constraints}
    ranges = {name: (min(low, ideals[name]), max(high, ideals[name])) for name, (low, high) in constraints.items()}
    asked = list(constraints or metrics)
    if asked:
        looked_at = [*asked, "disparate_impact"] if asked == [PARITY] and not constraints else asked
        tolerance = {**(settings.tolerance or {}), **ranges}
        settings = replace(settings, metrics=[audit.metric(name) for name in looked_at], tolerance=tolerance)
        audit = audit_outcomes(replace(outcomes, scores=None), settings)
    allowed = set(attributes or audit.attributes)
    gap = next((gap for gap in audit.gaps if allowed.issuperset(columns_of(gap))), None)
    if gap is None:
        columns = judged_on = tuple(attributes or audit.attributes)
        bounded = asked or [PARITY]
        metric = bounded[0]
    else:
        columns, metric, bounded = tuple(attributes) or columns_of(gap), gap.metric.name, asked or _to_bound(gap)
        judged_on = tuple(dict.fromkeys([*attributes, gap.attribute.name]))
    limits = {name: audit.tolerances[name] for name in (metric, *bounded)}
    bounds = constraints or tightened(bounded, audit.tolerances)
    return Aim(metric, bounds, columns, judged_on, gap, limits, bool(constraints))


def _to_bound(gap: Gap) -> list[str]:
    # If every group is near enough to the reference, no two are far apart.
    failing = ["disparate_impact" if metric == IMPACT_RATIO else metric.name for metric in gap.metrics]
    if len(failing) > 1 and failing[0] != PARITY:
        failing = failing[:1]  # the others are the same rate's complement, or a ratio of rare errors
    return [name for name in failing if name in METRICS] or [PARITY]


def tightened(names: Sequence[str], tolerances: Bounds) -> Bounds:
    bounds = {}
    for name in names:
        low, high = METRICS[name].ideal + _SHARE_OF_TOLERANCE * (np.array(tolerances[name]) - METRICS[name].ideal)
        bounds[name] = (round(float(low), 12), round(float(high), 12))
    return bounds


def columns_of(gap: Gap) -> tuple[str, ...]:
    return gap.attribute.crossed or (gap.attribute.name,)
