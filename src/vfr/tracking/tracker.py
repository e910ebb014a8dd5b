"""Linking face detections across frames into tracks."""

from collections import deque
from collections.abc import Generator
from dataclasses import dataclass
from heapq import nlargest
from itertools import count
from math import inf

from vfr.detection.base import Detector
from vfr.detection.geometry import same_face
from vfr.errors import MediaError
from vfr.media.frame import Frame
from vfr.media.reader import Reader
from vfr.tracking.follower import Follower, Step
from vfr.tracking.scene_change import SceneChangeDetector
from vfr.tracking.searches import LOOK_BACK, Searches
from vfr.tracking.track import LONGEST_GAP, Track, TrackUpdate
from vfr.types import Box, Detection

INTERVAL = 1 / 12
"""Seconds between the frames that the tracker needs to place starts and ends within 0.1 s."""

_MOST_ABSENT = 8  # tracks that wait beyond `LONGEST_GAP`, since each holds frames


@dataclass
class _RecentFrame:
    """A frame that is kept for looking back, with the boxes that tracks have taken in it."""

    frame: Frame
    scene_change: bool
    taken: list[Box]


class Tracker:
    """Links face detections across frames into tracks.

    Detection is costly, so `Searches` looks for new faces only now and then. In between, a `Follower` moves
    each track. A new face is followed backwards through the last second of frames, to find when it really
    appeared.

    Weak detections carry a track, but count only once they lead to a good one. A track ends at a cut, or
    once its face has been lost for 10 s, and then where the face was last seen. The tracker knows nothing of
    identity: where the face may have become someone else's, it reports a `doubt`.

    With `live`, new faces are reported at once, and a lost face's track ends after 1.5 s.
    """

    def __init__(self, detector: Detector, *, live: bool = False) -> None:
        self._tracks: list[Track] = []
        self._detector, self._live = detector, live
        self._numbers = count(1)
        self._searches = Searches(live=live)
        self._past: deque[_RecentFrame] = deque()
        self._scene = SceneChangeDetector(memory=3)
        self._time = -inf

    def follow(self, reader: Reader) -> Generator[tuple[Frame | None, list[TrackUpdate]]]:
        """Track a whole source, yielding each frame with its updates.

        The last item has no frame, and ends every track. If the source is damaged, the error is raised after
        it.
        """
        try:
            for frame in reader.frames(INTERVAL):
                yield frame, self.update(frame)
        except MediaError:
            yield None, self.finish(max(reader.reached, self._time))
            raise
        yield None, self.finish(reader.reached)

    def update(
        self, frame: Frame, given: Detector | None = None, *, found: list[Detection] | None = None
    ) -> list[TrackUpdate]:
        """Take in the next frame, and report on every track.

        `given` faces replace the detector. Faces `found` by the caller replace only the tracker's search.
        """
        self._time, now = frame.time, _RecentFrame(frame, self._scene.changed(frame), [])
        self._searches.advance(frame, now.scene_change)
        self._follow(now, given or self._detector)
        over = self._expired()
        self._tracks = [track for track in self._tracks if track not in over]
        if found is not None:
            for face in found:
                if not any(same_face(face.box, box) for box in now.taken):
                    self._admit(now, face, look_back=True)
        elif given or self._searches.due:
            self._search(now, given)
        self._remember(now)
        return [track.report(frame.time, track in over) for track in over + self._tracks]

    def finish(self, reached: float) -> list[TrackUpdate]:
        """Make sure that the last frame is searched, and end every track: at `reached` if still seen."""
        if self._past and not self._searches.finished:
            self._search(self._past.pop(), None, last=True)
        over, self._tracks = self._tracks, []
        for track in over:
            track.end = min(track.end, reached)
        return [track.report(self._time, over=True) for track in over]

    def _expired(self) -> list[Track]:
        """The tracks whose faces have been lost too long to resume."""
        lost = [track for track in self._tracks if not track.seen]
        waiting = [] if self._live else nlargest(_MOST_ABSENT, lost, key=lambda track: track.end)
        return [track for track in lost if track.expired(self._time, may_be_absent=track in waiting)]

    def _follow(self, now: _RecentFrame, detector: Detector) -> None:
        """Move every track to this frame, or mark it as lost."""
        frame, located = now.frame, []
        for track in self._tracks:
            follower = track.follower
            if track.seen or frame.time < follower.frame.time + LONGEST_GAP:
                located.append((follower.locate(frame), track))
            else:
                # Only a search can find it now, and only in the same shot.
                track.take(frame, Step.CUT if follower.is_cut(frame, follower.box) else Step.MISSED)
        # Where two faces cross, the one that matches its own patch better is in front, and takes the place.
        for place, track in sorted(located, key=lambda pair: (not pair[1].seen, -pair[0][0])):
            was_seen = track.seen
            others = [other.follower.box for other in self._tracks if other.seen and other is not track]
            step = track.follower.step(
                frame, place, detector, now.taken, now.scene_change or not was_seen, others
            )
            track.take(frame, step)
            if track.seen:
                now.taken.append(track.follower.box)
            elif was_seen:
                self._searches.lost(frame, track.latest[1].box, cut=step is Step.CUT)

    def _search(self, now: _RecentFrame, given: Detector | None, *, last: bool = False) -> None:
        """Admit the faces that no track has taken in this frame."""
        rolls = [track.latest[1].roll for track in self._tracks]
        for face in self._searches.search(given or self._detector, now.frame, now.taken, rolls, last=last):
            self._admit(now, face, look_back=not given)

    def _admit(self, now: _RecentFrame, face: Detection, *, look_back: bool) -> None:
        """Start a track for a new face, or give the face to the nearest lost track that it may continue."""
        frame = now.frame
        new = Track(Follower(frame, face, self._detector), (frame, face), frame.since)
        new.detections, new.path = [new.latest], [(frame.time, face.box)]
        now.taken.append(face.box)
        if look_back:
            self._look_back(new, now.scene_change)
        distances = [track.distance(new) for track in self._tracks]
        if min(distances, default=inf) < inf:
            self._tracks[distances.index(min(distances))].continue_with(new)
        else:
            new.number = next(self._numbers)
            self._tracks.append(new)

    def _look_back(self, track: Track, scene_change: bool) -> None:
        """Follow a new track's face backwards through the recent frames, moving its start to the earliest."""
        follower = Follower(*track.latest, self._detector)
        passed: list[tuple[_RecentFrame, Box]] = []
        jumped = False
        for past in reversed(self._past):
            frame = past.frame
            step = follower.step(frame, follower.locate(frame), self._detector, past.taken, scene_change)
            if step in (Step.MISSED, Step.CUT):
                break
            # Another face's track would have taken its place, so a jump is passed. Nothing beyond is sampled.
            jumped |= step is Step.JUMPED
            scene_change = past.scene_change
            passed.append((past, follower.box))
            if not follower.supported:
                continue
            for earlier, box in passed:
                track.path.insert(0, (earlier.frame.time, box))
                earlier.taken.append(box)
            track.start, passed = frame.since, []
            if step is Step.DETECTED and not jumped:
                track.detections.append((frame, follower.face))

    def _remember(self, now: _RecentFrame) -> None:
        # Frames may come far faster than one each `INTERVAL`. The newest then replaces the one before it.
        if len(self._past) > 1 and now.frame.time - self._past[-2].frame.time < INTERVAL * 0.9:
            now.scene_change |= self._past.pop().scene_change
        self._past.append(now)
        while self._past[0].frame.time < now.frame.time - LOOK_BACK:
            self._past.popleft()
