"""`fairsift run`: the whole job, and the model that it saves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairsift.commands import audit
from fairsift.commands.compare import CompareOptions
from fairsift.commands.folder import check_folder
from fairsift.commands.given_model import load_rows
from fairsift.commands.job import Job
from fairsift.commands.registering import Candidate
from fairsift.commands.settings import FOR_PREDICTIONS, build_estimator, fingerprint
from fairsift.common.text import without_passwords
from fairsift.detection import Audit
from fairsift.errors import InputError
from fairsift.reporting.report import Report
from fairsift.running.plan import Plan
from fairsift.running.report import RunReport
from fairsift.running.settings import RunSettings
from fairsift.running.stages import run_dataset
from fairsift.saving import FairModel, model_files
from fairsift.selection import Method
from fairsift.tracking.record import Record


@dataclass(frozen=True, kw_only=True)
class Config(audit.Config):
    model: Mapping[str, Any]
    method: Method | None
    mitigation: Mapping[str, Any]
    test_size: float = RunSettings.test_size
    compare: CompareOptions = CompareOptions()


def run(config: Config, job: Job) -> Report:
    plan = Plan.of(config.mitigation)
    gate_on = "mitigated" if plan and config.tracking.register else None  # what is registered is what is judged
    if gate_on and config.audit.gate_on != gate_on:
        job.refuse("audit.gate_on", because="with tracking.register the gate judges the model that is saved")
    settings = config.run_settings(gate_on, test_size=config.test_size, method=config.method, mitigation=plan)
    _refuse_unused(config, job)
    estimator = None if config.model_uri else build_estimator(config.model)
    if config.tracking.log_model:
        check_folder(job.folder, ["model/[!.]*.*", "model/MLmodel"])
    _name_run(config, job)

    def work() -> RunReport:
        dataset, fitted = load_rows(config.dataset, config.model_uri, config.audit.baseline)
        if config.model_uri:
            report = run_dataset(dataset, fitted, settings, prefit=True)
        else:
            report = run_dataset(dataset, estimator, settings, cache=job.cache)
            report.title = f"{dataset.name}, {job.record.tags['model']}"
        _save_models(report, job, config.tracking.log_model)
        return report

    return job.publish(config, work, lambda _: Candidate(None, job.record.model_metrics, job.record.model_description))


def _refuse_unused(config: Config, job: Job) -> None:
    job.refuse(*FOR_PREDICTIONS, because="it is for `fairsift audit`")
    if config.model_uri:
        job.refuse("model", because="model_uri gives the model")
        if Path(config.model_uri).expanduser().resolve() == (job.folder / "model").resolve():
            raise InputError(f"This run would replace its own model_uri, in {job.folder}. Set another output_dir.")
    if job.cache is None or not config.compare.after_multirun:
        job.refuse("compare.dataset", "compare.model", "compare.method", because="no comparison follows this run")


def _name_run(config: Config, job: Job) -> None:
    model, target = job.choices["model"], str(config.model.get("_target_"))
    if config.model_uri:
        model = without_passwords(config.model_uri)
    elif model == "xgboost" and not target.startswith("xgboost"):  # the default's class was replaced
        model = target.rpartition(".")[2]
    method, mitigation = (str(job.values[group].get("name", job.choices[group])) for group in ("method", "mitigation"))
    selecting = (job.values["method"], config.metrics, config.test_size)
    job.record.name = f"{job.dataset_name(config)}-{model}-{method}-{mitigation}-seed{config.seed}"
    job.record.tags |= {
        "model": model,
        "method": method,
        "mitigation": mitigation,
        "model_settings": fingerprint(model if config.model_uri else config.model),
        "method_settings": fingerprint(*selecting),
        "mitigation_settings": fingerprint(config.mitigation, config.audit.tolerance or {}, *selecting),
    }


def _save_models(report: RunReport, job: Job, log_model: bool | str) -> None:
    """The run gets the model to ship, and each method's nested run gets that method's."""

    def files(name: str | None, model: FairModel | None) -> dict[str, bytes]:
        if model is not None and log_model == "auto" and model.holds_training_rows():
            name = "plain" if name == "none" else name
            note = f"The {name} model holds training rows, so it is saved only with tracking.log_model=true."
            report.notes += [] if note in report.notes else [note]
            return {}
        return model_files(model) if model is not None and log_model else {}

    job.record.model_files = files(report.saved, report.model)
    _describe_model(
        job.record, report.mitigation.audits[report.saved] if report.mitigation and report.saved else report.audit
    )
    report.saved = report.saved if job.record.model_files else None
    record = report.record()
    inherited = {tag: (job.record.tags | record.tags)[tag] for tag in ("dataset", "model", "seed", "data_fingerprint")}
    for child, attempt in zip(record.children, report.mitigation.attempts if report.mitigation else (), strict=False):
        child.tags |= inherited
        child.model_files = files(attempt.method, attempt.model)
        if child.model_files and report.mitigation:
            _describe_model(child, report.mitigation.audits[attempt.method])
        job.record.children.append(child)


def _describe_model(record: Record, audit: Audit) -> None:
    metrics = audit.record().metrics.items()
    record.model_description = audit.verdict
    record.model_metrics = {name: value for name, value in metrics if re.fullmatch(r"(gap|evaluation)/[^/]+", name)}
