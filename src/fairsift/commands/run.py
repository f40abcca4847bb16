"""`fairsift run`: load, train, audit, select, mitigate and explain."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fairsift.commands import settings
from fairsift.commands.settings import AuditOptions, Config, fingerprint, section
from fairsift.common.progress import working
from fairsift.detection import Audit, audit_outcomes
from fairsift.detection.findings import hidden_failures
from fairsift.detection.scanning import scan_rows
from fairsift.errors import InputError
from fairsift.explanation import ExplainSettings, Explanation, explain_rows
from fairsift.explanation.shapley import Subject
from fairsift.fixing.comparison import Comparison
from fairsift.reporting.report import DataSummary, Report
from fairsift.running.mitigating import Plan, mitigate
from fairsift.running.training import Training
from fairsift.selection import Method
from fairsift.selection.selecting import select_in

# The runs of a sweep often differ only in a later stage, and then share the one before's models.
_latest: dict[str, Training] = {}


def run(config: Config) -> Report:
    seed, gate = settings.seed_of(config), settings.gate_of(config)
    options, plan = section(AuditOptions, config["audit"], "audit"), Plan.of(config["mitigation"])
    method = None if config["method"].get("name") == "none" else section(Method, config["method"], "method")
    explaining = (
        None if config["explain"].get("method") == "none" else section(ExplainSettings, config["explain"], "explain")
    )
    selected = method.metrics(config["metrics"]) if method else ()
    audit_settings = options.settings(config["metrics"] or ["standard", *(metric.name for metric in selected)], seed)
    if options.gate_on == "mitigated" and plan is None:
        raise InputError("audit.gate_on is mitigated, but mitigation is none. Choose a mitigation.")

    report = Report("run", "", gate=gate, gate_on=options.gate_on)
    with _timed(report, "loading"):
        training = training_for(config)
    data, test, results = training.dataset, training.test, report.results
    report.title = f"{data.name}, {settings.model_name(config)}"
    report.data = DataSummary(data.name, data.fingerprint(), len(data.y), len(test.y), data.preparation)

    with _timed(report, "training"):
        outcomes = training.outcomes
    with _timed(report, "audit"), working("Auditing"):
        results["audit"] = audit_outcomes(outcomes, audit_settings, features=test.features if options.scan else None)
    clusters = {}
    if method:
        with _timed(report, "selection"):
            results["selection"] = select_in(training.context(), method, selected, seed, training.n_jobs)
        clusters = results["selection"].clusters
        report.findings = hidden_failures(results["audit"], clusters)
    if plan:
        with _timed(report, "mitigation"):
            results["mitigation"] = mitigate(plan, training, audit_settings, clusters)
    if explaining:
        with _timed(report, "explanation"), working("Explaining"):
            results["explanation"] = _shared(training, repr(explaining), lambda: _explain(training, explaining))
    if options.scan:
        with _timed(report, "scan"), working("Scanning for bias and proxies"):
            arguments = (data.features, data.y, data.attributes, data.scan_rules, (test.features, outcomes), seed)
            results["scan"] = _shared(training, "scan", lambda: scan_rows(*arguments))

    gated = results["audit"] if options.gate_on == "plain" else _shipped_audit(results["mitigation"])
    report.breaches = gated.breaches(gate)
    report.notes += training.warnings
    return report


def training_for(config: Config) -> Training:
    dataset, seed = settings.load_dataset(config["dataset"]), settings.seed_of(config)
    n_jobs = config["engine"].get("n_jobs")
    key = fingerprint(dataset.fingerprint(), config["dataset"], config["model"], config["test_size"], seed, n_jobs)
    if key not in _latest:
        _latest.clear()
        _latest[key] = Training(dataset, settings.build_estimator(config["model"]), config["test_size"], seed, n_jobs)
    return _latest[key]


def _shared(training: Training, key: str, compute: Callable[[], Any]) -> Any:
    if key not in training.memo:
        training.memo[key] = compute()
    return training.memo[key]


def _explain(training: Training, explaining: ExplainSettings) -> Explanation:
    test, numbered = training.test, training.dataset.features.set_axis(training.dataset.row_numbers)
    subject = Subject(training.model, is_turned=False)
    return explain_rows(subject, test.features, test.attributes, test.weights, explaining, training.seed, numbered)


def _shipped_audit(comparison: Comparison) -> Audit:
    """If no mitigated model is worth shipping, the plain one is what the gate must judge."""
    return comparison.shipped.audit if comparison.shipped and comparison.shipped.audit else comparison.plain


@contextmanager
def _timed(report: Report, stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    report.seconds[stage] = time.perf_counter() - started
