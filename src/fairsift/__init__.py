"""Audit a binary classifier, sift its fairness metrics, explain the gap and mitigate it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairsift.errors import InputError

if TYPE_CHECKING:
    from fairsift import mitigation as mitigation
    from fairsift.detection import HiringAudit, audit, scan, subgroups
    from fairsift.explanation import explain
    from fairsift.metrics import Metric
    from fairsift.releasing.scoring import scorer
    from fairsift.running.running import run
    from fairsift.saving import log_model
    from fairsift.selection import select

__version__ = "0.2.0"
__all__ = [
    "HiringAudit",
    "InputError",
    "Metric",
    "audit",
    "explain",
    "log_model",
    "run",
    "scan",
    "scorer",
    "select",
    "subgroups",
]

# Imported on first use, so that `fairsift --help` loads no scientific library.
_HOMES = {
    "HiringAudit": "fairsift.detection",
    "Metric": "fairsift.metrics",
    "audit": "fairsift.detection",
    "explain": "fairsift.explanation",
    "log_model": "fairsift.saving",
    "run": "fairsift.running.running",
    "scan": "fairsift.detection",
    "scorer": "fairsift.releasing.scoring",
    "select": "fairsift.selection",
    "subgroups": "fairsift.detection",
}


def __getattr__(name: str) -> Any:
    if name == "mitigation":
        return import_module("fairsift.mitigation")
    if name not in _HOMES:
        raise AttributeError(f"module 'fairsift' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
