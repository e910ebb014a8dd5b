"""Turning tracks into tracklets: sampling each face, and splitting a track that shows two people."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from math import inf
from operator import itemgetter
from typing import Protocol

from vfr.detection.base import Detector
from vfr.detection.geometry import prominence
from vfr.media.frame import Frame
from vfr.media.prefetch import prefetch
from vfr.media.reader import Reader
from vfr.tracking.identity import BRIEF, MOST_SAMPLES, Comparison, ZScores, is_hiding
from vfr.tracking.pieces import EarlierPieces
from vfr.tracking.sampling import PATIENCE, STALE, SamplingPolicy, SamplingState
from vfr.tracking.stillness import Stillness
from vfr.tracking.track import LONGEST_GAP, TrackUpdate
from vfr.tracking.tracker import Tracker
from vfr.types import Box, Detection, FaceSample, Tracklet

_SHORTEST_PIECE = 0.2  # seconds; a face that is seen for less before a gap is not sampled
# A fall of the detector's score by this much suggests that part of the face is hidden.
_OBSCURED = 0.04


class Encoder(Protocol):
    """What tracking needs of a `FaceEncoder`: a sample of a detected face."""

    @property
    def has_embeddings(self) -> bool: ...

    def sample(self, frame: Frame, face: Detection, *, mirrored: bool = False) -> FaceSample: ...


@dataclass(kw_only=True)
class _TrackState(SamplingState):
    """All that is kept of one track between frames."""

    earlier: EarlierPieces
    stillness: Stillness


class TrackletBuilder:
    """Turns frames into tracklets, each with a few samples of one person's face.

    It runs a `Tracker`, and samples each track when its `SamplingState` says so. Every new sample is compared
    with the track's earlier ones. If it shows someone else, the tracklet ends and another begins, unless a
    later sample joins the two again. A tracklet that shows no human face is dropped.

    Parameters
    ----------
    detector, encoder
        Find faces, and make a sample of one.
    z_scores
        Compares a sample with each of several others. A stranger's z-score is about standard normal.
    policy
        Says after each sample when the next is wanted.
    live
        Sample a face at first sight, without waiting for a better detection, and hold back no tracklet.
    boxes
        Record each tracklet's boxes.
    pictures
        Keep every sample, each with its JPEG, as enrolment needs.
    """

    def __init__(
        self,
        detector: Detector,
        encoder: Encoder,
        z_scores: ZScores,
        policy: SamplingPolicy,
        *,
        live: bool = False,
        boxes: bool = False,
        pictures: bool = False,
    ) -> None:
        self._encoder, self._z_scores, self._policy = encoder, z_scores, policy
        self._live, self._boxes, self._pictures = live, boxes, pictures
        self._tracker = Tracker(detector, live=live)
        self._states: dict[int, _TrackState] = {}
        self._numbers = count(1)
        self._done: list[Tracklet] = []

    def read(
        self, reader: Reader, each_frame: Callable[[Frame], None], *, prefetching: bool = False
    ) -> Iterator[Tracklet]:
        """Yield each tracklet of a source as it ends, and call `each_frame` with every frame.

        A damaged source yields what could be read, and then raises. Sampling never steers the tracker, so
        with `prefetching` the tracker runs on a thread of its own, and the result is the same.
        """
        steps = self._tracker.follow(reader)
        if prefetching and reader.duration and not reader.endless:
            steps = prefetch(steps, itemgetter(0))
        try:
            with closing(steps):
                for frame, updates in steps:
                    if frame:
                        each_frame(frame)
                    yield from self._take(updates)
        except KeyboardInterrupt:
            # Ctrl-C is how an endless source ends, so the faces that are in view belong to the result.
            if reader.endless:
                yield from self.finish(reader.reached)
            raise

    def update(self, frame: Frame, given: Detector | None = None) -> list[Tracklet]:
        """Take in the next frame, and return the tracklets that have ended."""
        return self._take(self._tracker.update(frame, given))

    def finish(self, reached: float) -> list[Tracklet]:
        """End and return every open tracklet: at `reached` if its face is still seen."""
        return self._take(self._tracker.finish(reached))

    def in_view(self) -> list[tuple[Tracklet, Box]]:
        """The open tracklets whose faces are in the latest frame, each with its box."""
        return [
            (state.tracklet, state.box)
            for state in self._states.values()
            if state.box and self._is_human(state.tracklet)
        ]

    def _take(self, updates: list[TrackUpdate]) -> list[Tracklet]:
        """Sample or close each updated track, and return the tracklets that have ended."""
        for update in updates:
            state = self._absorb(update)
            if update.over:
                self._close(self._states.pop(update.track), update.end)
            elif state.seen and state.due(0 if self._live else PATIENCE):
                self._sample(state)
            now = inf if self._live else state.latest[0].time
            self._done += state.earlier.release(now)
        done, self._done = self._done, []
        return list(filter(self._is_human, done))

    def _is_human(self, tracklet: Tracklet) -> bool:
        """Whether it shows a person: plainly in one sample, or else seemingly in half of them."""
        certainties = {sample.certainty for sample in tracklet.samples}
        if "plain" in certainties:
            return True
        if "likely" not in certainties:
            return False
        human = sum(sample.human for sample in tracklet.samples)
        # Live, one is enough: a face once shown must also leave.
        return human > 0 if self._live else 2 * human >= len(tracklet.samples)

    def _absorb(self, update: TrackUpdate) -> _TrackState:
        """Add an update to its track's state, which is made if the track is new."""
        if update.track not in self._states:
            tracklet = Tracklet(next(self._numbers), update.start, update.start)
            self._states[update.track] = _TrackState(
                tracklet,
                update.latest,
                since=update.start,
                earlier=EarlierPieces(self._z_scores),
                stillness=Stillness(update.start),
            )
        state = self._states[update.track]
        if update.doubt:
            self._doubt(state, *update.doubt)
        state.see(update)
        if state.seen:
            state.stillness.see(update.latest[0], update.latest[1].box)
            state.tracklet.still = state.stillness.still
        if self._boxes:
            state.tracklet.boxes += update.path
        return state

    def _doubt(self, state: _TrackState, until: float, since: float) -> None:
        """Handle a gap from `until` to `since`, after which the face may be someone else's.

        The face before the gap is sampled now if its identity is still open. The next sample is taken after
        the gap, and decides whether the tracklet goes on.
        """
        if state.doubt and until < since and until - state.doubt[0] < BRIEF:
            # Jumps just before a gap are often the face going out of sight.
            state.doubt = None if self._is_own_end(state, until - state.doubt[0]) else state.doubt
        elif state.doubt or not state.tracklet.samples:
            if until - state.since >= _SHORTEST_PIECE:
                self._sample(state)
            elif since == until:
                # The face before the jump was too brief to classify, so sample the one after it.
                state.best = None
                return
        if state.tracklet.samples:
            state.doubt = (state.doubt[0] if state.doubt else until), since
        else:
            state.tracklet.start = since
            state.tracklet.boxes.clear()
        state.restart(since)

    def _close(self, state: _TrackState, end: float) -> None:
        """End a track's tracklet, with the last samples that it needs."""
        if state.doubt and end - state.doubt[1] < PATIENCE:
            # What came after the doubt was too brief to report alone, as when a face is being hidden.
            if not self._is_own_end(state, end - state.doubt[0]):
                end = state.doubt[0]
                state.tracklet.boxes = [entry for entry in state.tracklet.boxes if entry[0] < end]
        else:
            if state.due_at_end(end):
                self._sample(state, may_wait=False)
            if state.is_soon and state.has_more():
                self._sample(state)
        state.tracklet.end = end
        self._done += state.earlier.ended(state.tracklet)

    def _is_own_end(self, state: _TrackState, seconds: float) -> bool:
        """Whether these last seconds, which are in doubt, belong to the tracklet before them."""
        sample = self._encoder.sample(*(state.best or state.latest))
        return is_hiding(sample, seconds) or not self._identity_change(state, sample)

    def _sample(self, state: _TrackState, *, may_wait: bool = True) -> None:
        """Sample the track's face, split the tracklet if that is someone else, and set the next wait."""
        frame, face = detection = state.choice()
        sample = self._encoder.sample(frame, face, mirrored=len(state.tracklet.samples) % 2 == 1)
        if state.tracklet.samples and (gap := self._identity_change(state, sample)):
            obscured = face.score < state.sampled_score - _OBSCURED and frame.time < gap[0] + STALE
            if state.doubt and obscured and may_wait and not self._live:
                # Half a face matches nobody. Whose it is will show when it is clear again.
                state.restart(state.latest[0].time)
                return
            self._split(state, *gap)
        state.tracklet = state.earlier.rejoined(state.tracklet, sample)
        self._add(state.tracklet, sample, prominence(face.box, frame.width, frame.height))
        state.sampled(detection, self._policy(state.tracklet))

    def _identity_change(self, state: _TrackState, sample: FaceSample) -> tuple[float, float] | None:
        """If this sample shows someone else: when the earlier face ended, and when this one began."""
        comparison = Comparison(self._z_scores, sample, state.tracklet.samples)
        if state.doubt:
            # After a long absence, the place says little of who is in it.
            absent = state.doubt[1] - state.doubt[0] > LONGEST_GAP and self._encoder.has_embeddings
            return None if (comparison.same_person if absent else comparison.continues) else state.doubt
        if self._encoder.has_embeddings and state.drift and comparison.differs:
            time = min(state.turning_point(), sample.time)
            return time, time
        return None

    def _split(self, state: _TrackState, until: float, since: float) -> None:
        """End the track's tracklet at `until`, and go on with a new one from `since`."""
        old = state.tracklet
        later = [entry for entry in old.boxes if entry[0] >= since]
        state.tracklet = Tracklet(next(self._numbers), since, max(old.end, since), boxes=later)
        state.earlier.hold(old, [entry for entry in old.boxes if until <= entry[0] < since])
        old.end, old.boxes = until, [entry for entry in old.boxes if entry[0] < until]
        state.sampled_quality, state.stillness = 0, Stillness(since)

    def _add(self, tracklet: Tracklet, sample: FaceSample, prominence: float) -> None:
        """Add a sample. Without `pictures`, bound their number, and keep only the best one's JPEG."""
        tracklet.samples.append(sample)
        tracklet.prominence += (prominence - tracklet.prominence) / len(tracklet.samples)
        if not self._pictures:
            best = tracklet.best
            if len(tracklet.samples) > MOST_SAMPLES:
                # When qualities tie, the worst sample is also the best, which has the only picture. Spare it.
                others = (one for one in tracklet.samples if one is not best)
                tracklet.samples.remove(min(others, key=lambda one: one.quality))
            tracklet.samples = [one if one is best else replace(one, jpeg=b"") for one in tracklet.samples]
