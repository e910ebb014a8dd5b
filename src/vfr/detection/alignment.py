"""Cropping a face from a frame, and aligning the crop by its five landmarks."""

import io
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vfr.arrays import Floats, Pixels
from vfr.detection.geometry import side, square
from vfr.detection.windows import QUARTER_TURN, Window, quarter_turns, warped
from vfr.errors import GalleryError
from vfr.media.frame import Frame
from vfr.media.jpeg import to_jpeg
from vfr.types import CROP_SIZE, LANDMARKS, Box, Detection, FaceSample

_MARGIN = 1.8  # the side of a crop, in face sizes
_LARGEST_PICTURE = 192  # pixels a side
# The standard landmarks' mean, and their places about it, as complex numbers x + iy.
_MIDDLE, _CENTRED = LANDMARKS.mean(axis=0) @ [1, 1j], (LANDMARKS - LANDMARKS.mean(axis=0)) @ [1, 1j]


def alignment(landmarks: Floats) -> tuple[complex, complex]:
    """The similarity transform from an aligned crop to the picture: x + iy goes to `turn` × it + `shift`."""
    # The squared errors are least in the crop, as they were when the networks were trained. Least in the
    # picture, they would magnify a profile, whose landmarks lie close together. As complex numbers, that fit
    # is one division.
    points = landmarks @ [1, 1j]
    centred = points - points.mean()
    turn = np.vdot(centred, centred) / (np.vdot(centred, _CENTRED) or np.inf)
    return turn, points.mean() - turn * _MIDDLE


def landmark_error(landmarks: Floats) -> float:
    """The mean distance of aligned landmarks from `LANDMARKS`: 2 px for a frontal face, 9 in profile."""
    turn, shift = alignment(landmarks)
    expected = turn * (_CENTRED + _MIDDLE) + shift
    return float(np.abs(landmarks @ [1, 1j] - expected).mean() / abs(turn)) if turn else np.inf


@dataclass(frozen=True, eq=False)
class FaceCrop:
    """A loose crop of one face, with its landmarks: what is stored, and what is aligned for a method."""

    picture: Pixels
    """RGB, with room around the face, at no more than the source's own resolution."""
    landmarks: Floats
    """In the picture's pixels."""

    @classmethod
    def at(cls, frame: Frame, face: Detection) -> FaceCrop:
        """Crop a detected face from its frame, about upright, and brightened if it is dark."""
        x0, y0 = (round(edge) for edge in square(face.box, _MARGIN)[:2])
        extent = max(round(side(face.box) * _MARGIN), 8)
        size = min(extent, _LARGEST_PICTURE)
        # Whole quarter turns cost no sharpness, and leave a tilted head tilted in its thumbnail.
        roll = quarter_turns(face.roll) * QUARTER_TURN
        window = Window((x0, y0, x0 + extent, y0 + extent), (size, size), roll, 0.8 / _MARGIN)
        return cls(window.picture(frame), window.in_picture(face.landmarks))

    @classmethod
    def of(cls, sample: FaceSample) -> FaceCrop:
        """Decode the crop that a sample stores as a JPEG."""
        from PIL import Image

        with (
            suppress(OSError, ValueError, Image.DecompressionBombError),
            Image.open(io.BytesIO(sample.jpeg), formats=["JPEG"]) as picture,
        ):
            if max(picture.size) <= _LARGEST_PICTURE:
                return cls(np.asarray(picture.convert("RGB")), sample.landmarks)
        raise GalleryError("a damaged gallery or index (a stored picture is too large, or cannot be read)")

    @property
    def box(self) -> Box:
        """About where the face is in the picture."""
        height, width = self.picture.shape[:2]
        return square((0, 0, width, height), 1 / _MARGIN)

    def jpeg(self) -> bytes:
        return to_jpeg(self.picture, 92).tobytes()

    def aligned(self) -> Pixels:
        """The 112 x 112 input of every method: rotated and scaled to put the landmarks at `LANDMARKS`."""
        return warped(self.picture, *alignment(self.landmarks), (CROP_SIZE, CROP_SIZE))
