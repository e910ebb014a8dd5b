"""Following one face from frame to frame, forwards or backwards in time."""

from collections.abc import Sequence
from enum import Enum, auto
from operator import eq

import numpy as np

from vfr.detection import nearby
from vfr.detection.base import Detector
from vfr.detection.geometry import moved, offset, same_face, side
from vfr.media.frame import Frame
from vfr.tracking import patches
from vfr.tracking.ivt import LOST, IncrementalTracker
from vfr.tracking.patches import Match
from vfr.types import Box, Detection

# Correlations with the face's patch. From one frame to the next a real face stays above 0.87 in 99 steps of
# 100, and another face in its place stays below 0.80 in 999 of 1,000.
_STEADY = 0.92  # above this, the detector need not run
_CARRIED = 0.7  # above this, the match gives the face's place, even where the detector finds nothing
_JUMP = 0.14  # a larger fall in one step is a jump: the face may be someone else's
# Strangers under one camera differ by less than that, so a face at rest is allowed a smaller fall. The
# allowance grows with the recent variation of its correlation, by this factor, up to `_JUMP`.
_JUMP_FROM_REST, _JUMP_PER_VARIATION = 0.07, 3
# A face that moves by this share of its size in one step is expected to go on, for this many seconds.
_BRISK, _LONGEST_GLIDE = 0.05, 0.6
_LONGEST_SEARCH = 0.35  # seconds for which a face that is not where it was expected is sought around there
_MOMENT = 0.15  # seconds for which it still counts as there, on a weak detection or match
_LONGEST_CARRY = 3.0  # seconds for which the incremental tracker may carry a face without a detection
_CARRIED_SCORE = 0.6  # stands in for the detector's score meanwhile


class Step(Enum):
    """What became of a followed face in one frame."""

    HELD = auto()
    """Followed by its pixels alone, without a detection."""
    DETECTED = auto()
    """Found again by the detector."""
    JUMPED = auto()
    """A face is there, but it changed so abruptly that it may be another."""
    MISSED = auto()
    """Not found, or behind another face."""
    CUT = auto()
    """The picture around it is new, as in another shot."""


