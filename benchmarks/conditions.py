"""Things that a gallery and its strangers may all share, applied to photos."""

import cv2
import numpy as np

from vfr.gallery import degradations
from vfr.gallery.degradations import as_pixels, face_coordinates, painted
from vfr.media.jpeg import compressed


def plain(picture, face, rng):
    return picture


def grey(picture, face, rng):
    return np.repeat(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[..., None], 3, axis=2)


def blue_light(picture, face, rng):
    return as_pixels(picture * [0.35, 0.5, 1.2])


def hand_over_mouth(picture, face, rng):
    x, y = face_coordinates(picture, face)
    return painted(picture, np.hypot((x - 0.6) / 0.7, (y - 1.1) / 0.8) < 1, (205, 155, 130))


def beard(picture, face, rng):
    x, y = face_coordinates(picture, face)
    jaw, lips = np.hypot(x / 1.05, y - 1.1) < 1, np.hypot(x / 0.4, (y - 1.18) / 0.1) < 1
    return painted(picture, jaw & (y > 0.85 - 0.3 * abs(x)) & ~lips, rng.integers(10, 70, (*x.shape, 1)))


def same_glasses(picture, face, rng):
    x, y = face_coordinates(picture, face)
    return painted(picture, abs(np.hypot(abs(x) - 0.52, y) - 0.4) < 0.06, (10, 10, 10))


def pencil_sketch(picture, face, rng):
    levels = grey(picture, face, rng).astype(np.float32)
    return as_pixels(255 * (levels / (cv2.GaussianBlur(levels, (0, 0), 4) + 1)) ** 2)


def beauty_filter(picture, face, rng):
    smooth = cv2.bilateralFilter(cv2.bilateralFilter(picture, 9, 50, 5), 9, 50, 5)
    return as_pixels(255 * (smooth / 255) ** 0.7)


def squeezed(picture, face, rng):
    return cv2.resize(picture, None, fx=0.65, fy=1)


def jpeg_blocks(picture, face, rng):
    return compressed(picture, 6)


FITTED = (plain, *degradations.COMMON, *degradations.OCCASIONAL, degradations.upside_down)
"""Those that the shipped calibration has seen, on other people."""
UNSEEN = (
    *(grey, blue_light, hand_over_mouth, beard, same_glasses),
    *(pencil_sketch, beauty_filter, squeezed, jpeg_blocks),
)
