"""Compressing an RGB array as a JPEG in memory, and back."""

import cv2
import numpy as np

from vfr.arrays import Pixels


def to_jpeg(picture: Pixels, quality: int) -> Pixels:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return np.asarray(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]).ravel()


def from_jpeg(jpeg: Pixels) -> Pixels:
    """Decode what `to_jpeg` gave. It checks nothing, so it is not for a user's files."""
    return np.ascontiguousarray(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[..., ::-1])


def compressed(picture: Pixels, quality: int) -> Pixels:
    """The picture with the losses of this JPEG quality."""
    return from_jpeg(to_jpeg(picture, quality))
