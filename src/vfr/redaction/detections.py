"""Gathering what may be a face in each frame, from a search, a tracker and the caller's appearances."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from math import cos, sin

import numpy as np

from vfr.arrays import Floats
from vfr.detection.base import Detector
from vfr.detection.geometry import containment, is_one_face, moved, overlap, side
from vfr.features.neural import NeuralFeatures
from vfr.media.frame import Frame
from vfr.redaction.verification import Verifier
from vfr.tracking.tracker import Tracker
from vfr.types import Box, Detection

VERIFIED = 1.0
"""The score of a detection that is known to be a face."""

_ON_A_HEAD = 0.25  # the share of the smaller box that two have in common
_TO_THE_HEAD = 0.06  # The middle of a head lies above that of its face, by this share of the face's size.


class Detections:
    """All that may be a face in a video.

    `frames` has an array for each frame, with a row `(x0, y0, x1, y1, score)` for each face. Its box is
    centred on the head. A score of 0 stands for a place alone, with no evidence of a face.

    Most frames get only a quick search, which misses small, turned and partly hidden faces. A `Tracker`
    therefore follows each verified face from where it was found, both forwards and backwards.
    """

    def __init__(self, detector: Detector, embedder: NeuralFeatures | None) -> None:
        self.frames: list[Floats] = []
        self._times: list[float] = []
        self._good = detector.thresholds.exact
        self._verifier, self._tracker = Verifier(detector, embedder), Tracker(detector, live=True)

    def add(self, frame: Frame, found: list[Detection], known: Iterable[Box]) -> list[Detection]:
        """Take in the next frame, with what its search `found` and the boxes that are `known` to be faces.

        Returns one detection for each of the frame's rows.
        """
        faces, verdicts = list(found), self._verifier.are_faces(frame, found)
        verified = {row for row, is_face in enumerate(verdicts) if is_face}
        for update in self._tracker.update(frame, found=[found[row] for row in sorted(verified)]):
            latest = update.latest[1]
            if update.box:
                row = _place(faces, followed := replace(latest, box=update.box, score=0))
                if faces[row].score < self._good:
                    # The box of a weak detection is seldom the better one.
                    faces[row] = replace(followed, score=faces[row].score)
                verified |= {row} if update.latest[0] is frame else set()
            for time, box in update.path:
                if time < frame.time:
                    self._add_earlier(bisect_left(self._times, time), replace(latest, box=box))
        verified |= {_place(faces, Detection.from_box(box, 1)) for box in known}
        heads = [faces[row].box for row in verified]
        rows = [
            _row(face, VERIFIED if row in verified else self._evidence(face, heads))
            for row, face in enumerate(faces)
        ]
        self._times.append(frame.time)
        self.frames.append(np.array(rows, np.float32).reshape(-1, 5))
        return faces

    def _evidence(self, face: Detection, heads: list[Box]) -> float:
        """A detection's score, unless it is weak and lies on a verified face's head, like its hair or ear."""
        explained = face.score < self._good and any(
            containment(face.box, head) > _ON_A_HEAD for head in heads
        )
        return 0 if explained else face.score

    def _add_earlier(self, index: int, face: Detection) -> None:
        rows = self.frames[index]
        for row in rows:
            if is_one_face(face.box, row[:4].tolist()):
                row[4] = VERIFIED
                return
        self.frames[index] = np.vstack([rows, _row(face, VERIFIED)], dtype=np.float32)


def _place(faces: list[Detection], new: Detection) -> int:
    """The place of a face in a list, to which it is added unless it is there already."""
    if same := [place for place, face in enumerate(faces) if is_one_face(face.box, new.box)]:
        return max(same, key=lambda place: overlap(faces[place].box, new.box))
    faces.append(new)
    return len(faces) - 1


def _row(face: Detection, score: float) -> tuple[float, ...]:
    up = _TO_THE_HEAD * side(face.box)
    return *moved(face.box, up * sin(face.roll), -up * cos(face.roll)), score
