"""Deciding when a track's face is worth another sample, and from which frame to take it.

A sample costs far more than following the face. A `SamplingPolicy` says how many the evidence needs.
`SamplingState` adds those that check whether the face is still the same person's, or has become clearer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np

from vfr.arrays import Pixels
from vfr.detection.quality import estimated_quality
from vfr.tracking import patches
from vfr.tracking.track import FrameDetection, TrackUpdate
from vfr.types import TOO_POOR, Box, FaceSample, Tracklet

SamplingPolicy = Callable[[Tracklet], float]
"""Called after each sample. Returns the seconds until this track should be sampled again, or infinity."""

PATIENCE = 0.35
"""Seconds for which a new face is watched, so that its best detection is sampled and not its first."""
STALE = 1.0
"""Seconds after which a detection is too old to stand for the face, however good it is."""

PROVES_NOTHING = 0.3
"""Samples of a lower quality cannot show that two faces differ. Their checks come four times as late."""

# Correlations of a face's patch with that of its last sample. Above the first, a sample would add nothing.
_UNCHANGED, _SLIGHTLY_CHANGED, _CHANGED = 0.97, 0.92, 0.78
# A face can become another's without a jump, as in a dissolve. Each check is (correlation, seconds): a face
# that has drifted below that correlation is sampled that long after its last sample.
_CHECKS = ((0.6, 0.5), (_CHANGED, 3.0), (_SLIGHTLY_CHANGED, 8.0))
# The check when a track ends, and the check after a sample that was taken in the middle of a drift.
_LAST_CHECK, _FOLLOW_UP = ((0.7, 0.5),), ((_SLIGHTLY_CHANGED, 1.0),)
_NEW_SCENE_CHECK = 0.5  # seconds, for a face whose surroundings have changed too
# Until a track has a sample this good, it is sampled whenever its estimated quality rises by this factor.
_GOOD, _BETTER = 0.6, 1.3


def thorough(tracklet: Tracklet) -> float:
    """The sampling policy for when it is not known who will be sought: up to six samples, ever further apart.

    A few samples give nearly all the evidence that a track has.
    """
    taken = len(tracklet.samples)
    return 0.2 * taken if taken < 6 and tracklet.best.quality >= TOO_POOR else inf


@dataclass(kw_only=True)
class Schedule:
    """When the policy wants a track's next sample: `wait` seconds after the last one, taken at `since`."""

    since: float
    wait: float = 0

    def has_come(self, time: float) -> bool:
        """Whether the wait is over at this time."""
        return time - self.since >= self.wait

    @property
    def is_soon(self) -> bool:
        """Whether the wait is so short that a track which ends now should give one last sample."""
        return self.wait < STALE


def replay(policy: SamplingPolicy, samples: Sequence[FaceSample]) -> Tracklet:
    """The tracklet that a policy would gather from a face whose samples have all been taken beforehand.

    Evaluations use it to try policies without decoding a video again.
    """
    tracklet, schedule = Tracklet(1, samples[0].time, samples[-1].time), Schedule(since=samples[0].time)
    for sample in samples:
        # Samples of photos share one time, so no wait would ever be over. A short one counts as over.
        if schedule.has_come(sample.time) or (tracklet.start == tracklet.end and schedule.is_soon):
            tracklet.samples.append(sample)
            schedule = Schedule(since=sample.time, wait=inf if sample is samples[-1] else policy(tracklet))
    return tracklet


