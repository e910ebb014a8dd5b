"""Scanning on a Dask cluster, whose workers see the files at the same paths."""

import secrets
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

from vfr.errors import MediaError, UsageError, VfrError
from vfr.media.workers import WorkerPool, in_order
from vfr.search.scan import ScanJob, ScanResult
from vfr.threads import single_threaded_libraries

try:
    import distributed
except ImportError as error:
    raise UsageError("a scheduler needs Dask: install vfr with its `distributed` extra") from error

_AHEAD = 1024  # files submitted beyond the one awaited


class _Delivery(distributed.WorkerPlugin):
    """Takes the scan job, and so the gallery, to each worker once: to those that join or restart too."""

    def __init__(self, job: ScanJob) -> None:
        self.job = job


def _scan(delivery: str, path: str) -> ScanResult:
    with single_threaded_libraries():
        plugin = distributed.get_worker().plugins[delivery]
        assert isinstance(plugin, _Delivery)
        return plugin.job.whole(path, WorkerPool(1, 1))


def scan_remotely(address: str, job: ScanJob, sources: Sequence[str]) -> Generator[ScanResult]:
    try:
        client: Any = distributed.Client(address, set_as_default=False, timeout=15)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UsageError(f"{address}: no Dask scheduler answers there") from error
    name = f"vfr-{secrets.token_hex(8)}"
    with client:
        client.register_plugin(_Delivery(job), name=name)
        try:
            executor = client.get_executor(pure=False)
            paths = (str(Path(source).absolute()) for source in sources)
            for path, future in in_order(executor, partial(_scan, name), paths, _AHEAD):
                try:
                    yield future.result()
                except distributed.KilledWorker:
                    yield ScanResult(error=MediaError(f"{path}: every worker that read it died"))
                except CancelledError as error:
                    raise VfrError(f"{address}: the scheduler went away") from error
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)
