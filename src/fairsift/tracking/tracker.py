"""One MLflow run, from its start to its end. A store that fails never costs the user their result."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from fairsift.tracking import writing
from fairsift.tracking.helper import HelperError, helper
from fairsift.tracking.record import Record
from fairsift.tracking.store import tracking_uri, without_passwords


def warm_up() -> None:
    """Have the helper import MLflow now, while this process imports what it needs."""
    helper().send(writing.import_mlflow)


class Tracker:
    def __init__(self, experiment: str, *, enabled: bool = True) -> None:
        self.problem: str | None = None  # the store's first failure
        self._experiment, self._enabled = experiment, enabled
        self._starting: Callable[[], str] | None = None

    def start(self, record: Record) -> None:
        """Returns at once."""
        if self._enabled:
            self._starting = helper().send(writing.start, tracking_uri(), self._experiment, record)

    @cached_property
    def run_id(self) -> str | None:
        """Waits for the start. None if tracking is off or has failed."""
        return self._starting and self._result(self._starting)

    def finish(self, record: Record) -> None:
        if self.run_id:
            self._result(helper().send(writing.finish, record))
        if self.problem:
            self.abort("FAILED", self.problem)

    def abort(self, status: str, reason: str) -> None:
        """Mark the run "FAILED" or "KILLED". Returns at once."""
        if self._starting:
            helper().send(writing.abort, status, reason)

    def _result(self, waiting: Callable[[], Any]) -> Any:
        try:
            return waiting()
        except HelperError as error:
            self.problem = without_passwords(f"Tracking to {tracking_uri()} failed ({error}).")
            return None
