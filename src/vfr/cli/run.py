"""What every command shares: notices, progress, and the exit status."""

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, TextIO

from vfr.errors import VfrError
from vfr.reports.terminal import plain

if TYPE_CHECKING:
    from rich.progress import Progress

_QUICK = 0.7  # seconds; work that is done sooner needs no bar


def say(notice: str) -> None:
    _printed(plain(notice), sys.stderr)


def show(line: str) -> None:
    """Print a result of a live run. If nobody reads them any more, the run ends as by Ctrl-C."""
    if not _printed(line, sys.stdout):
        signal.raise_signal(signal.SIGTERM)


def _printed(line: str, stream: TextIO) -> bool:
    try:
        print(line, file=stream, flush=True)
    except OSError:
        # What is left in its buffer would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


def print_json(fields: dict[str, Any]) -> None:
    print(json.dumps(fields))


class Run:
    """Work over many inputs: a progress bar once it has proved long, and status 1 if any input failed."""

    def __init__(self, doing: str) -> None:
        self._doing, self._began = doing, time.monotonic()
        self._shares: dict[str, float] = {}
        self._finished, self.failed = 0, False
        self._bar: Progress | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.hide()
        if error is None and self.failed:
            sys.exit(1)

    def hide(self) -> None:
        if self._bar:
            with suppress(OSError):  # The terminal has been closed.
                self._bar.stop()

    def stage(self, doing: str) -> None:
        """Start afresh, with another bar."""
        self.hide()
        self._doing, self._began, self._shares, self._finished, self._bar = (
            doing,
            time.monotonic(),
            {},
            0,
            None,
        )

    def fail(self, error: VfrError) -> None:
        self.failed = True
        say(f"error: {error}")

    def progress(self, source: str, share: float, total: int) -> None:
        if not sys.stderr.isatty():
            return
        with self._lock:
            self._shares[source] = share
            if share == 1:
                self._finished += int(self._shares.pop(source))
            if self._bar is None and time.monotonic() > self._began + _QUICK:
                self._bar = self._start_bar(total)
            if self._bar:
                self._bar.update(self._bar.task_ids[0], completed=self._finished + sum(self._shares.values()))

    def _start_bar(self, total: int) -> Progress:
        from rich.console import Console
        from rich.progress import Progress

        # On a terminal, results are printed above the bar; in a pipe or a file they must stay where they are.
        console = Console(stderr=True, soft_wrap=True, highlight=False, markup=False, emoji=False)
        bar = Progress(
            console=console, transient=True, refresh_per_second=4, redirect_stdout=sys.stdout.isatty()
        )
        bar.add_task(self._doing, total=total)
        bar.start()
        return bar
