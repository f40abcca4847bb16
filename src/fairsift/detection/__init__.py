"""Is the model unfair, and to whom: the audit, the bias scan, impact ratios and the gate."""

from fairsift.detection.auditing import AuditSettings, audit, audit_outcomes
from fairsift.detection.findings import Finding
from fairsift.detection.gate import Breach, Gate
from fairsift.detection.hiring import HiringAudit
from fairsift.detection.probing.subgroups import Subgroups, subgroups
from fairsift.detection.result import Audit
from fairsift.detection.scanning import Scan, scan

__all__ = [
    "Audit",
    "AuditSettings",
    "Breach",
    "Finding",
    "Gate",
    "HiringAudit",
    "Scan",
    "Subgroups",
    "audit",
    "audit_outcomes",
    "scan",
    "subgroups",
]
