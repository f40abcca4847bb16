"""`fairsift tune`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairsift.commands.job import Job
from fairsift.commands.settings import FOR_PREDICTIONS, DataConfig
from fairsift.errors import InputError
from fairsift.reporting.report import Report
from fairsift.running.settings import RunSettings
from fairsift.selection import Method


@dataclass(frozen=True, kw_only=True)
class Config(DataConfig):
    tune: Mapping[str, Any]  # each search checks its own keys
    model: Mapping[str, Any]
    method: Method | None
    mitigation: Mapping[str, Any]
    test_size: float = RunSettings.test_size


def tune(config: Config, job: Job) -> Report:
    from fairsift.commands.tune_mitigation import tune_mitigation
    from fairsift.commands.tune_stopping import tune_stopping

    searches = {"stopping": tune_stopping, "mitigation": tune_mitigation}
    if (name := config.tune.get("name")) not in searches:
        raise InputError(f"tune.name is {name!r}. Give tune=stopping or tune=mitigation.")
    job.refuse(*FOR_PREDICTIONS, because="it is for `fairsift audit`")
    return job.publish(config, lambda: searches[name](config, job))
