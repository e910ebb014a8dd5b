"""Telling faces from the hands, lamps and flowers that a detector scores just as high."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from vfr.detection.alignment import FaceCrop
from vfr.detection.base import Detector
from vfr.detection.confirm import is_accepted
from vfr.detection.geometry import is_one_face
from vfr.detection.roll import levelled
from vfr.features.neural import NeuralFeatures
from vfr.media.frame import Frame
from vfr.types import Box, Detection


class Verdict(IntEnum):
    """What a check made of a detection."""

    UNCHECKED = 0
    UNLIKELY = 1
    LIKELY = 2
    CERTAIN = 3


_CERTAIN_SCORE = 0.9  # Hands have reached 0.89.
# The clarity that makes a face likely, as (scores, clarities) to interpolate. A lower score gets no check.
_NEEDED = (0.7, 0.85), (0.35, 0.2)
_MARGIN = 0.25  # of clarity beyond that, which makes it certain
# Seconds until a place is checked again, or sooner if its score rises by `_BETTER`.
_WAIT, _BETTER = {Verdict.UNLIKELY: 2.0, Verdict.LIKELY: 0.3, Verdict.CERTAIN: 0}, 0.02


@dataclass
class _Checked:
    """A place that needs no new check `until` some time, unless its score rises."""

    box: Box
    score: float
    until: float


class Verifier:
    """Asks the `embedder` for a second opinion on detections: it makes little of what is no face.

    That is slow, so each place is checked only now and then. Without an embedder, the score decides.
    """

    def __init__(self, detector: Detector, embedder: NeuralFeatures | None) -> None:
        self._detector, self._embedder = detector, embedder
        self._recent: list[_Checked] = []

    def verdicts(self, frame: Frame, detections: list[Detection], certain: list[Box]) -> list[Verdict]:
        """A verdict on each detection of the next frame, given where faces are `certain` to be."""
        self._recent = [checked for checked in self._recent if frame.time < checked.until]
        earlier = self._recent[::-1]
        return [self._verdict(frame, face, earlier, certain) for face in detections]

    def _verdict(self, frame: Frame, face: Detection, earlier: list[_Checked], certain: list[Box]) -> Verdict:
        is_known = any(is_one_face(face.box, box) for box in certain)
        needs_no_check = self._embedder is None or face.score >= _CERTAIN_SCORE or is_known
        if needs_no_check and is_accepted(self._detector, face):
            return Verdict.CERTAIN
        if self._embedder is None or face.score < _NEEDED[0][0]:
            return Verdict.UNCHECKED
        last = next((checked for checked in earlier if is_one_face(checked.box, face.box)), None)
        if last and face.score < last.score + _BETTER:
            last.box = face.box
            return Verdict.UNCHECKED
        if is_known:
            return Verdict.UNCHECKED
        exact = levelled(self._detector, frame, face.box, face.roll) or face
        _, clarity = self._embedder.rated(FaceCrop.at(frame, exact).aligned())
        excess = clarity - np.interp(face.score, *_NEEDED)
        verdict = (
            Verdict.CERTAIN if excess >= _MARGIN else Verdict.LIKELY if excess >= 0 else Verdict.UNLIKELY
        )
        self._recent.append(_Checked(face.box, face.score, frame.time + _WAIT[verdict]))
        return verdict
