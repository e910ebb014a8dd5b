"""The one feedback loop: the gallery's decision so far decides whether a track is sampled again.

Everywhere else, data flows from frames to names. Here it flows back, which is where most time is saved.
"""

import hashlib
from dataclasses import dataclass
from math import inf

from vfr.gallery.matcher import GalleryMatcher
from vfr.types import TOO_POOR, Tracklet

_SAMPLE_EVERY = 0.35  # seconds
# The samples that a track gets, by its chance of being a stranger's as a multiple of the chance that naming
# allows. More samples seldom change a decision that is far inside that bound, or far outside it.
_CLEAR, _MOST_SAMPLES = 0.05, 12
_SAMPLES = ((_CLEAR, 1), (0.2, 2), (5, _MOST_SAMPLES), (33, 3))


@dataclass(frozen=True)
class GalleryGuidedSampling:
    """A sampling policy that stops early on clear faces, strangers included, and spends on doubtful ones."""

    matcher: GalleryMatcher
    false_name_rate: float

    def __call__(self, tracklet: Tracklet) -> float:
        """Seconds until this track's face should be described again, or infinity."""
        if tracklet.best.quality < TOO_POOR:
            return inf
        models, rate, taken = self.matcher.models, self.false_name_rate, len(tracklet.samples)
        (decision,) = self.matcher.classifier.decisions(models.pooler.templates([tracklet.samples]), rate)
        excess = decision.chance / rate
        wanted = next((count for bound, count in _SAMPLES if excess < bound), 1)
        if excess >= _CLEAR and not models.method.has_embeddings:
            # To these methods a sample costs little, and one alone says little.
            wanted = _MOST_SAMPLES
        # Ever further apart, since samples that are close in time err alike.
        return _SAMPLE_EVERY * max(taken - 3, 1) if taken < wanted else inf

    def fingerprint(self) -> str:
        """A digest of all that this policy depends on, and so the evidence that it gathers."""
        classifier, digest = self.matcher.classifier, hashlib.sha256(repr(self.false_name_rate).encode())
        columns = [
            *vars(classifier.people).values(),
            *vars(classifier.sources).values(),
            classifier.source_of,
            *vars(classifier.refusals).values(),
            classifier.refused_by,
        ]
        for array in (*columns, *classifier.calibration.arrays().values()):
            digest.update(array.tobytes())
        return digest.hexdigest()
