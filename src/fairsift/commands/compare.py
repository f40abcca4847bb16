"""`fairsift compare`: summarise what is in MLflow."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fairsift.analysis import compare_runs
from fairsift.commands.settings import Config, section
from fairsift.common.progress import working
from fairsift.files.spec import as_list
from fairsift.reporting.report import Report
from fairsift.tracking.reading import read_runs
from fairsift.tracking.record import key


@dataclass(frozen=True)
class CompareOptions:
    experiment: Any = None
    dataset: Any = None
    model: Any = None
    method: Any = None
    tags: Mapping[str, Any] = field(default_factory=dict)
    after_multirun: bool = False


def compare(config: Config) -> Report:
    options = section(CompareOptions, config["compare"], "compare")
    experiments = [str(name) for name in as_list(options.experiment or config["tracking"]["experiment"])]
    filters = {"dataset": options.dataset, "model": options.model, "method": options.method, **options.tags}
    wanted = {
        key(tag): [str(value) for value in as_list(values)] for tag, values in filters.items() if values is not None
    }
    with working("Reading runs"):
        result = compare_runs(read_runs(experiments, wanted))
    return Report("compare", f"Runs in {', '.join(experiments)}", {"comparison": result})
