"""Writing runs to MLflow. These functions run in the helper process, which has one run open at a time."""

import math
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairsift.common.formats import RUN_FORMAT
from fairsift.tracking.record import FORMAT_TAG, Record
from fairsift.tracking.store import open_client

if TYPE_CHECKING:
    from mlflow import MlflowClient

_LONGEST_VALUE = 5_000
_open_runs: list["_Run"] = []  # the run, then the child that is being written


def import_mlflow() -> None:
    import mlflow  # noqa: F401


def start(uri: str, experiment: str, record: Record) -> str:
    _open_runs.clear()
    client = open_client(uri)
    run = _Run(client, _experiment_id(client, experiment), record)
    run.log_values(record)
    return run.id


def finish(record: Record) -> None:
    _open_runs[0].complete(record)


def abort(status: str, reason: str) -> None:
    while _open_runs:
        run = _open_runs.pop()
        run.client.set_terminated(run.id, status)
        run.client.set_tag(run.id, "error", reason[:_LONGEST_VALUE])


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


class _Run:
    def __init__(self, client: "MlflowClient", experiment_id: str, record: Record) -> None:
        self.client, self._experiment_id = client, experiment_id
        tags = {FORMAT_TAG: str(RUN_FORMAT)} | ({"mlflow.parentRunId": _open_runs[-1].id} if _open_runs else {})
        self.id: str = client.create_run(experiment_id, tags=tags, run_name=record.name[:250]).info.run_id
        _open_runs.append(self)

    def complete(self, record: Record) -> None:
        self.log_values(record)
        if record.files:
            with on_disk(record.files) as folder:
                self.client.log_artifacts(self.id, folder)
        if record.model_files:
            self._log_model(record.model_files)
        for child in record.children:
            _Run(self.client, self._experiment_id, child).complete(child)
        self.client.set_terminated(self.id, "FAILED" if record.error else "FINISHED")
        _open_runs.remove(self)

    def log_values(self, record: Record) -> None:
        from mlflow.entities import Metric, Param, RunTag

        now = int(time.time() * 1000)
        values = [*((name, value, 0) for name, value in record.metrics.items()), *record.steps]
        notes: dict[str, Any] = {"mlflow.note.content": _markdown_text(record.description), "error": record.error}
        self.client.log_batch(
            self.id,
            # An undefined value is left out: MLflow's filters would take it for 0.
            metrics=[Metric(name, float(value), now, step) for name, value, step in values if math.isfinite(value)],
            params=[Param(name, value[:_LONGEST_VALUE]) for name, value in record.params.items()],
            tags=[RunTag(name, value[:_LONGEST_VALUE]) for name, value in (record.tags | notes).items() if value],
            synchronous=True,
        )

    def _log_model(self, files: dict[str, bytes]) -> None:
        from mlflow.entities import LoggedModelOutput

        model_id = self.client.create_logged_model(self._experiment_id, "model", self.id).model_id
        with on_disk(files) as folder:
            self.client.log_model_artifacts(model_id, folder)
        self.client.finalize_logged_model(model_id, "READY")
        self.client.log_outputs(self.id, [LoggedModelOutput(model_id, step=0)])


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
