"""Reading runs back from MLflow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fairsift.common.formats import RUN_FORMAT, check_format
from fairsift.common.text import without_passwords
from fairsift.errors import InputError, suggestion
from fairsift.tracking.record import FORMAT_TAG
from fairsift.tracking.store import default_experiment, existing_tracking_uri, open_client, without_telemetry

_PAGE = 1_000


@dataclass(frozen=True)
class StoredRun:
    run_id: str
    status: str
    tags: dict[str, str]
    metrics: dict[str, float]
    started: int = 0  # in milliseconds


@without_telemetry()
def read_runs(experiments: Sequence[str], wanted: Mapping[str, Sequence[str]]) -> list[StoredRun]:
    """The runs and audits whose tags each have one of the wanted values, newest first. With no
    experiments, those of the default one.
    """
    uri = existing_tracking_uri()
    from mlflow.exceptions import MlflowException

    try:
        # Filtered here, not in the query, so that a user's text can never change the query's meaning.
        runs = [run for run in _search(uri, experiments) if all(run.tags.get(t) in v for t, v in wanted.items())]
    except (MlflowException, OSError) as error:
        message = f"The MLflow store at {uri} could not be read ({str(error)[:200]}). Check MLFLOW_TRACKING_URI."
        raise InputError(without_passwords(message)) from error
    for run in runs:
        check_format(int(run.tags.get(FORMAT_TAG, RUN_FORMAT)), RUN_FORMAT, f"The run {run.run_id}")
    return sorted(runs, key=lambda run: -run.started)


def _search(uri: str, experiments: Sequence[str]) -> Iterator[StoredRun]:
    client, ids = open_client(uri), []
    for name in experiments or [default_experiment(client)]:
        if (found := client.get_experiment_by_name(name)) is None:
            known = [experiment.name for experiment in client.search_experiments()]
            raise InputError(f"compare.experiment is {name!r}, which is not in the store. {suggestion(name, known)}")
        ids.append(found.experiment_id)
    for command in ("run", "audit"):  # MLflow's filters have no OR
        token = None
        while True:
            page = client.search_runs(ids, f"tags.command = '{command}'", max_results=_PAGE, page_token=token)
            for run in page:
                yield StoredRun(run.info.run_id, run.info.status, run.data.tags, run.data.metrics, run.info.start_time)
            if not (token := page.token):
                break
