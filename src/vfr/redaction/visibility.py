"""Following the faces that may stay visible, and deciding in which frames they do."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise

from vfr.detection.geometry import containment, overlap, square
from vfr.media.frame import Frame
from vfr.redaction.allowed_faces import AllowedFaces
from vfr.redaction.cuts import Cuts
from vfr.tracking import patches
from vfr.tracking.paths import OnScreen, interpolated
from vfr.types import Appearance, Box, Detection, FaceSample

SLACK = 0.15
"""Seconds for which an appearance's box can stand for a frame that its search skipped."""

# From one frame to the next, another face in the same place stays below this correlation.
_SAME_FACE = 0.8
_SAME_BOX = 0.45  # the intersection over union above which a detection is the followed face
_CLOSE = 1.5  # the side, in face sizes, of the square in which another face is close
_ON_ITS_HEAD = 0.5  # the share of the smaller box that two have in common
_SAMPLE_EVERY = 0.25  # seconds
_SHORTEST_SHOWING = 0.5  # seconds; a face that showed for less between two masks would only flicker

Row = tuple[int, int]
"""A detection: the index of its frame, and its place among that frame's."""


@dataclass
class _Interval:
    """What became of an allowed face from one check to the next."""

    rows: list[Row] = field(default_factory=list)
    """Its detections, in order. The last is the one that is checked."""
    on_its_head: list[Row] = field(default_factory=list)
    """Weak detections in its place, such as a turned head gives."""
    broken: bool = False
    """Whether there was a gap or a jump."""
    contested: bool = False
    """Whether another face came close, or the shot changed, so that a break may hide a swap."""


@dataclass
class _Followed:
    """One allowed appearance's face. Each of its samples ends one of its intervals, and the last is open."""

    appearance: Appearance
    samples: list[FaceSample] = field(default_factory=list)
    intervals: list[_Interval] = field(default_factory=lambda: [_Interval()])
    latest: tuple[Frame, Detection] | None = None
    """Where it was in the frame before, if it was there."""


class Visibility:
    """Finds the detections that stay visible.

    An allowed face is sampled four times a second, and on both sides of each gap, jump or cut. It is visible
    in a frame only if the samples before and after that frame pass. A detection with a `good` score is
    taken for a face of its own.
    """

    def __init__(self, allowed: AllowedFaces, on_screen: OnScreen, cuts: Cuts, good: float) -> None:
        self._allowed, self._on_screen, self._cuts, self._good = allowed, on_screen, cuts, good
        self._index = -1
        allowed.learn(on_screen.appearances)
        # Both are keyed by the `id` of an appearance.
        self._all: dict[int, _Followed] = {}
        self._current: dict[int, _Followed] = {}

    def add(self, frame: Frame, faces: list[Detection]) -> None:
        """Take in the next frame, with all its detections."""
        self._index += 1
        on_screen = self._on_screen.at(frame.time)
        present = {id(one): one for one in on_screen if self._allowed.allows(one)}
        for key, one in present.items():
            self._current[key] = self._all.setdefault(key, _Followed(one))
        for key, followed in list(self._current.items()):
            row = self._continued(followed, frame, faces)
            if row is None:
                self._break(followed)
                if key not in present:
                    del self._current[key]
                    continue
                row = _row_at(interpolated(followed.appearance.boxes, frame.time), faces)
            others = [interpolated(one.boxes, frame.time) for one in on_screen if id(one) != key]
            self._note(followed, frame, faces, row, others)

    def finish(self) -> tuple[set[Row], set[Row]]:
        """After the last frame: the detections that stay visible, and those that failed their checks."""
        visible: set[Row] = set()
        failed: set[Row] = set()
        for followed in self._all.values():
            self._break(followed)
            passed = self._passed(followed) if followed.samples else []
            for place, interval in enumerate(followed.intervals[:-1]):
                *between, last = interval.rows
                throughout = place > 0 and passed[place - 1] and passed[place]
                (visible if throughout else failed).update(between)
                (visible if passed[place] else failed).add(last)
                if throughout and not interval.contested:
                    visible.update(interval.on_its_head)
        return visible, failed - visible

    def _continued(self, followed: _Followed, frame: Frame, faces: list[Detection]) -> int | None:
        """The row of the face that was in the frame before, if this frame plainly has it."""
        if not followed.latest:
            return None
        before, old = followed.latest
        row = _row_at(old.box, faces)
        if row is None or patches.is_cut(before, old.box, frame, faces[row].box):
            return None
        patch = patches.face_patch(before, old.box)
        alike = any(patches.find(patch, frame, box)[0] >= _SAME_FACE for box in (old.box, faces[row].box))
        return row if alike else None

    def _note(
        self, followed: _Followed, frame: Frame, faces: list[Detection], row: int | None, others: list[Box]
    ) -> None:
        """Record a frame in which the face has this row, if any, and check the face if that is due."""
        interval = followed.intervals[-1]
        box = interpolated(followed.appearance.boxes, frame.time) if row is None else faces[row].box
        rest = [(place, face) for place, face in enumerate(faces) if place != row]
        rivals = others + [face.box for _, face in rest if face.score >= self._good]
        interval.contested |= any(overlap(square(box, _CLOSE), rival) for rival in rivals)
        interval.contested |= self._cuts.changes(self._index, box)
        interval.on_its_head += [
            (self._index, place) for place, face in rest if containment(face.box, box) > _ON_ITS_HEAD
        ]
        if row is not None:
            due = not followed.latest or frame.time >= followed.samples[-1].time + _SAMPLE_EVERY
            followed.latest = frame, faces[row]
            interval.rows.append((self._index, row))
            if due:
                self._check(followed)

    def _break(self, followed: _Followed) -> None:
        if followed.intervals[-1].rows:
            self._check(followed)
        followed.latest, followed.intervals[-1].broken = None, True

    def _check(self, followed: _Followed) -> None:
        assert followed.latest
        followed.samples.append(self._allowed.sample(*followed.latest))
        followed.intervals.append(_Interval())

    def _passed(self, followed: _Followed) -> list[bool]:
        """Whether each check passes, with the help of those around it."""
        samples, intervals = followed.samples, followed.intervals
        verdicts = self._allowed.verdicts(followed.appearance, samples)
        # A face that turns away and back again is the same face throughout, unless another could step in.
        for before, after in _stretches(verdicts, None):
            between = intervals[before + 1 : after + 1]
            may_swap = any(one.broken for one in between) and any(one.contested for one in between)
            if verdicts[before] and verdicts[after] and not may_swap:
                verdicts[before:after] = [True] * (after - before)
        passed = [bool(verdict) for verdict in verdicts]
        # A face that became someone else's without a break was dissolving, and a blend can pass for either.
        for place in range(1, len(samples)):
            if not intervals[place].broken and False in verdicts[place - 1 : place + 1]:
                passed[place - 1] = passed[place] = False
        for before, after in _stretches(passed, True):
            if samples[after - 1].time - samples[before + 1].time < _SHORTEST_SHOWING:
                passed[before:after] = [False] * (after - before)
        return passed


def _stretches(values: list[bool | None] | list[bool], value: bool | None) -> list[tuple[int, int]]:
    """The places just before and after each run of this value that touches neither end of the list."""
    starts = [next(run) for _, run in groupby(range(len(values)), values.__getitem__)]
    return [(first - 1, after) for first, after in pairwise(starts) if first and values[first] is value]


def _row_at(box: Box, faces: list[Detection]) -> int | None:
    shared, row = max(((overlap(face.box, box), row) for row, face in enumerate(faces)), default=(0, 0))
    return row if shared > _SAME_BOX else None
