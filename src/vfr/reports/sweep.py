"""A search that would rather see a face where there is none than miss one."""

import logging
from dataclasses import dataclass
from itertools import product
from math import ceil

from vfr.errors import MissingModelError
from vfr.faces.detection import Detector
from vfr.faces.geometry import Box, moved
from vfr.media.frame import Frame, planes_of

# Below this score, a face must also be seen from closer by.
_LIKELY = 0.45
# Tiles overlap by this share, so that a face too small for the search of the whole frame is whole in one.
_SHARED = 0.2


@dataclass(frozen=True)
class Sweep:
    """Searches a frame whole, then in tiles at its full resolution."""

    detector: Detector
    tile: int
    """The longest side that the detector can take in detail."""
    zoom: int
    """A tile is declared this much larger than it is, since the detector searches a shrunken copy."""

    @classmethod
    def choose(cls, detector: str, device: str) -> "Sweep":
        if detector != "viola-jones":
            from vfr.faces.yunet import YuNet

            try:
                return cls(YuNet(device), 1920, 2)
            except MissingModelError:
                if detector == "yunet":
                    raise
        from vfr.faces.viola_jones import ViolaJones

        logging.getLogger("vfr").warning(
            "blurring with the Viola-Jones detector, which misses turned and small faces; watch the result"
        )
        return cls(ViolaJones(), 400, 1)

    def __call__(self, frame: Frame) -> list[list[Box]]:
        """The faces of each search. One face is usually in several."""
        searches = [self._faces(frame)]
        for (x0, x1), (y0, y1) in product(self._spans(frame.width), self._spans(frame.height)):
            width, height = x1 - x0, y1 - y0
            pixels = frame.rgb((x0, y0, x1, y1), (width, height))
            faces = self._faces(Frame(planes_of(pixels), width * self.zoom, height * self.zoom))
            shrunk = ((a / self.zoom, b / self.zoom, c / self.zoom, d / self.zoom) for a, b, c, d in faces)
            searches.append([moved(box, x0, y0) for box in shrunk])
        return searches

    def _faces(self, frame: Frame) -> list[Box]:
        found = self.detector.search(frame)
        return [face.box for face in found if face.score >= _LIKELY or self.detector.near(frame, face.box)]

    def _spans(self, length: int) -> list[tuple[int, int]]:
        shared = round(self.tile * _SHARED)
        count = max(ceil((length - shared) / (self.tile - shared)), 1)
        step = (length - shared) / count
        return [(round(place * step), round((place + 1) * step) + shared) for place in range(count)]
