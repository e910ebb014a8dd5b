"""Re-encodes a video with something painted on its frames, keeping its sound and timing."""

import heapq
import os
from collections.abc import Callable
from contextlib import nullcontext
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from vfr.errors import MediaError, UsageError
from vfr.media.animation import Animation
from vfr.media.encoder import Paint, PictureEncoder
from vfr.media.files import Source, reason
from vfr.media.frame import Frame
from vfr.media.reader import Reader, time_range
from vfr.media.soundtrack import Packets, SoundFormat, soundtracks
from vfr.media.sources import kind, open_source, shown
from vfr.output import is_private, replacing

_MP4_SOUND = ("aac", "mp3", "ac3", "eac3", "alac")
_PCM = ("pcm_s16le", "pcm_s24le", "pcm_s16be", "pcm_s24be")
_MKV_SOUND = (*_MP4_SOUND, *_PCM, "opus", "flac", "vorbis", "mp2", "dts")
# By suffix: the muxer, the picture's encoder, and the sound that players expect there.
_FORMATS = {
    ".mp4": ("mp4", "libx264", SoundFormat("aac", (*_MP4_SOUND, "opus", "flac"))),
    ".m4v": ("mp4", "libx264", SoundFormat("aac", _MP4_SOUND)),
    ".mov": ("mov", "libx264", SoundFormat("aac", (*_MP4_SOUND, *_PCM))),
    ".mkv": ("matroska", "libx264", SoundFormat("aac", _MKV_SOUND)),
    ".ts": ("mpegts", "libx264", SoundFormat("aac", ("aac", "mp3", "mp2", "ac3", "eac3"))),
    ".webm": ("webm", "libvpx-vp9", SoundFormat("libopus", ("opus", "vorbis"))),
}
VIDEOS = tuple(_FORMATS)


def rewrite(
    source: Source,
    target: Source,
    paint: Paint | None,
    *,
    threads: int = 1,
    progress: Callable[[float], object] | None = None,
    start: float | None = None,
    end: float | None = None,
    stream: int = 1,
    side: int | None = None,
    overwrite: bool = False,
) -> None:
    """Write `source`, or its part from `start` to `end`, to `target` with the same sound and timing.

    `paint(canvas)` changes each upright frame in place, and `progress(time)` follows it. Times are the
    source's. On any failure, a damaged source included, `target` is left as it was. A copy that
    is not painted may be scaled down, so that neither its width nor its height is over `side`.
    """
    if kind(source) != "video":
        raise UsageError(f"{shown(source)}: only a video file can be written again, not a photo or a stream")
    suffix = Path(target).suffix.lower()
    if suffix not in _FORMATS:
        raise UsageError(f"{target}: a video to write ends in one of {', '.join(_FORMATS)}")
    muxer, picture_codec, sound = _FORMATS[suffix]
    try:
        with (
            open_source(source, threads=threads, start=start, end=end, stream=stream) as video,
            replacing(target, [source], overwrite=overwrite, private=is_private(source)) as temporary,
            av.open(f"file:{temporary}", "w", format=muxer) as output,
        ):
            pictures = _pictures(video, output, picture_codec, threads, paint, progress, start or 0.0, side)
            with (
                nullcontext(())
                if isinstance(video, Animation)
                else soundtracks(os.fspath(source), output, sound, *time_range(start, end))
            ) as sounds:
                for packet in heapq.merge(pictures, sounds, key=_when):
                    output.mux(packet)
    except av.FFmpegError as error:
        raise MediaError(f"{target}: cannot be written ({reason(error)})") from None


def _when(packet: av.Packet[Any]) -> Fraction:
    return (packet.dts or 0) * packet.time_base


def _pictures(
    video: Reader,
    output: OutputContainer,
    codec: str,
    threads: int,
    paint: Paint | None,
    progress: Callable[[float], object] | None,
    start: float,
    side: int | None,
) -> Packets:
    """Add a picture stream to `output` at once, and return a lazy iterator of its encoded packets."""
    frames = video.frames()
    first = next(frames, None)
    if first is None:
        raise UsageError(f"{video.name}: no frames from {start:g} s on")
    encoder = PictureEncoder(output, codec, first, video.frame_rate, threads, side)

    def packets(frame: Frame | None) -> Packets:
        while frame is not None:
            following = next(frames, None)
            until = video.reached if following is None else following.time
            yield from encoder.encode(frame, until, paint, start)
            if progress:
                progress(until)
            frame = following
        yield from encoder.flush()

    return packets(first)
