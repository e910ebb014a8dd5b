"""Reading annotated and blurred copies."""

import av
import cv2
import numpy as np


def frames(path):
    with av.open(f"file:{path}") as file:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in file.decode(video=0)]


def detail(picture, x, y, reach=14):
    """The fine structure around a point: over 5 in a face, and under 2 in a wash of colour."""
    area = picture[y - reach : y + reach, x - reach : x + reach].mean(axis=2)
    return np.abs(area - cv2.blur(area, (9, 9))).mean()


def visible(path, x, y, reach=14):
    return [bool(detail(picture, x, y, reach) > 2.5) for _, picture in frames(path)]
