"""Writes a copy of a video or photo with something painted on it, for `annotate` and `blur`."""

import os
from collections.abc import Callable
from math import inf

from PIL import Image

from vfr.errors import UsageError
from vfr.media.canvas import Canvas
from vfr.media.encoder import Paint
from vfr.media.files import Source, check_file
from vfr.media.photo import read_photo
from vfr.media.sources import kind, open_source, shown
from vfr.media.workers import Progress
from vfr.media.writer import VIDEOS, rewrite
from vfr.output import check_target, is_private
from vfr.reports.targets import PICTURES, suffix_of, write_errors, writing
from vfr.threads import budget, single_threaded_libraries


def check_source(source: Source) -> None:
    """Refuse a live source."""
    if kind(source) == "live":
        raise UsageError(f"{shown(source)}: only a file can be annotated or blurred, not a camera or a URL")


def check_pair(source: Source, target: Source, overwrite: bool) -> None:
    """Refuse a live or unreadable source, and a target that is not of its kind or may not be written."""
    check_source(source)
    suffix_of(target, PICTURES if kind(source) == "photo" else VIDEOS)
    check_target(target, [source], overwrite=overwrite)
    check_file(os.fspath(source))


def meter(
    source: Source, start: float | None, end: float | None, progress: Progress | None
) -> Callable[[float], object]:
    """A function of the time reached in one pass over a source, which reports the progress."""
    if progress is None or kind(source) == "photo":
        return lambda time: None
    with open_source(source) as video:
        return lambda time: progress(video.name, video.share(time, start, end), 1)


def repaint(
    source: Source,
    target: Source,
    paint: Paint,
    start: float | None,
    end: float | None,
    threads: int | None,
    progress: Progress | None,
    overwrite: bool,
) -> None:
    """Write one painted copy. The other arguments are those of `annotate` and `hide_regions`.

    Only pixels and sound are copied, since metadata can hold a place, a name or a thumbnail.
    """
    reached = meter(source, start, end, progress)
    with single_threaded_libraries(), write_errors(target):
        if kind(source) == "video":
            rewrite(
                source,
                target,
                paint,
                threads=budget(threads),
                progress=reached,
                start=start,
                end=end,
                overwrite=overwrite,
            )
            return
        paint(canvas := Canvas(read_photo(source), inf))
        with writing(target, [source], overwrite=overwrite, private=is_private(source)) as temporary:
            # Pillow takes a quality for a TIFF as a request for JPEG compression, and refuses it.
            options = {"quality": 93} if temporary.suffix.lower() in (".jpg", ".jpeg", ".webp") else {}
            try:
                Image.fromarray(canvas.layers[0].pixels).save(temporary, None, **options)
            except ValueError as error:
                raise UsageError(f"{target}: this format cannot hold the photo ({error})") from None
