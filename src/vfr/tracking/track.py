"""One face's track: where it has been, when it ends, and which new face may continue it."""

from dataclasses import dataclass, field
from math import dist, inf
from typing import NamedTuple

from vfr.detection.geometry import centre, edge_distance, same_face, side
from vfr.media.frame import Frame
from vfr.tracking import patches
from vfr.tracking.follower import Follower, Step
from vfr.types import Box, Detection

LONGEST_GAP = 1.5
"""Seconds for which a lost face is sought, and may come back anywhere within reach."""
SHORTEST_SHOT = 0.15
"""Seconds. A new picture that goes away sooner was a flash."""

_LONGEST_ABSENCE = 10.0  # seconds for which a face may still come back in its old place, as from turning away
_LONGEST_TRUSTED = 0.5  # seconds of weak detections, after which the face may be another
_OVERLAP = 1 / 6  # seconds by which a face may seem to begin before the one that it continues has ended

FrameDetection = tuple[Frame, Detection]
"""A detection with the frame that it is in."""


class TrackUpdate(NamedTuple):
    """What the tracker reports of one track after one frame."""

    track: int
    """The track's number, from 1."""
    start: float
    end: float
    """When its face was last known to be there; infinite while it is."""
    over: bool
    """Whether this is its last update. Until then a lost track can resume."""
    latest: FrameDetection
    """Where that was."""
    box: Box | None
    """Where it is in this frame, if only by a weak detection."""
    detections: list[FrameDetection]
    """Those since its last update. For a new track they reach back to its start."""
    path: list[tuple[float, Box]]
    """Likewise, a time and a box for each frame in which it was seen, detected or not."""
    doubt: tuple[float, float] | None
    """The start and end of a gap after which the face may be someone else's. At a jump they are equal."""


@dataclass(eq=False)
class Track:
    """One face that is being followed, with what has not been reported of it yet."""

    follower: Follower
    latest: FrameDetection
    start: float
    end: float = inf
    detections: list[FrameDetection] = field(default_factory=list)
    path: list[tuple[float, Box]] = field(default_factory=list)
    unsupported: list[tuple[float, Box]] = field(default_factory=list)
    """Where weak detections have carried it since `end`. That joins `path` only if they lead to a face."""
    broken: bool = False
    """Whether it has jumped, or been missed, since `end`."""
    doubt: tuple[float, float] | None = None
    cut_at: float = inf
    """When a cut hid the face; infinite if none did, or if it proved to be a flash."""
    number: int = 0

    @property
    def seen(self) -> bool:
        return self.end == inf

    def report(self, time: float, over: bool) -> TrackUpdate:
        """An update that hands over the detections, path and doubt gathered since the last one."""
        box = self.follower.box if self.follower.frame.time == time else None
        news = self.detections, self.path, self.doubt
        self.detections, self.path, self.doubt = [], [], None
        return TrackUpdate(self.number, self.start, self.end, over, self.latest, box, *news)

    def take(self, frame: Frame, step: Step) -> None:
        """Record what became of the face in this frame."""
        follower, lost = self.follower, step in (Step.MISSED, Step.CUT)
        self.cut_at = min(self.cut_at, frame.since) if step is Step.CUT else inf
        self.broken |= step is Step.JUMPED or (lost and not follower.supported)
        if lost or not follower.supported:
            self.end = min(self.end, frame.since)
            if not lost:
                self.unsupported.append((frame.time, follower.box))
            elif frame.time > follower.frame.time + _LONGEST_TRUSTED:
                self.unsupported = []
            return
        self.path += [*self.unsupported, (frame.time, follower.box)]
        self.latest = frame, follower.face
        self.detections += [] if step is Step.HELD else [self.latest]
        carried_far = bool(self.unsupported) and frame.time > self.end + _LONGEST_TRUSTED
        self._resume(frame.since, doubtful=self.broken or carried_far)

    def _resume(self, time: float, *, doubtful: bool) -> None:
        if doubtful:
            self.doubt = min(self.end, time), time
        self.end, self.unsupported, self.broken = inf, [], False

    def expired(self, time: float, *, may_be_absent: bool) -> bool:
        """Whether its face has been lost too long to resume. After a cut, that is a short while."""
        frame, face = self.latest
        has_left = edge_distance(face.box, frame.width, frame.height) < side(face.box) / 2
        longest = _LONGEST_ABSENCE if may_be_absent and not has_left else LONGEST_GAP
        return time > min(self.end + longest, self.cut_at + SHORTEST_SHOT)

    def distance(self, new: Track) -> float:
        """How far from this face a new one begins, in face sizes. Infinite if it cannot be the same.

        It can be if it comes later, in the same shot, of a like size and within reach.
        """
        (frame, face), after, gap = self.latest, new.path[0][1], new.start - self.end
        if self.seen or self.cut_at < inf or gap < -_OVERLAP or not 0.5 < side(after) / side(face.box) < 2:
            return inf
        sizes = dist(centre(face.box), centre(after)) / max(side(face.box), side(after))
        if gap <= LONGEST_GAP:
            # A face can move by its own size, and by twice that for each second that it was lost.
            return sizes if sizes < 1 + 2 * max(gap, 0) else inf
        # No single frame shows a slow change of shot, such as a dissolve.
        same_place = sizes < 1.5 and not patches.is_cut(frame, face.box, new.latest[0], new.latest[1].box)
        return sizes if same_place else inf

    def continue_with(self, new: Track) -> None:
        """Take over a new track as its own face's return."""
        first, box = new.path[0]
        carried = [entry for entry in self.unsupported if entry[0] < first]
        led_here = carried and same_face(carried[-1][1], box)
        self.path = (carried if led_here else []) + [entry for entry in new.path if entry[0] > self.end]
        self.follower, self.latest, self.detections = new.follower, new.latest, new.detections
        self._resume(max(new.start, self.end), doubtful=True)
