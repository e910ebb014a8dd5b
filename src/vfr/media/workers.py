"""The worker pool: runs one job over many sources, with progress, and carries on past those that fail."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager

from vfr import threads as cpus
from vfr.errors import CrowdError, MediaError, VfrError
from vfr.media.files import Source
from vfr.media.folders import expand
from vfr.media.frame import Frame
from vfr.media.reader import Reader
from vfr.media.sources import open_source, shown

# Decoder threads for one source. Beyond this the networks are the bottleneck, and more only cost memory.
_MOST_DECODERS = 6


Sources = Source | Iterable[Source]
OnError = Callable[[VfrError], object]
Progress = Callable[[str, float, int], object]
"""Called with a source, the share of it that is done, and how many sources there are. Any thread may call."""


def listed(sources: Sources | int) -> list[str]:
    """One source or many as a list of names, with folders replaced by their media. An integer is a camera."""
    if isinstance(sources, int):
        return [str(sources)]
    return expand(as_list(sources))


def as_list(sources: Sources) -> list[str]:
    """One source or many as a list of names."""
    return [os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)]


@contextmanager
def failures(on_error: OnError | None) -> Iterator[OnError]:
    """Pass each input's error to `on_error` or, without one, raise the first after the other inputs."""
    errors: list[VfrError] = []
    yield on_error or errors.append
    if errors:
        for other in errors[1:]:
            errors[0].add_note(str(other))
        raise errors[0]


class WorkerPool:
    """Divides a thread budget among `count` sources, runs a job on each, and reports their progress.

    `total` is the number of sources that `progress` is told, if that includes some that need no reading.
    """

    def __init__(
        self, threads: int | None, count: int, progress: Progress | None = None, total: int = 0
    ) -> None:
        threads = cpus.budget(threads)
        self.size = max(min(threads, count), 1)
        share = threads // self.size
        self.prefetching = share > 1
        # Of a source's threads, two are for tracking and embedding, and its decoder gets the rest. If the
        # budget is the whole machine it cannot be exceeded, so the decoder may use them all.
        self._decoders = min(share if threads == cpus.available() else max(share - 2, 1), _MOST_DECODERS)
        self._count, self._progress = total or count, progress
        self._stopped = threading.Event()

    @contextmanager
    def read(
        self, source: str, start: float | None = None, end: float | None = None, stream: int = 1
    ) -> Iterator[tuple[Reader, Callable[[Frame], None]]]:
        """Open a source, and yield its reader with a function to call on each frame.

        That function reports progress, and raises `CancelledError` once the pool has been stopped.
        """
        with open_source(source, threads=self._decoders, start=start, end=end, stream=stream) as reader:

            def each_frame(frame: Frame) -> None:
                if self._stopped.is_set():
                    raise CancelledError
                self.report(source, reader.share(frame.time, start, end))

            try:
                yield reader, each_frame
            except CrowdError as error:
                raise MediaError(f"{reader.name}: {error}") from None

    def report(self, source: str, share: float) -> None:
        """Report that this fraction of a source is done."""
        if self._progress:
            self._progress(shown(source), share, self._count)

    def map[Item, Result](self, job: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
        """Run `job` on each item, and yield the results in order. Closing the iterator stops running jobs."""
        with cpus.single_threaded_libraries():
            if self.size == 1:
                yield from map(job, items)
                return
            with ThreadPoolExecutor(self.size, "vfr") as executor:
                try:
                    for _, future in in_order(executor, job, items, 16 * self.size):
                        yield future.result()
                finally:
                    self._stopped.set()
                    executor.shutdown(cancel_futures=True)


def in_order[Item, Result](
    executor: Executor, job: Callable[[Item], Result], items: Iterable[Item], backlog: int
) -> Iterator[tuple[Item, Future[Result]]]:
    """Yield each item with its job's future, with at most `backlog` more submitted, which bounds memory."""
    pending: deque[tuple[Item, Future[Result]]] = deque()
    for item in items:
        pending.append((item, executor.submit(job, item)))
        if len(pending) > backlog:
            yield pending.popleft()
    while pending:
        yield pending.popleft()
