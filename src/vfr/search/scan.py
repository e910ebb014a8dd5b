"""Reading sources into tracklets: from an index where it holds them, else on threads or a Dask cluster."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import batched, groupby
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfr.errors import MediaError, UsageError, VfrError
from vfr.gallery.models import Models
from vfr.media.reader import time_range
from vfr.media.sources import is_live
from vfr.media.workers import OnError, Progress, Sources, WorkerPool, listed
from vfr.openset.company import Span
from vfr.openset.templates import Templates
from vfr.store.index import Checkpoint, IndexStore, Key, Scan, Wanted
from vfr.threads import single_threaded_libraries
from vfr.tracking.sampling import SamplingPolicy
from vfr.types import Tracklet

# Tracklets are classified together in windows of this many seconds, so memory does not grow with a video.
_WINDOW = 600
_SETTLED = 30  # seconds after a window by which all of its tracklets have come in
_READ_TOGETHER = 64  # videos in one transaction of an index
_FILLED_TOGETHER = 256  # files


@dataclass
class ScanResult:
    """The tracklets of one whole source, and the error that cut them short, if any."""

    tracklets: list[Tracklet] = field(default_factory=list)
    error: VfrError | None = None


@dataclass(frozen=True)
class ScanJob:
    """How to read any source into tracklets. It can be sent to another process."""

    models: Models
    policy: SamplingPolicy
    start: float | None = None
    end: float | None = None
    boxes: bool = False
    threads: int | None = None
    scheduler: str | None = None
    boxes_optional: bool = False
    """Whether an indexed scan without `boxes` will do."""

    def __post_init__(self) -> None:
        time_range(self.start, self.end)

    def tracklets(self, source: str, workers: WorkerPool) -> Iterator[Tracklet]:
        """Each picture stream's tracklets, as they end. A damaged stream does not stop the others."""
        stream, streams, numbered = 1, 1, 0
        errors = []
        while stream <= streams:
            builder, first = self.models.tracklet_builder(self.policy, boxes=self.boxes), numbered
            try:
                with workers.read(source, self.start, self.end, stream) as (reader, each_frame):
                    streams = reader.streams
                    for tracklet in builder.read(reader, each_frame, prefetching=workers.prefetching):
                        tracklet.stream, tracklet.number = stream, first + tracklet.number
                        numbered = max(numbered, tracklet.number)
                        yield tracklet
            except MediaError as error:
                errors.append(error)
            stream += 1
        if errors:
            raise errors[0]

    def whole(self, source: str, workers: WorkerPool) -> ScanResult:
        result = ScanResult()
        try:
            for tracklet in self.tracklets(source, workers):
                result.tracklets.append(tracklet)
        except MediaError as error:
            result.error = error
        return result


class Batch(NamedTuple):
    """Some of one source's tracklets, and their scan if an index holds them."""

    source: str
    tracklets: list[Tracklet]
    scan: Scan | None = None


def scan(
    job: ScanJob,
    sources: Sequence[str] | None,
    fail: OnError,
    progress: Progress | None = None,
    index: IndexStore | None = None,
    wanted: Wanted | None = None,
) -> Generator[Batch]:
    """The tracklets of `sources` in order or, without any, of all that is in the index.

    `wanted` thins what an index gives.
    """
    if sources is None:
        assert index
        sources, held = _everything(index)
        keys: list[Key | None] = [None] * len(sources)
    else:
        keys, held = _look_up(job, sources, index)
    # Of several copies, the first is read.
    firsts = {key or row: row for row, key in reversed(list(enumerate(keys))) if not held[row]}
    unread = [sources[row] for row in sorted(firsts.values())]
    # A lone video, and a stream that may never end, give their results as they go.
    lone = len(unread) == 1 and not (index or job.scheduler)
    direct = {source for source in unread if lone or (not index and is_live(source))}
    if index and any(is_live(source) for source in unread):
        raise UsageError("only files can be indexed, not cameras or streams")
    queued = [source for source in unread if source not in direct]
    workers = WorkerPool(job.threads, len(unread), progress, len(sources))
    # An index keeps the boxes, so that a later run which needs them need not read the file again.
    reading = replace(job, boxes=job.boxes or (index is not None and not isinstance(index, Checkpoint)))

    if job.scheduler:
        from vfr.search.remote import scan_remotely

        results = scan_remotely(job.scheduler, reading, queued)
    else:
        results = workers.map(lambda source: reading.whole(source, workers), queued)
    stored = _stored(index, list(filter(None, held)), wanted, job.boxes)

    with closing(results), single_threaded_libraries():
        for row, (source, key, found) in enumerate(zip(sources, keys, held, strict=True)):
            if found:
                yield from _windows(source, next(stored), found)
            elif source in direct:
                yield from _as_they_come(source, job.tracklets(source, workers), fail)
            elif index and firsts[key or row] != row and (found := index.held([key], job.boxes)[0]):
                yield from _windows(source, index.get([found], wanted, boxes=job.boxes)[0], found)
            else:
                result = next(results) if firsts[key or row] == row else reading.whole(source, workers)
                found = _keep(index, key, result, reading) if index and key else None
                yield from _windows(source, result.tracklets, found)
                if result.error:
                    fail(result.error)
            workers.report(source, 1)
    if index and unread:
        index.tidy()


