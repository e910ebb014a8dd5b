"""Brightening dark pictures, of which the detectors and the methods would make little."""

import cv2
import numpy as np

from vfr.arrays import Pixels

_LIT = 64  # the level to which the highlights of a darker picture are raised. With more, noise hurts.
_MOST_GAIN = 12
_GRID = 12  # points a side, at which a picture's levels are read
_LAMPS = 0.02  # the share of a picture that may be far brighter than the rest, as a lamp or a logo is


def brightened(picture: Pixels, subject: float = 1) -> Pixels:
    """The picture, brightened if it is dark. Only its middle is metered, a `subject` share of each side."""
    rows, columns = (
        slice(edge := int(size * (1 - subject) / 2), size - edge, int(size * subject) // _GRID or 1)
        for size in picture.shape[:2]
    )
    levels = picture[rows, columns].ravel()
    lamps = int(len(levels) * _LAMPS)
    if np.count_nonzero(levels >= _LIT) > lamps:
        return picture
    highlights = int(np.sort(levels)[-1 - lamps])
    return np.asarray(cv2.convertScaleAbs(picture, alpha=min(_LIT / (highlights or 1), _MOST_GAIN)))
