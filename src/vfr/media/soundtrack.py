"""Carrying a video's sound into another container."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from vfr.media.clock import Clock

_RATE = 48_000  # the one rate that AAC and Opus both take
_PACKET_SECONDS = 0.02  # a guess, for packets that do not say
_PRIMING = 0.1  # seconds before zero that a decoder needs, and that containers mark as silent


def soundtracks(
    source: InputContainer,
    output: OutputContainer,
    codec: str,
    copied: Collection[str],
    start: float,
    end: float,
) -> "Iterator[av.Packet[Any]]":
    """Add each sound stream to `output` now, and give their packets with `start` as time zero.

    Streams whose codec is not among `copied` are encoded again with `codec`.
    """
    tracks = {
        stream.index: _Track(source, stream, output, None if sound.codec.canonical_name in copied else codec)
        for stream in source.streams.audio
        if (sound := stream.codec_context) is not None and sound.sample_rate
    }

    def packets() -> "Iterator[av.Packet[Any]]":
        for packet in source.demux(*tracks) if tracks else ():
            yield from tracks[packet.stream_index].carry(packet, start, end)

    return packets()


class _Track:
    def __init__(
        self, source: InputContainer, stream: av.AudioStream, output: OutputContainer, codec: str | None
    ) -> None:
        self._source, self._clock = stream, Clock(source, stream, _PACKET_SECONDS)
        self._copying, self._last = codec is None, -(2**63)
        if codec is None:
            self._target = output.add_stream_from_template(stream)
        else:
            layout = "mono" if stream.codec_context.channels == 1 else "stereo"
            target = output.add_stream(codec, _RATE, layout=layout)
            assert isinstance(target, av.AudioStream)
            self._target = target
        if stream.language:
            self._target.metadata["language"] = stream.language

    def carry(self, packet: "av.Packet[Any]", start: float, end: float) -> "list[av.Packet[Any]]":
        if not packet.size:  # the end of the stream
            return [] if self._copying else self._target.encode(None)
        self._clock.restamp(packet)
        if packet.pts is None or packet.pts <= self._last:  # muxers refuse time that stands still
            return []
        self._last = packet.pts
        if not (start or -_PRIMING) <= packet.pts * self._clock.tick < end:
            return []
        packet.pts = packet.dts = packet.pts - round(start / self._clock.tick)
        if self._copying:
            packet.stream = self._target
            return [packet]
        sounds = []
        with suppress(av.InvalidDataError):  # a broken packet is a moment of silence, as in a player
            sounds = self._source.decode(packet)
        return [encoded for sound in sounds for encoded in self._target.encode(sound)]
