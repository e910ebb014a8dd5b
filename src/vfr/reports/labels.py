"""`annotate`: writes a copy of a video or photo with a box and a name on each face."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from vfr.arrays import Pixels
from vfr.media.canvas import Canvas
from vfr.media.files import Source
from vfr.media.workers import Progress
from vfr.reports.boxes import steady_box
from vfr.reports.lettering import check_letters, fitted, load_font
from vfr.reports.people import hue
from vfr.reports.repaint import check_pair, repaint
from vfr.tracking.paths import OnScreen, is_hidden
from vfr.types import Appearance

Colour = tuple[int, ...]

_GREY = 200, 204, 210  # for faces without a name


def annotate(
    source: Source,
    target: Source,
    appearances: Iterable[Appearance],
    *,
    font: Source | None = None,
    start: float | None = None,
    end: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> None:
    """Write a copy of a video or photo with a box and a name on each face.

    A face has no box while it is hidden. Sound and timing are preserved, and metadata is dropped.

    Parameters
    ----------
    source : str or path-like
        A video or photo file.
    target : str or path-like
        The file to write: a video for a video, and a picture for a photo. Its extension gives the format.
    appearances : iterable of Appearance
        From `vfr.identify` or `vfr.cluster`, with `boxes=True`. Those of other sources are ignored.
    font : str or path-like, optional
        A TrueType or OpenType file that has the names' letters. By default DejaVu Sans or Arial if the
        system has one, or else Pillow's own font.
    start, end : float, optional
        The part of the video to write, in seconds. By default all of it.
    threads : int, optional
        The most threads to use. By default one for each available CPU.
    progress : callable, optional
        Called as `progress(source, fraction_done, 1)`.
    overwrite : bool, default=False
        Whether to replace `target` if it exists.

    Raises
    ------
    UsageError
        If `source` is a camera or a URL, `target` may not be written, or the appearances have no boxes or
        are all of other sources.
    MediaError
        If `source` is unreadable or damaged, or writing fails. `target` is then left as it was.

    Examples
    --------
    >>> import vfr
    >>> from PIL import Image
    >>> from vfr.reports import annotate
    >>> found = vfr.identify(vfr.Gallery("people.vfr"), "hopper.jpg", boxes=True)
    >>> annotate("hopper.jpg", "named.png", found)
    >>> with Image.open("named.png") as picture:
    ...     print(picture.format)
    PNG
    """
    check_pair(source, target, overwrite)
    on_screen = OnScreen(appearances, source)
    typeface = load_font(font)
    check_letters(typeface, (one.name for one in on_screen.appearances if one.name))

    @lru_cache(maxsize=1024)
    def tag(text: str, colour: Colour, size: int, room: int) -> Pixels:
        """A label as a picture, with letters `size` pixels high, cut short to fit a width of `room`."""
        letters = typeface.font_variant(size=size)
        line, margin = fitted(text, letters, room - size), size // 3
        picture = Image.new("RGB", (round(letters.getlength(line)) + 2 * margin, size * 3 // 2), colour)
        ImageDraw.Draw(picture).text((margin, picture.height / 2), line, "black", letters, "lm")
        return np.asarray(picture)

    def paint(canvas: Canvas) -> None:
        time, width, height = canvas.frame.time, canvas.frame.width, canvas.frame.height
        size = max(min(height, width) // 36, 12)
        thickness = max(size // 10, 1)
        # Names are drawn last, so that no box and no "unknown" lies over one.
        present = sorted(on_screen.at(time), key=lambda one: one.name is not None)
        faces = [(steady_box(one, time), *_label(one)) for one in present if not is_hidden(one, time)]
        for box, _, colour in faces:
            canvas.outline(box, colour, thickness)
        for box, text, colour in faces:
            label = tag(text, colour, size, width)[:height, :width]
            rows, columns, _ = label.shape
            left = min(max(round(box[0]) - thickness // 2, 0), width - columns)
            top = min(max(round(box[3]), 0), height - rows)
            canvas.paste(label, (left, top, left + columns, top + rows))

    repaint(source, target, paint, start, end, threads, progress, overwrite)


def _label(appearance: Appearance) -> tuple[str, Colour]:
    still = " (still)" * appearance.still
    if appearance.name:
        return appearance.name + still, ImageColor.getrgb(f"hsl({hue(appearance.name)}, 85%, 70%)")
    return (appearance.status if appearance.group is None else f"Group {appearance.group}") + still, _GREY
