"""`fairsift tune`."""

from fairsift.commands.job import Job
from fairsift.commands.settings import FOR_PREDICTIONS
from fairsift.commands.tune_config import Config
from fairsift.commands.tune_mitigation import tune_mitigation
from fairsift.commands.tune_stopping import tune_stopping
from fairsift.errors import InputError
from fairsift.reporting.report import Report


def tune(config: Config, job: Job) -> Report:
    searches = {"stopping": tune_stopping, "mitigation": tune_mitigation}
    if (name := config.tune.get("name")) not in searches:
        raise InputError(f"tune.name is {name!r}. Give tune=stopping or tune=mitigation.")
    job.refuse(*FOR_PREDICTIONS, because="it is for `fairsift audit`")
    return job.publish(config, lambda: searches[name](config, job))
