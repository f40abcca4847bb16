"""Which metrics to mitigate against, when the user names none."""

from collections.abc import Mapping, Sequence

from fairsift.detection import Audit
from fairsift.detection.findings import SMALL_GROUP
from fairsift.detection.tables import FAILING, FAILS
from fairsift.metrics import METRICS
from fairsift.metrics.sets import fame

DEFAULT_AIM = "statistical_parity_difference"
# Thresholds fitted to the very edge of the tolerance would miss it on new rows half the time.
_SHARE_OF_TOLERANCE = 0.5


def default_constraints(audit: Audit, clusters: Mapping[str, Sequence[str]]) -> dict[str, tuple[float, float]]:
    """Bounds on the representative of every cluster that breaches the tolerance, the best known first.

    A breach is a value beyond the tolerance whose interval excludes the ideal, in a group of 30 rows or more.
    Bounding a representative that is doing better than its members would change little. So if a member
    clearly fails and it does not, or it does not breach at all, the best-known such member stands in for it.
    With no breach, or no clusters, statistical parity is bounded.
    """
    rows = audit.metrics.merge(audit.groups[["attribute", "group", "n"]])
    rows = rows[rows["status"].isin(FAILING) & (rows["n"] >= SMALL_GROUP)]
    breached = {row.metric for row in rows.itertuples() if not row.low <= METRICS[row.metric].ideal <= row.high}
    clear = breached & set(rows.loc[rows["status"] == FAILS, "metric"])
    names = []
    for owner, members in clusters.items():
        cluster = [owner, *members]
        if worst := [name for name in cluster if name in clear] or [name for name in cluster if name in breached]:
            names.append(owner if owner in worst else max(worst, key=fame))
    names.sort(key=fame, reverse=True)
    return tightened(names or [DEFAULT_AIM], audit.tolerances)


def tightened(names: Sequence[str], tolerances: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    bounds = {}
    for name in names:
        ideal = METRICS[name].ideal
        low, high = (round(ideal + _SHARE_OF_TOLERANCE * (edge - ideal), 12) for edge in tolerances[name])
        bounds[name] = (low, high)
    return bounds
