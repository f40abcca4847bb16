"""A second process that talks to MLflow.

Importing MLflow and opening its store takes seconds, and here that happens while the work goes on.
The helper also outlives a command that is killed outright, and marks its run.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from fairsift.common.processes import collect_garbage_seldom

_SECONDS_TO_FINISH = 30


class HelperError(Exception):
    """What went wrong in the helper, as text."""


class Helper:
    def __init__(self) -> None:
        # -P keeps the user's folder off the import path. In its own session, Ctrl-C does not reach it.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._sent, self._replies = 0, list[tuple[bool, Any]]()
        atexit.register(self._close)

    def send(self, function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        """Start a call there. The function returned waits for its result."""
        number, self._sent = self._sent, self._sent + 1
        with suppress(OSError):  # if the helper has died, waiting says so
            self._process.stdin.write(pickle.dumps((Path.cwd(), function, arguments)))
            self._process.stdin.flush()
        return lambda: self._reply(number)

    def _reply(self, number: int) -> Any:
        while len(self._replies) <= number:
            try:
                self._replies.append(pickle.load(self._process.stdout))
            except (EOFError, pickle.UnpicklingError) as error:
                helper.cache_clear()
                raise HelperError("the tracking process ended") from error
        (succeeded, value), self._replies[number] = self._replies[number], (True, None)
        if not succeeded:
            raise HelperError(value)
        return value

    def _close(self) -> None:
        if self._sent == 1:  # it was only warmed up, so it has nothing to finish
            self._process.kill()
        with suppress(OSError, subprocess.TimeoutExpired, KeyboardInterrupt):
            self._process.stdin.close()
            self._process.stdout.close()
            self._process.wait(_SECONDS_TO_FINISH)


@cache
def helper() -> Helper:
    """The one helper that all of this process's runs share."""
    return Helper()


def _serve() -> None:
    collect_garbage_seldom()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the replies
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            folder, function, arguments = pickle.load(sys.stdin.buffer)
            try:
                os.chdir(folder)
                reply = True, function(*arguments)
            except Exception as error:  # each kind of store fails in its own ways
                reply = False, f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:300]}"
            with suppress(OSError):
                replies.write(pickle.dumps(reply))
                replies.flush()
    os._exit(0)  # the command waits for this, and tearing MLflow down is slow


if __name__ == "__main__":
    _serve()
