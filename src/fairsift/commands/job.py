"""What surrounds a command's work: the MLflow run, the engine, and publishing the report."""

import json
import platform
import shlex
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from fairsift import __version__
from fairsift.commands.folder import REPORT_FILES, check_folder, write_folder
from fairsift.commands.registering import Candidate, register_if_passed
from fairsift.commands.schema import Values, flattened
from fairsift.commands.settings import DataConfig, JobConfig
from fairsift.common.progress import showing_progress, working
from fairsift.common.text import key_of, without_passwords
from fairsift.errors import InputError
from fairsift.reporting.report import Report
from fairsift.tracking.record import Record, key
from fairsift.tracking.tracker import Tracker
from fairsift.tracking.writing import Logged, Run

_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "xgboost", "xgboost-cpu", "fairlearn", "mlflow", "optuna")


@dataclass(frozen=True)
class Job:
    """One call of a command, as the command line composed it."""

    command: str
    typed: list[str]  # the user's key=value words
    values: Values  # the config, as plain values
    choices: dict[str, str]  # the name of the config that each group took
    folder: Path
    option: Callable[[str, str], Values]  # reads another config of a group, by name
    cache: dict[str, Any] | None = None  # in a sweep, what its jobs share
    record: Record = field(default_factory=Record)  # the command adds its name, tags and model
    outcomes: list[str] = field(default_factory=list)  # lines to print after the summary

    def has_typed(self, name: str) -> bool:
        return any(f"{key_of(word)}.".startswith(f"{name}.") for word in self.typed)

    def refuse(self, *names: str, because: str) -> None:
        """Refuse keys that would be ignored."""
        for name in filter(self.has_typed, names):
            raise InputError(f"{name} would have no effect, because {because}. Leave it out.")

    def publish(
        self, config: JobConfig, work: Callable[[], Report], candidate: Callable[[Any], Candidate] | None = None
    ) -> Report:
        """Do the work as an MLflow run, and write its report. If the folder or the store fails, the other gets it.

        `candidate` gives, from the report, the model that tracking.register would register.
        """
        tracking = config.tracking
        if tracking.register and candidate is None:
            raise InputError("tracking.register needs a model: use `fairsift run`, or `fairsift audit model_uri=`.")
        check_folder(self.folder, REPORT_FILES)
        opening = self._open_record(config)
        tracker = Tracker(tracking.experiment, opening if tracking.enabled else None)
        try:
            with showing_progress(), config.engine.workers() if isinstance(config, DataConfig) else nullcontext():
                report = work()
                with working("Writing the report"):
                    logged = self._write(report, tracker)
        except BaseException as error:
            tracker.abort(error)
            with suppress(OSError):
                self.folder.rmdir()  # only if nothing is in it
            raise
        if tracking.register and candidate:
            self.outcomes.append(register_if_passed(tracking.register, report, candidate(report), tracker, logged))
        return report

    def dataset_name(self, config: DataConfig) -> str:
        return str(config.dataset.name or Path(config.dataset.path or self.choices["dataset"]).name)

    def _open_record(self, config: JobConfig) -> Record:
        """What is known before any work, so that even a failed run can be found."""
        record, users_tags = self.record, {key(tag): str(value) for tag, value in config.tracking.tags.items()}
        record.tags = users_tags | record.tags | {"command": self.command}
        if isinstance(config, DataConfig):
            record.tags |= {"dataset": self.dataset_name(config), "seed": str(config.seed)}
        record.name = record.name or f"{self.command} {record.tags.get('dataset', '')}".strip()
        params = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in flattened(_shown(self.values, key))
            if value is not None
        }
        return Record(record.name, tags=_shown(record.tags), params=params)

    def _write(self, report: Report, tracker: Tracker) -> Logged | None:
        report.invocation = shlex.join(["fairsift", self.command, *map(without_passwords, self.typed)])
        report.config, report.versions, report.folder = _shown(self.values), versions(), str(self.folder)
        run, record, local_uri = tracker.run(), report.record(), str(self.folder / "model")
        report.run_id = run.id if run else None
        record = replace(
            self.record,
            description=record.description,
            tags=record.tags,
            metrics=record.metrics,
            steps=record.steps,
            children=self.record.children or record.children,
            model_name="model" if run is None or run.is_ours else "fairsift_model",  # the user's run has its own
        )
        model_files = {f"model/{name}": content for name, content in record.model_files.items()}
        if model_files:
            report.model_uri = f"runs:/{run.id}/{record.model_name}" if run else local_uri
        started = time.perf_counter()
        record.files = report.files(also_listed=list(model_files))
        record.metrics["seconds/report"] = time.perf_counter() - started
        try:
            write_folder(self.folder, record.files | model_files)
        except OSError as error:
            kept = f" They are in the MLflow run {report.run_id}." if report.run_id else ""
            raise InputError(
                f"The results could not be written to {self.folder} ({error.strerror}); earlier files there are "
                f"untouched.{kept} Free some space, or set output_dir to another folder."
            ) from error
        finally:
            logged = tracker.call(Run.finish, record)
        if tracker.problem:
            report.problems.append(f"{tracker.problem} The results are in {self.folder} all the same.")
            report.run_id, report.model_uri = None, local_uri if model_files else None
        return logged


def _shown(value: Any, spell_key: Callable[[str], str] = str) -> Any:
    """A config without its passwords."""
    if isinstance(value, dict):
        return {spell_key(name): _shown(inner, spell_key) for name, inner in value.items()}
    if isinstance(value, list):
        return [_shown(inner) for inner in value]
    return without_passwords(value) if isinstance(value, str) else value


def versions() -> dict[str, str]:
    installed = {"fairsift": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            installed[name] = version(name)
    return installed
