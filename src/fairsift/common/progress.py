"""Progress bars. They show only while the command line has switched them on, and only on a terminal."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
_bars: ContextVar["Progress | None"] = ContextVar("progress", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        token = _bars.set(bars)
        try:
            yield
        finally:
            _bars.reset(token)


@contextmanager
def working(description: str) -> Iterator[None]:
    """A bar for work of unknown length."""
    bars = _bars.get()
    task = bars.add_task(description, total=None, count="") if bars else None
    try:
        yield
    finally:
        if bars and task is not None:
            bars.remove_task(task)


def tracked(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    if (bars := _bars.get()) is None:
        yield from items
        return
    task = bars.add_task(description, total=total, count=f"0/{total}")
    try:
        for done, item in enumerate(items, start=1):
            bars.update(task, completed=done, count=f"{done}/{total}")
            yield item
    finally:
        bars.remove_task(task)
