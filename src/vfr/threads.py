"""The thread budget, and holding BLAS and OpenCV within it."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from vfr.errors import UsageError

_lock = threading.Lock()
_users = 0  # callers inside `single_threaded_libraries`; the last to leave restores the libraries' settings
_restore = ExitStack()
if hasattr(os, "register_at_fork"):
    # Held across fork, or the child could inherit it locked by a thread that does not exist there.
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def available() -> int:
    """The number of CPUs that this process may use, given its affinity and its container's quota."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cpus = min(cpus, math.ceil(int(quota) / int(period)))
    return cpus


def budget(threads: int | None) -> int:
    """The number of threads to use: `threads`, up to the available CPUs. None means all of them."""
    if threads is not None and threads < 1:
        raise UsageError(f"threads must be at least 1, not {threads}")
    return min(threads or available(), available())


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Keep BLAS and OpenCV to one thread while any caller is inside, since vfr runs its own threads."""
    global _users
    import cv2

    with _lock:
        if not _users:
            _restore.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
            _restore.enter_context(_blas().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()


@contextmanager
def limited_blas(threads: int | None) -> Iterator[None]:
    """Let BLAS use the whole thread budget, for a single large matrix product."""
    with single_threaded_libraries(), _blas().limit(limits=budget(threads)):
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
