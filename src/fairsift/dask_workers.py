"""Dask in place of local worker processes, for `fairsift.common.parallel`."""

import itertools
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

import cloudpickle

from fairsift.common.parallel import Job, cluster, worker_count
from fairsift.common.startup import collect_garbage_seldom
from fairsift.errors import InputError, import_extra

# Dask's defaults hand freed memory back at once, and keep sampling each worker. Both slow small models.
_WITHOUT_OVERHEADS = {
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def on_dask(address: str | None = None, n_jobs: int | None = None) -> Iterator[Any]:
    """Within the block, parallel work runs on the scheduler at `address`, or on a new cluster on loopback."""
    distributed = import_extra("distributed", "dask")
    with ExitStack() as stack:
        target = address or stack.enter_context(_local_cluster(distributed, worker_count(n_jobs)))
        try:
            client = stack.enter_context(distributed.Client(target, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address!r}. Check engine.address.") from error
        stack.callback(cluster.reset, cluster.set(_DaskWorkers(client)))
        yield client


@contextmanager
def _local_cluster(distributed: ModuleType, n_workers: int) -> Iterator[Any]:
    import dask.config

    with (
        dask.config.set(_WITHOUT_OVERHEADS),
        distributed.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            processes=True,
            # Without both addresses, Dask listens on every interface.
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.ERROR,
            preload=[__name__],
        ) as started,
    ):
        yield started


def dask_setup(worker: Any) -> None:
    """Dask calls this in each worker that preloads this module."""
    collect_garbage_seldom()


class _DaskWorkers:
    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def count(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    @contextmanager
    def share(self, job: Job) -> Iterator[Callable[[Any], Any]]:
        # As a task's result, the data reaches each worker once. Unlike scattered data, the scheduler can
        # make it again if every worker that holds it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = self._client.submit(cloudpickle.loads, cloudpickle.dumps(job), pure=False)
        turns = itertools.count()  # results are used in order, so the earlier items go first
        yield lambda item: self._client.submit(Job.in_worker, shared, item, pure=False, priority=-next(turns))
