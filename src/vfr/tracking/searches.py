"""When to search a video for new faces, where, and how thoroughly."""

from collections import deque
from collections.abc import Iterable
from math import inf

from vfr.detection.base import Detector
from vfr.detection.search import new_faces
from vfr.media.frame import Frame
from vfr.tracking.changed_regions import ChangedRegions
from vfr.tracking.track import SHORTEST_SHOT
from vfr.types import Box, Detection

LOOK_BACK = 1.05
"""Seconds of frames that the tracker keeps, to find a new face's start in."""

_EVERY = 0.5  # seconds between searches, at most
# Seconds between searches at every roll, within one shot: while it shows no face, and while it does.
_TURNED_EVERY, _TURNED_BESIDE_FACES = 2.0, 6.0


class Searches:
    """Searches for new faces twice a second and after a cut, where the picture changed.

    Every roll is searched after a cut, and otherwise only every few seconds. While faces are followed, every
    other search skips small ones, whose start the tracker then finds by looking back. With `live` none does,
    and the search after a cut does not wait for the new picture to prove that it is no flash.
    """

    def __init__(self, *, live: bool) -> None:
        self._live, self._changes = live, ChangedRegions()
        self._time, self._after_cut = -inf, inf
        self._steps: deque[float] = deque([0], maxlen=6)  # seconds between the last few frames
        # The times of the last search, of the last thorough one, and of this shot's last at every roll.
        self._searched = self._thorough = self._turned = -inf
        self._changed_since_turned = False

    def advance(self, frame: Frame, scene_change: bool) -> None:
        """Note the next frame, and whether it may start a shot."""
        if self._time > -inf:
            self._steps.append(frame.time - self._time)
        self._time = frame.time
        if scene_change:
            self._turned = -inf

    def lost(self, frame: Frame, box: Box, *, cut: bool) -> None:
        """Note that the face in this box is gone from this frame, perhaps by a cut."""
        self._changes.vacate(box)
        if cut:
            self._after_cut = min(self._after_cut, frame.since + (0 if self._live else SHORTEST_SHOT))
            self._turned = -inf

    @property
    def due(self) -> bool:
        """Whether to search the latest frame."""
        if self._after_cut < inf:
            # Any sooner, and a flash would give a face a second track.
            return self._time >= self._after_cut
        # The next frame may come too late, and a face could come and go unseen.
        return self._time + max(self._steps) > self._searched + _EVERY + 1e-3

    @property
    def finished(self) -> bool:
        """Whether the latest frame has been searched thoroughly."""
        return self._thorough == self._time

    def search(
        self,
        detector: Detector,
        frame: Frame,
        taken: list[Box],
        rolls: Iterable[float],
        *,
        last: bool = False,
    ) -> list[Detection]:
        """The faces of the latest frame that are not `taken`. `rolls` are those of the shot's known faces."""
        in_reach = frame.time + max(_EVERY, *self._steps) <= self._thorough + LOOK_BACK
        quick = bool(taken) and in_reach and self._turned > -inf and not (self._live or last)
        self._searched, self._after_cut = frame.time, inf
        self._thorough = self._thorough if quick else frame.time
        regions = None if detector.given else self._changes.take(frame, taken, peek=quick)

        self._changed_since_turned |= regions != []
        wait = _TURNED_BESIDE_FACES if taken else _TURNED_EVERY
        every_roll = self._changed_since_turned and frame.time >= self._turned + wait
        if every_roll:
            self._turned, self._changed_since_turned = frame.time, False
        return new_faces(detector, frame, regions, taken, rolls, every_roll=every_roll, thorough=not quick)
