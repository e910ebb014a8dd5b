"""The Viola-Jones face detector, from the cascade that OpenCV ships, so it needs no download."""

import threading
from collections.abc import Sequence
from math import ceil, prod
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vfr.arrays import Doubles
from vfr.detection.base import ScoreThresholds, closest, distinct
from vfr.detection.exposure import brightened
from vfr.detection.geometry import square
from vfr.detection.windows import blanked
from vfr.errors import ModelError
from vfr.media.frame import Frame
from vfr.types import Box, Detection

_CASCADE = "haarcascade_frontalface_alt2.xml"
_FEWEST_HITS = 3  # windows of the cascade that must agree on a face
# A cascade keeps scratch memory, so each thread has its own.
_per_thread = threading.local()

_Size = tuple[int, int]  # width and height


class ViolaJones:
    """A `Detector` of frontal faces, by a Haar cascade.

    The cascade gives neither a score nor landmarks. The score grows with the number of windows that hit the
    face, and the landmarks are put where they usually lie in such a box.
    """

    thresholds = ScoreThresholds(sure=0.9, possible=0.8, exact=0.92)
    frontal_only, uses_network, given = True, False, False
    full_resolution = 400, 300

    def __init__(self, device: str = "cpu") -> None:
        _cascade()

    def search(
        self, frame: Frame, regions: Sequence[Box] | None = None, *, quarters: int = 0, smallest: float = 0
    ) -> list[Detection]:
        scale = min(1, (prod(self.full_resolution) / (frame.width * frame.height)) ** 0.5)
        # The cascade needs all of a face, and regions hold only what changed, so it sees the whole frame.
        region = 0, 0, frame.width, frame.height
        size = ceil(frame.width * scale), ceil(frame.height * scale)
        faces = _detect(frame, region, size, scaleFactor=1.2)
        # A face that fills the frame is found only in a small copy with a border around it.
        shortest = min(frame.width, frame.height)
        border, shrink = shortest / 4, 32 / shortest
        bordered = -border, -border, frame.width + border, frame.height + border
        size = ceil((frame.width + 2 * border) * shrink), ceil((frame.height + 2 * border) * shrink)
        return distinct(faces + _detect(frame, bordered, size, scaleFactor=1.1, minSize=(24, 24)))

    def near(self, frame: Frame, box: Box, roll: float = 0, *, exact: bool = False) -> Detection | None:
        window, step = (80, 1.04) if exact else (60, 1.1)
        sizes = {"minSize": (window * 2 // 5,) * 2, "maxSize": (window * 4 // 5,) * 2}
        region, size = square(box, 1.9), (window, window)
        # The cascade's own grouping rounds to whole pixels, and that jitter shows in a signature.
        hits = _squares(frame, region, size, scaleFactor=step, minNeighbors=0, **sizes)[0]
        if len(hits) >= _FEWEST_HITS:
            hits = hits[np.abs(hits - np.median(hits, axis=0)).max(axis=1) < window / 10]
        if len(hits) < _FEWEST_HITS:
            return None
        return closest([_face(hits.mean(axis=0), len(hits), region, size)], box)


def _squares(frame: Frame, region: Box, size: _Size, **settings: Any) -> tuple[Doubles, Sequence[int]]:
    """Run the cascade on a region resized to `size`: rows of `(x, y, width, height)`, and their hits."""
    picture = blanked(brightened(frame.grey(region, size)), region, frame)
    squares, votes = _cascade().detectMultiScale2(picture, **settings)
    return np.reshape(squares, (-1, 4)).astype(np.float64), votes


def _detect(frame: Frame, region: Box, size: _Size, **settings: Any) -> list[Detection]:
    squares, votes = _squares(frame, region, size, minNeighbors=_FEWEST_HITS - 1, **settings)
    return [_face(found, int(count), region, size) for found, count in zip(squares, votes, strict=True)]


def _face(found: Doubles, votes: int, region: Box, size: _Size) -> Detection:
    """Convert the cascade's square to the box that YuNet would give, so that both align alike."""
    x, y, width, height = found.tolist()
    x0, x1 = (region[0] + (x + part * width) * (region[2] - region[0]) / size[0] for part in (0.10, 0.90))
    y0, y1 = (region[1] + (y + part * height) * (region[3] - region[1]) / size[1] for part in (-0.03, 1.05))
    return Detection.from_box((x0, y0, x1, y1), 1 - 1 / (votes + 2))


def _cascade() -> Any:
    """This thread's cascade, loaded on first use."""
    if not hasattr(_per_thread, "cascade"):
        path = Path(cv2.__file__).with_name("data") / _CASCADE
        if not (hasattr(cv2, "CascadeClassifier") and path.is_file()):
            raise ModelError(
                f"OpenCV {cv2.__version__} came without its Viola-Jones cascades; "
                "install opencv-contrib-python-headless in its place"
            )
        # On Windows, OpenCV cannot open a path that is not ASCII, so it is given the text.
        storage = cv2.FileStorage(path.read_text("latin-1"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        cascade = cv2.CascadeClassifier()
        if not cascade.read(storage.getFirstTopLevelNode()):
            raise ModelError(f"{path}: damaged; install OpenCV again")
        _per_thread.cascade = cascade
    return _per_thread.cascade
