"""Judging whether a new sample of a track shows the same person as its earlier ones."""

from collections.abc import Callable, Sequence

import numpy as np

from vfr.arrays import Floats
from vfr.tracking.sampling import PROVES_NOTHING
from vfr.types import FaceSample

ZScores = Callable[[FaceSample, Sequence[FaceSample]], Floats]
"""Compares a sample with each of several others. A stranger's z-score is about standard normal."""

MOST_SAMPLES = 12
"""That a tracklet holds, and about as many as a new sample is compared with."""
CLEAR = 0.6
"""The quality from which a face that matches no other of its track is surely someone else's."""
BRIEF = 0.5
"""Seconds within which a face turns away or is hidden."""

_SAME_PERSON = 4.6  # Good samples of strangers in one room reach a z-score of 4.4.
# Z-scores between two samples, each as (qualities, z-scores) to interpolate by the worse sample's quality.
_CONTINUES, _DIFFERS = ((PROVES_NOTHING, 0.8), (2, _SAME_PERSON)), ((0, 0.9), (-1.8, 3.6))


class Comparison:
    """A new sample against a tracklet's earlier ones."""

    def __init__(self, z_scores: ZScores, sample: FaceSample, earlier: Sequence[FaceSample]) -> None:
        earlier = earlier[:: max(len(earlier) // MOST_SAMPLES, 1)]
        self._z_scores = z_scores(sample, earlier)
        self._quality = np.array([one.quality for one in earlier], np.float32).clip(max=sample.quality)

    @property
    def continues(self) -> bool:
        """Whether it is alike enough to go on after a gap or a jump. Poor samples need less."""
        # The best pair sets the bound, or one poor sample could overrule the good ones.
        return bool(self._z_scores.max() >= np.interp(self._quality.max(), *_CONTINUES))

    @property
    def differs(self) -> bool:
        """Whether it is so unlike some earlier sample that it shows someone else, even without a gap."""
        return bool((self._z_scores < np.interp(self._quality, *_DIFFERS)).any())

    @property
    def same_person(self) -> bool:
        """Whether it shows the same person, whatever came in between."""
        return bool(self._z_scores.max() >= _SAME_PERSON) and not self.differs


def is_hiding(sample: FaceSample, seconds: float) -> bool:
    """Whether a track's last seconds, whose sample matches nobody, are just its face being hidden."""
    return sample.quality < CLEAR and seconds < BRIEF
