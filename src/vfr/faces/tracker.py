"""Frames to tracks: search a few times a second, follow in between, and look back for each true start."""

from collections import deque
from dataclasses import dataclass, field
from math import dist, inf

from vfr.arrays import Pixels
from vfr.faces import patches
from vfr.faces.changes import Changes
from vfr.faces.detection import Detection, Detector, distinct
from vfr.faces.follower import Follower, Step
from vfr.faces.geometry import Box, centre, cover, side
from vfr.media.frame import Frame

INTERVAL = 1 / 12
"""Seconds between the frames that the tracker needs to place starts and ends within 0.1 s."""
MOST_FACES = 500

_SEARCH_EVERY = 0.5
_LOOK_BACK = 1.05
_LONGEST_GAP = 1.5
# A new picture that goes away sooner than this was a flash.
_SHORTEST_SHOT = 0.15

Sighting = tuple[Frame, Detection]


@dataclass(eq=False)
class Track:
    """One place where a face is followed. The lists and `doubt` tell only of the latest frame."""

    follower: Follower
    start: float
    end: float = inf
    """When it was lost; infinite while it is seen."""
    sightings: list[Sighting] = field(default_factory=list)
    path: list[tuple[float, Box]] = field(default_factory=list)
    doubt: tuple[float, float] | None = None
    """A gap (it may be empty) after which the face may be someone else's."""
    cut_at: float = inf

    @property
    def seen(self) -> bool:
        return self.end == inf

    def lose(self, time: float) -> None:
        self.end = min(self.end, time)

    def resume(self, time: float, *, doubtful: bool) -> None:
        if doubtful:
            self.doubt = min(self.end, time), time
        self.end = self.cut_at = inf


@dataclass
class _Past:
    frame: Frame
    upheaval: bool
    taken: list[Box]


