"""Reading runs back from MLflow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fairsift.common.formats import RUN_FORMAT, check_format
from fairsift.errors import InputError, suggestion
from fairsift.tracking.record import FORMAT_TAG
from fairsift.tracking.store import default_experiment, reading_store

_PAGE = 1_000


@dataclass(frozen=True)
class StoredRun:
    run_id: str
    status: str
    tags: dict[str, str]
    metrics: dict[str, float]
    started: int = 0  # in milliseconds


def read_runs(experiments: Sequence[str], wanted: Mapping[str, Sequence[str]]) -> list[StoredRun]:
    """The runs and audits whose tags each have one of the wanted values, newest first."""
    # Filtered here, not in the query, so that a user's text can never change the query's meaning.
    runs = [run for run in _search(experiments) if all(run.tags.get(tag) in wanted[tag] for tag in wanted)]
    for run in runs:
        check_format(int(run.tags.get(FORMAT_TAG, RUN_FORMAT)), RUN_FORMAT, f"The run {run.run_id}")
    return sorted(runs, key=lambda run: -run.started)


def _search(experiments: Sequence[str]) -> Iterator[StoredRun]:
    with reading_store() as client:
        ids = []
        for name in experiments or [default_experiment(client)]:
            if (experiment := client.get_experiment_by_name(name)) is None:
                hint = suggestion(name, [known.name for known in client.search_experiments()])
                raise InputError(f"compare.experiment is {name!r}, which is not in the store. {hint}")
            ids.append(experiment.experiment_id)
        for query in ("tags.command = 'run'", "tags.command = 'audit'"):  # MLflow's filters have no OR
            page = None
            while page is None or page.token:
                page = client.search_runs(ids, query, max_results=_PAGE, page_token=getattr(page, "token", None))
                for info, data in ((run.info, run.data) for run in page):
                    yield StoredRun(info.run_id, info.status, data.tags, data.metrics, info.start_time)
