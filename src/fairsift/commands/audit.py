"""`fairsift audit`: decisions that are already in a file."""

from fairsift.commands import settings
from fairsift.commands.settings import AuditOptions, Config, section
from fairsift.common.progress import working
from fairsift.detection import Gate
from fairsift.files import read_predictions
from fairsift.reporting.report import Report
from fairsift.running.decisions import audit_predictions


def audit(config: Config) -> Report:
    seed, gate = settings.seed_of(config), Gate(settings.gate_of(config))
    options = section(AuditOptions, config["audit"], "audit")
    audit_settings = options.settings(config["metrics"] or "standard", seed)
    with working("Reading"):
        read = read_predictions(settings.file_spec(config["dataset"]), seed, with_features=options.scan)
    return audit_predictions(read, audit_settings, gate, scan=options.scan)
