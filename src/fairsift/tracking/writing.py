"""The one writer of MLflow runs, for the library and the command."""

import getpass
import json
import math
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairsift.common.formats import RUN_FORMAT
from fairsift.tracking.address import EXPERIMENT_TAGS
from fairsift.tracking.record import FORMAT_TAG, Record
from fairsift.tracking.store import default_experiment, open_client, tracking_uri, without_telemetry

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Dataset, Metric

_LONGEST_VALUE = 5_000
_DESCRIPTION = "mlflow.note.content"
_USERS_TAGS = "fairsift.users_tags"  # JSON: the tags that a run had before we first wrote to it
_PREFIX_TAG = "fairsift.artifacts"  # where our files are, in a run that had files of the same names


class Logged(NamedTuple):
    run_id: str
    model_uri: str | None  # if the record held a model
    artifact_prefix: str = ""


@without_telemetry()
def log_record(record: Record, *, run_id: str | None = None, experiment: str | None = None) -> Logged:
    """Write into the given run or else the active one, which stays open. With neither, make a run and end it."""
    import mlflow

    if run_id is None and (active := mlflow.active_run()):
        run_id = active.info.run_id
    if run_id is not None:
        return Run(mlflow.get_tracking_uri(), run_id, is_ours=False).write(record)
    return Run.start(tracking_uri(), experiment, record).finish(record)


