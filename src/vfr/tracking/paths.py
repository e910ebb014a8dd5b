"""Where each face is at any time, interpolated from the dozen boxes a second of an appearance."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter, itemgetter

from vfr.errors import UsageError
from vfr.media.files import Source
from vfr.types import Appearance, Box

_ROUNDING = 0.001  # seconds, to which an appearance's start and end are rounded
_SHORTEST_GAP = 0.5  # seconds; a box that went away for less would only flicker
_time, _start = itemgetter(0), attrgetter("start")


def interpolated(boxes: Sequence[tuple[float, Box]], time: float) -> Box:
    """The box at any time, linearly between the timed `boxes`. Outside their span it is the nearest one."""
    after = bisect_right(boxes, time, key=_time)
    if after in (0, len(boxes)):
        return boxes[max(after - 1, 0)][1]
    (since, first), (until, second) = boxes[after - 1 : after + 1]
    share = (time - since) / (until - since)
    x0, y0, x1, y1 = (a + share * (b - a) for a, b in zip(first, second, strict=True))
    return x0, y0, x1, y1


def is_hidden(appearance: Appearance, time: float) -> bool:
    """Whether this time lies in a gap between an appearance's boxes, in which its face was not seen."""
    after = bisect_right(appearance.boxes, time, key=_time)
    if not 0 < after < len(appearance.boxes):
        return False
    since, until = appearance.boxes[after - 1][0], appearance.boxes[after][0]
    # A slow camera's frames are all far apart, so a gap is judged by the steps beside it.
    step = min(b - a for (a, _), (b, _) in pairwise(appearance.boxes[max(after - 2, 0) : after + 2]))
    return until - since > max(3 * step, _SHORTEST_GAP) and since + step / 2 < time < until - step / 2


def _on_screen(appearance: Appearance, time: float, margin: float) -> bool:
    # A photo's appearance ends where it starts.
    until = max(appearance.end, appearance.start + 2 * _ROUNDING)
    return appearance.start - margin <= time + _ROUNDING < until + margin


class OnScreen:
    """Tells which appearances are on screen, for the frames of one source taken in order.

    Only the source's first picture stream counts. `margin` lengthens each appearance at both ends, in
    seconds.
    """

    def __init__(self, appearances: Iterable[Appearance], source: Source, margin: float = 0) -> None:
        appearances = list(appearances)
        path = os.path.realpath(source)
        names = {name for name in {one.source for one in appearances} if os.path.realpath(name) == path}
        own = [one for one in appearances if one.source in names]
        if appearances and not own:
            raise UsageError(f"{source}: none of these appearances is in this file")
        if own and not any(one.boxes for one in own):
            raise UsageError("these appearances have no boxes; search with boxes=True")
        self.appearances = sorted((one for one in own if one.boxes and one.stream == 1), key=_start)
        self._margin, self._entered = margin, 0
        self._present: list[Appearance] = []

    def at(self, time: float) -> list[Appearance]:
        """The appearances at this time, which must not be earlier than that of the last call."""
        entered = bisect_left(self.appearances, time + self._margin + _ROUNDING, key=_start)
        present = self._present + self.appearances[self._entered : entered]
        self._present = [one for one in present if _on_screen(one, time, self._margin)]
        self._entered = entered
        return self._present
