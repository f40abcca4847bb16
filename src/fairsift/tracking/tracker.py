"""A command's MLflow run. A store that fails never costs the user their result.

Importing MLflow and opening its store takes seconds, so the command has a helper process do it during the work.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from fairsift.common.processes import collect_garbage_seldom
from fairsift.common.text import without_passwords
from fairsift.tracking.record import Record
from fairsift.tracking.store import tracking_uri, without_telemetry
from fairsift.tracking.writing import Run

_SECONDS_AFTER_CTRL_C = 0.8
_helper: ContextVar[Executor | None] = ContextVar("helper", default=None)
_latest_run: list[Run] = []  # which the helper marks if the command is killed


class Tracker:
    def __init__(self) -> None:
        self.problem: str | None = None  # the store's failure
        self.model_uri: str | None = None  # these two are known once the run is finished
        self.artifact_prefix = ""
        self._starting: Future[Run] | None = None

    def start(self, experiment: str | None, record: Record) -> None:
        """With a helper, it returns at once."""
        with self._noting_failure():
            self._starting = self._submit(_start, tracking_uri(), experiment, record)

    def run(self) -> Run | None:
        """Waits for the start. None if there was none, or the store has failed."""
        with self._noting_failure():
            return self._starting.result() if self._starting else None
        return None

    def finish(self, record: Record) -> None:
        if logged := self.call(Run.finish, record):
            _, self.model_uri, self.artifact_prefix = logged

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """`function(run, *arguments)`. None if there is no run, or the store fails."""
        with self._noting_failure():
            if self._starting:
                return self._submit(function, self._starting.result(), *arguments).result()
        return None

    def abort(self, error: BaseException) -> None:
        # Only the error's kind is logged, since its text can quote someone's row.
        is_interrupt = isinstance(error, KeyboardInterrupt)
        status, patience = ("KILLED", _SECONDS_AFTER_CTRL_C) if is_interrupt else ("FAILED", None)
        with self._noting_failure():
            if self._starting:
                self._submit(self._starting.result(patience).abort, status, type(error).__name__).result(patience)

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        if helper := _helper.get():
            return helper.submit(_call, function, *arguments)
        with ThreadPoolExecutor(1) as waited_for:  # two threads that import at once can break each other
            return waited_for.submit(_call, function, *arguments)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.problem = without_passwords(f"Tracking to {tracking_uri()} failed ({error}).")


def _call(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        with without_telemetry():
            return function(*arguments)
    except Exception as error:  # each kind of store fails in its own ways, and not all of them pickle
        cause = without_passwords(str(error)).strip().partition("\n")[0]
        raise RuntimeError(f"{type(error).__name__}: {cause[:300]}") from None


def _start(uri: str, experiment: str | None, record: Record) -> Run:
    run = Run.start(uri, experiment, record)
    _latest_run[:] = [run]
    try:
        run.write(record)
    except Exception as error:
        run.abort("FAILED", type(error).__name__)
        raise
    return run


@contextmanager
def helper_process() -> Iterator[None]:
    """Within the block, trackers write from another process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare_helper) as executor:
        executor.submit(_call, exec, "import mlflow")
        helper, token = multiprocessing.active_children()[0], _helper.set(executor)
        try:
            yield
        finally:
            _helper.reset(token)
            helper.kill()  # trackers wait for what they need, and tearing MLflow down is slow


def _prepare_helper() -> None:
    """The helper outlives a command that is killed outright, for long enough to mark its run."""

    def end_with_command() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        with suppress(RuntimeError):
            for run in _latest_run:
                _call(run.abort, "KILLED", "the process was killed")
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        os.setsid()  # out of reach of a signal to the command's whole group
    threading.Thread(target=end_with_command, daemon=True).start()
    collect_garbage_seldom()
