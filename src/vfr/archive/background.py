"""`Background`: the threads that scan an archive and keep its names up to date while it is in use."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor

from vfr.errors import VfrError

_QUIET = 0.15  # seconds without a request before the upkeep goes on, since it would slow the next
_IDLE = 0.5  # seconds between looks at the files, when there is nothing to do
_MOST_ERRORS = 1000


class Background:
    """Runs scans in turn, and calls `upkeep` again and again, which returns whether more is to do."""

    def __init__(self, upkeep: Callable[[], bool]) -> None:
        self.errors: dict[str, None] = {}
        self.scanning: str | None = None
        self.to_scan, self._finished, self._shares = 0, 0, dict[str, float]()
        self._upkeep, self._used, self._stopped = upkeep, 0.0, threading.Event()
        self._scanner = ThreadPoolExecutor(1, "vfr scan")
        self._keeper = threading.Thread(target=self._keep_up, name="vfr upkeep", daemon=True)

    def start(self) -> None:
        self._keeper.start()

    @property
    def scanned(self) -> float:
        return self._finished + sum(self._shares.copy().values())

    def scan(self, first: str, job: Callable[[], None]) -> None:
        """Queue a scan that begins with this source."""

        def run() -> None:
            self.scanning, self.to_scan, self._finished, self._shares = first, 0, 0, {}
            self._guarded(job)
            self.scanning = None

        self.scanning = self.scanning or first
        self._scanner.submit(run)

    def progress(self, source: str, share: float, total: int) -> None:
        """The `progress` of a scan. It is also where one that is no longer wanted stops."""
        if self._stopped.is_set():
            raise CancelledError
        self.to_scan, self._shares[source] = total, share
        if share == 1:
            self._finished += int(self._shares.pop(source))
        else:
            self.scanning = next(iter(self._shares.copy()), source)

    def fail(self, error: Exception) -> None:
        if str(error) not in self.errors and len(self.errors) < _MOST_ERRORS:
            self.errors[str(error)] = None
            logging.getLogger("vfr").error("error: %s", error)

    def give_way(self) -> None:
        """Note that someone is waiting for an answer."""
        self._used = time.monotonic()

    def close(self) -> None:
        self._stopped.set()
        self._scanner.shutdown(cancel_futures=True)
        self._keeper.join()

    def _keep_up(self) -> None:
        busy = True
        # Even a short wait lets a request take the archive's lock.
        while not self._stopped.wait(0.002 if busy else _IDLE):
            busy = time.monotonic() < self._used + _QUIET or self._guarded(self._upkeep)

    def _guarded(self, job: Callable[[], bool | None]) -> bool:
        try:
            return bool(job())
        except CancelledError:
            pass
        except VfrError as error:
            self.fail(error)
        except Exception as error:  # Nobody would see it on this thread.
            logging.getLogger("vfr").exception("unexpected error")
            self.fail(error)
        return False
