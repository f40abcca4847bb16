"""`fairsift tune`."""

from fairsift.commands.settings import Config
from fairsift.commands.tune_mitigation import tune_mitigation
from fairsift.commands.tune_stopping import tune_stopping
from fairsift.errors import InputError
from fairsift.reporting.report import Report


def tune(config: Config) -> Report:
    searches = {"stopping": tune_stopping, "mitigation": tune_mitigation}
    if (name := config["tune"].get("name")) not in searches:
        raise InputError(f"tune.name is {name!r}. Give tune=stopping or tune=mitigation.")
    return searches[name](config)
