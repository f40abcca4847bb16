"""Dask in place of local worker processes."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from fairsift.common.parallel import cluster, worker_count
from fairsift.errors import InputError, import_extra

if TYPE_CHECKING:
    from distributed import Client

# Dask's defaults hand freed memory back at once, and keep sampling each worker. Both slow small models.
_WITHOUT_OVERHEADS = {
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}
# Without both addresses, Dask listens on every interface.
_ON_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@contextmanager
def on_dask(address: str | None = None, n_jobs: int | None = None) -> Iterator["Client"]:
    """Within the block, fairsift's parallel work runs on Dask.

    Args:
        address: A running scheduler. By default, a cluster is started on loopback.
        n_jobs: The number of workers in that cluster. By default, one for each core.

    Returns:
        A context manager, which gives the Dask client.

    Example:
        >>> from fairsift.dask_workers import on_dask
        >>> with on_dask(n_jobs=1) as client:
        ...     len(client.nthreads())
        1
    """
    distributed, dask = import_extra("distributed", "dask"), import_extra("dask", "dask")
    with ExitStack() as stack:
        if not (target := address):
            stack.enter_context(dask.config.set(_WITHOUT_OVERHEADS))
            sizes = {"n_workers": worker_count(n_jobs), "threads_per_worker": 1}
            target = stack.enter_context(distributed.LocalCluster(**sizes, **_ON_LOOPBACK, silence_logs=logging.ERROR))
        try:
            client = stack.enter_context(distributed.Client(target, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address!r}. Check engine.address.") from error
        stack.callback(cluster.reset, cluster.set(client))
        yield client
