"""A video file as timed frames."""

import heapq
import math
import os
from collections.abc import Generator, Iterator

import av

from vfr.errors import MediaError
from vfr.media.ahead import read_ahead
from vfr.media.container import open_file, pixel_aspect, video_stream
from vfr.media.decoded import orientation_of, to_frame
from vfr.media.files import Source, reason
from vfr.media.frame import Frame
from vfr.media.pace import Skipper, thin
from vfr.media.reader import Reader


class Video(Reader):
    def __init__(
        self, path: Source, *, threads: int = 1, start: float | None = None, end: float | None = None
    ) -> None:
        self.name = os.fspath(path)
        self._container = open_file(self.name)
        self._stream = video_stream(self._container, self.name, threads)
        self._threads, self._start, self._end = threads, start or 0.0, math.inf if end is None else end
        self.duration = self._container.duration / av.time_base if self._container.duration else None
        self.frame_rate = float(self._stream.guessed_rate or 25)
        self.reached = 0.0
        self._waiting: list[float] = []
        self._reading: Generator[Frame, None, None] | None = None

    def frames(self, interval: float = 0.0) -> Iterator[Frame]:
        frames = self._frames(interval)
        self._reading = read_ahead(frames) if self._threads > 1 else frames
        return self._reading

    def _frames(self, interval: float) -> Generator[Frame, None, None]:
        aspect = pixel_aspect(self._stream)
        for time, picture in thin(self._pictures(interval), interval):
            frame = to_frame(picture, time, aspect, orientation_of(picture))
            frame.since = (min(self._waiting[0], time) + time) / 2 if self._waiting else time
            while self._waiting and self._waiting[0] <= time:
                heapq.heappop(self._waiting)
            yield frame

    def _pictures(self, interval: float) -> Iterator[tuple[float, av.VideoFrame]]:
        stream, skipper = self._stream, Skipper(interval, 1 / self.frame_rate)
        tick, origin = float(stream.time_base or 0), (self._container.start_time or 0) / av.time_base
        try:
            for packet in self._container.demux(stream):
                if packet.pts is not None:
                    time = packet.pts * tick - origin
                    if time >= self._start:
                        heapq.heappush(self._waiting, time)
                    stream.codec_context.skip_frame = "NONREF" if skipper.may_skip(time) else "DEFAULT"
                for picture in stream.decode(packet):
                    time = (picture.pts or 0) * tick - origin
                    if time >= self._end:
                        return
                    self.reached = time + 1 / self.frame_rate
                    if time >= self._start:
                        yield time, picture
        except av.FFmpegError as error:
            raise MediaError(f"{self.name}: damaged at {self.reached:.1f} s ({reason(error)})") from None

    def close(self) -> None:
        if self._reading:
            self._reading.close()
        self._container.close()
