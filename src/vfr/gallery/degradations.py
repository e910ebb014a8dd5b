"""The ways in which a calibration degrades a face, to learn what poor faces have in common.

Each takes an RGB picture, the face in it and a source of randomness, and returns another picture.
"""

from collections.abc import Callable
from math import exp, log

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from vfr.arrays import Doubles, Pixels
from vfr.detection.alignment import alignment
from vfr.detection.geometry import side
from vfr.media.jpeg import compressed
from vfr.types import LANDMARKS, Detection

Degradation = Callable[[Pixels, Detection, Generator], Pixels]

_EYES = LANDMARKS[:2] @ [1, 1j]


def face_coordinates(picture: Pixels, face: Detection) -> tuple[Doubles, Doubles]:
    """How far each pixel is to the right of and below the point between the eyes, in eye distances."""
    turn, shift = alignment(face.landmarks)
    y, x = np.ogrid[: picture.shape[0], : picture.shape[1]]
    points = ((x + 1j * y - shift) / turn - _EYES.mean()) / abs(_EYES[1] - _EYES[0])
    return points.real, points.imag


def painted(picture: Pixels, where: NDArray[np.bool_], colour: ArrayLike, opacity: float = 1) -> Pixels:
    cover = cv2.GaussianBlur(where.astype(np.float32), (0, 0), 0.8)[..., None] * opacity
    return as_pixels(picture * (1 - cover) + np.asarray(colour) * cover)


def as_pixels(levels: ArrayLike) -> Pixels:
    return np.asarray(np.clip(levels, 0, 255), np.uint8)


def small(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    """The face at 18 to 60 px, blurred, compressed and perhaps enlarged again, as in video."""
    scale = exp(rng.uniform(log(18), log(60))) / side(face.box)
    shrunk = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    poor = compressed(
        as_pixels(cv2.GaussianBlur(shrunk, (0, 0), rng.uniform(0.3, 1))), int(rng.integers(30, 85))
    )
    zoom = int(rng.choice([1, 1, 2, 3]))
    return as_pixels(cv2.resize(poor, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))


def tight_crop(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    """Only the inner face, from about the brows to the chin."""
    x, y = face.landmarks.mean(axis=0)
    half = np.linalg.norm(face.landmarks[3:].mean(0) - face.landmarks[:2].mean(0)) * rng.uniform(0.95, 1.3)
    return picture[max(int(y - half), 0) : int(y + half) + 1, max(int(x - half), 0) : int(x + half) + 1]


def cut_by_frame(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    """One side of the picture cut off, close to the landmarks."""
    margin = side(face.box) * rng.uniform(0, 0.12)
    left, top = (face.landmarks.min(axis=0) - margin).clip(0).astype(int)
    right, bottom = (face.landmarks.max(axis=0) + margin).clip(1).astype(int)
    return [picture[:, left:], picture[:, :right], picture[top:], picture[:bottom]][int(rng.integers(4))]


def cap(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    x, y = face_coordinates(picture, face)
    forehead = (y < rng.uniform(-0.4, -0.12)) & (y > -2) & (abs(x) < 1.4)
    return painted(picture, forehead, rng.integers(0, 255, 3) * rng.uniform())


def mask(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    x, y = face_coordinates(picture, face)
    lower_face = (np.hypot(x / 1.15, y - 1.1) < 1) & (y > rng.uniform(0.3, 0.55))
    return painted(picture, lower_face, rng.choice([(170, 200, 230), (235, 235, 235), (25, 25, 25)]))


def sunglasses(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    x, y = face_coordinates(picture, face)
    lenses = np.hypot((abs(x) - 0.52) / 0.45, (y - 0.05) / 0.32) < rng.uniform(0.9, 1.2)
    bridge = (abs(y + 0.08) < 0.05) & (abs(x) < 1.1)
    return painted(picture, lenses | bridge, rng.integers(0, 30, 3), rng.uniform(0.85, 1))


def posterised(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    step = 256 / rng.integers(3, 6)
    return as_pixels((picture // step + 0.5) * step)


def dark(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    gain = exp(rng.uniform(log(0.04), log(0.3)))
    return compressed(as_pixels(picture * gain + rng.normal(0, 1, picture.shape)), 80)


def overexposed(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    return as_pixels(picture * rng.uniform(1.7, 2.8))


def noisy(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    return as_pixels(picture + rng.normal(0, rng.uniform(10, 35), picture.shape))


def blurred(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    return as_pixels(cv2.GaussianBlur(picture, (0, 0), side(face.box) * rng.uniform(0.015, 0.05)))


def upside_down(picture: Pixels, face: Detection, rng: Generator) -> Pixels:
    """A face of whose identity nothing is left, if it is taken for upright."""
    return picture[::-1, ::-1]


COMMON: tuple[Degradation, ...] = small, tight_crop
"""What is done to every face."""
OCCASIONAL: tuple[Degradation, ...] = (
    *(cut_by_frame, cap, mask, sunglasses),
    *(posterised, dark, overexposed, noisy, blurred),
)
"""What is done to some."""
