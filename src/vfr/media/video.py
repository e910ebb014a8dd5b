"""Reads a video file as timed frames."""

import os
from collections.abc import Generator, Iterator
from weakref import WeakSet

from vfr.errors import UsageError
from vfr.media.clock import origin_of
from vfr.media.container import open_file, picture_streams
from vfr.media.decoder import Decoder
from vfr.media.files import Source
from vfr.media.frame import Frame
from vfr.media.prefetch import prefetch
from vfr.media.reader import Reader, time_range
from vfr.media.structure import flaw_in


class Video(Reader):
    """A video file, read once from `start` up to `end` seconds.

    With `threads` over 1, that many threads decode and one more prefetches. The frames are the same.
    `stream` picks one of the file's picture streams, from 1.
    """

    def __init__(
        self,
        path: Source,
        *,
        threads: int = 1,
        start: float | None = None,
        end: float | None = None,
        stream: int = 1,
    ) -> None:
        self.name, self._threads = os.fspath(path), threads
        start, end = time_range(start, end)
        self._container = open_file(self.name)
        try:
            decoder = Decoder(self._container, self.name, threads, start, end, stream)
        except BaseException:
            self._container.close()
            raise
        self.duration, self.frame_rate = decoder.duration, decoder.frame_rate
        self.origin = origin_of(self._container)
        self.streams = len(picture_streams(self._container))
        self._unread = [decoder]
        # Weak, so that an iterator that its caller drops is closed at once.
        self._reading: WeakSet[Generator[Frame]] = WeakSet()

    def frames(self, interval: float = 0.0) -> Iterator[Frame]:
        """Every frame, or about one for each `interval` seconds and at least one for every two.

        A damaged file gives all that can be read, then raises `MediaError`.
        """
        if not self._unread:
            raise UsageError(f"{self.name}: this video was read or closed; open it again")
        reading = self._read(self._unread.pop(), interval)
        self._reading.add(reading)
        return reading

    def _read(self, decoder: Decoder, interval: float) -> Generator[Frame]:
        frames, demuxer = decoder.frames(interval), self._container.format.name
        try:
            # Closing this generator closes the one that it yields from, so the thread ends before the file.
            yield from prefetch(frames, lambda frame: frame) if self._threads > 1 else frames
        finally:
            self.reached = decoder.reached
            self._container.close()
        decoder.check(flaw_in(self.name, demuxer) if decoder.ended else None)

    def close(self) -> None:
        for reading in self._reading:
            reading.close()
        self._unread.clear()
        self._container.close()