@dataclass
class SamplingState(Schedule):
    """Decides when to sample one track next, from what its face has shown since the last sample.

    A sample falls due for one of four reasons:

    - The track has none yet, or its identity is in doubt.
    - The policy's wait is over, and the face has something new to show.
    - The face has drifted from its last sample, and may be someone else's.
    - The samples are poor, and a much better detection has come.
    """

    tracklet: Tracklet
    latest: FrameDetection
    """Where the face was last seen."""
    seen: bool = True
    """Whether it is known to be in the latest frame."""
    box: Box | None = None
    """Where it is in that frame, if only by a weak detection."""
    best: FrameDetection | None = None
    """The best recent detection since the last sample."""
    doubt: tuple[float, float] | None = None
    """The gap after which the face may be someone else's, until a sample settles that."""
    drift: list[tuple[float, float, Pixels]] = field(default_factory=list)
    """Times since the last sample: each with the face's correlation with that sample's, and its pixels."""
    sampled_quality: float = 0
    """The highest estimated quality among the detections that were sampled."""
    sampled_score: float = 0
    """The detector's score at the last sample."""
    _recent: list[tuple[float, Pixels]] = field(default_factory=list)
    """The time and pixels of each detection from `best` on."""
    _patch: Pixels | None = None
    """The face's patch at the last sample."""
    _surroundings: patches.Surroundings | None = None
    """What was around it then, until that is new."""
    _changing: bool = False
    """Whether the last sample was taken in the middle of a drift."""

    def see(self, update: TrackUpdate) -> None:
        """Take in the tracker's update: note the best detection, and how far the face has drifted."""
        self.latest, self.seen, self.box = update.latest, update.end == inf, update.box
        self.tracklet.end = update.latest[0].time
        for frame, face in update.detections:
            best = self.best if self.best and frame.time <= self.best[0].time + STALE else None
            if not best or estimated_quality(face) > estimated_quality(best[1]):
                self.best, self._recent = (frame, face), []
            self._recent.append((frame.time, patches.search_area(frame, face.box)))
            self._note_drift(*self._recent[-1])
            drifted = self._correlation < _SLIGHTLY_CHANGED
            if drifted and self._surroundings and self._surroundings.are_new(frame, face.box):
                self._surroundings = None

    def due(self, patience: float) -> bool:
        """Whether to sample now. A new or doubted face waits `patience` seconds for its best detection."""
        frame, face = self.latest
        waited = frame.time - self.since
        if self.doubt or self._patch is None:
            return waited >= patience
        if self._needs_check(waited, _CHECKS) or (waited >= PATIENCE and self._improved()):
            return True
        if not self.has_come(frame.time):
            return False
        return self.has_more() or patches.find(self._patch, frame, face.box)[0] < _UNCHANGED

    def due_at_end(self, end: float) -> bool:
        """Whether a track that ends at `end` needs a last sample, whatever the policy wants."""
        unsettled = self.doubt is not None or self._patch is None
        return unsettled or self._needs_check(end - self.since, _LAST_CHECK) or self._improved()

    def has_more(self) -> bool:
        """Whether another sample could tell anything new.

        It can if the face was detected again since the last one. The second sample always can, as it is
        mirrored.
        """
        return self.best is not None or len(self.tracklet.samples) == 1

    def choice(self) -> FrameDetection:
        """The detection to sample: the best, or after a drift the latest, which shows who is there now."""
        return self.latest if self._changed or not self.best else self.best

    def restart(self, since: float) -> None:
        """Begin the wait, and the choice of a best detection, again."""
        self.since, self.best, self._recent = since, None, []

    def sampled(self, detection: FrameDetection, wait: float) -> None:
        """Note that this detection was sampled, and that the policy wants the next in `wait` seconds."""
        frame, face = detection
        self.sampled_quality = max(self.sampled_quality, estimated_quality(face))
        self.sampled_score = face.score
        # The change that led to this sample may not be over, so one more check follows.
        self._changing = self._changed and not self._changing
        self._patch, self.wait, self.doubt, self.drift = patches.face_patch(frame, face.box), wait, None, []
        self._surroundings = patches.Surroundings(frame, face.box)
        # The sample may be from a moment ago, and the face may have gone on changing since.
        for time, area in self._recent:
            if time > frame.time:
                self._note_drift(time, area)
        self.restart(self.latest[0].time)

    def turning_point(self) -> float:
        """When a face that has become someone else's began to look more as it does now than as it did."""
        patch = patches.face_patch(self.latest[0], self.latest[1].box)
        nearer_now = [patches.correlations(patch, area).max() - then for _, then, area in self.drift]
        # The division that agrees best with all of the drift, since single frames may mislead.
        return self.drift[int(np.cumsum([0, *nearer_now[:-1]]).argmin())][0]

    def _note_drift(self, time: float, area: Pixels) -> None:
        if self._patch is not None:
            # Replace an entry that shows no drift, or a face at rest would grow the list for ever.
            if self.drift and self._correlation >= _SLIGHTLY_CHANGED:
                self.drift.pop()
            self.drift.append((time, float(patches.correlations(self._patch, area).max()), area))

    @property
    def _correlation(self) -> float:
        return self.drift[-1][1] if self.drift else 1

    @property
    def _changed(self) -> bool:
        return (self._correlation < _CHANGED or self._in_new_scene) and not self.doubt

    @property
    def _in_new_scene(self) -> bool:
        """Whether face and surroundings have both changed since the last sample, as in a dissolve."""
        return bool(self.drift) and not self._surroundings

    def _needs_check(self, waited: float, checks: Sequence[tuple[float, float]]) -> bool:
        """Whether the face has drifted so far, and so long ago, that one of these checks is due."""
        if self.tracklet.best.quality < PROVES_NOTHING:
            waited /= 4
        if self._in_new_scene and waited >= _NEW_SCENE_CHECK:
            return True
        checks = _FOLLOW_UP if self._changing else checks
        return any(self._correlation < bound and waited >= seconds for bound, seconds in checks)

    def _improved(self) -> bool:
        """Whether the samples are poor, and a detection since then is much better."""
        better = self.best is not None and estimated_quality(self.best[1]) > _BETTER * self.sampled_quality
        return better and self.tracklet.best.quality < _GOOD