class Follower:
    """Follows one face by correlating a small grey patch of it, and runs the detector only when that fails.

    Each frame takes two calls, `locate` and then `step`, so that the tracker can move the best-matching face
    first. With a detector of frontal faces only, an `IncrementalTracker` carries the face while it is turned.

    `frame` and `box` are where the face was last placed.
    """

    supported: bool
    """Whether a face is known to be there: it was detected well, or has hardly changed since it was.

    Otherwise the box rests on a weak detection or match, and may be sliding onto the background.
    """

    _correlation: float
    """Between the face where it was last seen and the patch of its last detection."""
    _good: bool
    """Whether that detection showed a face to be there."""
    _seen_at: float
    """When one last did, or its patch was matched steadily."""

    def __init__(self, frame: Frame, face: Detection, detector: Detector) -> None:
        self._ivt = IncrementalTracker(frame.grey, face.box) if detector.frontal_only else None
        # `_scene` is the last frame that is known to belong to the face's shot.
        self._detected_at, self._scene, self._variation = frame.time, frame, _JUMP
        self._velocity, self._cut = (0.0, 0.0), False
        self.frame, self.box = frame, face.box
        self._anchor(frame, face, good=True)
        self._judge(frame.time, seen=True, alike=True)

    @property
    def face(self) -> Detection:
        """The last detection, shifted to `box`."""
        if self.box == self._face.box:
            return self._face
        landmarks = np.add(self._face.landmarks, offset(self._face.box, self.box), dtype=np.float32)
        return Detection(self.box, landmarks, self._face.score, self._face.roll)

    def locate(self, frame: Frame) -> Match:
        """The best match of the face's patch near where it is expected, or else near where it last was."""
        found = patches.find(self._patch, frame, expected := self._expected(frame))
        if found[0] < _STEADY and expected != self.box:
            return max(found, patches.find(self._patch, frame, self.box))
        return found

    def step(
        self,
        frame: Frame,
        located: Match,
        detector: Detector,
        taken: Sequence[Box],
        scene_change: bool,
        others: Sequence[Box] = (),
    ) -> Step:
        """Move to `frame`, given what `locate` found there.

        The face may not take one of the `taken` boxes, which are those of other faces, nor leap to where
        `others` last were. `scene_change` says that the frame may start a new shot. After `MISSED` or `CUT`
        the follower stays where it was, and can be tried on later frames.
        """
        correlation, box = located
        # Below this correlation, the face has jumped.
        least = self._correlation - min(_JUMP_FROM_REST + _JUMP_PER_VARIATION * self._variation, _JUMP)
        face = None
        # After a cut, only a good match of the patch shows that it was a flash, so the detector is spared.
        gone = self._cut and correlation < _CARRIED
        if (correlation < max(_STEADY, least) and not gone) or detector.given:
            expected = box if correlation > _CARRIED else self._expected(frame)
            face = self._detect(frame, expected, detector, [*taken, *others])
        if face and (correlation < least or not same_face(face.box, box)):
            # It may only have moved further than `locate` searches.
            at_detection = patches.find(self._patch, frame, moved(box, *offset(box, face.box)))
            correlation, box = max(located, at_detection) if same_face(face.box, box) else at_detection
        jumped = correlation < least
        if (jumped or scene_change) and self.is_cut(frame, box if correlation > _CARRIED else self.box):
            return Step.CUT
        self._cut, self._scene = False, frame
        self._variation = max(abs(self._correlation - correlation), self._variation * 0.7)
        # A caller's own boxes may lie within each other.
        clashes = eq if detector.given else same_face
        if any(clashes(face.box if face else box, other) for other in taken):
            return Step.MISSED
        if face:
            if self._ivt:
                self._ivt.correct(frame.grey, face.box)
            self._move(frame, face.box if jumped else box)
            # Once the face is in doubt, it takes as good a detection to support its track as to start one.
            needed = detector.thresholds.weak if self._good and not jumped else detector.thresholds.exact
            self._anchor(frame, face, good=face.score >= needed or detector.frontal_only)
            self._judge(frame.time, seen=self._good, alike=correlation > _CARRIED)
            self._detected_at = frame.time
            return Step.JUMPED if jumped else Step.DETECTED
        if correlation < _STEADY and self._ivt and abs(frame.time - self._detected_at) < _LONGEST_CARRY:
            carried, confidence = self._ivt.update(frame.grey)
            if confidence >= LOST and not jumped:
                self._move(frame, carried)
                self._anchor(frame, Detection.from_box(carried, _CARRIED_SCORE), good=True)
                self._judge(frame.time, seen=True, alike=True)
                return Step.HELD
        if (
            correlation < _CARRIED
            or detector.given
            or (jumped and abs(frame.time - self._seen_at) >= _MOMENT)
        ):
            return Step.MISSED
        self._move(frame, box)
        # A jump is reported once a face is detected, so until then the correlation before it stands.
        self._correlation = self._correlation if jumped else correlation
        # The patch of a weak detection may be mostly background, so a match of it shows no face.
        self._judge(frame.time, seen=self._good and correlation >= _STEADY and not jumped, alike=self._good)
        return Step.HELD

    def is_cut(self, frame: Frame, box: Box) -> bool:
        """Whether this frame, in which the face would be at `box`, is of another shot.

        If not, it is the one that the next is compared with.
        """
        self._cut = patches.is_cut(self._scene, self.box, frame, box)
        if not self._cut:
            self._scene = frame
        return self._cut

    def _detect(self, frame: Frame, box: Box, detector: Detector, taken: Sequence[Box]) -> Detection | None:
        """The face at about `box`, by the cheapest means that finds it."""
        roll = self._face.roll
        face = detector.near(frame, box, roll)
        if detector.given or detector.frontal_only or (face and face.score >= detector.thresholds.sure):
            return face
        if not face and patches.is_cut(self._scene, self.box, frame, box):
            return None
        face = nearby.in_place(detector, frame, box, roll, face)
        # A face that was just seen may have moved fast.
        if abs(frame.time - self._seen_at) > _LONGEST_SEARCH or (
            face and face.score >= detector.thresholds.exact
        ):
            return face
        return nearby.around(detector, frame, box, roll, taken) or face

    def _anchor(self, frame: Frame, face: Detection, *, good: bool) -> None:
        """Take this detection's patch as the one to match from now on."""
        self.box, self._face, self._good = face.box, face, good
        self._patch, self._correlation = patches.face_patch(frame, face.box), 1.0

    def _judge(self, time: float, *, seen: bool, alike: bool) -> None:
        """Set `supported`. A face that is not `seen` well, but still looks `alike`, is not gone at once."""
        if seen:
            self._seen_at = time
        self.supported = seen or (alike and abs(time - self._seen_at) < _MOMENT)

    def _move(self, frame: Frame, box: Box) -> None:
        (right, down), seconds = offset(self.box, box), frame.time - self.frame.time
        brisk = seconds and max(abs(right), abs(down)) > side(box) * _BRISK
        self._velocity = (right / seconds, down / seconds) if brisk else (0, 0)
        self.frame, self.box = frame, box

    def _expected(self, frame: Frame) -> Box:
        """Where the face would be in this frame at constant velocity."""
        seconds = frame.time - self.frame.time
        if abs(seconds) > _LONGEST_GLIDE:
            return self.box
        return moved(self.box, self._velocity[0] * seconds, self._velocity[1] * seconds)
