"""One way to run independent pieces of work: in this process, in worker processes, or on a cluster.

A piece always runs on one thread, so its result does not depend on where it runs.
"""

import multiprocessing
import signal
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import cloudpickle
from threadpoolctl import ThreadpoolController

from fairsift.common.startup import collect_garbage_seldom
from fairsift.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER_START_SECONDS = 2.0  # mostly the import of scikit-learn
_WORKER_IDLE_SECONDS = 30
_forgone_seconds = 0.0  # what workers would have saved this process so far


class Job:
    """A task together with the data that it needs, which is sent to each worker once."""

    def __init__(self, task: Callable[[Any], Any]) -> None:
        self._task = task
        self._threads: ThreadpoolController | None = None

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Job, (self._task,)

    def __call__(self, item: Any) -> Any:
        self._threads = self._threads or ThreadpoolController()
        with self._threads.limit(limits=1):
            return self._task(item)

    def in_worker(self, item: Any) -> tuple[Any, list[tuple[str, type[Warning]]]]:
        """The result with its warnings, which a worker would otherwise print past the caller's filters."""
        with warnings.catch_warnings(record=True) as caught:
            return self(item), [(str(found.message), found.category) for found in caught]


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def share(self, job: Job) -> AbstractContextManager[Callable[[Any], Any]]:
        """Yield a function that submits one item and returns the future of `job.in_worker`."""


cluster: ContextVar[Workers | None] = ContextVar("cluster", default=None)


def ordered_map(
    task: Callable[[Item], Result],
    items: Iterable[Item],
    n_jobs: int | None = None,
    *,
    surely_wanted: int | None = None,
) -> Generator[Result, None, None]:
    """Yield `task(item)` for each item, in order.

    With `n_jobs=None`, every core is used once the work is long enough to repay starting the workers.
    If the caller may stop after `surely_wanted` results, little is computed ahead of it past those.
    """
    global _forgone_seconds
    job, waiting = Job(task), deque(items)
    doubtful = 0 if surely_wanted is None else len(waiting) - surely_wanted
    workers = cluster.get()
    if workers is None:
        count = worker_count(n_jobs)
        while waiting and (count == 1 or (n_jobs is None and count not in _pools)):
            started = time.perf_counter()
            result = job(waiting.popleft())
            saving = (time.perf_counter() - started) * (1 - 1 / count)
            _forgone_seconds += saving
            yield result
            # Many short calls come to deserve workers, just as one long call does.
            if _forgone_seconds + saving * len(waiting) > _WORKER_START_SECONDS and count > 1:
                break
        workers = _Processes(count)
    if not waiting:
        return
    ahead = workers.count
    with workers.share(job) as submit:
        running: deque[Any] = deque()
        try:
            while waiting or running:
                while waiting and (len(waiting) > doubtful or len(running) < ahead):
                    running.append(submit(waiting.popleft()))
                result, caught = running.popleft().result()
                for text, category in caught:
                    warnings.warn(text, category, stacklevel=2)
                yield result
        finally:
            for future in running:
                future.cancel()


def worker_count(n_jobs: int | None) -> int:
    from joblib import cpu_count

    if n_jobs is None:  # a worker, ours or a launcher's, already has its share of the machine
        return 1 if multiprocessing.parent_process() else cpu_count()
    if not isinstance(n_jobs, int) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of workers, or -1 for every core.")
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)


_pools: dict[int, Any] = {}  # kept between calls, since starting workers is slow


class _Processes:
    def __init__(self, count: int) -> None:
        self.count = count

    @contextmanager
    def share(self, job: Job) -> Iterator[Callable[[Any], Any]]:
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        if self.count not in _pools:
            _pools[self.count] = ProcessPoolExecutor(
                self.count, timeout=_WORKER_IDLE_SECONDS, initializer=_prepare_worker
            )
        with tempfile.TemporaryDirectory(prefix="fairsift-", ignore_cleanup_errors=True) as folder:
            path = Path(folder, "job")
            with path.open("wb") as file:
                cloudpickle.dump(job, file)
            try:
                yield partial(_pools[self.count].submit, _run_stored, path)
            except BrokenProcessPool:
                del _pools[self.count]
                raise


def stop_workers() -> None:
    """End the worker processes at once, whatever they are doing."""
    while _pools:
        _pools.popitem()[1].shutdown(kill_workers=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # only the main process answers Ctrl-C
    collect_garbage_seldom()


def _run_stored(path: Path, item: Any) -> Any:
    return _stored_job(path).in_worker(item)


@lru_cache(maxsize=1)
def _stored_job(path: Path) -> Job:
    with path.open("rb") as file:
        return cloudpickle.load(file)
