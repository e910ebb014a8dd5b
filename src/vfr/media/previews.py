"""Small copies of a photo, or of a piece of a video, that any browser can show."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from vfr import threads
from vfr.errors import MediaError
from vfr.media.files import Source
from vfr.media.frame import Frame
from vfr.media.jpeg import to_jpeg
from vfr.media.reader import Reader
from vfr.media.sources import kind, open_source
from vfr.media.writer import rewrite

PIECE = 10.0
"""The seconds in one piece of a video's preview: few, so that it plays at once from any time."""
_VIDEO_SIDE, _PHOTO_SIDE = 854, 1920  # pixels
_UNNOTICED = 0.05  # seconds by which boxes may be out of step: about one frame


class Picture(NamedTuple):
    """One picture stream of a file, as a player shows it."""

    is_photo: bool
    width: int
    height: int
    duration: float | None
    streams: int
    """How many the file has."""
    needs_preview: bool
    """Whether a browser that can play the file would still show other frames than these."""


def describe(source: Source, stream: int = 1) -> Picture:
    with open_source(source, stream=stream) as reader:
        frame = _first_frame(reader)
        # A browser plays only the first stream, and Chromium counts time from zero and not from the origin.
        other_frames = stream > 1 or reader.origin > _UNNOTICED
        size = frame.width, frame.height
        return Picture(kind(source) == "photo", *size, reader.duration, reader.streams, other_frames)


def photo_preview(source: Source, stream: int = 1) -> bytes:
    """The first picture, upright, as a JPEG."""
    with open_source(source, stream=stream) as reader:
        frame = _first_frame(reader)
        return to_jpeg(frame.rgb(None, frame.size_within(_PHOTO_SIDE)), 88).tobytes()


def video_preview(source: Source, start: float, stream: int = 1) -> bytes:
    """The `PIECE` that begins at `start`, with its sound, as WebM."""
    with tempfile.TemporaryDirectory(prefix="vfr-") as folder:
        target = Path(folder, "preview.webm")
        rewrite(
            source,
            target,
            None,
            threads=threads.available(),
            stream=stream,
            side=_VIDEO_SIDE,
            start=start,
            end=start + PIECE,
        )
        return target.read_bytes()


def _first_frame(reader: Reader) -> Frame:
    for frame in reader.frames():
        return frame
    raise MediaError(f"{reader.name}: no picture")
