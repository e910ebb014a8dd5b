"""From tracks to evidence: which looks are worth describing, and whether they show one person."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from vfr.arrays import Pixels
from vfr.errors import MediaError
from vfr.faces import patches
from vfr.faces.detection import Detector
from vfr.faces.geometry import Box, prominence
from vfr.faces.quality import promise
from vfr.faces.tracker import INTERVAL, Sighting, Track, Tracker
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
_CHECKS = ((0.55, 0.5), (0.78, 3.0), (0.92, 8.0))
_SAME_PERSON = 2.6


@dataclass
class _Study:
    trace: Trace
    since: float
    """When the wait for the next look began."""
    wait: float = 0
    best: Sighting | None = None
    doubt: tuple[float, float] | None = None
    patch: Pixels | None = None
    drift: list[tuple[float, float]] = field(default_factory=list)
    """Times, and the likeness then to `patch`, which is the face as it was last described."""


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
        self._patience = 0 if live else _PATIENCE
        self._tracker = Tracker(toolkit.detector, live=live)
        self._studies: dict[Track, _Study] = {}
        self._numbers = count(1)
        self._done: list[Trace] = []

    def watch(self, reader: Reader, each_frame: Callable[[Frame], None]) -> Iterator[Trace]:
        """Every trace of a source, as it ends. Of a damaged one, what could be read, and then the error."""
        try:
            for frame in reader.frames(INTERVAL):
                each_frame(frame)
                yield from self.update(frame)
        except MediaError:
            yield from self.finish(reader.reached)
            raise
        yield from self.finish(reader.reached)

    def update(self, frame: Frame, given: Detector | None = None) -> list[Trace]:
        """Take in a frame, and return the traces that are over."""
        for track in self._tracker.update(frame, given):
            self._close(track)
        for track in self._tracker.tracks:
            study = self._absorb(track)
            if track.seen:
                study.trace.end = frame.time
                if self._due(study, frame, track.follower.box):
                    self._look(study, track)
        return self._take_done()

    def finish(self, reached: float) -> list[Trace]:
        for track in self._tracker.finish(reached):
            self._absorb(track)
            self._close(track)
        return self._take_done()

    def in_view(self) -> list[tuple[Trace, Box]]:
        return [
            (self._studies[track].trace, track.follower.box) for track in self._tracker.tracks if track.seen
        ]

    def _take_done(self) -> list[Trace]:
        done, self._done = self._done, []
        return done

    def _absorb(self, track: Track) -> _Study:
        if track not in self._studies:
            trace = Trace(next(self._numbers), track.start, track.start)
            self._studies[track] = _Study(trace, track.start)
        study = self._studies[track]
        if track.doubt:
            self._doubt(study, track, *track.doubt)
        for sighting in track.sightings:
            frame, face = sighting
            best = study.best
            if not best or frame.time > best[0].time + _STALE or promise(face) > promise(best[1]):
                study.best = sighting
            if study.patch is not None:
                study.drift.append((frame.time, patches.find(study.patch, frame, face.box)[0]))
        if self._boxes:
            study.trace.boxes += track.path
        return study

    def _doubt(self, study: _Study, track: Track, until: float, since: float) -> None:
        """Settle who the face was up to `until`, and ask who it is from `since`."""
        if study.doubt or not study.trace.samples:
            if until - study.since >= _SHORTEST_PIECE:
                self._look(study, track)
            elif since == until:
                return
        if study.trace.samples:
            study.doubt = (study.doubt[0] if study.doubt else until), since
        elif since > until:
            study.trace.start = since
            study.trace.boxes.clear()
        study.since, study.best = since, None

    def _due(self, study: _Study, frame: Frame, box: Box) -> bool:
        waited = frame.time - study.since
        if study.doubt or study.patch is None:
            return waited >= self._patience
        likeness = study.drift[-1][1] if study.drift else 1
        if any(likeness < bound and waited >= seconds for bound, seconds in _CHECKS):
            return True
        if waited < study.wait:
            return False
        return (
            len(study.trace.samples) == 1
            or bool(study.best)
            or patches.find(study.patch, frame, box)[0] < _UNCHANGED
        )

    def _close(self, track: Track) -> None:
        study = self._studies.pop(track)
        waited = track.end - study.since
        bound, seconds = _CHECKS[0]
        changed = study.drift and study.drift[-1][1] < bound and waited >= seconds
        if study.doubt or not study.trace.samples or changed:
            self._look(study, track)
        if study.wait < _STALE and (study.best or len(study.trace.samples) == 1):
            self._look(study, track)
        study.trace.end = track.end
        self._done.append(study.trace)

    def _look(self, study: _Study, track: Track) -> None:
        follower, best = track.follower, study.best
        latest = follower.frame, follower.face
        # After a change, only a sighting from after it shows who is there now.
        changed = study.drift and study.drift[-1][1] < _CHECKS[1][0] and not study.doubt
        frame, face = (
            best if best and not (changed and best[0].time < study.drift[-1][0] - _PATIENCE) else latest
        )
        sample = self._toolkit.sample(frame, face, mirrored=len(study.trace.samples) % 2 == 1)
        if study.trace.samples and (gap := self._parting(study, sample)):
            self._split(study, *gap)
        self._keep(study.trace, sample, prominence(face.box, frame.width, frame.height))
        # In a doubt, the follower is already on the face that comes after this look.
        frame, face = (frame, face) if track.doubt else latest
        study.patch = patches.face_patch(frame, face.box)
        study.since, study.best, study.doubt, study.drift = follower.frame.time, None, None, []
        study.wait = self._appetite(study.trace)

    def _parting(self, study: _Study, sample: Sample) -> tuple[float, float] | None:
        """If this look shows someone else: when the earlier face ended and when this one began."""
        earlier = study.trace.samples
        if len(earlier) > _MOST_SAMPLES:
            earlier = earlier[:: len(earlier) // _MOST_SAMPLES]
        profiles = self._toolkit.profiles([[one] for one in (sample, *earlier)])
        surprise = self._toolkit.calibration.compare(profiles[:1], profiles[1:])[0]
        if study.doubt:
            return study.doubt if surprise.max() < _SAME_PERSON else None
        # Without a jump it takes proof to part two looks, and poor looks prove little.
        bound = (6 * (profiles.quality[1:].clip(max=sample.quality) - 0.3)).clip(max=_SAME_PERSON)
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
        self._done.append(old)

    def _keep(self, trace: Trace, sample: Sample, prominence: float) -> None:
        trace.samples.append(sample)
        trace.prominence += (prominence - trace.prominence) / len(trace.samples)
        if not self._pictures:
            best = trace.best
            if len(trace.samples) > _MOST_SAMPLES:
                trace.samples.remove(min(trace.samples, key=lambda sample: sample.quality))
            trace.samples = [one if one is best else replace(one, jpeg=b"") for one in trace.samples]
