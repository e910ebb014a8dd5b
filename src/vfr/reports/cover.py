"""Which boxes to hide in each frame. A face is hidden unless it is proved to be a kept person's."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from vfr.arrays import Floats, Pixels
from vfr.faces import patches
from vfr.faces.geometry import Box, cover, overlap
from vfr.media.frame import Frame
from vfr.reports.paths import Stage, box_at, on_screen

if TYPE_CHECKING:
    from vfr.pipeline.results import Appearance

SLACK = 0.15
"""Seconds by which an appearance's start and end may be wrong."""

# A face is hidden for this long, and for at least this many frames, before and after each sighting.
_BRIDGE, _BRIDGE_FRAMES = 0.3, 2
# Of a face's size, on each side; the growth is for each second from the sighting, as the face may move.
_PADDING, _GROWTH = 0.3, 0.5
# From one frame to the next, another face in the same place stays below this correlation.
_SAME_FACE = 0.8
# The recogniser may not have looked at a shorter stretch.
_SHORTEST_RUN = 0.35
_SAME_BOX = 0.45


@dataclass(eq=False)
class _Run:
    """Frames in a row in which a kept person's track shows one face, without a cut or a jump."""

    first: int
    last: int
    after_cut: bool
    before_cut: bool = False
    since: float | None = None
    proved: bool = False


@dataclass
class _Following:
    run: _Run
    box: Box
    patch: Pixels


@dataclass(slots=True)
class _Findings:
    hidden: Floats
    """A box a row."""
    kept: list[tuple[_Run, Box, Floats]] = field(default_factory=list)
    """Each face that may be kept, and the boxes that hide it if its run is not proved."""


class Cover:
    """Give it every frame in order, then ask for each frame's boxes."""

    def __init__(self, stage: Stage, keep: Collection[str]) -> None:
        self.times: list[float] = []
        self._stage, self._keep = stage, keep
        self._findings: list[_Findings] = []
        self._following: dict[int, _Following] = {}
        self._previous: Frame | None = None

    def add(self, frame: Frame, searches: list[list[Box]]) -> None:
        hidden, kept, following = [], [], {}
        for one in self._stage.at(frame.time):
            box, seen = box_at(one, frame.time), on_screen(one, frame.time)
            own = [box] if seen else []
            if one.name not in self._keep:
                hidden += own
                continue
            run = self._run(one, frame, box)
            following[id(one)] = _Following(run, box, patches.face_patch(frame, box))
            if seen:
                run.since = frame.time if run.since is None else run.since
                recognised_here = one.best is not None and abs(one.best.time - frame.time) < 1e-3
                run.proved |= recognised_here or frame.time - run.since >= _SHORTEST_RUN
            # Each search sees the kept face once at most. Whatever else it sees there is someone else.
            for faces in searches:
                nearest = max(faces, key=lambda face: overlap(face, box), default=None)
                if nearest and overlap(nearest, box) > _SAME_BOX:
                    faces.remove(nearest)
                    own.append(nearest)
            kept.append((run, box, _rows(own)))
        self._findings.append(_Findings(_rows(hidden + [box for faces in searches for box in faces]), kept))
        self.times.append(frame.time)
        self._following, self._previous = following, frame

    def _run(self, appearance: "Appearance", frame: Frame, box: Box) -> _Run:
        index, before = len(self.times), self._following.get(id(appearance))
        cut = False
        if before and self._previous:
            cut = patches.is_cut(self._previous, frame, before.box)
            if not cut and patches.find(before.patch, frame, box)[0] >= _SAME_FACE:
                before.run.last = index
                return before.run
            before.run.before_cut = cut
        return _Run(index, index, cut)

    def boxes(self, index: int) -> Iterator[Box]:
        """The padded boxes to hide in a frame: its own, and those of the frames around it."""
        times, now = self.times, self.times[index]
        first = max(min(bisect_left(times, now - _BRIDGE), index - _BRIDGE_FRAMES), 0)
        stop = min(max(bisect_right(times, now + _BRIDGE), index + _BRIDGE_FRAMES + 1), len(times))
        kept = [(run, box) for run, box, _ in self._findings[index].kept if run.proved]
        for other in range(first, stop):
            findings = self._findings[other]
            rows = np.concatenate(
                [findings.hidden, *(own for run, _, own in findings.kept if not run.proved)]
            )
            padding = _PADDING + _GROWTH * min(abs(times[other] - now), _BRIDGE)
            margins = (rows[:, 2:] - rows[:, :2]).mean(axis=1, keepdims=True) * padding
            # A face of another shot is no reason to hide a kept face of this one.
            clear = [
                box
                for run, box in kept
                if (other < run.first and run.after_cut) or (other > run.last and run.before_cut)
            ]
            for padded in (rows + margins * (-1, -1, 1, 1)).tolist():
                if not any(cover(padded, box) for box in clear):
                    yield padded


def _rows(boxes: list[Box]) -> Floats:
    return np.array(boxes, np.float32).reshape(-1, 4)
