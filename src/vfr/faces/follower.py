"""Following one face from frame to frame, forwards or backwards in time."""

from collections.abc import Sequence
from enum import Enum, auto

from vfr.faces import patches
from vfr.faces.detection import Detection, Detector
from vfr.faces.geometry import Box, centre, moved, overlap
from vfr.faces.ivt import LOST, IncrementalTracker
from vfr.media.frame import Frame

# Correlations of a face's patch. From one frame to the next a real face stays above 0.87 in 99 steps of
# 100, and another face in its place stays below 0.80 in 999 of 1,000.
_STEADY = 0.92
_JUMP = 0.14
# Strangers under one camera come closer than that, so a face at rest is allowed less.
_JUMP_FROM_REST, _JUMP_PER_UNREST = 0.07, 3
_CARRIED = 0.7
_LONGEST_CARRY = 3.0
_CARRIED_SCORE = 0.6


class Step(Enum):
    HELD = auto()
    """Followed by its looks alone."""
    DETECTED = auto()
    JUMPED = auto()
    """A face is there, but it changed so abruptly that it may be another."""
    MISSED = auto()
    CUT = auto()

    @property
    def seen(self) -> bool:
        return self not in (Step.MISSED, Step.CUT)


class Follower:
    def __init__(self, frame: Frame, face: Detection, detector: Detector) -> None:
        self._carrier = IncrementalTracker(frame.grey, face.box) if detector.frontal_only else None
        self._detected, self._scene, self._unrest = frame.time, frame, _JUMP
        self._anchor(frame, face)

    def _anchor(self, frame: Frame, face: Detection) -> None:
        self.frame, self.box, self._face = frame, face.box, face
        self.patch, self._likeness = patches.face_patch(frame, face.box), 1.0

    @property
    def face(self) -> Detection:
        """The last detection, moved to where the face was last seen, which is in `frame`."""
        (x0, y0), (x, y) = centre(self._face.box), centre(self.box)
        if (x0, y0) == (x, y):
            return self._face
        landmarks = (self._face.landmarks + (x - x0, y - y0)).astype("f4")  # noqa: RUF005
        return Detection(self.box, landmarks, self._face.score)

    def locate(self, frame: Frame) -> tuple[float, Box]:
        return patches.find(self.patch, frame, self.box)

    def step(
        self,
        frame: Frame,
        located: tuple[float, Box],
        detector: Detector,
        taken: Sequence[Box],
        *,
        upheaval: bool,
    ) -> Step:
        """Move to `frame`, avoiding the boxes of other faces. `upheaval` says that it may start a shot."""
        likeness, box = located
        least = self._likeness - min(_JUMP_FROM_REST + _JUMP_PER_UNREST * self._unrest, _JUMP)
        jumped = likeness < least
        if (jumped or upheaval) and patches.is_cut(self._scene, frame, self.box):
            return Step.CUT
        self._scene, self._unrest = frame, max(abs(self._likeness - likeness), self._unrest * 0.7)
        face = None
        if likeness < _STEADY or jumped or detector.given:
            face = detector.near(frame, box if likeness > _CARRIED else self.box)
        if any(overlap(face.box if face else box, other) > 0.45 for other in taken):
            return Step.MISSED
        if face:
            if jumped:
                # It may only have moved further than `locate` looks.
                (x0, y0), (x, y) = centre(self.box), centre(face.box)
                likeness = max(likeness, patches.find(self.patch, frame, moved(self.box, x - x0, y - y0))[0])
                jumped = likeness < least
            if self._carrier:
                self._carrier.correct(frame.grey, face.box)
            self._detected = frame.time
            self._anchor(frame, face)
            return Step.JUMPED if jumped else Step.DETECTED
        if likeness < _STEADY and self._carrier and abs(frame.time - self._detected) < _LONGEST_CARRY:
            carried, confidence = self._carrier.update(frame.grey)
            if confidence >= LOST and not jumped:
                self._anchor(frame, Detection.from_box(carried, _CARRIED_SCORE))
                return Step.HELD
        if jumped or likeness < _CARRIED or detector.given:
            return Step.MISSED
        self.frame, self.box, self._likeness = frame, box, likeness
        return Step.HELD
