"""The one writer of MLflow runs, for the library and the command."""

import math
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairsift.common.formats import RUN_FORMAT
from fairsift.tracking.record import FORMAT_TAG, Record
from fairsift.tracking.store import open_client, tracking_uri, without_telemetry

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "fairsift"
_LONGEST_VALUE = 5_000
_DESCRIPTION = "mlflow.note.content"


class Logged(NamedTuple):
    run_id: str
    model_uri: str | None  # if the record held a model


@without_telemetry()
def log_record(record: Record, *, run_id: str | None = None, experiment: str = EXPERIMENT) -> Logged:
    """Write into the given run or else the active one, which stays open. With neither, make a run and end it."""
    import mlflow

    if run_id is None and (active := mlflow.active_run()):
        run_id = active.info.run_id
    if run_id is not None:
        return Run(mlflow.get_tracking_uri(), run_id).write(record)
    return Run.start(tracking_uri(), experiment, record.name).finish(record)


class Run(NamedTuple):
    """A run in a store. It is plain text, so it can pass between processes."""

    uri: str
    id: str

    @classmethod
    def start(cls, uri: str, experiment: str, name: str) -> "Run":
        client = open_client(uri)
        return cls(uri, client.create_run(_experiment_id(client, experiment), run_name=name[:250]).info.run_id)

    def write(self, record: Record) -> Logged:
        from mlflow.entities import Metric, Param, RunTag

        client, now = open_client(self.uri), int(time.time() * 1000)
        run = client.get_run(self.id)
        values = [*((name, value, 0) for name, value in record.metrics.items()), *record.steps]
        description = run.data.tags.get(_DESCRIPTION) or _markdown_text(record.description)  # the user's own stays
        tags = record.tags | {FORMAT_TAG: str(RUN_FORMAT), _DESCRIPTION: description, "error": record.error or ""}
        client.log_batch(
            self.id,
            # An undefined value is left out: MLflow's filters would take it for 0.
            metrics=[Metric(name, float(value), now, step) for name, value, step in values if math.isfinite(value)],
            params=[Param(name, value[:_LONGEST_VALUE]) for name, value in record.params.items()],
            tags=[RunTag(name, value[:_LONGEST_VALUE]) for name, value in tags.items() if value],
            synchronous=True,
        )
        if record.files:
            with on_disk(record.files) as folder:
                client.log_artifacts(self.id, folder)
        experiment_id = run.info.experiment_id
        for child in record.children:
            nested = client.create_run(experiment_id, tags={"mlflow.parentRunId": self.id}, run_name=child.name[:250])
            Run(self.uri, nested.info.run_id).finish(child)
        return Logged(self.id, self._log_model(client, experiment_id, record) if record.model_files else None)

    def finish(self, record: Record) -> Logged:
        """Write the record and end the run, even if the writing fails."""
        status = "FAILED"
        try:
            logged = self.write(record)
            status = "FAILED" if record.error else "FINISHED"
            return logged
        finally:
            open_client(self.uri).set_terminated(self.id, status)

    def abort(self, status: str, reason: str) -> None:
        """Mark it "FAILED" or "KILLED", unless it has ended."""
        client = open_client(self.uri)
        if client.get_run(self.id).info.status == "RUNNING":
            client.set_terminated(self.id, status)
            client.set_tag(self.id, "error", reason)

    def _log_model(self, client: "MlflowClient", experiment_id: str, record: Record) -> str:
        from mlflow.entities import LoggedModelOutput

        model_id = client.create_logged_model(experiment_id, record.model_name, self.id).model_id
        with on_disk(record.model_files) as folder:
            client.log_model_artifacts(model_id, folder)
        client.finalize_logged_model(model_id, "READY")
        client.log_outputs(self.id, [LoggedModelOutput(model_id, step=0)])
        return f"models:/{model_id}"


def _experiment_id(client: "MlflowClient", name: str) -> str:
    from mlflow.exceptions import MlflowException

    if (found := client.get_experiment_by_name(name)) is not None:
        return found.experiment_id
    try:
        # With this tag, the UI opens on the runs and not on its pages for language models.
        return client.create_experiment(name, tags={"mlflow.experimentKind": "custom_model_development"})
    except MlflowException:
        if (found := client.get_experiment_by_name(name)) is None:
            raise
        return found.experiment_id  # another run made it first


@contextmanager
def on_disk(files: dict[str, bytes]) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="fairsift-") as folder:
        for name, content in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        yield folder


def _markdown_text(text: str) -> str:
    """MLflow renders a description as Markdown. As entities, these marks show as themselves."""
    return re.sub(r"[<>&\[\]*`\\~|#]|(?<![^\W_])_|_(?![^\W_])", lambda mark: f"&#{ord(mark[0])};", text)
