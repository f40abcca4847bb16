"""An audit's figures under their MLflow names, which docs/tracking.md lists."""

from collections.abc import Mapping

from fairsift.detection.measured import Measured
from fairsift.detection.worst import WorstGap
from fairsift.tracking.record import key

# The tables hold every figure. MLflow's own list gets those worth sorting by, as it slows down with more.
_GROUP_RATES = ("selection_rate", "true_positive_rate", "false_positive_rate", "accuracy")
_MOST_GROUPS = 50


def logged_metrics(audit: Measured, worst: Mapping[str, WorstGap]) -> dict[str, float]:
    groups = audit.groups[audit.groups["attribute"].isin(audit.attributes)].nlargest(_MOST_GROUPS, "n")
    metrics = {key("evaluation", name): value for name, value in audit.overall.items()}
    for name, gap in worst.items():
        metrics |= {key("gap", name): gap.size, key("worst", name): gap.value}
    for row in audit.metrics.merge(groups[["attribute", "group"]]).itertuples():
        metrics[key("fairness", row.metric, row.attribute, row.group)] = row.value
    for group in groups.to_dict("records"):
        for rate in group.keys() & _GROUP_RATES:
            metrics[key("evaluation", rate, group["attribute"], group["group"])] = group[rate]
    return metrics | {"undefined_values": audit.metrics["value"].isna().sum()}
