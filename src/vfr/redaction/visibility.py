"""Following the faces that may stay visible, and deciding in which frames they do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from vfr.detection.geometry import overlap
from vfr.media.frame import Frame
from vfr.redaction.allowed_faces import AllowedFaces
from vfr.tracking import patches
from vfr.tracking.paths import OnScreen, interpolated
from vfr.types import Appearance, Box, Detection, FaceSample

SLACK = 0.15
"""Seconds for which an appearance's box can stand for a frame that its search skipped."""

# From one frame to the next, another face in the same place stays below this correlation.
_SAME_FACE = 0.8
_SAME_BOX = 0.45  # the intersection over union above which a detection is the followed face
_SAMPLE_EVERY = 0.25  # seconds
_SHORTEST_SHOWING = 0.5  # seconds; a face that showed for less between two masks would only flicker

Row = tuple[int, int]
"""A detection: the index of its frame, and its place among that frame's."""


class _Check(NamedTuple):
    sample: FaceSample
    rows: list[Row]
    """The detections since the check before, up to this one's."""
    unbroken: bool
    """Whether the face went on from the check before without a gap, a jump or a cut."""


@dataclass
class _Followed:
    """One allowed appearance's face."""

    appearance: Appearance
    checks: list[_Check] = field(default_factory=list)
    unchecked: list[Row] = field(default_factory=list)
    latest: tuple[Frame, Detection] | None = None
    """Where it was in the frame before, if it was there."""


class Visibility:
    """Finds the detections that stay visible.

    An allowed face is sampled four times a second, and on both sides of each gap, jump or cut. It is visible
    in a frame only if the samples before and after that frame pass.
    """

    def __init__(self, allowed: AllowedFaces, on_screen: OnScreen) -> None:
        self._allowed, self._on_screen, self._index = allowed, on_screen, -1
        allowed.learn(on_screen.appearances)
        # Both are keyed by the `id` of an appearance.
        self._all: dict[int, _Followed] = {}
        self._current: dict[int, _Followed] = {}

    def add(self, frame: Frame, faces: list[Detection]) -> None:
        """Take in the next frame, with all its detections."""
        self._index += 1
        present = {id(one): one for one in self._on_screen.at(frame.time) if self._allowed.allows(one)}
        for key, one in present.items():
            self._current[key] = self._all.setdefault(key, _Followed(one))
        for key, followed in list(self._current.items()):
            if not self._follow(followed, frame, faces):
                self._break(followed)
                if key in present:
                    self._resume(followed, frame, faces)
                else:
                    del self._current[key]

    def finish(self) -> tuple[set[Row], set[Row]]:
        """After the last frame: the detections that stay visible, and those that failed their checks."""
        visible: set[Row] = set()
        failed: set[Row] = set()
        for followed in self._all.values():
            self._break(followed)
            checks = followed.checks
            passed = self._passed(followed) if checks else []
            for place, check in enumerate(checks):
                *between, last = check.rows
                (visible if passed[place] and passed[place - 1] else failed).update(between)
                (visible if passed[place] else failed).add(last)
        return visible, failed - visible

    def _follow(self, followed: _Followed, frame: Frame, faces: list[Detection]) -> bool:
        """Go on with the face of the frame before, if this frame plainly has it."""
        if not followed.latest:
            return False
        before, old = followed.latest
        row = _row_at(old.box, faces)
        if row is None or patches.is_cut(before, old.box, frame, faces[row].box):
            return False
        patch = patches.face_patch(before, old.box)
        if all(patches.find(patch, frame, box)[0] < _SAME_FACE for box in (old.box, faces[row].box)):
            return False
        followed.latest = frame, faces[row]
        followed.unchecked.append((self._index, row))
        if frame.time >= followed.checks[-1].sample.time + _SAMPLE_EVERY:
            self._check(followed)
        return True

    def _resume(self, followed: _Followed, frame: Frame, faces: list[Detection]) -> None:
        """Start again from the detection at the appearance's own box, if there is one."""
        row = _row_at(interpolated(followed.appearance.boxes, frame.time), faces)
        if row is not None:
            followed.latest, followed.unchecked = (frame, faces[row]), [(self._index, row)]
            self._check(followed, unbroken=False)

    def _break(self, followed: _Followed) -> None:
        if followed.unchecked:
            self._check(followed)
        followed.latest = None

    def _check(self, followed: _Followed, *, unbroken: bool = True) -> None:
        assert followed.latest
        followed.checks.append(_Check(self._allowed.sample(*followed.latest), followed.unchecked, unbroken))
        followed.unchecked = []

    def _passed(self, followed: _Followed) -> list[bool]:
        """Whether each check passes, with the help of those around it."""
        checks = followed.checks
        verdicts = self._allowed.verdicts(followed.appearance, [check.sample for check in checks])
        # A face that turns away and back again, without a break, is the same face throughout.
        for before, after in _stretches(verdicts, None):
            if (
                verdicts[before]
                and verdicts[after]
                and all(c.unbroken for c in checks[before + 1 : after + 1])
            ):
                verdicts[before:after] = [True] * (after - before)
        passed = [bool(verdict) for verdict in verdicts]
        # A face that became someone else's without a break was dissolving, and a blend can pass for either.
        for place in range(1, len(checks)):
            if checks[place].unbroken and False in verdicts[place - 1 : place + 1]:
                passed[place - 1] = passed[place] = False
        for before, after in _stretches(passed, True):
            if checks[after - 1].sample.time - checks[before + 1].sample.time < _SHORTEST_SHOWING:
                passed[before:after] = [False] * (after - before)
        return passed


def _stretches(values: list[bool | None] | list[bool], value: bool | None) -> Iterator[tuple[int, int]]:
    """The places just before and after each run of this value that touches neither end of the list."""
    starts = [next(run) for _, run in groupby(range(len(values)), values.__getitem__)]
    return iter([(first - 1, after) for first, after in pairwise(starts) if first and values[first] is value])


def _row_at(box: Box, faces: list[Detection]) -> int | None:
    shared, row = max(((overlap(face.box, box), row) for row, face in enumerate(faces)), default=(0, 0))
    return row if shared > _SAME_BOX else None
