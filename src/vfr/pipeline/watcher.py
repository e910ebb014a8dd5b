"""From tracks to evidence: which looks are worth describing, and whether they show one person."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf
from operator import itemgetter

import numpy as np

from vfr.arrays import Pixels
from vfr.faces import patches
from vfr.faces.detection import Detector
from vfr.faces.geometry import Box, prominence
from vfr.faces.quality import promise
from vfr.faces.tracker import Report, Sighting, Tracker
from vfr.media.ahead import read_ahead
from vfr.media.frame import Frame
from vfr.media.reader import Reader
from vfr.pipeline.toolkit import Toolkit
from vfr.store.records import Sample, Trace

Appetite = Callable[[Trace], float]
"""After each look: in how many seconds another would help, or infinity."""

# The best sighting of this long is described.
_PATIENCE = 0.35
_SHORTEST_PIECE = 0.2
_STALE = 1.0
_MOST_SAMPLES = 12
# A look adds nothing while the face's patch correlates this well with the last one described.
_UNCHANGED = 0.97
# A face can become another without a jump, as in a dissolve: the more it has changed, the sooner a check.
_CHANGED = 0.78
_CHECKS = ((0.6, 0.5), (_CHANGED, 3.0), (0.92, 8.0))
_LAST_CHECK, _FOLLOW_UP = ((0.7, 0.5),), ((0.92, 1.0),)
# Surprises between two looks, by the worse one's quality. After a jump, they must be this alike to be joined;
# without one, this unlike to be parted. Good looks at strangers in one room reach 4.4.
_REJOIN, _PART = ((0, 0.8), (2, 4.6)), ((0, 0.9), (-1.8, 3.6))
_PROVES_NOTHING = 0.3
_OBSCURED = 0.04
# A face that was poor is described again once it promises this much more.
_GOOD, _BETTER = 0.6, 1.3


@dataclass
class _Study:
    trace: Trace
    since: float
    """When the wait for the next look began."""
    latest: Sighting
    seen: bool = True
    wait: float = 0
    best: Sighting | None = None
    """Of the sightings since the last look."""
    promise: float = 0
    """Of the best sighting that has been described."""
    score: float = 0
    """The detector's, at the last look."""
    doubt: tuple[float, float] | None = None
    patch: Pixels | None = None
    changing: bool = False
    """Whether the last look came after a change, which may not have been over."""
    drift: list[tuple[float, float]] = field(default_factory=list)
    """Times, and the likeness then to `patch`, which is the face as it was last described."""

    @property
    def likeness(self) -> float:
        return self.drift[-1][1] if self.drift else 1

    def needs_check(self, waited: float, checks: Sequence[tuple[float, float]]) -> bool:
        if self.trace.best.quality < _PROVES_NOTHING:
            waited /= 4
        if self.changing:
            checks = _FOLLOW_UP
        return any(self.likeness < bound and waited >= seconds for bound, seconds in checks)

    def improved(self) -> bool:
        better = self.best is not None and promise(self.best[1]) > _BETTER * self.promise
        return better and self.trace.best.quality < _GOOD


