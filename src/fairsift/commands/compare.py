"""`fairsift compare`: summarise what is in MLflow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fairsift.commands.job import Job
from fairsift.commands.settings import JobConfig
from fairsift.common.progress import showing_progress, working
from fairsift.files.spec import as_list
from fairsift.reporting.report import Report
from fairsift.tracking.reading import read_runs
from fairsift.tracking.record import key

Wanted = str | Sequence[str] | None


@dataclass(frozen=True)
class CompareOptions:
    experiment: Wanted = None  # None is tracking.experiment
    dataset: Wanted = None
    model: Wanted = None
    method: Wanted = None
    tags: Mapping[str, Wanted] = field(default_factory=dict)
    after_multirun: bool = False


@dataclass(frozen=True, kw_only=True)
class Config(JobConfig):
    compare: CompareOptions = CompareOptions()


def compare(config: Config, job: Job) -> Report:
    from fairsift.analysis import compare_runs

    options = config.compare
    experiments = [str(name) for name in as_list(options.experiment or config.tracking.experiment)]
    filters = {"dataset": options.dataset, "model": options.model, "method": options.method, **options.tags}
    wanted = {key(tag): list(map(str, as_list(values))) for tag, values in filters.items() if values is not None}
    # Before its own run starts, which would make the store that it is meant to read.
    with showing_progress(), working("Reading runs"):
        result = compare_runs(read_runs(experiments, wanted))
    return job.publish(
        config, lambda: Report("compare", f"Runs in {', '.join(experiments) or 'MLflow'}", {"comparison": result})
    )
