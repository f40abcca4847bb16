"""`tracking.register`: what a version of a model is registered with, and when."""

import math
from typing import NamedTuple

from fairsift.errors import InputError
from fairsift.reporting.report import Report
from fairsift.tracking.registry import register
from fairsift.tracking.tracker import Tracker
from fairsift.tracking.writing import Logged


class Candidate(NamedTuple):
    """The model that the gate judged."""

    source: str | None  # None is the one that this run saved
    metrics: dict[str, float]
    verdict: str


def register_if_passed(name: str, report: Report, candidate: Candidate, tracker: Tracker, logged: Logged | None) -> str:
    """The line that tells what was done. A release that was asked for and could not be made is an error."""
    if report.breaches:
        return f"Not registered as {name}, because the gate failed."
    if logged and (source := candidate.source or logged.model_uri):
        gaps = {key: gap for key, gap in candidate.metrics.items() if key.startswith("gap/") and math.isfinite(gap)}
        tags = {
            "gate": "passed" if report.gate_verdict else "none",
            "verdict": candidate.verdict[:5000],
            "report": f"runs:/{logged.run_id}/{logged.artifact_prefix}report.html",
            **{key: f"{gap:.4g}" for key, gap in gaps.items()},
        }
        description = f"{candidate.verdict}\n\nGate: {report.gate_verdict or 'none was asked for.'}"
        if version := tracker.call(register, name, source, description, tags):
            return f"Registered: {version}"
    cause = tracker.problem or "No model was saved; if it holds training rows, set tracking.log_model=true."
    raise InputError(f"The model was not registered. {cause} The results are in {report.folder}.")
