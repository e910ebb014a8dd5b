"""What a detector finds, and what the tracker asks of one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from vfr.arrays import Floats, Pixels
from vfr.faces.geometry import Box, cover, overlap
from vfr.media.frame import Frame

CROP_SIZE = 112
LANDMARKS = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)],
    np.float32,
)
"""Where an aligned crop has its eyes, nose and mouth corners."""

_TYPICAL_BOX = (15.6, 10.7, 97.0, 119.3)


@dataclass(frozen=True, slots=True)
class Detection:
    """A face in one frame. `landmarks` are eyes, nose and mouth corners, each pair from the left."""

    box: Box
    landmarks: Floats
    score: float

    @classmethod
    def from_box(cls, box: Box, score: float) -> "Detection":
        """A face whose landmarks are taken to lie where they usually do in such a box."""
        typical, found = np.reshape(_TYPICAL_BOX, (2, 2)), np.reshape(box, (2, 2))
        scale = np.sqrt(np.prod(found[1] - found[0]) / np.prod(typical[1] - typical[0]))
        return cls(box, ((LANDMARKS - typical.mean(0)) * scale + found.mean(0)).astype(np.float32), score)


class Bars(NamedTuple):
    """The scores that start a track."""

    sure: float
    """From `near`."""
    possible: float
    """From `near` or the search, which earns an exact look."""
    exact: float


class Detector(Protocol):
    bars: Bars
    frontal_only: bool
    """Whether it misses turned heads, so that a visual tracker has to carry them."""
    given: bool
    """Whether the faces come from a caller, whose word on them is final."""

    def search(self, frame: Frame, regions: Sequence[Box] | None = None) -> list[Detection]:
        """Likely faces of any size. With `regions`, what changed in a video, the search may be lighter."""

    def near(self, frame: Frame, box: Box, *, exact: bool = False) -> Detection | None:
        """The face at about this place and size. `exact` spends more, for landmarks that are fit to align."""


_NO_BARS = Bars(0, 0, 0)


@dataclass
class Given:
    """A caller's own detections for one frame, as a `Detector`."""

    faces: list[Detection]
    bars: Bars = _NO_BARS
    frontal_only: bool = False
    given: bool = True

    def search(self, frame: Frame, regions: Sequence[Box] | None = None) -> list[Detection]:
        return self.faces

    def near(self, frame: Frame, box: Box, *, exact: bool = False) -> Detection | None:
        return closest(self.faces, box)


def blanked(picture: Pixels, region: Box, frame: Frame) -> Pixels:
    """Black out what lies outside the frame: streaks of repeated border hide a tightly cropped face."""
    x0, y0, x1, y1 = region
    if x0 < 0 or y0 < 0 or x1 > frame.width or y1 > frame.height:
        down, across = picture.shape[0] / (y1 - y0), picture.shape[1] / (x1 - x0)
        picture[: max(round(-y0 * down), 0)] = picture[max(round((frame.height - y0) * down), 0) :] = 0
        picture[:, : max(round(-x0 * across), 0)] = picture[
            :, max(round((frame.width - x0) * across), 0) :
        ] = 0
    return picture


def closest(faces: Iterable[Detection], box: Box) -> Detection | None:
    best = max(faces, key=lambda face: overlap(face.box, box), default=None)
    return best if best and overlap(best.box, box) > 0.3 else None


def distinct(faces: Iterable[Detection]) -> list[Detection]:
    """Drop each face that lies mostly inside a surer one."""
    kept: list[Detection] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if all(cover(face.box, other.box) < 0.6 for other in kept):
            kept.append(face)
    return kept
