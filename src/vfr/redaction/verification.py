"""Telling faces from the hands, lamps and flowers that a detector scores just as high."""

from dataclasses import dataclass

import numpy as np

from vfr.detection.alignment import FaceCrop
from vfr.detection.base import Detector
from vfr.detection.confirm import is_accepted
from vfr.detection.geometry import is_one_face
from vfr.detection.roll import levelled
from vfr.features.neural import NeuralFeatures
from vfr.media.frame import Frame
from vfr.types import Box, Detection

_PLAIN_SCORE = 0.9  # Hands have reached 0.89.
# The clarity that a face needs, as (scores, clarities) to interpolate. Below the first score, none is enough.
_NEEDED = (0.6, 0.75, 0.85), (0.5, 0.3, 0.2)
# A verdict stands for so many seconds, unless the score rises by this much.
_STANDS, _BETTER = 1.0, 0.02


@dataclass
class _Verdict:
    time: float
    box: Box
    score: float
    is_face: bool


class Verifier:
    """Asks the `embedder` for a second opinion on detections: it makes little of what is no face.

    That is slow, so a verdict is reused for a while in its place. Without an embedder, the score decides.
    """

    def __init__(self, detector: Detector, embedder: NeuralFeatures | None) -> None:
        self._detector, self._embedder = detector, embedder
        self._recent: list[_Verdict] = []

    def are_faces(self, frame: Frame, detections: list[Detection]) -> list[bool]:
        """A verdict on each detection of the next frame."""
        self._recent = [verdict for verdict in self._recent if frame.time < verdict.time + _STANDS]
        earlier = list(self._recent)
        return [self._is_face(frame, face, earlier) for face in detections]

    def _is_face(self, frame: Frame, face: Detection, earlier: list[_Verdict]) -> bool:
        if self._embedder is None:
            return is_accepted(self._detector, face)
        if face.score < _NEEDED[0][0]:
            return False
        last = next((verdict for verdict in earlier[::-1] if is_one_face(verdict.box, face.box)), None)
        if last and (last.is_face or face.score < last.score + _BETTER):
            last.box = face.box
            return last.is_face
        is_face = face.score >= _PLAIN_SCORE
        if not is_face:
            exact = levelled(self._detector, frame, face.box, face.roll) or face
            _, clarity = self._embedder.rated(FaceCrop.at(frame, exact).aligned())
            is_face = bool(clarity >= np.interp(face.score, *_NEEDED))
        self._recent.append(_Verdict(frame.time, face.box, face.score, is_face))
        return is_face
