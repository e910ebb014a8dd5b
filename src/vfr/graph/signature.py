"""A gallery-independent vector for a face, for telling strangers from the enrolled."""

import numpy as np

from vfr.arrays import Floats, Pixels, unit
from vfr.graph.lbp import BINS, lbp_histograms

_WINDOW = 11
_GRID = np.array([(x, y) for y in range(16, 63, 9) for x in range(12, 49, 9)], np.int32)


def signatures(faces: Pixels) -> Floats:
    """Unit rows: square-rooted LBP histograms on a grid over the inner part of each 72×60 face."""
    counts = np.array([lbp_histograms(face, _GRID, _WINDOW) for face in faces], np.float32)
    return unit(np.sqrt(counts.reshape(len(faces), len(_GRID) * BINS)))