class Tracker:
    """With `live`, new faces are sought at a cut itself, and not once it has proved to be no flash."""

    def __init__(self, detector: Detector, *, live: bool = False) -> None:
        self.tracks: list[Track] = []
        self._detector, self._settle = detector, 0 if live else _SHORTEST_SHOT
        self._changes = Changes()
        self._past: deque[_Past] = deque()
        self._overview: Pixels | None = None
        self._searched, self._search_due = -inf, inf
        self._time = -inf
        self._steps: deque[float] = deque([0], maxlen=6)

    def update(self, frame: Frame, given: Detector | None = None) -> list[Track]:
        """Bring `tracks` up to this frame, and return those that are over. `given` replaces the search."""
        overview = frame.grey(None, (16, 12))
        upheaval = self._overview is not None and patches.changed_share(self._overview, overview) > 0.3
        if self._overview is not None:
            self._steps.append(frame.time - self._time)
        self._overview, self._time = overview, frame.time

        now = _Past(frame, upheaval, [])
        self._follow(now, given or self._detector)
        over = [
            track
            for track in self.tracks
            if frame.time > min(track.end + _LONGEST_GAP, track.cut_at + _SHORTEST_SHOT)
        ]
        self.tracks = [track for track in self.tracks if track not in over]
        # Waiting for one more frame must not leave a gap that a face could come and go in.
        late = frame.time + max(self._steps) > self._searched + _SEARCH_EVERY + 1e-3
        if given or late or frame.time >= self._search_due:
            self._search(now, given)
        self._remember(now)
        return over

    def finish(self, reached: float) -> list[Track]:
        """End every track, at `reached` if it is still seen."""
        for track in self.tracks:
            track.sightings, track.path, track.doubt = [], [], None
        if self._past and self._past[-1].frame.time > self._searched:
            self._search(self._past.pop(), None)
        over, self.tracks = self.tracks, []
        for track in over:
            track.lose(reached)
        return over

    def _follow(self, now: _Past, detector: Detector) -> None:
        frame = now.frame
        located = [(track.follower.locate(frame), track) for track in self.tracks]
        # Where two faces cross, the one that still looks like itself is in front.
        for place, track in sorted(located, key=lambda pair: -pair[0][0]):
            track.sightings, track.path, track.doubt = [], [], None
            follower, upheaval = track.follower, now.upheaval or not track.seen
            step = follower.step(frame, place, detector, now.taken, upheaval=upheaval)
            if not step.seen:
                if track.seen:
                    self._changes.vacate(follower.box)
                    if step is Step.CUT:
                        self._search_due = min(self._search_due, frame.since + self._settle)
                track.lose(frame.since)
                track.cut_at = min(track.cut_at, frame.since) if step is Step.CUT else inf
                continue
            track.resume(frame.since, doubtful=step is Step.JUMPED)
            now.taken.append(follower.box)
            track.path.append((frame.time, follower.box))
            if step is not Step.HELD:
                track.sightings.append((frame, follower.face))

    def _search(self, now: _Past, given: Detector | None) -> None:
        frame, detector = now.frame, given or self._detector
        self._searched, self._search_due = frame.time, inf
        region = None if given else self._changes.take(frame, now.taken)
        if not (given or region):
            return
        for face in confirmed(detector, frame, detector.search(frame, region), now.taken):
            if len(self.tracks) < MOST_FACES:
                self._admit(now, face, look_back=not given)

    def _admit(self, now: _Past, face: Detection, *, look_back: bool) -> None:
        frame = now.frame
        follower = Follower(frame, face, self._detector)
        new = Track(follower, frame.since, inf, [(frame, face)], [(frame.time, face.box)])
        now.taken.append(face.box)
        if look_back:
            self._look_back(new, now.upheaval)
        lost = [track for track in self.tracks if _may_continue(track, new)]
        if not lost:
            self.tracks.append(new)
            return
        track = min(lost, key=lambda track: dist(centre(track.follower.box), centre(new.path[0][1])))
        track.follower, track.sightings, track.path = new.follower, new.sightings, new.path
        track.resume(max(new.start, track.end), doubtful=True)

    def _look_back(self, track: Track, upheaval: bool) -> None:
        follower = Follower(*track.sightings[0], self._detector)
        for past in reversed(self._past):
            frame = past.frame
            step = follower.step(frame, follower.locate(frame), self._detector, past.taken, upheaval=upheaval)
            if step not in (Step.HELD, Step.DETECTED):
                break
            track.start, upheaval = frame.since, past.upheaval
            track.path.insert(0, (frame.time, follower.box))
            past.taken.append(follower.box)
            if step is Step.DETECTED:
                track.sightings.append((frame, follower.face))

    def _remember(self, now: _Past) -> None:
        # Frames may come far faster than they are needed.
        if len(self._past) > 1 and now.frame.time - self._past[-2].frame.time < INTERVAL * 0.9:
            now.upheaval |= self._past.pop().upheaval
        self._past.append(now)
        while self._past[0].frame.time < now.frame.time - _LOOK_BACK:
            self._past.popleft()


def confirmed(detector: Detector, frame: Frame, likely: list[Detection], taken: list[Box]) -> list[Detection]:
    """Those of a search's faces that are not `taken` already, and that a closer look bears out."""

    def free(face: Detection) -> bool:
        return all(cover(face.box, box) < 0.6 for box in taken)

    if detector.given:
        return [face for face in likely if face.box not in taken]
    closer = (detector.near(frame, face.box) for face in likely[: 2 * MOST_FACES] if free(face))
    return distinct(face for face in closer if face and face.score >= detector.sure and free(face))


def _may_continue(lost: Track, new: Track) -> bool:
    before, after = lost.follower.box, new.path[0][1]
    return (
        not lost.seen
        and lost.cut_at == inf
        and new.start > lost.end - 2 * INTERVAL
        and 0.6 < side(after) / side(before) < 1 / 0.6
        and dist(centre(before), centre(after)) < side(before) * (1 + 2 * max(new.start - lost.end, 0))
    )
