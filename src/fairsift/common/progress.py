"""Progress, while the command line has switched it on: bars on a terminal, and a line now and then in a log."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
_LOG_SECONDS = 10.0
_bars: ContextVar["Progress | None"] = ContextVar("progress", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    def log_long_work() -> None:
        while not ended.wait(_LOG_SECONDS / 2):
            if (tasks := bars.tasks) and (seconds := tasks[0].elapsed or 0) >= _LOG_SECONDS:
                print(f"{': '.join(task.description for task in tasks)} ({seconds:.0f} s)", file=sys.stderr, flush=True)

    console, ended = Console(stderr=True), threading.Event()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        if not console.is_terminal:
            threading.Thread(target=log_long_work, daemon=True).start()
        token = _bars.set(bars)
        try:
            yield
        finally:
            ended.set()
            _bars.reset(token)


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a piece of work. It gives a function to call with the number of parts done."""
    if (bars := _bars.get()) is None:
        yield lambda done: None
        return
    task = bars.add_task(description, total=total)
    try:
        yield lambda done: bars.update(task, completed=done, description=f"{description} {done}/{total}")
    finally:
        bars.remove_task(task)


def tracked(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    with working(description, total) as show_done:
        for done, item in enumerate(items, start=1):
            show_done(done)
            yield item
