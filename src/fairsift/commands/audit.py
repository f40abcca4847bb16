"""`fairsift audit`: decisions that are already in a file, or those of a saved model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from fairsift.commands.job import Job
from fairsift.commands.registering import Candidate
from fairsift.commands.schema import checked
from fairsift.commands.settings import FOR_PREDICTIONS, AuditOptions, DataConfig
from fairsift.common.progress import working
from fairsift.common.text import without_passwords
from fairsift.detection import Gate
from fairsift.errors import InputError
from fairsift.files import read_predictions
from fairsift.reporting.report import Report
from fairsift.running.decisions import audit_predictions

if TYPE_CHECKING:
    from fairsift.running.settings import RunSettings


@dataclass(frozen=True, kw_only=True)
class Config(DataConfig):
    explain: Mapping[str, Any]  # checked only if there is a model, since its libraries are slow to import
    model_uri: str | None = None
    audit: AuditOptions = AuditOptions()
    gate: Mapping[str, Any] = field(default_factory=dict)

    def checked_gate(self, on: str | None = None) -> Gate:
        gate = Gate(self.gate, self.audit.gate_rule, on or self.audit.gate_on)
        gate.parsed()
        return gate

    def run_settings(self, gate_on: str | None = None, **stages: Any) -> "RunSettings":
        from fairsift.explanation import ExplainSettings
        from fairsift.running.settings import RunSettings

        is_explained = self.explain.get("method") != "none"
        return RunSettings(
            seed=self.seed,
            n_jobs=self.engine.n_jobs,
            metrics=self.metrics,
            audit=self.audit,
            scan=self.audit.scan,
            explain=checked(ExplainSettings, self.explain, "explain.") if is_explained else None,
            gate=self.checked_gate(gate_on),
            **stages,
        )


def audit(config: Config, job: Job) -> Report:
    if config.audit.gate_on != "plain":
        job.refuse("audit.gate_on", because="an audit mitigates nothing")
    if config.model_uri:
        return _audit_model(config, job, config.model_uri)
    if config.audit.baseline:
        raise InputError(
            "audit.baseline compares two models, so give model_uri too. For decisions in a file, add the baseline's "
            "with `fairsift predict`, and name that column in dataset.baseline."
        )
    if config.explain.get("method") != "none":
        job.refuse("explain", because="only a model can be explained, and there is no model_uri")
    settings = replace(config.audit, metrics=config.metrics or AuditOptions.metrics, seed=config.seed)
    gate = config.checked_gate()

    def work() -> Report:
        with working("Reading"):
            read = read_predictions(config.dataset, config.seed, with_features=settings.scan)
        return audit_predictions(read, settings, gate, scan=settings.scan)

    return job.publish(config, work)


def _audit_model(config: Config, job: Job, uri: str) -> Report:
    from fairsift.commands.given_model import load_rows
    from fairsift.running.stages import audit_model

    job.refuse(*FOR_PREDICTIONS, "dataset.prediction", "dataset.score", because="model_uri's model makes the decisions")
    settings = config.run_settings(method=None, mitigation=None)
    if config.tracking.register and not uri.startswith(("runs:/", "models:/")):
        raise InputError("tracking.register needs a model_uri in MLflow (runs:/ or models:/). Log the model first.")
    job.record.tags["model"] = without_passwords(uri)
    job.record.name = f"audit {job.dataset_name(config)}, {without_passwords(uri)}"
    return job.publish(
        config,
        lambda: audit_model(*load_rows(config.dataset, uri, config.audit.baseline), settings),
        lambda report: Candidate(uri, report.audit.record().metrics, report.audit.verdict),
    )
