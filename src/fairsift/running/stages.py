"""The stages in order: train, audit, select, mitigate, explain and scan."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import joblib

from fairsift.common.progress import working
from fairsift.data.dataset import Dataset
from fairsift.detection import HiringAudit, audit_outcomes
from fairsift.detection.scanning import scan_rows
from fairsift.detection.watch import Watch
from fairsift.reporting.report import DataSummary
from fairsift.running.mitigating import mitigate
from fairsift.running.report import RunReport
from fairsift.running.settings import RunSettings
from fairsift.running.training import Training

Cache = dict[str, Training]


def run_dataset(
    dataset: Dataset, estimator: Any, settings: RunSettings, *, prefit: bool = False, cache: Cache | None = None
) -> RunReport:
    """The runs of a sweep often differ only in a later stage. Given one `cache`, they share the models."""
    training = training_for(dataset, estimator, settings, prefit=prefit, cache=cache)
    report = RunReport("run", f"{dataset.name}, {training.model_name}", gate=settings.gate)
    _audit(report, training, settings)
    if settings.method:
        with _timed(report, "selection"):
            selection = training.select(settings.method, settings.selected_metrics, report.audit)
        report.add(Watch(report.audit, report.audit.gaps, selection.clusters))
    report.model, gated = training.plain_model(), report.audit
    outcomes = training.outcomes
    if settings.mitigation:
        with _timed(report, "mitigation"):
            comparison = mitigate(settings.mitigation, training, report.audit, settings.auditing)
        report.add(comparison)
        if comparison.shipped:
            report.model, report.saved = comparison.shipped.model, comparison.saved
            if settings.gate.on == "mitigated":
                effect = comparison.effects[comparison.saved]
                gated, outcomes = effect.fixed, replace(effect.outcomes, y_pred=effect.decided)
    report.judge(gated, outcomes)
    _explain(report, training, settings)
    if settings.method:
        report.add(replace(selection, audited_watch=report.watch))
    _scan(report, training, settings)
    report.notes += training.notes
    return report


def audit_model(dataset: Dataset, model: Any, settings: RunSettings) -> RunReport:
    """Audit and explain a fitted model on every row."""
    training = Training(dataset, model, settings.test_size, settings.seed, settings.n_jobs, prefit=True)
    report = RunReport("audit", f"{dataset.name}, {training.model_name}", gate=settings.gate, saved=None)
    _audit(report, training, replace(settings, method=None))
    report.judge(report.audit, training.outcomes)
    report.add(HiringAudit(report.audit, dropped_rows=dataset.preparation.dropped_rows))
    _explain(report, training, settings)
    _scan(report, training, settings)
    report.notes += training.notes
    return report


def training_for(
    dataset: Dataset, estimator: Any, settings: RunSettings, *, prefit: bool = False, cache: Cache | None = None
) -> Training:
    arguments = (settings.test_size, settings.seed, settings.n_jobs)
    if cache is None or prefit:
        return Training(dataset, estimator, *arguments, prefit=prefit)
    beside_rows = [getattr(dataset, name) for name in ("name", "preparation", "controls", "time", "every", "baseline")]
    key = joblib.hash(
        (dataset.fingerprint(), beside_rows, [a.unknown for a in dataset.attributes], estimator, arguments)
    )
    if key not in cache:
        cache.clear()  # only the latest, so that a long sweep's memory stays flat
        cache[key] = Training(dataset, estimator, *arguments)
    return cache[key]


def _audit(report: RunReport, training: Training, settings: RunSettings) -> None:
    data, unseen = training.dataset, training.unseen
    report.data = DataSummary(data.name, data.fingerprint(), len(data.y), len(unseen.y), data.preparation, data.outcome)
    with _timed(report, "training"):
        outcomes = training.outcomes
    with _timed(report, "audit"), working("Auditing"):
        report.add(audit_outcomes(outcomes, settings.auditing, features=unseen.features if settings.scan else None))


def _explain(report: RunReport, training: Training, settings: RunSettings) -> None:
    if settings.explain:
        with _timed(report, "explanation"), working("Explaining"):
            report.add(training.explain(settings.explain, report.audit))


def _scan(report: RunReport, training: Training, settings: RunSettings) -> None:
    if settings.scan:
        data, decided = training.dataset, (training.unseen.features, training.outcomes)
        with _timed(report, "scan"), working("Scanning for bias and proxies"):
            arguments = (data.features, data.y, data.attributes, data.scan_rules, decided, settings.seed)
            report.add(training.once("scan", lambda: scan_rows(*arguments)))


@contextmanager
def _timed(report: RunReport, stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    report.seconds[stage] = time.perf_counter() - started