class Watcher:
    """With `live`, a face is described at first sight. With `pictures`, every sample is kept whole."""

    def __init__(
        self,
        toolkit: Toolkit,
        appetite: Appetite,
        *,
        live: bool = False,
        boxes: bool = False,
        pictures: bool = False,
    ) -> None:
        self._toolkit, self._appetite, self._boxes, self._pictures = toolkit, appetite, boxes, pictures
        self._patience, self._live = 0 if live else _PATIENCE, live
        self._tracker = Tracker(toolkit.detector, live=live)
        self._studies: dict[int, _Study] = {}
        self._numbers = count(1)
        self._done: list[Trace] = []

    def watch(
        self, reader: Reader, each_frame: Callable[[Frame], None], *, ahead: bool = False
    ) -> Iterator[Trace]:
        """Every trace of a source, as it ends. Of a damaged one, what could be read, and then the error.

        Nothing here steers the tracker, so it can run `ahead` on a thread of its own, to the same effect.
        """
        steps = self._tracker.follow(reader)
        if ahead and reader.duration and not reader.endless:
            steps = read_ahead(steps, itemgetter(0))
        with closing(steps):
            for frame, reports in steps:
                if frame:
                    each_frame(frame)
                yield from self._take(reports)

    def update(self, frame: Frame, given: Detector | None = None) -> list[Trace]:
        """Take in a frame, and return the traces that are over."""
        return self._take(self._tracker.update(frame, given))

    def finish(self, reached: float) -> list[Trace]:
        return self._take(self._tracker.finish(reached))

    def in_view(self) -> list[tuple[Trace, Box]]:
        return [(study.trace, study.latest[1].box) for study in self._studies.values() if study.seen]

    def _take(self, reports: list[Report]) -> list[Trace]:
        for report in reports:
            study = self._absorb(report)
            if report.over:
                self._close(self._studies.pop(report.track), report.end)
            elif study.seen and self._due(study):
                self._look(study)
        done, self._done = self._done, []
        return done

    def _absorb(self, report: Report) -> _Study:
        if report.track not in self._studies:
            trace = Trace(next(self._numbers), report.start, report.start)
            self._studies[report.track] = _Study(trace, report.start, report.latest)
        study = self._studies[report.track]
        if report.doubt:
            self._doubt(study, *report.doubt)
        study.latest, study.seen = report.latest, report.end == inf
        study.trace.end = report.latest[0].time
        for frame, face in report.sightings:
            best = study.best
            if not best or frame.time > best[0].time + _STALE or promise(face) > promise(best[1]):
                study.best = frame, face
            if study.patch is not None:
                study.drift.append((frame.time, patches.find(study.patch, frame, face.box)[0]))
        if self._boxes:
            study.trace.boxes += report.path
        return study

    def _doubt(self, study: _Study, until: float, since: float) -> None:
        """Settle who the face was up to `until`, and ask who it is from `since`."""
        if study.doubt or not study.trace.samples:
            if until - study.since >= _SHORTEST_PIECE:
                self._look(study)
            elif since == until:
                # Too little has passed to judge by. The face that stays is the one to describe.
                study.best = None
                return
        if study.trace.samples:
            study.doubt = (study.doubt[0] if study.doubt else until), since
        else:
            study.trace.start = since
            study.trace.boxes.clear()
        study.since, study.best = since, None

    def _due(self, study: _Study) -> bool:
        frame, face = study.latest
        waited = frame.time - study.since
        if study.doubt or study.patch is None:
            return waited >= self._patience
        if study.needs_check(waited, _CHECKS) or (waited >= _PATIENCE and study.improved()):
            return True
        if waited < study.wait:
            return False
        # The second look is mirrored, so it tells something new even of a face that has not moved.
        is_new = len(study.trace.samples) == 1 or study.best is not None
        return is_new or patches.find(study.patch, frame, face.box)[0] < _UNCHANGED

    def _close(self, study: _Study, end: float) -> None:
        if study.doubt and end - study.doubt[1] < _PATIENCE:
            # What came after the doubt was too brief to report alone, as when a face is being covered.
            sample = self._toolkit.sample(*(study.best or study.latest))
            if self._parting(study, sample):
                end = study.doubt[0]
                study.trace.boxes = [entry for entry in study.trace.boxes if entry[0] < end]
        else:
            changed = (
                study.patch is None or study.needs_check(end - study.since, _LAST_CHECK) or study.improved()
            )
            if study.doubt or changed:
                self._look(study, may_wait=False)
            if study.wait < _STALE and (study.best or len(study.trace.samples) == 1):
                self._look(study)
        study.trace.end = end
        self._done.append(study.trace)

    def _look(self, study: _Study, *, may_wait: bool = True) -> None:
        # After a change, only the latest sighting shows who is there now.
        changed = study.likeness < _CHANGED and not study.doubt
        frame, face = study.latest if changed or not study.best else study.best
        sample = self._toolkit.sample(frame, face, mirrored=len(study.trace.samples) % 2 == 1)
        if study.trace.samples and (gap := self._parting(study, sample)):
            obscured = face.score < study.score - _OBSCURED and frame.time < gap[0] + _STALE
            if study.doubt and obscured and may_wait and not self._live:
                # Half a face matches nobody. Whose it is will show when it is clear again.
                study.since, study.best = study.latest[0].time, None
                return
            self._split(study, *gap)
        self._keep(study.trace, sample, prominence(face.box, frame.width, frame.height))
        study.promise, study.score = max(study.promise, promise(face)), face.score
        study.patch = patches.face_patch(frame, face.box)
        study.since, study.best, study.doubt, study.drift = study.latest[0].time, None, None, []
        study.wait, study.changing = self._appetite(study.trace), changed and not study.changing

    def _parting(self, study: _Study, sample: Sample) -> tuple[float, float] | None:
        """If this look shows someone else: when the earlier face ended and when this one began."""
        earlier = study.trace.samples
        if len(earlier) > _MOST_SAMPLES:
            earlier = earlier[:: len(earlier) // _MOST_SAMPLES]
        profiles = self._toolkit.profiles([[one] for one in (sample, *earlier)])
        surprise = self._toolkit.calibration.compare(profiles[:1], profiles[1:])[0]
        quality = profiles.quality[1:].clip(max=sample.quality)
        if study.doubt:
            return None if (surprise >= np.interp(quality, *_REJOIN)).any() else study.doubt
        bound = np.interp(quality, *_PART)
        if not (self._toolkit.discerning and study.drift and (surprise < bound).any()):
            return None
        halfway = (1 + min(likeness for _, likeness in study.drift)) / 2
        time = min(next(time for time, likeness in study.drift if likeness <= halfway), sample.time)
        return time, time

    def _split(self, study: _Study, until: float, since: float) -> None:
        old = study.trace
        later = [entry for entry in old.boxes if entry[0] >= since]
        study.trace = Trace(next(self._numbers), since, max(old.end, since), boxes=later)
        old.end, old.boxes = until, [entry for entry in old.boxes if entry[0] < until]
        study.promise = 0
        self._done.append(old)

    def _keep(self, trace: Trace, sample: Sample, prominence: float) -> None:
        trace.samples.append(sample)
        trace.prominence += (prominence - trace.prominence) / len(trace.samples)
        if not self._pictures:
            best = trace.best
            if len(trace.samples) > _MOST_SAMPLES:
                trace.samples.remove(min(trace.samples, key=lambda sample: sample.quality))
            trace.samples = [one if one is best else replace(one, jpeg=b"") for one in trace.samples]