def fill(index: IndexStore, job: ScanJob, sources: Sources, fail: OnError, progress: Progress | None) -> None:
    """Read into an index those of the sources that it does not hold."""
    files = listed(sources)

    def report(source: str, share: float, _: int) -> None:
        if progress:
            progress(source, share, len(files))

    def nothing(_: Scan, templates: Templates) -> tuple[NDArray[np.bool_], list[Span]]:
        return np.zeros(len(templates), bool), []

    # A scan fingerprints all of its files before it reads one, which on a slow disk takes a while.
    for some in batched(files, _FILLED_TOGETHER, strict=False):
        deque(scan(job, some, fail, report, index, nothing), 0)


def check_sources(sources: Sources | int | None, index: IndexStore | None, job: ScanJob) -> list[str] | None:
    """The sources as a list, or None for all that is in the index."""
    if sources is not None:
        return listed(sources)
    if index is None:
        raise UsageError("give a source to search, or an index to search all of")
    if job.start is not None or job.end is not None:
        raise UsageError("a start or an end needs a source: an index is searched whole")
    index.revisions()  # Raises if there is no such index.
    return None


def window_of(stream: int, end: float) -> tuple[int, float]:
    """What the tracklets of one source that are classified together have in common."""
    return stream, end // _WINDOW


def _everything(index: IndexStore) -> tuple[list[str], list[Scan | None]]:
    index.catalogue.fingerprint_earlier_files()
    found = index.everything()
    return [copies[0].name for copies, _ in found], [scan for _, scan in found]


def _look_up(
    job: ScanJob, sources: Sequence[str], index: IndexStore | None
) -> tuple[list[Key | None], list[Scan | None]]:
    if not index:
        return [None] * len(sources), [None] * len(sources)
    keys = [
        Key.of(content, job.start, job.end) if content else None
        for content in index.catalogue.locate(sources)
    ]
    return keys, index.held(keys, job.boxes and not job.boxes_optional)


def _keep(index: IndexStore, key: Key, result: ScanResult, job: ScanJob) -> Scan | None:
    """What a damaged video gave is kept for its groups' sake, but it is read again."""
    if result.error and not result.tracklets:
        return None
    templates = job.models.pooler.uncentred([tracklet.samples for tracklet in result.tracklets])
    return index.put(key, result.tracklets, templates, boxes=job.boxes, damaged=bool(result.error))


def _stored(
    index: IndexStore | None, scans: list[Scan], wanted: Wanted | None, boxes: bool
) -> Iterator[list[Tracklet]]:
    # A search reads little of each video, so it reads many in one transaction.
    for some in batched(scans, _READ_TOGETHER if wanted else 1, strict=False):
        assert index
        yield from index.get(some, wanted, boxes=boxes)


def _window(tracklet: Tracklet) -> tuple[int, float]:
    return window_of(tracklet.stream, tracklet.end)


def _windows(source: str, tracklets: list[Tracklet], scan: Scan | None = None) -> Iterator[Batch]:
    for _, window in groupby(sorted(tracklets, key=_window), _window):
        yield Batch(source, sorted(window, key=lambda tracklet: (tracklet.start, tracklet.number)), scan)


def _as_they_come(source: str, tracklets: Iterator[Tracklet], fail: OnError) -> Iterator[Batch]:
    """As `_windows`, giving each window once it is complete. A live source waits for nothing."""
    live = is_live(source)
    waiting: list[Tracklet] = []
    failure = None
    try:
        for tracklet in tracklets:
            waiting.append(tracklet)
            open_window = tracklet.stream, inf if live else (tracklet.end - _SETTLED) // _WINDOW
            if _window(waiting[0]) < open_window:
                yield from _windows(source, [one for one in waiting if _window(one) < open_window])
                waiting = [one for one in waiting if _window(one) >= open_window]
    except MediaError as error:
        failure = error
    yield from _windows(source, waiting)
    if failure:
        fail(failure)
