"""Decodes a video stream to timed frames, skipping those that are not needed and reading past damage."""

import heapq
import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise, repeat

import av
from av.container import InputContainer

from vfr.errors import MediaError
from vfr.media.clock import Clock, duration_of, origin_of
from vfr.media.container import failure, video_stream
from vfr.media.decoded import orientation_of, to_frame
from vfr.media.frame import UPRIGHT, Frame
from vfr.media.frame_skipping import Skipper, thin
from vfr.media.limits import VIDEO_PIXELS

Packets = Iterator["av.Packet[av.VideoStream]"]
TimedPictures = Iterator[tuple[float, av.VideoFrame]]

# Codecs whose decoders can leave out non-reference frames, and demuxers in which seeking is used.
_CAN_SKIP = frozenset({"h264", "hevc", "mpeg1video", "mpeg2video", "mpeg4"})
_CAN_SEEK = frozenset({"mov", "matroska", "avi", "mxf"})
_PROGRESSIVE = 1  # AVFieldOrder: 0 is unknown, and higher values are interlaced
# Seconds by which a frame may be shown after it is decoded. Some containers index decoding times, so a seek
# aims this much earlier.
_REORDERING = 0.5
_HELD_BYTES = 64 << 20  # most bytes of packets held back while the last keyframe before `start` is sought


