"""`fairsift run`: load, train, audit, select, mitigate and explain."""

from fairsift.commands import settings
from fairsift.commands.settings import AuditOptions, Config, section
from fairsift.detection import Gate
from fairsift.explanation import ExplainSettings
from fairsift.reporting.report import Report
from fairsift.running import stages
from fairsift.running.mitigating import Plan
from fairsift.running.settings import RunSettings
from fairsift.running.training import Training
from fairsift.selection import Method

_latest: stages.Cache = {}


def run(config: Config) -> Report:
    options = section(AuditOptions, config["audit"], "audit")
    method = None if config["method"].get("name") == "none" else section(Method, config["method"], "method")
    is_explained = config["explain"].get("method") != "none"
    run_settings = RunSettings(
        test_size=config["test_size"],
        seed=settings.seed_of(config),
        n_jobs=config["engine"].get("n_jobs"),
        metrics=config["metrics"],
        audit=options.settings("standard", 0),
        scan=options.scan,
        method=method,
        mitigation=Plan.of(config["mitigation"]),
        explain=section(ExplainSettings, config["explain"], "explain") if is_explained else None,
        gate=Gate(config["gate"], on=options.gate_on),
    )
    dataset = settings.load_dataset(config["dataset"])
    report = stages.run_dataset(dataset, settings.build_estimator(config["model"]), run_settings, cache=_latest)
    report.title = f"{dataset.name}, {settings.model_name(config)}"
    return report


def training_for(config: Config) -> Training:
    dataset, estimator = settings.load_dataset(config["dataset"]), settings.build_estimator(config["model"])
    return Training(dataset, estimator, config["test_size"], settings.seed_of(config), config["engine"].get("n_jobs"))
