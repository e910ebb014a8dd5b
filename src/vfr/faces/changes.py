"""Which part of the picture is new since it was last searched for faces."""

from math import ceil, floor

import cv2
import numpy as np

from vfr.arrays import Pixels
from vfr.faces.geometry import Box
from vfr.media.frame import Frame

_CELL = 12
_CHANGED_SHADES = 7
_MARGIN_CELLS = 5


class Changes:
    def __init__(self) -> None:
        self._searched: Pixels | None = None
        self._vacated: list[Box] = []

    def vacate(self, box: Box) -> None:
        """A face was lost here, so the place is worth a search even if it looks as it once did."""
        self._vacated.append(box)

    def take(self, frame: Frame, followed: list[Box]) -> Box | None:
        """The region to search now, if any. Changes inside the `followed` faces do not count."""
        now = frame.grey(None, (ceil(frame.width / _CELL), ceil(frame.height / _CELL)))
        vacated, self._vacated = self._vacated, []
        if self._searched is None or self._searched.shape != now.shape:
            self._searched = now
            return 0, 0, frame.width, frame.height
        changed = cv2.absdiff(now, self._searched) > _CHANGED_SHADES
        for box in vacated:
            changed[_cells(box)] = True
        for box in followed:
            changed[_cells(box)] = False
        if not changed.any():
            return None
        x, y, width, height = cv2.boundingRect(changed.view(np.uint8))
        self._searched[y : y + height, x : x + width] = now[y : y + height, x : x + width]
        # Part of a face can match what was there before, the more so the larger it is.
        margin = max(_MARGIN_CELLS, min(width, height) // 2)
        return (
            max(x - margin, 0) * _CELL,
            max(y - margin, 0) * _CELL,
            min((x + width + margin) * _CELL, frame.width),
            min((y + height + margin) * _CELL, frame.height),
        )


def _cells(box: Box) -> tuple[slice, slice]:
    x0, y0, x1, y1 = (max(edge / _CELL, 0) for edge in box)
    return slice(floor(y0), ceil(y1)), slice(floor(x0), ceil(x1))
