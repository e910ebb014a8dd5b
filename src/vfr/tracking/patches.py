"""Cheap pixel comparisons: finding a face's patch again, and testing for a cut around a face."""

from collections.abc import Iterator
from functools import cache, reduce

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from vfr._ext import patch as kernel
from vfr.arrays import Floats, Pixels
from vfr.detection.geometry import moved, offset, side, square
from vfr.media.frame import Frame
from vfr.types import Box

# A patch's side in pixels; how far `find` searches, in those pixels; and the patch's side in face sizes.
_PATCH, _SLACK, _PATCH_SCALE = 32, 4, 1.1
# The cut test's grid, in cells a side; and in face sizes, the head that it leaves out and the area it spans.
_CELLS, _HEAD_SCALE, _SURROUNDINGS_SCALE = 12, 1.7, 4
_CHANGED_SHADES = 16  # the difference, in levels of 255, above which a cell of a picture has changed
_LIT = 96  # In a cell that is darker than this level, a proportionally smaller difference is enough.
_CUT_SHARE = 0.45  # of the cells around a face, that are new after a cut
_AROUND = np.ones((3, 3), np.uint8)
_FADE = 1.6  # the most by which the light of one shot may change from frame to frame
_ROUNDING = 1.5  # a difference that shows nothing, however dark the cell is

Match = tuple[float, Box]
"""A normalised correlation, from -1 to 1, and the box at which it was measured."""


def face_patch(frame: Frame, box: Box) -> Pixels:
    """A small grey picture of the face, for `find`."""
    return frame.grey(square(box, _PATCH_SCALE), (_PATCH, _PATCH))


def search_area(frame: Frame, box: Box) -> Pixels:
    """A face's patch with the room around it in which `correlations` looks."""
    size = _PATCH + 2 * _SLACK
    return frame.grey(square(box, _PATCH_SCALE * size / _PATCH), (size, size))


def correlations(patch: Pixels, area: Pixels) -> Floats:
    """The normalised correlation of a face patch at each place in a `search_area`."""
    found = np.empty((2 * _SLACK + 1,) * 2, np.float32)
    kernel.correlate(area, patch, found)
    return found


def find(patch: Pixels, frame: Frame, box: Box) -> Match:
    """The best correlation of a face patch within a seventh of a face from `box`, and where that is."""
    found = correlations(patch, search_area(frame, box))
    down, right = divmod(int(found.argmax()), len(found))
    step = side(box) * _PATCH_SCALE / _PATCH
    return float(found[down, right]), moved(box, (right - _SLACK) * step, (down - _SLACK) * step)


class Surroundings:
    """A coarse picture of what is around a face, by which to tell whether a later frame is of its shot."""

    def __init__(self, frame: Frame, box: Box) -> None:
        x0, y0, x1, y1 = square(box, _SURROUNDINGS_SCALE)
        region = max(x0, 0), max(y0, 0), min(x1, frame.width), min(y1, frame.height)
        self._box, self._region, self._size = box, region, (frame.width, frame.height)
        in_frame = region[0] < region[2] and region[1] < region[3]
        self._cells = frame.rgb(region, (_CELLS, _CELLS)) if in_frame else None

    def are_new(self, frame: Frame, box: Box) -> bool:
        """Whether most of them are new in this frame, where the face is at `box`.

        They must differ both if they stood still and if they moved with the face, so a pan is no cut. Nor is
        something that covers only the face, nor a step of a fade.
        """
        old, region = self._cells, self._region
        if old is None or self._size != (frame.width, frame.height):
            return True
        head, middles = square(self._box, _HEAD_SCALE), (np.arange(_CELLS) + 0.5) / _CELLS
        x, y = (region[axis] + middles * (region[axis + 2] - region[axis]) for axis in (0, 1))
        around = ~(((head[1] < y) & (y < head[3]))[:, None] & (head[0] < x) & (x < head[2]))
        # A close-up has too little around it, so all of its cells count.
        counted = around if np.count_nonzero(around) > 0.2 * around.size else np.ones_like(around)
        most = _CUT_SHARE * np.count_nonzero(counted)
        places = {region, moved(region, *offset(self._box, box))}
        return not any(
            np.count_nonzero(_new_cells(old, new) & counted) <= most
            for place in places
            for new in _as_lit(frame.rgb(place, (_CELLS, _CELLS)), old)
        )


def is_cut(before: Frame, box: Box, after: Frame, then: Box) -> bool:
    """Whether the `Surroundings` of a face are new, between the face at `box` and at `then`."""
    return Surroundings(before, box).are_new(after, then)


def changed_cells(a: Pixels, b: Pixels, shades: float = _CHANGED_SHADES) -> NDArray[np.bool_]:
    """Which cells of two grey pictures differ by more than `shades`, or by less where both are dark."""
    return _has_changed(np.asarray(cv2.absdiff(a, b)), np.maximum(a, b), shades)


def _has_changed(difference: Pixels, level: Pixels, shades: float = _CHANGED_SHADES) -> NDArray[np.bool_]:
    """Which cells differ by more than `shades` between two pictures. `level` is the brighter of each pair."""
    return np.asarray(difference > _least_changes(shades).take(level))


@cache
def _least_changes(shades: float) -> Floats:
    """For each level, the difference above which a cell has changed."""
    return (np.arange(256, dtype=np.float32) * np.float32(shades / _LIT)).clip(_ROUNDING, shades)


def new_cells(old: Pixels, new: Pixels) -> NDArray[np.bool_]:
    """The cells of a coarse picture whose change neither a small shift nor a step of a fade explains."""
    plain, relit = (_new_cells(old, one) for one in _as_lit(new, old))
    return plain & relit


def _as_lit(new: Pixels, old: Pixels) -> Iterator[Pixels]:
    """A picture as it is, and then with the brightness of an older one, as far as a fade can differ."""
    yield new
    gain = min(max(int(old.sum()) / max(int(new.sum()), 1), 1 / _FADE), _FADE)
    yield np.asarray(cv2.convertScaleAbs(new, alpha=gain), np.uint8)


def _new_cells(a: Pixels, b: Pixels) -> NDArray[np.bool_]:
    """The cells whose colour differs between two pictures by more than a shift of one cell explains."""
    excess = [
        cv2.max(cv2.subtract(one, cv2.dilate(other, _AROUND)), cv2.subtract(cv2.erode(other, _AROUND), one))
        for one, other in ((a, b), (b, a))
    ]
    return _has_changed(_highest(*excess), _highest(a, b))


def _highest(a: MatLike, b: MatLike) -> Pixels:
    """The highest channel of either picture, for each cell."""
    return np.asarray(reduce(cv2.max, cv2.split(cv2.max(a, b))))
