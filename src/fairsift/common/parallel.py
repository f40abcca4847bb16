"""One way to run independent pieces of work: in this process, in joblib's workers, or on a Dask cluster.

A piece always runs on one thread, so its result does not depend on where it runs.
"""

import multiprocessing
import os
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextvars import ContextVar
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import cloudpickle
from threadpoolctl import ThreadpoolController

from fairsift.common.processes import prepare_worker
from fairsift.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER_START_SECONDS = 2.0  # mostly the import of scikit-learn
cluster: ContextVar["Client | None"] = ContextVar("cluster", default=None)  # set within `on_dask`


def ordered_map(
    task: Callable[[Item], Result],
    items: Iterable[Item],
    n_jobs: int | None = None,
    *,
    surely_wanted: int | None = None,
) -> Generator[Result, None, None]:
    """Yield `task(item)` for each item, in order.

    With `n_jobs=None`, every core is used once the work left is long enough to repay starting the workers.
    If the caller may stop after `surely_wanted` results, the rest are computed only as they are asked for.
    """
    from sklearn import get_config

    job, waiting, count = _Job(task, get_config()), deque(items), worker_count(n_jobs)
    n_doubtful = 0 if surely_wanted is None else len(waiting) - surely_wanted
    stays_here = cluster.get() is None and (count == 1 or n_jobs is None)
    while waiting and stays_here:
        started = time.perf_counter()
        result = job(waiting.popleft())
        seconds_left = (time.perf_counter() - started) * _round_size(waiting, count, n_doubtful)
        stays_here = seconds_left * (1 - 1 / count) < _WORKER_START_SECONDS
        yield result
    if waiting:
        for result, caught in _in_workers(job, waiting, count, n_doubtful):
            for text, category in caught:
                warnings.warn(text, category, stacklevel=2)
            yield result


def worker_count(n_jobs: int | None) -> int:
    from joblib import cpu_count

    if n_jobs is None:  # a worker, ours or a launcher's, already has its share of the machine
        return 1 if multiprocessing.parent_process() else cpu_count()
    if not isinstance(n_jobs, int) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of workers, or -1 for every core.")
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)


class _Job:
    """A task, run on one thread and under the caller's scikit-learn config."""

    def __init__(self, task: Callable[[Any], Any], config: dict[str, Any]) -> None:
        self._task, self._config, self._threads = task, config, ThreadpoolController()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return _Job, (self._task, self._config)

    def __call__(self, item: Any) -> Any:
        from joblib import parallel_config
        from sklearn import config_context

        with self._threads.limit(limits=1), parallel_config("sequential"), config_context(**self._config):
            return self._task(item)


def _round_size(waiting: deque[Any], count: int, n_doubtful: int) -> int:
    """All the items that are surely wanted, or else one for each worker."""
    return min(max(len(waiting) - n_doubtful, count), len(waiting))


def _in_workers(job: _Job, waiting: deque[Any], count: int, n_doubtful: int) -> Generator[Any, None, None]:
    from joblib import Parallel, delayed, parallel_config

    # Local workers get the data through their pipes, so no file of it can outlive a kill.
    shared = cloudpickle.dumps(job)
    backend = {"backend": "loky", "n_jobs": count, "initializer": prepare_worker, "initargs": (os.getpid(),)}
    if client := cluster.get():
        # As a task's result, the data reaches each worker once, and is made again if all that hold it die.
        with warnings.catch_warnings(action="ignore"):  # that the task is large
            shared = client.submit(cloudpickle.loads, shared, pure=False)
        backend, count = {"backend": "dask", "client": client}, max(1, sum(client.nthreads().values()))
    with parallel_config(**backend):
        parallel = Parallel(return_as="generator", batch_size=1)
    while waiting:
        items = [waiting.popleft() for _ in range(_round_size(waiting, count, n_doubtful))]
        results = parallel(delayed(_work)(shared, item) for item in items)
        try:
            # joblib kills its workers if it is left midway, so a small round is always finished.
            for result in results if len(items) > count else list(results):  # noqa: UP028 (it would close `results`)
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # that results went unused
                results.close()


_unpickled = lru_cache(maxsize=1)(cloudpickle.loads)


def _work(shared: bytes | _Job, item: Any) -> tuple[Any, list[tuple[str, type[Warning]]]]:
    """The result with its warnings, which a worker would otherwise print past the caller's filters."""
    job = _unpickled(shared) if isinstance(shared, bytes) else shared
    with warnings.catch_warnings(record=True) as caught:
        return job(item), [(str(warning.message), warning.category) for warning in caught]
