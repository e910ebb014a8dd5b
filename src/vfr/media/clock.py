"""Converts a container's timestamps to player time: from zero, and continuous across joined recordings."""

from typing import Any

import av
from av.container import InputContainer
from av.format import Flags

_DISCONTINUOUS, _NO_TIMESTAMPS = Flags.ts_discont.value, Flags.no_timestamps.value
# Seconds. A timestamp that steps further back or forward than this marks a join between two recordings.
_JUMP_BACK, _JUMP_FORWARD = 0.1, 10.0
_PRIMING = 0.2  # seconds; an audio encoder's warm-up can put a file's start up to this far before zero


def origin_of(container: InputContainer) -> float:
    """The timestamp, in seconds, at which a player's clock shows zero."""
    start = (container.start_time or 0) / av.time_base
    if -_PRIMING < start < 0:
        pictures = [float((s.start_time or 0) * (s.time_base or 0)) for s in container.streams.video]
        return min([0.0, *pictures])
    return start


def duration_of(container: InputContainer, stream: av.VideoStream) -> float | None:
    """The player time, in seconds, at which the stream ends. None if the container does not record it."""
    if container.format.flags & _NO_TIMESTAMPS and not stream.frames:
        return None  # FFmpeg guesses it from the bit rate
    origin = origin_of(container)
    if stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin
    if not container.duration:
        return None
    length = container.duration / av.time_base
    # Matroska records when it ends, not how long it lasts.
    return length - origin if "matroska" in container.format.name and length > origin else length


class Clock:
    """Rewrites the timestamps of one stream's packets, so that `timestamp * tick` is player time in seconds.

    Packets must come in file order. `period` is the duration, in seconds, of a packet that states none.
    """

    def __init__(self, container: InputContainer, stream: av.stream.Stream, period: float) -> None:
        self.tick = float(stream.time_base or period)
        flags = container.format.flags
        # Broadcast and raw streams have no index, may begin at any packet, and are joined by copying bytes.
        self.unindexed = bool(flags & (_DISCONTINUOUS | _NO_TIMESTAMPS))
        # These formats record when a frame is decoded, but not when it is shown.
        self.decode_order = bool(flags & _NO_TIMESTAMPS) or container.format.name in ("avi", "asf")
        self.step = 0.0  # seconds between the last two packets
        self._period = max(round(period / self.tick), 1)
        self._offset = -round(origin_of(container) / self.tick)
        self._last: int | None = None  # the previous packet's decoding timestamp, as stored
        self._end = 0  # in ticks: where the packets so far end, and so where a joined recording continues

    def restamp(self, packet: av.Packet[Any]) -> None:
        if packet.dts is not None:
            self.step = 0.0 if self._last is None else (packet.dts - self._last) * self.tick
            self._last = packet.dts
        shown = packet.dts if self.decode_order else packet.pts
        if self.unindexed and packet.dts is not None and not -_JUMP_BACK < self.step < _JUMP_FORWARD:
            self._offset, self.step = self._end - (packet.dts if shown is None else shown), 0.0
        if packet.dts is not None:
            packet.dts += self._offset
        if shown is not None or self.decode_order:
            packet.pts = self._end if shown is None else shown + self._offset
            self._end = max(self._end, packet.pts + (packet.duration or self._period))
