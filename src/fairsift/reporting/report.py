"""Everything that one job found. The page, the terminal summary, result.json and MLflow all read this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairsift.common.formats import RESULT_FORMAT
from fairsift.data.dataset import Preparation
from fairsift.data.outcomes import Outcomes
from fairsift.detection import Audit, Breach, Gate
from fairsift.detection.baseline import Baseline
from fairsift.detection.gate import gate_in_words
from fairsift.detection.probing.monitoring import ALARM_CHECK
from fairsift.results import Result, Section, plain
from fairsift.results.charts import Figures
from fairsift.results.pages import render
from fairsift.results.plain import as_json
from fairsift.tracking.record import Record

RESULT_FILE = "result.json"


@dataclass(frozen=True)
class DataSummary:
    name: str
    fingerprint: str
    rows_used: int
    rows_audited: int
    preparation: Preparation
    outcome: str | None = None  # the favourable outcome, in words


@dataclass(repr=False, eq=False)
class Report(Result):
    command: str
    title: str
    results: dict[str, Any] = field(default_factory=dict)  # each by its section's name, in the page's order
    data: DataSummary | None = None
    gate: Gate = field(default_factory=Gate)
    breaches: list[Breach] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    # Filled in as a command publishes it.
    invocation: str = ""
    config: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    run_id: str | None = None
    model_uri: str | None = None
    folder: str = ""
    problems: list[str] = field(default_factory=list)

    section = Section("report", "Report", None)

    def add(self, result: Result) -> None:
        """With the results that it holds. One of the same name is replaced where it stands."""
        self.results |= {part.section.name: part for part in result.sections()}

    def judge(self, audit: Audit, outcomes: Outcomes) -> None:
        """Put a model through the gate, and beside the baseline if there is one."""
        self.breaches += audit.breaches(self.gate.bounds, self.gate.rule)
        if outcomes.baseline is not None:
            baseline = Baseline(audit, outcomes, outcomes.baseline)
            self.add(baseline)
            self.breaches += baseline.breaches

    def sections(self) -> list[Result]:
        return list(self.results.values())

    @property
    def verdict(self) -> str:
        return self.sections()[0].verdict

    @property
    def verdicts(self) -> dict[str, str]:
        """The answers that a decision maker needs, by question."""
        return {part.section.question: part.verdict for part in self.sections() if part.section.question}

    @property
    def gate_verdict(self) -> str | None:
        checks = [*self.gate.bounds, *(["baseline"] if "baseline" in self.results else [])]
        checks += [ALARM_CHECK] if "over_time" in self.results and self.results["audit"].fail_on_alarm else []
        if not checks and not self.breaches:
            return None
        subject = f"the {self.gate.on} model" if "mitigation" in self.results else "the decisions"
        return gate_in_words(checks, self.breaches, subject)

    @property
    def data_notes(self) -> list[str]:
        return [*(self.data.preparation.notes if self.data else ()), *self.notes]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {f"{part.section.name}_{name}": rows for part in self.sections() for name, rows in part.tables().items()}

    def draw(self) -> Figures:
        for part in self.sections():
            yield from ((f"{part.section.name}_{name}", figure) for name, figure in part.figures().items())

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json, which docs/tracking.md describes."""
        record: dict[str, Any] = {
            "format_version": RESULT_FORMAT,
            "run_id": self.run_id,
            "command": self.command,
            "invocation": self.invocation,
            "verdicts": self.verdicts,
        }
        if self.data:
            record["data"] = {name: value for name, value in vars(self.data).items() if name != "preparation"}
            record["data"] |= vars(self.data.preparation)
        if "audit" in self.results:
            record |= {"selection": None, "mitigation": [], "mitigation_comparison": None, "model_uri": self.model_uri}
            gate = {"bounds": self.gate.bounds, "on": self.gate.on, "rule": self.gate.rule}
            outcome = {"passed": not self.breaches, "breaches": self.breaches}
            record["gate"] = gate | outcome if self.gate_verdict else None
        for part in self.sections():
            record |= part.entries()
        last = {"notes": self.notes, "seconds": self.seconds, "config": self.config, "versions": self.versions}
        return plain(record | last)

    def files(self, also_listed: Sequence[str] = ()) -> dict[str, bytes]:
        """By name, with result.json first. It lists the others, and those of the command's own making."""
        files = {"report.html": self._page().encode(), "config.json": as_json(self.config)}
        for part in self.sections():
            files |= part.table_files() | part.figure_files()
        return {RESULT_FILE: as_json(self.to_dict() | {"files": [*files, *also_listed]}), **files}

    def record(self) -> Record:
        record = super().whole_record()
        record.name = self.title
        record.description += f"\n\n{self.gate_verdict}" if self.gate_verdict else ""
        record.tags |= {f"version.{name}": number for name, number in self.versions.items()}
        record.metrics |= {f"seconds/{stage}": seconds for stage, seconds in self.seconds.items()}
        if self.data:
            record.tags["data_fingerprint"] = self.data.fingerprint
            record.metrics["rows"] = self.data.rows_used
        if self.gate_verdict:
            record.tags["gate"] = "failed" if self.breaches else "passed"
        return record

    def whole_record(self) -> Record:
        return self.record()

    def _page(self) -> str:
        return render("reporting/report.html", report=self, title=self.title, results=self.sections())
