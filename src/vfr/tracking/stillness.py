"""Telling a picture of a person, such as a poster or an inset photo, from a person."""

from math import sqrt

import cv2
import numpy as np

from vfr.arrays import Floats
from vfr.detection.geometry import square
from vfr.media.frame import Frame
from vfr.types import Box

_SIZE, _SCALE = 48, 1.5  # the side of the compared view of a head: in pixels, and in face sizes
_SLACK = 10  # pixels around it, within which it is aligned
_BLUR, _RIM = 1.2, 3  # pixels: a blur that hides noise and compression, and its reach
_EVERY = 0.4  # seconds between views. The first is taken as late, when a fade has passed.
# Differences between two views of a picture, in standard deviations of their levels: taken at one place, and
# aligned. The quietest of 300 real heads just exceeds them. So does a heavily compressed poster under a
# moving camera, which is the lesser fault.
_UNMOVED, _ALIGNED = 0.06, 0.04
_FEWEST_MATCHES = 3
_RENEWAL = 10  # matches, after which the latest view replaces the first, as a zoom may slowly change it
_MATCHES_A_MISS = 4  # Something may pass before a poster.
_ITERATIONS = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 5e-5


class Stillness:
    """Watches one face, to tell whether it is a flat picture.

    However the camera moves, an affine warp turns one view of a picture into another. A real head nods,
    blinks and moves against its background, which no such warp explains.
    """

    def __init__(self, start: float) -> None:
        self._first: tuple[Floats, Box] | None = None
        self._last_time, self._matches, self._misses = start, 0, 0

    @property
    def still(self) -> bool:
        return self._matches >= max(_FEWEST_MATCHES, _MATCHES_A_MISS * self._misses)

    def see(self, frame: Frame, box: Box) -> None:
        """Take in the face's latest place. One that has clearly moved costs nothing more."""
        if frame.time < self._last_time + _EVERY or self._misses > self._matches + 1:
            return
        self._last_time = frame.time
        if self._first:
            first, place = self._first
            if not (_unmoved(first, _view(frame, place)) or _aligns(first, _view(frame, box, _SLACK))):
                self._misses += 1
                return
            self._matches += 1
        if self._matches % _RENEWAL == 0:
            self._first = _view(frame, box), box


def _view(frame: Frame, box: Box, slack: int = 0) -> Floats:
    size = _SIZE + 2 * (slack + _RIM)
    grey = frame.grey(square(box, _SCALE * size / _SIZE), (size, size))
    blurred = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _BLUR)
    # At its edges the blur depends on where the view ends.
    return np.asarray(blurred[_RIM:-_RIM, _RIM:-_RIM], np.float32)


def _unmoved(first: Floats, view: Floats) -> bool:
    return _difference(cv2.computeECC(first, view)) < _UNMOVED


def _aligns(first: Floats, view: Floats) -> bool:
    """Whether some affine warp of the larger `view` gives the `first`."""
    warp, no_mask = np.array([[1, 0, _SLACK], [0, 1, _SLACK]], np.float32), np.empty(0, np.uint8)
    try:
        correlation, _ = cv2.findTransformECC(first, view, warp, cv2.MOTION_AFFINE, _ITERATIONS, no_mask, 1)
    except cv2.error:  # Views that have nothing in common do not converge.
        return False
    return _difference(correlation) < _ALIGNED


def _difference(correlation: float) -> float:
    """The root mean square difference of two standardised pictures that have this correlation."""
    return sqrt(2 * max(1 - correlation, 0))
