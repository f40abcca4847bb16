"""`fairsift audit`: decisions that are already in a file."""

import hashlib

import numpy as np

from fairsift.commands import settings
from fairsift.commands.settings import AuditOptions, Config, section
from fairsift.common.progress import working
from fairsift.detection import Audit, audit_outcomes
from fairsift.detection.scanning import scan_rows
from fairsift.files import read_predictions
from fairsift.reporting.report import DataSummary, Report


def audit(config: Config) -> Report:
    seed, gate = settings.seed_of(config), settings.gate_of(config)
    options = section(AuditOptions, config["audit"], "audit")
    audit_settings = options.settings(config["metrics"] or "standard", seed)
    with working("Reading"):
        read = read_predictions(settings.file_spec(config["dataset"]), seed, with_features=options.scan)
    outcomes = read.outcomes
    features = read.features if options.scan else None  # with keep_sensitive, some are read all the same
    with working("Auditing"):
        result = audit_outcomes(outcomes, audit_settings, features=features, scored=read.scored)
    rows = int(result.counts[0].rows.sum())
    data = DataSummary(read.name, _fingerprint(result), rows, rows, read.preparation)
    report = Report("audit", read.name, {"audit": result}, data, gate=gate, breaches=result.breaches(gate))
    if features is not None and not features.columns.empty:
        y = outcomes.y_pred if outcomes.y_true is None else outcomes.y_true
        with working("Scanning for bias and proxies"):
            report.results["scan"] = scan_rows(
                features, y, outcomes.attributes, read.scan_rules, (features, outcomes), seed
            )
    return report


def _fingerprint(result: Audit) -> str:
    """Of the counts, so it is the same however the file was saved or read."""
    counts = np.concatenate([attribute.counts for attribute in result.counts]).astype("<f4")
    return hashlib.sha256(repr([a.groups for a in result.counts]).encode() + counts.tobytes()).hexdigest()[:16]
