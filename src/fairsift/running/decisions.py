"""The report on decisions that are already made. It needs no model, and so no modelling library."""

import hashlib

import numpy as np

from fairsift.common.progress import working
from fairsift.detection import Audit, AuditSettings, Gate, HiringAudit, audit_outcomes
from fairsift.detection.scanning import scan_rows
from fairsift.files import Predictions
from fairsift.reporting.report import DataSummary, Report


def audit_predictions(read: Predictions, settings: AuditSettings, gate: Gate, *, scan: bool = True) -> Report:
    outcomes = read.outcomes
    features = read.features if scan else None  # with keep_sensitive, some are read all the same
    with working("Auditing"):
        audit = audit_outcomes(outcomes, settings, features=features, scored=read.scored)
    rows = int(audit.counts[0].rows.sum())
    data = DataSummary(read.name, _fingerprint(audit), rows, rows, read.preparation, read.meaning)
    report = Report("audit", read.name, data=data, gate=gate)
    report.add(audit)
    report.judge(audit, outcomes)
    # A streamed file's scores are a sample, and a hiring audit counts everyone.
    bases = () if read.scored is outcomes else ("decisions",)
    report.add(HiringAudit(audit, bases, read.preparation.dropped_rows))
    if features is not None and not features.columns.empty:
        y = outcomes.y_pred if outcomes.y_true is None else outcomes.y_true
        with working("Scanning for bias and proxies"):
            report.add(
                scan_rows(features, y, outcomes.attributes, read.scan_rules, (features, outcomes), settings.seed)
            )
    return report


def _fingerprint(audit: Audit) -> str:
    """Of the counts, so it is the same however the file was saved or read."""
    counts = np.concatenate([attribute.counts for attribute in audit.counts]).astype("<f4")
    return hashlib.sha256(repr([a.groups for a in audit.counts]).encode() + counts.tobytes()).hexdigest()[:16]
