"""The report of the whole job, with its stages and the model to ship."""

import json
from dataclasses import dataclass
from typing import Any

from fairsift.detection import Audit, Scan
from fairsift.explanation import Explanation
from fairsift.fixing.attempt import PLAIN
from fairsift.fixing.comparison import Comparison
from fairsift.reporting.report import Report
from fairsift.results import plain
from fairsift.saving.fair_model import FairModel
from fairsift.selection import Selection
from fairsift.tracking.record import CLUSTERS_TAG, Record


@dataclass(repr=False, eq=False)
class RunReport(Report):
    """What `fairsift.run` found. A stage that was switched off is None.

    Attributes:
        audit: The `Audit` of the plain model.
        watch: The names of the metrics to watch.
        selection: The `Selection` that clustered the metrics.
        mitigation: The `Comparison` of fixes.
        explanation: The `Explanation` of the plain model.
        scan: The `Scan` of the data.
        model: The recommended model, or else the plain one. Its `predict` takes rows like those of `X`.
        saved: The name of the method that made `model`. "none" is the plain model.
        breaches: Where the gate failed.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> import fairsift
        >>> from fairsift.data.demo import demo_table
        >>> df = demo_table(1000)
        >>> X, y = df[["income", "credit_score"]], df["decision"] == "approved"
        >>> report = fairsift.run(LogisticRegression(), X, y, sensitive_features=df["sex"], mitigation=None)
        >>> report.saved, len(report.model.predict(X))
        ('none', 1000)
    """

    model: FairModel | None = None
    saved: str | None = PLAIN  # None once a command has declined to write the model

    @property
    def audit(self) -> Audit:
        return self.results["audit"]

    @property
    def watch(self) -> list[str]:
        return self.results["stories"].names

    @property
    def selection(self) -> Selection | None:
        return self.results.get("selection")

    @property
    def mitigation(self) -> Comparison | None:
        return self.results.get("mitigation")

    @property
    def explanation(self) -> Explanation | None:
        return self.results.get("explanation")

    @property
    def scan(self) -> Scan | None:
        return self.results.get("scan")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"saved": self.saved}

    def record(self) -> Record:
        record = super().record()
        if self.selection:
            # `compare` reads the clusters from a tag, which comes with a search, so it need fetch no artifact.
            record.tags[CLUSTERS_TAG] = json.dumps(plain(_members_and_distances(self.selection, self.audit)))
        return record


def _members_and_distances(selection: Selection, audit: Audit) -> dict[str, dict[str, list[float]]]:
    rows = audit.metrics[audit.metrics["attribute"].isin(audit.attributes)]
    values = rows.pivot(index=["attribute", "group"], columns="metric", values="value")
    clusters: dict[str, dict[str, list[float]]] = {name: {} for name in selection.clusters}
    for row in selection.members.itertuples():
        distance = values[row.representative] - values[row.member]
        offset = audit.metric(row.representative).ideal - audit.metric(row.member).ideal
        figures = (row.correlation, distance.abs().mean(), (distance - offset).abs().mean())
        clusters[row.representative][row.member] = [round(float(figure), 9) for figure in figures]
    return clusters
