"""What is hidden in a video, as regions with key frames."""

from dataclasses import dataclass
from typing import NamedTuple

from vfr.types import Box


@dataclass(frozen=True)
class Region:
    """A moving area to hide, from its first key frame to its last.

    Parameters
    ----------
    keys : tuple of (float, box)
        Seconds in the source, in ascending order, each with a box `(x0, y0, x1, y1)` in pixels of the picture
        as a player shows it. The box moves evenly from one to the next. All of it is hidden, by an oval
        around it.
    label : str, default=""
        For whoever edits the regions. It is not drawn.

    Examples
    --------
    >>> from vfr.reports import Region
    >>> plate = Region(((2.0, (100, 300, 180, 330)), (5.5, (400, 310, 500, 350))), "number plate")
    >>> plate.keys[-1][0]
    5.5
    """

    keys: tuple[tuple[float, Box], ...]
    label: str = ""


class Doubt(NamedTuple):
    """A time that deserves a look before the video is published, and why."""

    start: float
    end: float
    reason: str


@dataclass
class Redaction:
    """The regions to hide in one video or photo.

    `find_regions` and `read_regions` make one. Change its `regions` as you like, and give it to
    `hide_regions` or `write_regions`.

    Parameters
    ----------
    source : str
        The name of its video or photo, for messages.
    fingerprint : str
        A hash of that file's content, by which any other file is refused.
    size : tuple of int
        The picture's width and height; the largest, if they change.
    start, end : float or None
        The part that was searched, in seconds. `end` is None if that reaches to the video's end.
    keep, hide : tuple of str
        The people who were left visible, or who alone were hidden.
    regions : list of Region
        What is hidden.
    doubts : list of (start, end, reason)
        The times that deserve a look, such as where a face was lost. They have no effect on what is hidden.

    Examples
    --------
    >>> from vfr.reports import find_regions
    >>> redaction = find_regions("hopper.jpg")
    >>> len(redaction.regions), redaction.doubts
    (1, [])
    """

    source: str
    fingerprint: str
    size: tuple[int, int]
    start: float
    end: float | None
    keep: tuple[str, ...]
    hide: tuple[str, ...]
    regions: list[Region]
    doubts: list[Doubt]
