"""Copies or re-encodes a video's audio tracks into another container, in step with the picture."""

import logging
import math
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Discard

from vfr.arrays import Floats
from vfr.media.clock import Clock
from vfr.media.container import open_file

Packets = Iterator["av.Packet[Any]"]

_RATE = 48_000  # samples a second of re-encoded sound, which AAC and Opus both take
_PACKET_SECONDS = 0.02  # assumed duration of a packet that states none
_PRIMING = 0.1  # seconds before zero that are copied too: a decoder needs them to warm up
# Seconds by which sound may stray from its timestamps. Some muxers round them by tens of milliseconds,
# and correcting each such step would be heard as a click. This is one frame of video.
_SLACK = 0.04


class SoundFormat(NamedTuple):
    """The audio that a container takes: the codecs that are `copied`, and the `encoder` for the others."""

    encoder: str
    copied: Collection[str]


@contextmanager
def soundtracks(
    source: str, output: OutputContainer, format: SoundFormat, start: float, end: float
) -> Iterator[Packets]:
    """Add each sound track of `source` to `output`, and give their packets with `start` as time zero."""
    with open_file(source) as container:
        tracks: dict[int, _Copy | _Reencoding] = {}
        for stream in container.streams.audio:
            sound = stream.codec_context
            if sound is None:
                logging.getLogger("vfr").warning(
                    "%s: FFmpeg has no decoder for the sound in stream %d, so it is left out",
                    *(source, stream.index),
                )
            elif sound.codec.canonical_name in format.copied and _can_copy(
                source, stream.index, output.format.name, start, end
            ):
                tracks[stream.index] = _Copy(stream, output, start)
            elif sound.sample_rate:  # A broadcast can announce a track and never send it.
                tracks[stream.index] = _Reencoding(stream, output, format.encoder, start, end)
        for index, track in tracks.items():
            if language := container.streams[index].language:
                track.target.metadata["language"] = language
        yield (
            carried
            for index, packet in _timed_packets(container, list(tracks), start, end)
            for carried in tracks[index].carry(packet)
        )


def _timed_packets(
    container: InputContainer, streams: list[int], start: float, end: float
) -> Iterator[tuple[int, av.Packet[Any]]]:
    """Each packet around `start` to `end`, in player time, after its stream's index.

    An empty packet ends each stream.
    """
    clocks = {index: Clock(container, container.streams[index], _PACKET_SECONDS) for index in streams}
    for stream in container.streams:
        if stream.index not in clocks:
            stream.discard = Discard.all  # The demuxer then skips the picture, which is most of a file.
    for packet in container.demux(*streams) if streams else ():
        # Not `packet.stream_index`, which is 0 for every empty packet.
        assert packet.stream is not None
        clock = clocks[packet.stream.index]
        clock.restamp(packet)
        # No packet lasts a second, so the one that `start` falls in is kept.
        if not packet.size or packet.pts is None or start - 1 <= packet.pts * clock.tick < end:
            yield packet.stream.index, packet


def _can_copy(source: str, index: int, muxer: str, start: float, end: float) -> bool:
    """Whether the track is unbroken, and the muxer takes all of it.

    A muxer's rules go beyond codecs (MP4 has no MP3 under 16 kHz), so the track is copied to the null device
    as a trial. A track with a gap is not copied, since many players ignore the gap and fall out of step.
    """
    try:
        with open_file(source) as container, av.open(f"file:{os.devnull}", "w", format=muxer) as nowhere:
            copy, due = _Copy(container.streams[index], nowhere, start), math.nan
            for _, packet in _timed_packets(container, [index], start, end):
                if packet.size:
                    if packet.pts is None or abs(packet.pts - due) * packet.time_base > _SLACK:
                        return False
                    due = packet.pts + packet.duration if packet.duration else math.nan
                    nowhere.mux(list(copy.carry(packet)))
            nowhere.start_encoding()
    except av.FFmpegError, ValueError:
        return False
    return True


class _Copy:
    """An audio track whose packets are copied, with only their timestamps shifted."""

    def __init__(self, stream: av.stream.Stream, output: OutputContainer, start: float) -> None:
        self.target, self._start = output.add_stream_from_template(stream), start

    def carry(self, packet: av.Packet[Any]) -> Packets:
        if packet.size and packet.pts is not None:
            shifted = packet.pts - round(self._start / packet.time_base)
            if shifted * packet.time_base >= (0 if self._start else -_PRIMING):
                packet.pts = packet.dts = shifted
                packet.stream = self.target
                yield packet


class _Reencoding:
    """A track that is decoded and encoded again. Gaps become silence, and overlaps are cut."""

    def __init__(
        self, stream: av.AudioStream, output: OutputContainer, encoder: str, start: float, end: float
    ) -> None:
        self._source, self._start, self._length = stream, start, (end - start) * _RATE
        self._layout = "mono" if stream.codec_context.channels == 1 else "stereo"
        target = output.add_stream(encoder, _RATE, layout=self._layout)
        assert isinstance(target, av.AudioStream)
        self.target = target
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        self._written = 0  # samples

    def carry(self, packet: av.Packet[Any]) -> Packets:
        sounds = []
        with suppress(av.FFmpegError):  # A broken packet is a moment of silence, as in a player.
            sounds = self._source.decode(packet)
        due = None
        for sound in sounds:
            # Of several sounds from one packet, the later ones follow on from the first.
            if sound is sounds[0] and sound.pts is not None:
                due = round((sound.pts * packet.time_base - self._start) * _RATE)
            for samples in self._resampled(sound):
                yield from self._place(samples, due)
                due = None if due is None else due + samples.shape[1]
        if not packet.size:
            yield from self.target.encode(None)

    def _resampled(self, sound: av.AudioFrame) -> list[Floats]:
        # A broadcast changes its channels or rate midway, and a resampler takes only one kind of sound.
        kind = sound.format.name, sound.layout.name, sound.sample_rate
        if kind not in self._resamplers:
            self._resamplers[kind] = av.AudioResampler("fltp", self._layout, _RATE)
        sound.pts = None
        return [np.asarray(part.to_ndarray(), np.float32) for part in self._resamplers[kind].resample(sound)]

    def _place(self, samples: Floats, due: int | None) -> Packets:
        """Encode samples at position `due`, adding silence or cutting an overlap. None appends them."""
        if due is not None and (not self._written or abs(due - self._written) > _SLACK * _RATE):
            for first in range(self._written, due, _RATE):
                yield from self._encode(np.zeros((len(samples), min(due - first, _RATE)), np.float32))
            samples = samples[:, max(self._written - due, 0) :]
        yield from self._encode(samples)

    def _encode(self, samples: Floats) -> list[av.Packet[Any]]:
        count = round(min(samples.shape[1], self._length - self._written))
        if count <= 0:
            return []
        sound = av.AudioFrame.from_ndarray(samples[:, :count].copy(), "fltp", self._layout)
        sound.sample_rate, sound.time_base, sound.pts = _RATE, Fraction(1, _RATE), self._written
        self._written += count
        return self.target.encode(sound)
