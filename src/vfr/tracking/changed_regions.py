"""Finding the parts of the picture that changed since they were last searched for faces."""

from math import ceil, floor

import cv2
import numpy as np

from vfr.arrays import Pixels
from vfr.detection.geometry import square
from vfr.media.frame import Frame
from vfr.tracking.patches import changed_cells
from vfr.types import Box

_CELL = 12  # pixels a side; each cell is compared by its mean grey
_CHANGED_SHADES = 10  # grey levels, of 255, by which a cell must differ
_MARGIN_CELLS = 2  # added around what changed, so that the region holds the whole face
# What padding and a call of the detector add to a region's cost, in cells of width and of height.
_OVERHEAD_CELLS = 3


class ChangedRegions:
    """Spares the detector the parts of a video that stand still.

    It keeps a coarse grey picture of how each part looked when it was last searched. So a slow change adds up
    until it counts.
    """

    def __init__(self) -> None:
        self._searched: Pixels | None = None
        self._vacated: list[Box] = []

    def vacate(self, box: Box) -> None:
        """Have the place of a lost face searched next time, even if it looks as it did at its last search."""
        self._vacated.append(box)

    def take(self, frame: Frame, followed: list[Box], *, peek: bool = False) -> list[Box] | None:
        """The regions to search in this frame, which from now on count as searched.

        The list is empty if nothing changed. None asks for a full search: of the first frame, or of one with
        a new size. Changes inside the `followed` faces do not count. After a `peek`, the regions
        are given again.
        """
        now = frame.grey(None, (ceil(frame.width / _CELL), ceil(frame.height / _CELL)))
        vacated, self._vacated = self._vacated, self._vacated if peek else []
        if self._searched is None or self._searched.shape != now.shape:
            self._searched = now
            return None
        changed = changed_cells(now, self._searched, _CHANGED_SHADES)
        for box in vacated:
            changed[_cells(box)] = True
        for box in followed:
            changed[_cells(square(box, 1.2))] = False
        if not changed.any():
            return []
        widened = cv2.dilate(changed.view(np.uint8), np.ones((2 * _MARGIN_CELLS + 1,) * 2, np.uint8))
        regions = cv2.connectedComponentsWithStats(widened)[2][1:, :4]
        # One search of the whole frame may cost less than those of its parts.
        whole = (regions[:, 2:] + _OVERHEAD_CELLS).prod(axis=1).sum() > changed.size
        if not peek:
            np.copyto(self._searched, now, where=changed | whole)
        if whole:
            return [(0, 0, frame.width, frame.height)]
        return [
            (x, y, min(x + width, frame.width), min(y + height, frame.height))
            for x, y, width, height in (regions * _CELL).tolist()
        ]


def _cells(box: Box) -> tuple[slice, slice]:
    """The rows and columns of the cells that a box touches."""
    x0, y0, x1, y1 = (max(edge / _CELL, 0) for edge in box)
    return slice(floor(y0), ceil(y1)), slice(floor(x0), ceil(x1))
