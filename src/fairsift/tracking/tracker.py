"""A command's MLflow run. A store that fails never costs the user their result.

The command writes from a helper process, which imports MLflow during the work, and can mark a run after `kill -9`.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from fairsift.common.processes import collect_garbage_seldom
from fairsift.common.text import cause_of, without_passwords
from fairsift.tracking.record import Record
from fairsift.tracking.store import tracking_uri, without_telemetry
from fairsift.tracking.writing import Run

_CTRL_C_SECONDS = 0.8  # for each of two waits, so that the command ends within two seconds
_helper: ContextVar[Executor | None] = ContextVar("helper", default=None)
_latest_run: list[Run] = []  # which the helper marks if the command is killed


class Tracker:
    def __init__(self, experiment: str | None, opening: Record | None) -> None:
        """Start the run, if there is a record. With a helper, it returns at once."""
        self.problem: str | None = None  # the store's failure
        self._starting = _submit(_start, tracking_uri(), experiment, opening) if opening else None

    def run(self, patience: float | None = None) -> Run | None:
        """Waits for the start. None if there was none, or the store has failed."""
        return self._wait(self._starting, patience)

    def call(self, function: Callable[..., Any], *arguments: object, patience: float | None = None) -> Any:
        """`function(run, *arguments)`. None if there is no run, or the store fails."""
        run = self.run(patience)
        return self._wait(_submit(function, run, *arguments), patience) if run else None

    def abort(self, error: BaseException) -> None:
        # Only the error's kind is logged, since its text can quote someone's row.
        status, patience = ("KILLED", _CTRL_C_SECONDS) if isinstance(error, KeyboardInterrupt) else ("FAILED", None)
        self.call(Run.end, status, type(error).__name__, patience=patience)

    def _wait(self, future: Future[Any] | None, seconds: float | None) -> Any:
        try:
            return future.result(seconds) if future else None
        except Exception as error:
            self.problem = without_passwords(f"Tracking to {tracking_uri()} failed ({error}).")
            return None


def _submit(function: Callable[..., Any], *arguments: object) -> Future[Any]:
    if helper := _helper.get():
        with suppress(BrokenExecutor):
            return helper.submit(_call, function, *arguments)
    with ThreadPoolExecutor(1) as waited_for:  # two threads that import at once can break each other
        return waited_for.submit(_call, function, *arguments)


@without_telemetry()
def _call(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except Exception as error:  # each kind of store fails in its own ways, and not all of them pickle
        raise RuntimeError(cause_of(error)) from None


def _start(uri: str, experiment: str | None, record: Record) -> Run:
    _latest_run[:] = [run := Run.start(uri, experiment, record)]
    run.write(record)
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
                _call(run.end, "KILLED", "the process was killed")
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        os.setsid()  # out of reach of a signal to the command's whole group
    threading.Thread(target=end_with_command, daemon=True).start()
    collect_garbage_seldom()
