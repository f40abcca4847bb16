"""The settings of the whole job. The library and the command both take their defaults from here."""

from dataclasses import dataclass, field, replace

from fairsift.detection import AuditSettings, Gate
from fairsift.errors import InputError
from fairsift.explanation import ExplainSettings
from fairsift.metrics import Metric, MetricChoice, resolve_metrics
from fairsift.running.plan import Plan
from fairsift.selection import METHODS, Method


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """A stage that is None is switched off."""

    test_size: float = 0.3
    seed: int = 0
    n_jobs: int | None = None
    metrics: MetricChoice | None = None  # None is the standard set, with the selection method's own
    audit: AuditSettings = field(default_factory=AuditSettings)  # its metrics and seed are those above
    scan: bool = True
    method: Method | None = METHODS["robust"]
    mitigation: Plan | None = field(default_factory=lambda: Plan.of({"name": "search"}))
    explain: ExplainSettings | None = field(default_factory=ExplainSettings)
    gate: Gate = field(default_factory=Gate)

    def __post_init__(self) -> None:
        self.gate.parsed(resolve_metrics(self.auditing.metrics))  # a bad gate is refused before any work
        if self.gate.on == "mitigated" and self.mitigation is None:
            raise InputError("audit.gate_on is mitigated, but mitigation is none. Choose a mitigation.")

    @property
    def selected_metrics(self) -> tuple[Metric, ...]:
        return self.method.metrics(self.metrics) if self.method else ()

    @property
    def auditing(self) -> AuditSettings:
        metrics = self.metrics or (*resolve_metrics("standard"), *self.selected_metrics)
        return replace(self.audit, metrics=metrics, seed=self.seed)
