"""Uniform local binary patterns, 8 points at radius 2 (section 2.1)."""

import cv2
import numpy as np

from vfr._ext import lbp
from vfr.arrays import Floats, Pixels
from vfr.errors import UsageError
from vfr.graph.points import Points

BINS = 59
_CODES = np.arange(256, dtype=np.uint8)
_UNIFORM = np.bitwise_count(_CODES ^ (_CODES << 1 | _CODES >> 7)) <= 2
# The 58 uniform codes in ascending order, then one bin for all the rest.
_BIN_OF_CODE = np.where(_UNIFORM, np.cumsum(_UNIFORM) - 1, BINS - 1).astype(np.uint8)


def _label(picture: Pixels, table: Pixels) -> Pixels:
    if picture.ndim != 2 or picture.dtype != np.uint8 or picture.size == 0:
        raise UsageError(f"LBP needs one grey uint8 picture, not {picture.dtype} of shape {picture.shape}")
    labels = np.empty(picture.shape, np.uint8)
    lbp.label(np.asarray(cv2.copyMakeBorder(picture, 2, 2, 2, 2, cv2.BORDER_REPLICATE)), table, labels)
    return labels


def lbp_codes(picture: Pixels) -> Pixels:
    """Each pixel's 8-bit code (eq. 1). Bit 0 is the sample to the right, and the rest go anticlockwise.

    The arithmetic is exact, so a sample equal to the centre always gives 1. The border is repeated outwards.
    """
    return _label(picture, _CODES)


def lbp_histograms(picture: Pixels, points: Points, window: int = 5) -> Floats:
    """The 59 counts of uniform patterns in the `window` × `window` pixels around each (x, y).

    Pixels outside the picture count for nothing.
    """
    labels, points = _label(picture, _BIN_OF_CODE), np.ascontiguousarray(points, np.int32)
    if points.shape[1:] != (2,):
        raise UsageError(f"points must be rows of (x, y), not of shape {points.shape}")
    if not 0 < window < 2**15 or window % 2 == 0:
        raise UsageError(f"window={window}: give an odd number of pixels")
    histograms = np.empty((len(points), BINS), np.float32)
    lbp.count(labels, points, window, histograms)
    return histograms