class Decoder:
    """Decodes one picture stream of a container, once, from `start` up to `end` seconds.

    `number` counts the container's picture streams from 1. Damage does not stop `frames`: it is recorded,
    and `check` raises it afterwards.
    """

    def __init__(
        self, container: InputContainer, name: str, threads: int, start: float, end: float, number: int = 1
    ) -> None:
        self._container, self._start, self._end = container, start, end
        self._stream = stream = video_stream(container, name, threads, number)
        self._name, self._codec = name, stream.codec_context
        rate = float(stream.guessed_rate or 0)
        if not 0 < rate <= 240:  # with a variable frame rate, FFmpeg can guess the rate of the time base
            rate = float(stream.average_rate or 25)
        self.frame_rate, self._period = rate, 1 / rate
        self.duration = duration_of(container, stream)
        self.reached = 0.0  # when the last decoded frame ends
        self.ended = False  # reading stopped at the end of the container, not at `end`
        self.damaged_at: float | None = None
        self.failure: str | None = None  # why reading could not go on
        self._clock = Clock(container, stream, self._period)
        self._packet_times: list[float] = []  # a heap: times of packets read since the last frame yielded
        self._free_times: list[float] = []  # a heap: decoding times not yet assigned to a picture
        self._aspects: dict[tuple[int, int], float] = {}
        self._time: float | None = None  # of the last picture

    def frames(self, interval: float) -> Iterator[Frame]:
        """Yield every frame or, if `interval` is not 0, about one for each `interval` seconds."""
        orientation, previous = UPRIGHT, math.inf
        for time, picture in thin(self._in_range(self._pictures(interval)), interval):
            # The last orientation holds, since H.264 signals it only with some frames.
            orientation = orientation_of(picture) or orientation
            frame = to_frame(picture, time, self._aspect_of(picture), orientation)
            # If frames were skipped, `since` goes halfway back to the first of them.
            while self._packet_times and self._packet_times[0] <= time:
                if previous < (skipped := heapq.heappop(self._packet_times)):
                    frame.since = min(frame.since, (skipped + time) / 2)
            previous = time
            yield frame

    def _aspect_of(self, picture: av.VideoFrame) -> float:
        """The sample aspect ratio: the container's at first, and the codec's once the size changes."""
        size = picture.width, picture.height
        if size not in self._aspects:
            authority = self._codec if self._aspects or self._clock.unindexed else self._stream
            aspect = float(authority.sample_aspect_ratio or 1)
            self._aspects[size] = aspect if 0.1 <= aspect <= 10 else 1.0
        return self._aspects[size]

    def _in_range(self, pictures: TimedPictures) -> TimedPictures:
        """The pictures that are on screen between `start` and `end`."""
        start, showing = self._start, None
        for time, picture in pictures:
            if time < start - 1e-6:
                showing = picture
                continue
            # With a variable rate, a frame from long before can still be on screen at `start`.
            if showing is not None and time > min(start + self._period, self._end) - 1e-6:
                yield start, showing
            showing = None
            if time >= self._end - 1e-6:
                self.reached = self._end
                return
            yield time, picture
        if showing is not None and self.reached > start + 1e-6:
            yield start, showing
        self.reached, self.ended = min(self.reached, self._end), True

    def _pictures(self, interval: float) -> TimedPictures:
        """Decode the packets, leaving out those that are not needed for one frame each `interval`."""
        codec, tick = self._codec, self._clock.tick
        packets = self._from_keyframe(self._packets())
        if interval and codec.codec.intra_only:  # each frame stands alone, so any can go undecoded
            packets = (packet for _, packet in thin((((p.pts or 0) * tick, p) for p in packets), interval))
        # The two fields of an H.264 frame can come as two packets, and one is no use alone.
        in_fields = codec.name == "h264" and codec.field_order > _PROGRESSIVE
        skipping = interval and codec.name in _CAN_SKIP and not self._clock.decode_order and not in_fields
        skipper = Skipper(interval, self._period)
        for packet, following in pairwise(chain(packets, [None])) if skipping else zip(packets, repeat(None)):
            assert packet is not None
            skip = False
            if packet.pts is None:
                skipping = False  # without timestamps, times come from counting every frame
            elif self._clock.decode_order:
                heapq.heappush(self._free_times, packet.pts * tick)
            elif skipping and packet.pts * tick >= self._start:
                then = math.inf if following is None or following.pts is None else following.pts * tick
                skip = skipper.may_skip(packet.pts * tick, then)
            codec.skip_frame = "NONREF" if skip else "DEFAULT"
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: av.Packet[av.VideoStream] | None) -> TimedPictures:
        """The pictures that this packet completes. None flushes the decoder."""
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError:
            # Frames next to the first keyframe may refer to others from before the recording began.
            if self._time is not None or not self._clock.unindexed:
                self._note_damage(self.reached)
            return
        for picture in pictures:
            time = self._time = self._time_of(picture)
            self.reached = time + (picture.duration * self._clock.tick or self._period)
            if picture.is_corrupt:
                self._note_damage(time)
            yield time, picture

    def _time_of(self, picture: av.VideoFrame) -> float:
        """When a picture is shown, in seconds. Times always increase, even where timestamps do not."""
        last = -self._period if self._time is None else self._time
        time = last + self._period if picture.pts is None else picture.pts * self._clock.tick
        if self._free_times:
            # The container has only decoding times. Pictures come out in display order, so each takes the
            # earliest time left. A time that is earlier than reordering can explain was a lost frame's.
            earliest = time - (self._codec.reorder_depth + 0.5) * self._period
            time = heapq.heappop(self._free_times)
            while time < earliest and self._free_times:
                time = heapq.heappop(self._free_times)
        return max(time, 0.0) if self._time is None or time > last else last + 0.001

    def _note_damage(self, time: float) -> None:
        if self.damaged_at is None and self._start - self._period < time < self._end:
            self.damaged_at = max(time, 0.0)

    def _packets(self) -> Packets:
        """The stream's packets in player time, from shortly before `start` if the container can seek."""
        container, clock = self._container, self._clock
        demuxer = container.format.name.partition(",")[0]
        if self._start > _REORDERING and demuxer in _CAN_SEEK:
            target = (origin_of(container) + self._start - _REORDERING) / clock.tick
            with suppress(av.FFmpegError):  # without an index, reading from the beginning gets there too
                container.seek(int(min(target, 2**62)), stream=self._stream)
        time, suspect = 0.0, 0
        try:
            for packet in container.demux(self._stream):
                if not packet.size:  # it would tell the decoder that the stream has ended
                    continue
                clock.restamp(packet)
                if packet.pts is not None:
                    time = packet.pts * clock.tick
                    if time >= self._start and not packet.is_discard:
                        heapq.heappush(self._packet_times, time)
                # MPEG-TS also flags a packet as corrupt where two healthy recordings were joined. So there
                # the flag counts only if the timestamps have a gap at that packet or the next two.
                suspect = 3 if packet.is_corrupt else suspect - 1
                if suspect > 0 and (demuxer != "mpegts" or clock.step > 1.75 * self._period):
                    self._note_damage(time)
                yield packet
        except av.FFmpegError as error:
            self.failure = failure(error)

    def _from_keyframe(self, packets: Packets) -> Packets:
        """Drop the packets before the last keyframe that precedes `start`, or before the first keyframe."""
        held: list[av.Packet[av.VideoStream]] = []
        size, latest = 0, self._start - (_REORDERING if self._clock.decode_order else 0)
        for packet in packets:
            early = packet.pts is not None and packet.pts * self._clock.tick <= latest
            if packet.is_keyframe and (early or not held):
                held, size = [], 0
            elif not held:
                continue
            held.append(packet)
            size += packet.size
            if not early or size > _HELD_BYTES:
                break
        yield from held
        held.clear()
        yield from packets

    def check(self, flaw: str | None = None) -> None:
        """After reading, raise a `MediaError` if anything went wrong. `flaw` is from `structure.flaw_in`."""
        extent = f"read {self.reached:.1f} s"
        if self.duration and self.duration > self.reached + 0.1:
            extent += f" of {self.duration:.1f} s"
        if flaw == "cut off":
            problem = "the file is cut off"
        elif self._time is None and not (self._codec.width or self._start):
            # FFmpeg reports no size for frames over the limit, so the two causes cannot be told apart.
            problem = f"its frames are unreadable, or over the limit of {VIDEO_PIXELS // 10**6} megapixels"
        elif self.failure:
            problem = f"reading failed ({self.failure})"
        elif self.damaged_at is not None:
            problem = f"damaged, first at {self.damaged_at:.1f} s"
        elif flaw:
            problem = "damaged, with frames missing"
        elif self._time is None and not self._start:
            problem = "no frame can be decoded"
        else:
            return
        raise MediaError(f"{self._name}: {problem}; {extent}")
