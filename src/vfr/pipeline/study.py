"""When another look at a track is worth its cost, and which sighting to take."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from vfr.arrays import Pixels
from vfr.faces import patches
from vfr.faces.quality import promise
from vfr.faces.tracker import Report, Sighting
from vfr.store.records import Trace

PATIENCE = 0.35
"""The best sighting of this many seconds is described."""
STALE = 1.0

# Looks of a lower quality cannot show that two faces differ.
_PROVES_NOTHING = 0.3
# Likenesses of a face's patch to the one last described. Above the first, a look would add nothing.
_UNCHANGED, _SLIGHTLY_CHANGED, _CHANGED = 0.97, 0.92, 0.78
# A face can become another without a jump, as in a dissolve: under each likeness, a check so soon.
_CHECKS = ((0.6, 0.5), (_CHANGED, 3.0), (_SLIGHTLY_CHANGED, 8.0))
_LAST_CHECK, _FOLLOW_UP = ((0.7, 0.5),), ((_SLIGHTLY_CHANGED, 1.0),)
# A face that was poor is described again once it promises this much more.
_GOOD, _BETTER = 0.6, 1.3


@dataclass
class Study:
    """A track's present appearance, and what has been seen of it since the last look."""

    trace: Trace
    since: float
    latest: Sighting
    seen: bool = True
    best: Sighting | None = None
    doubt: tuple[float, float] | None = None
    drift: list[tuple[float, float]] = field(default_factory=list)
    """Times, and the face's likeness then to the last look."""
    wait: float = 0
    """Until the gallery would like another look."""
    promise: float = 0
    """Of the best sighting that has been described."""
    score: float = 0
    """The detector's, at the last look."""
    _patch: Pixels | None = None
    _changing: bool = False

    def see(self, report: Report) -> None:
        self.latest, self.seen = report.latest, report.end == inf
        self.trace.end = report.latest[0].time
        for frame, face in report.sightings:
            best = self.best
            if not best or frame.time > best[0].time + STALE or promise(face) > promise(best[1]):
                self.best = frame, face
            if self._patch is not None:
                # While no check can fall due, nothing else would keep this list short.
                if self.drift and self._likeness >= _SLIGHTLY_CHANGED:
                    self.drift.pop()
                self.drift.append((frame.time, patches.find(self._patch, frame, face.box)[0]))

    def due(self, patience: float) -> bool:
        frame, face = self.latest
        waited = frame.time - self.since
        if self.doubt or self._patch is None:
            return waited >= patience
        if self._needs_check(waited, _CHECKS) or (waited >= PATIENCE and self._improved()):
            return True
        if waited < self.wait:
            return False
        return self.has_more() or patches.find(self._patch, frame, face.box)[0] < _UNCHANGED

    def due_at_end(self, end: float) -> bool:
        unsettled = self.doubt is not None or self._patch is None
        return unsettled or self._needs_check(end - self.since, _LAST_CHECK) or self._improved()

    def has_more(self) -> bool:
        """The second look is mirrored, so it tells something new even of a face that has not moved."""
        return self.best is not None or len(self.trace.samples) == 1

    def choice(self) -> Sighting:
        """After a change, only the latest sighting shows who is there now."""
        return self.latest if self._changed or not self.best else self.best

    def restart(self, since: float) -> None:
        self.since, self.best = since, None

    def looked(self, sighting: Sighting, wait: float) -> None:
        frame, face = sighting
        self.promise, self.score = max(self.promise, promise(face)), face.score
        # The change that led to this look may not be over, so one more check follows.
        self._changing = self._changed and not self._changing
        self._patch, self.wait, self.doubt, self.drift = patches.face_patch(frame, face.box), wait, None, []
        self.restart(self.latest[0].time)

    def turning_point(self) -> float:
        """When the face was halfway through its drift."""
        halfway = (1 + min(likeness for _, likeness in self.drift)) / 2
        return next(time for time, likeness in self.drift if likeness <= halfway)

    @property
    def _likeness(self) -> float:
        return self.drift[-1][1] if self.drift else 1

    @property
    def _changed(self) -> bool:
        return self._likeness < _CHANGED and not self.doubt

    def _needs_check(self, waited: float, checks: Sequence[tuple[float, float]]) -> bool:
        if self.trace.best.quality < _PROVES_NOTHING:
            waited /= 4
        checks = _FOLLOW_UP if self._changing else checks
        return any(self._likeness < bound and waited >= seconds for bound, seconds in checks)

    def _improved(self) -> bool:
        better = self.best is not None and promise(self.best[1]) > _BETTER * self.promise
        return better and self.trace.best.quality < _GOOD