class Run(NamedTuple):
    """A run in a store. It is plain values, so it can pass between processes."""

    uri: str
    id: str
    is_ours: bool = True  # the user's own run is never ended, and keeps what they logged

    @classmethod
    def start(cls, uri: str, experiment: str | None, record: Record) -> "Run":
        """A new run, or the one that MLFLOW_RUN_ID names. A sweep's runs are nested under that one."""
        client, tags = open_client(uri), {"mlflow.source.name": "fairsift"}
        if given := os.environ.get("MLFLOW_RUN_ID"):
            experiment_id, tags["mlflow.parentRunId"] = client.get_run(given).info.experiment_id, given
            if "multirun" not in record.tags:
                return cls(uri, given, is_ours=False)
        else:
            experiment_id = _experiment_id(client, experiment or default_experiment(client))
        with suppress(OSError, KeyError):  # a container's user may have no name
            tags["mlflow.user"] = getpass.getuser()
        return cls(uri, client.create_run(experiment_id, tags=tags, run_name=record.name[:250]).info.run_id)

    def write(self, record: Record) -> Logged:
        """A run that could not be written is marked as failed."""
        try:
            return self._write(open_client(self.uri), record)
        except BaseException as error:
            self.end("FAILED", type(error).__name__)
            raise

    def finish(self, record: Record) -> Logged:
        logged = self.write(record)
        self.end("FAILED" if record.error else "FINISHED")
        return logged

    def end(self, status: str, reason: str | None = None) -> None:
        """It does nothing to a run that has ended."""
        client = open_client(self.uri)
        if self.is_ours and client.get_run(self.id).info.status == "RUNNING":
            client.set_terminated(self.id, status)
            if reason:
                client.set_tag(self.id, "error", reason)

    def _write(self, client: "MlflowClient", record: Record) -> Logged:
        from mlflow import MlflowException
        from mlflow.entities import Dataset, DatasetInput, Param, RunTag

        run = client.get_run(self.id)
        prefix = self._artifact_prefix(client, record, run.data.tags)
        description = run.data.tags.get(_DESCRIPTION) or markdown_text(record.description)
        tags = record.tags | {FORMAT_TAG: str(RUN_FORMAT), _DESCRIPTION: description, "error": record.error or ""}
        if not self.is_ours:
            users = json.loads(run.data.tags.get(_USERS_TAGS, "[]")) if FORMAT_TAG in run.data.tags else run.data.tags
            tags = {name: value for name, value in tags.items() if name not in users}
            tags[_USERS_TAGS] = json.dumps([name for name in users if not name.startswith("mlflow.")])
        if record.files:
            tags[_PREFIX_TAG] = "" if self.is_ours else prefix or "."
        client.log_batch(
            self.id,
            metrics=_metrics([*((name, value, 0) for name, value in record.metrics.items()), *record.steps]),
            params=[Param(k, value[:_LONGEST_VALUE]) for k, value in record.params.items() if k not in run.data.params],
            tags=[RunTag(name, value[:_LONGEST_VALUE]) for name, value in tags.items() if value],
            synchronous=True,
        )
        dataset = None
        if fingerprint := record.tags.get("data_fingerprint"):  # with its name, and nothing of its rows
            name = (run.data.tags | record.tags).get("dataset", "data")
            dataset = Dataset(name[:500], fingerprint, "code", '{"tags": {}}')
            try:
                client.log_inputs(self.id, [DatasetInput(dataset)])
            except MlflowException:  # another run stored the data set between MLflow's check and its insert
                client.log_inputs(self.id, [DatasetInput(dataset)])
        if record.files:
            with on_disk({prefix + name: content for name, content in record.files.items()}) as folder:
                client.log_artifacts(self.id, folder)
        experiment_id = run.info.experiment_id
        for child in record.children:
            is_trial = child.tags.get("command") == "trial"
            marks = {"mlflow.parentRunId": self.id} | ({"trial": "true"} if is_trial else {})
            nested = client.create_run(experiment_id, tags=marks, run_name=child.name[:250])
            Run(self.uri, nested.info.run_id).finish(child)
        model_uri = self._log_model(client, experiment_id, record, dataset) if record.model_files else None
        return Logged(self.id, model_uri, prefix)

    def _artifact_prefix(self, client: "MlflowClient", record: Record, tags: dict[str, str]) -> str:
        """Our files go at the top, unless they would replace the user's."""
        if self.is_ours or not record.files or _PREFIX_TAG in tags:
            return tags.get(_PREFIX_TAG, "").removeprefix(".")
        taken = {artifact.path for artifact in client.list_artifacts(self.id)}
        return "fairsift/" if taken & {name.partition("/")[0] for name in record.files} else ""

    def _log_model(self, client: "MlflowClient", experiment_id: str, record: Record, dataset: "Dataset | None") -> str:
        from mlflow.entities import LoggedModelOutput

        description = markdown_text(record.model_description)[:_LONGEST_VALUE]
        tags = {_DESCRIPTION: description} if description else {}
        model_id = client.create_logged_model(experiment_id, record.model_name, self.id, tags).model_id
        with on_disk(record.model_files) as folder:
            client.log_model_artifacts(model_id, folder)
        client.finalize_logged_model(model_id, "READY")
        client.log_outputs(self.id, [LoggedModelOutput(model_id, step=0)])
        # MLflow files a model's metrics under its run too, where the plain names are the plain model's.
        measured_on = (dataset.name, dataset.digest) if dataset else ()
        values = [(f"saved/{name}", value, 0) for name, value in record.model_metrics.items()]
        client.log_batch(self.id, _metrics(values, model_id, *measured_on), synchronous=True)
        return f"models:/{model_id}"


def _metrics(values: list[tuple[str, float, int]], *model_and_dataset: str) -> list["Metric"]:
    """From names, values and steps. An undefined value is left out: MLflow's filters would take it for 0."""
    from mlflow.entities import Metric

    now, defined = int(time.time() * 1000), (entry for entry in values if math.isfinite(entry[1]))
    return [Metric(name, float(value), now, step, *model_and_dataset) for name, value, step in defined]


def _experiment_id(client: "MlflowClient", name: str) -> str:
    from mlflow.exceptions import MlflowException

    if (existing := client.get_experiment_by_name(name)) is not None:
        return existing.experiment_id
    try:
        return client.create_experiment(name, tags=EXPERIMENT_TAGS)
    except MlflowException:
        if (existing := client.get_experiment_by_name(name)) is None:
            raise
        return existing.experiment_id  # another run made it first


@contextmanager
def on_disk(files: dict[str, bytes]) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="fairsift-") as folder:
        for name, content in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        yield folder


def markdown_text(text: str) -> str:
    """MLflow renders a description as Markdown. As entities, these marks show as themselves."""
    return re.sub(r"[<>&\[\]*`\\~|#]|(?<![^\W_])_|_(?![^\W_])", lambda mark: f"&#{ord(mark[0])};", text)
