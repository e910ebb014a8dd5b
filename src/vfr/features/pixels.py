"""The download-free features: small grey pictures, histogram-equalised."""

import cv2
import numpy as np

from vfr.arrays import Floats, Pixels, unit
from vfr.sequences import to_grey

SIDE = 32


class PixelFeatures:
    def describe(self, crops: Pixels) -> Floats:
        """Each crop as 32 × 32 equalised grey levels from 0 to 1, row by row."""
        equalised = [cv2.equalizeHist(crop) for crop in to_grey(crops, (SIDE, SIDE))]
        return np.array(equalised, np.float32).reshape(len(crops), SIDE * SIDE) / np.float32(255)

    def signatures(self, vectors: Floats) -> Floats:
        inner = vectors.reshape(-1, SIDE, SIDE)[:, 8:30, 6:26].reshape(len(vectors), 22 * 20)
        return unit(inner - inner.mean(axis=1, keepdims=True))
