"""Painting over regions, so that nothing of them can be restored."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from math import exp, sqrt

import cv2
import numpy as np

from vfr.arrays import Floats, Pixels
from vfr.detection.geometry import side
from vfr.errors import UsageError
from vfr.media.canvas import Canvas
from vfr.media.frame import Frame
from vfr.redaction import STYLES
from vfr.redaction.regions import Region
from vfr.tracking.paths import interpolated
from vfr.types import Box

# A mask is an oval, in sizes of its box: opaque out to the box's corners, and then fading.
_CORE, _EDGE = sqrt(2), 1.7
# All that remains of a mask's area is at most this many colours across and down, rounded to this many shades.
# The face itself spans three of them each way.
_CELLS, _SHADES = 5, 16
_SMALLEST_CELL = 12  # pixels. A small mask has fewer cells, or they would look like a face.
_SETTLING = 0.12  # seconds in which a cell takes on a new shade, since the steps between shades would flicker
_FINE = 8  # pixels for each cell, in the picture that is blurred
_SOLID = np.full((1, 1, 3), 32, np.uint8)
_ROUNDING = 0.001  # seconds, to which key frames are rounded


def check_style(style: str) -> None:
    if style not in STYLES:
        raise UsageError(f"style must be one of {', '.join(STYLES)}, not {style!r}")


class Hider:
    """Hides regions in the frames of one source, taken in order."""

    def __init__(self, regions: Iterable[Region], style: str) -> None:
        self._regions = sorted((region for region in regions if region.keys), key=_start)
        self._style, self._entered = style, 0
        # For each region that is on screen, by its place in the list: when it was last painted, and how.
        self._painted: dict[int, tuple[float, Floats] | None] = {}

    def __call__(self, canvas: Canvas) -> None:
        frame = canvas.frame
        # A frame stays on screen until the next, so a region that begins meanwhile is hidden in it.
        entered = bisect_left(
            self._regions, max(canvas.until - _ROUNDING, frame.time + _ROUNDING / 2), key=_start
        )
        self._painted |= dict.fromkeys(range(self._entered, entered))
        self._entered = entered
        areas = {}
        for place in list(self._painted):
            keys = self._regions[place].keys
            if keys[-1][0] < frame.time - _ROUNDING * 0.6:
                del self._painted[place]
            else:
                areas[place] = _scaled(interpolated(keys, frame.time), _EDGE)
        # The larger face is the nearer, so its mask goes on top.
        for place, area in sorted(areas.items(), key=lambda pair: side(pair[1])):
            picture = _SOLID if self._style == "solid" else self._cells(place, frame, area)
            if self._style == "blur":
                picture = _blurred(picture)
            canvas.paste(picture, area, _oval(), smooth=self._style != "mosaic")

    def _cells(self, place: int, frame: Frame, area: Box) -> Pixels:
        """The few coarse colours that stand in for an area."""
        step, last = 256 // _SHADES, self._painted[place]
        count = len(last[1]) if last else min(max(int(side(area) / _SMALLEST_CELL), 2), _CELLS)
        cells = (frame.rgb(area, (count, count)) // step * step + step // 2).astype(np.float32)
        if last:
            cells += (last[1] - cells) * exp((last[0] - frame.time) / _SETTLING)
        self._painted[place] = frame.time, cells
        return np.rint(cells).astype(np.uint8)


def _start(region: Region) -> float:
    return region.keys[0][0]


def _scaled(box: Box, scale: float) -> Box:
    across, down = (box[2] - box[0]) * (scale - 1) / 2, (box[3] - box[1]) * (scale - 1) / 2
    # A pixel more keeps the smallest box opaque where colour is stored at half the resolution.
    return box[0] - across - 1, box[1] - down - 1, box[2] + across + 1, box[3] + down + 1


def _blurred(cells: Pixels) -> Pixels:
    fine = cv2.resize(cells, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.GaussianBlur(fine, (0, 0), _FINE / 3))


@cache
def _oval() -> Pixels:
    """A mask's opacity."""
    steps = np.linspace(-_EDGE, _EDGE, 257)[1::2]
    share = ((_EDGE - np.hypot(steps, steps[:, None])) / (_EDGE - _CORE)).clip(0, 1)
    return np.asarray(np.rint(255 * share**2 * (3 - 2 * share)), np.uint8)
