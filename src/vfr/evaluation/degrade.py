"""Degrading face crops, to imitate small, blurred, noisy or compressed video."""

import zlib
from dataclasses import dataclass

import cv2
import numpy as np

from vfr.arrays import Pixels
from vfr.errors import UsageError
from vfr.media.jpeg import compressed

LEVELS = {"size": (32, 16, 10), "blur": (2, 4, 6), "noise": (10, 25, 50), "jpeg": (20, 8, 3)}
"""Each kind of degradation, and its levels in the `degradations` experiment, mildest first."""


@dataclass(frozen=True)
class Degradation:
    """A callable that takes an RGB crop and returns a degraded copy of the same shape.

    Attributes
    ----------
    kind : {"size", "blur", "noise", "jpeg"}
        Shrink and enlarge again, blur, add Gaussian noise, or compress.
    level : int
        From 1 to 100: the side to shrink to or the blur's sigma, in pixels; the noise's sigma, in grey
        levels; or the JPEG quality.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.evaluation import Degradation
    >>> stripes = np.zeros((112, 112, 3), np.uint8)
    >>> stripes[::2] = 200
    >>> np.unique(Degradation("size", 56)(stripes)).tolist()
    [100]
    """

    kind: str
    level: int

    def __post_init__(self) -> None:
        if self.kind not in LEVELS or not 0 < self.level <= 100:
            raise UsageError(f"a degradation is one of {', '.join(LEVELS)}, at a level from 1 to 100")

    def __str__(self) -> str:
        return f"{self.kind} {self.level}"

    def __call__(self, crop: Pixels) -> Pixels:
        if self.kind == "size":
            small = cv2.resize(crop, (self.level, self.level), interpolation=cv2.INTER_AREA)
            return np.asarray(cv2.resize(small, crop.shape[1::-1]))
        if self.kind == "blur":
            return np.asarray(cv2.GaussianBlur(crop, (0, 0), self.level))
        if self.kind == "noise":
            # Seeded by the crop, so that the noise does not depend on the order of the work.
            noise = np.random.default_rng(zlib.crc32(crop.tobytes())).normal(0, self.level, crop.shape)
            return np.asarray(np.rint(crop + noise).clip(0, 255), np.uint8)
        return compressed(crop, self.level)
