"""`tracking.register`: what a version of a model is registered with, and when."""

import math
from typing import NamedTuple

from fairsift.commands.settings import TrackingOptions
from fairsift.errors import InputError
from fairsift.reporting.report import Report
from fairsift.tracking.registry import register
from fairsift.tracking.tracker import Tracker


class Candidate(NamedTuple):
    """The model that the gate judged."""

    source: str | None  # None is the one that this run saved
    metrics: dict[str, float]
    verdict: str


def register_if_passed(options: TrackingOptions, report: Report, candidate: Candidate, tracker: Tracker) -> str:
    """The line that tells what was done. A release that was asked for and could not be made is an error."""
    if report.breaches:
        return f"Not registered as {options.register}, because the gate failed."
    source = candidate.source or tracker.model_uri
    gaps = {
        name: f"{gap:.4g}" for name, gap in candidate.metrics.items() if name.startswith("gap/") and math.isfinite(gap)
    }
    tags = {
        "gate": "passed" if report.gate_verdict else "none",
        "verdict": candidate.verdict[:5000],
        "report": f"runs:/{report.run_id}/{tracker.artifact_prefix}report.html",
        **gaps,
    }
    description = "\n\n".join([candidate.verdict, f"Gate: {report.gate_verdict or 'none was asked for.'}"])
    version = source and not tracker.problem and tracker.call(register, options.register, source, description, tags)
    if not version:
        cause = tracker.problem or "No model was saved; if it holds training rows, set tracking.log_model=true."
        raise InputError(f"The model was not registered. {cause} The results are in {report.folder}.")
    return f"Registered: {version}"
