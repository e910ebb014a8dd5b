"""Where and when the picture changed at once, in a record small enough to keep for a whole video."""

from bisect import bisect_left, bisect_right
from math import ceil, floor

import numpy as np

from vfr.arrays import Pixels
from vfr.detection.geometry import square
from vfr.media.frame import Frame
from vfr.tracking.patches import new_cells
from vfr.types import Box

_COLUMNS, _ROWS = 24, 16
_SURROUNDINGS, _LEAST_REACH = 3, 2  # what is compared around a face: in face sizes, and in cells each way
_LEAST_SHARE = 0.3  # of those cells, that are new after a cut
# A flash or a swing of the camera changes the picture again within these seconds, by at least this share.
_ALONE, _AGAIN = 0.3, 0.4


class Cuts:
    """The cuts of a video, at any place in its picture, since one panel of a split screen can cut alone.

    `times` holds the time of each frame that was added.
    """

    def __init__(self) -> None:
        self.times: list[float] = []
        self._new: list[bytes] = []  # for each frame, a bit for each cell that differs from the frame before
        self._sizes: dict[tuple[int, int], tuple[int, int]] = {}
        self._size_of: list[tuple[int, int]] = []
        self._previous: Pixels | None = None

    def add(self, frame: Frame) -> bool:
        """Take in the next frame, and say whether any of it is new."""
        cells, size = frame.rgb(None, (_COLUMNS, _ROWS)), (frame.width, frame.height)
        new = new_cells(cells if self._previous is None else self._previous, cells)
        self.times.append(frame.time)
        self._new.append(np.packbits(new).tobytes() if new.any() else b"")
        self._size_of.append(self._sizes.setdefault(size, size))
        self._previous = cells
        return bool(self._new[-1])

    def size(self, index: int) -> tuple[int, int]:
        """A frame's width and height."""
        return self._size_of[index]

    @property
    def largest_size(self) -> tuple[int, int]:
        """A width and height that hold every frame, since a broadcast can change its size."""
        widths, heights = zip(*self._sizes, strict=True)
        return max(widths), max(heights)

    def changes(self, index: int, box: Box) -> bool:
        """Whether much is new around the box in this frame, as at a cut or a flash."""
        return self._share(index, box) >= _LEAST_SHARE

    def at(self, index: int, box: Box) -> bool:
        """Whether this frame starts a new shot around the box."""
        share = self._share(index, box)
        if share < _LEAST_SHARE:
            return False
        time = self.times[index]
        near = range(bisect_left(self.times, time - _ALONE), bisect_right(self.times, time + _ALONE))
        return all(self._share(other, box) < _AGAIN * share for other in near if other != index)

    def between(self, first: int, last: int, box: Box) -> bool:
        """Whether two frames belong to different shots around the box."""
        return any(self.at(index, box) for index in range(first + 1, last + 1))

    def _share(self, index: int, box: Box) -> float:
        if not self._new[index]:
            return 0
        new = np.unpackbits(np.frombuffer(self._new[index], np.uint8)).reshape(_ROWS, _COLUMNS)
        (x0, y0, x1, y1), (width, height) = square(box, _SURROUNDINGS), self.size(index)
        cells = new[_span(y0 / height, y1 / height, _ROWS), _span(x0 / width, x1 / width, _COLUMNS)]
        return np.count_nonzero(cells) / max(cells.size, 1)


def _span(start: float, end: float, cells: int) -> slice:
    """The cells between two shares of a side."""
    middle, reach = (start + end) / 2 * cells, max((end - start) / 2 * cells, _LEAST_REACH)
    return slice(max(floor(middle - reach), 0), max(ceil(middle + reach), 0))
