"""`Reader`, the base class of every source of frames: video, photo, camera or stream."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from vfr.errors import UsageError
from vfr.media.frame import Frame


class Reader(ABC):
    """An open source of frames, and a context manager that closes it."""

    name: str  # for messages: never with a password
    duration: float | None = None  # seconds, of the whole source
    frame_rate: float = 0.0
    origin: float = 0.0  # the file's own timestamp, in seconds, at time zero
    streams: int = 1  # how many picture streams, or pages, the file has; one of them is read
    endless: bool = False  # a camera or a live stream
    reached: float = 0.0  # after reading: when the last frame ends, skipped ones included

    @abstractmethod
    def frames(self, interval: float = 0.0) -> Iterator[Frame]:
        """Every frame, or about one for each `interval` seconds."""

    @abstractmethod
    def close(self) -> None: ...

    def share(self, time: float, start: float | None, end: float | None) -> float:
        """The fraction of `start` to `end` that lies before `time`. It stays below 1, which means done."""
        first, last = time_range(start, end)
        return min(max(time - first, 0) / max(min(last, self.duration or math.inf) - first, 1e-3), 0.999)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def time_range(start: float | None, end: float | None) -> tuple[float, float]:
    """Check a user's `start` and `end`, in seconds, and replace None by 0 and by infinity."""
    start, end = start or 0.0, math.inf if end is None else end
    if not 0 <= start < end:
        raise UsageError(
            f"start and end are seconds from 0, and start must come first, not {start:g} and {end:g}"
        )
    return start, end
