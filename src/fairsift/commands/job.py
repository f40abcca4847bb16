"""What surrounds every command's work: the MLflow run, the engine, and publishing the report."""

import json
import platform
import shlex
import tempfile
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from fairsift import __version__
from fairsift.commands import recording
from fairsift.commands.settings import Config, EngineOptions, TrackingOptions, section
from fairsift.common.progress import working
from fairsift.common.storage import write_together
from fairsift.errors import InputError
from fairsift.reporting.export import RESULT_FILE, report_files
from fairsift.reporting.report import Report
from fairsift.tracking.record import Record
from fairsift.tracking.store import without_passwords
from fairsift.tracking.tracker import Tracker

_COMMON = ("seed", "tracking", "engine")
_AUDITING = ("dataset", "metrics", "audit", "gate")
_KEYS_USED = {
    "run": (*_COMMON, *_AUDITING, "model", "test_size", "method", "mitigation", "explain"),
    "audit": (*_COMMON, *_AUDITING),
    "tune": (*_COMMON, "tune", "dataset", "model", "test_size", "method", "metrics", "mitigation"),
    "compare": ("tracking", "compare"),
}
_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "xgboost", "xgboost-cpu", "fairlearn", "mlflow", "optuna")


def run_job(command: str, config: Config, folder: Path, typed: list[str]) -> Report:
    tracking, engine = (
        section(TrackingOptions, config["tracking"], "tracking"),
        section(EngineOptions, config["engine"], "engine"),
    )
    used = json.loads(without_passwords(json.dumps({key: config[key] for key in _KEYS_USED[command]})))
    record = recording.opening_record(command, config, used)
    tracker = Tracker()
    folder = folder.expanduser()
    check_writable(folder)
    try:
        if command != "compare" and tracking.enabled:  # which must not make the store that it is meant to read
            tracker.start(tracking.experiment, record)
        with _engine(engine):
            # Each command's libraries are slow to import, so only the one in use is.
            report: Report = getattr(import_module(f"fairsift.commands.{command}"), command)(config)
        if command == "compare" and tracking.enabled:
            tracker.start(tracking.experiment, record)
        report.invocation = without_passwords(shlex.join(["fairsift", command, *typed]))
        report.config, report.versions, report.folder = used, versions(), str(folder)
        with working("Writing the report"):
            _publish(report, record, tracker, tracking)
    except BaseException as error:
        tracker.abort(error)
        with suppress(OSError):
            folder.rmdir()  # only if nothing is in it
        raise
    return report


def check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"The folder {folder} cannot be written to ({error.strerror}). Set output_dir to another."
        ) from error


def versions() -> dict[str, str]:
    found = {"fairsift": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def _engine(options: EngineOptions) -> AbstractContextManager[Any]:
    if options.name != "dask":
        return nullcontext()
    from fairsift.dask_workers import on_dask

    return on_dask(options.address, options.n_jobs)


def _publish(report: Report, record: Record, tracker: Tracker, tracking: TrackingOptions) -> None:
    """The folder first and MLflow second. If either fails, the other still gets the result."""
    folder = Path(report.folder)
    report.run_id = tracker.run_id()
    recording.complete_record(record, report, tracking.log_model)
    if record.model_files:
        report.model_uri = f"runs:/{tracker.run_id()}/model" if tracker.run_id() else str(folder / "model")
    model_files = {f"model/{name}": content for name, content in record.model_files.items()}
    started = time.perf_counter()
    record.files = report_files(report, also_listed=list(model_files))
    record.metrics["seconds/report"] = time.perf_counter() - started

    failure, earlier = None, _files_of_earlier_result(folder)
    try:
        write_together(folder, record.files | model_files)
        for stale in earlier - {folder / name for name in (*record.files, *model_files)}:
            stale.unlink(missing_ok=True)
    except OSError as error:
        failure = error
    tracker.finish(record)
    if tracker.problem:
        report.problems.append(f"{tracker.problem} The results are in {folder} all the same.")
        report.run_id, report.model_uri = None, str(folder / "model") if model_files else None
    if failure:
        kept = f" They are in the MLflow run {report.run_id}." if report.run_id else ""
        raise InputError(
            f"The results could not be written to {folder} ({failure.strerror}); earlier files there are "
            f"untouched.{kept} Free some space, or set output_dir to another folder."
        ) from failure


def _files_of_earlier_result(folder: Path) -> set[Path]:
    """What an earlier run listed as its own. Left in place, its model or tables would pass for this run's."""
    try:
        paths = {folder / name for name in json.loads((folder / RESULT_FILE).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    return {path for path in paths if path.resolve().is_relative_to(folder.resolve()) and path.is_file()}
