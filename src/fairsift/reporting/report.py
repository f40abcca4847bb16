"""Everything that one command found. The page, the terminal summary, result.json and MLflow all read this."""

from dataclasses import dataclass, field
from typing import Any

from fairsift.data.dataset import Preparation
from fairsift.detection import Breach, Finding
from fairsift.errors import amount
from fairsift.results import Result


@dataclass(frozen=True)
class DataSummary:
    name: str
    fingerprint: str
    rows_used: int
    rows_audited: int
    preparation: Preparation


@dataclass
class Report:
    command: str
    title: str
    # By name: audit, selection, mitigation, explanation, scan, tuning, comparison.
    results: dict[str, Any] = field(default_factory=dict)
    data: DataSummary | None = None
    findings: list[Finding] = field(default_factory=list)  # beyond the audit's own
    gate: dict[str, tuple[float, float]] = field(default_factory=dict)
    gate_on: str = "plain"
    breaches: list[Breach] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    # Filled in as the report is published.
    invocation: str = ""
    config: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    run_id: str | None = None
    model_uri: str | None = None
    folder: str = ""
    problems: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        lead: Result = self.results.get("selection") or next(iter(self.results.values()))
        return lead.verdict

    @property
    def verdicts(self) -> dict[str, str]:
        """The answers that a decision maker needs, by question."""
        return {result.section.question: result.verdict for result in self.results.values()}

    @property
    def gate_verdict(self) -> str | None:
        if not self.gate:
            return None
        subject = f"the {self.gate_on} model" if "mitigation" in self.results else "the decisions"
        outcome = f"Failed, with {amount(len(self.breaches), 'value')} out of bounds" if self.breaches else "Passed"
        return f"{outcome}, for {subject}, on {', '.join(self.gate)}."

    @property
    def data_notes(self) -> list[str]:
        return [*(self.data.preparation.notes if self.data else ()), *self.notes]
