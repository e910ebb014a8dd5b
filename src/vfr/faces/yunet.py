"""The YuNet detector (Wu, Peng and Yu, 2023)."""

from dataclasses import replace
from functools import lru_cache
from math import ceil

import cv2
import numpy as np

from vfr.arrays import Floats
from vfr.faces.detection import Detection, closest, distinct
from vfr.faces.geometry import Box, side, square
from vfr.media.frame import Frame
from vfr.networks.files import YUNET
from vfr.networks.sessions import load

# At this scale a face 20 px wide gives only a hint, which a closer look then confirms.
_SEARCH_SCALE = 0.56
_SMALL_FRAME = 256
_MOST_PIXELS = 1920 * 1088
_LARGEST_FACE = 200
_HINT, _LIKELY = 0.12, 0.45
_LARGEST_HINT = 20
_WINDOW, _EXACT_WINDOW = 64, 128


class YuNet:
    sure = 0.75
    frontal_only = given = False

    def __init__(self, device: str = "cpu") -> None:
        self._network = load(YUNET, "detector", device)

    def search(self, frame: Frame, region: Box | None = None) -> list[Detection]:
        area = frame.width * frame.height
        scale = max(_SEARCH_SCALE, min(1, _SMALL_FRAME / area**0.5))
        scale = min(scale, (_MOST_PIXELS / area) ** 0.5)
        x0, y0, x1, y1 = region = region or (0, 0, frame.width, frame.height)
        size = ceil((x1 - x0) * scale), ceil((y1 - y0) * scale)
        faces = self._detect(frame, region, size, _HINT)
        faces = [face for face in faces if face.score > _LIKELY or side(face.box) * scale < _LARGEST_HINT]
        # A very large face splits into several boxes, and one without a margin is missed. Both are found
        # in a far smaller copy with a border.
        shortest = min(x1 - x0, y1 - y0)
        border, shrink = shortest / 6, min(72 / shortest, scale)
        region = x0 - border, y0 - border, x1 + border, y1 + border
        size = ceil((region[2] - region[0]) * shrink), ceil((region[3] - region[1]) * shrink)
        large = min(_LARGEST_FACE / scale, shortest * 0.6)
        coarse = [face for face in self._detect(frame, region, size) if side(face.box) > large]
        return distinct(faces + [replace(face, score=face.score + 1) for face in coarse])

    def near(self, frame: Frame, box: Box, *, exact: bool = False) -> Detection | None:
        window = _EXACT_WINDOW if exact else _WINDOW
        return closest(self._detect(frame, square(box, 1.9), (window, window)), box)

    def _detect(
        self, frame: Frame, region: Box, size: tuple[int, int], least: float = _LIKELY
    ) -> list[Detection]:
        width, height = size
        padded = ceil(height / 32) * 32, ceil(width / 32) * 32
        bgr = np.zeros((1, 3, *padded), np.float32)
        for channel, plane in enumerate(cv2.split(frame.rgb(region, size))):
            bgr[0, 2 - channel, :height, :width] = plane
        rows = self._network(bgr)[0]
        likely = np.flatnonzero(rows[:, 0] * rows[:, 1] > least**2)
        if not likely.size:
            return []

        rows, anchors = rows[likely], _anchors(*padded)[likely]
        scores = np.sqrt(rows[:, 0] * rows[:, 1])
        pairs = rows[:, 2:].reshape(-1, 7, 2)
        half = np.exp(pairs[:, 1]) / 2
        pairs[:, 1] = pairs[:, 0] + half
        pairs[:, 0] -= half
        step = np.array([(region[2] - region[0]) / width, (region[3] - region[1]) / height], np.float32)
        points = (pairs + anchors[:, None, :2]) * anchors[:, None, 2:] * step + np.array(region[:2], "f4")
        return _merged(points, scores)


@lru_cache(maxsize=16)
def _anchors(height: int, width: int) -> Floats:
    """Column, row and stride of each row of the output."""
    grids = []
    for stride in (8, 16, 32):
        row, column = np.indices((height // stride, width // stride)).reshape(2, -1)
        grids.append(np.column_stack([column, row, np.full_like(row, stride)]))
    return np.concatenate(grids).astype(np.float32)


def _merged(points: Floats, scores: Floats) -> list[Detection]:
    """Average the anchors that see one face: steadier than the best of them alone."""
    centres, sizes = points[:, 0] + points[:, 1], points[:, 1] - points[:, 0]
    faces = []
    while scores[best := scores.argmax()] > 0:
        gap = np.abs(centres - centres[best]) + np.abs(sizes - sizes[best])
        weights = np.where((gap < 0.8 * sizes[best]).all(axis=1), scores, 0)
        scores, score = scores - weights, float(scores[best])
        weights **= 8
        mean = (weights @ points.reshape(-1, 14) / weights.sum()).reshape(7, 2)
        faces.append(Detection(tuple(mean[:2].ravel().tolist()), mean[2:], score))
    return faces
