"""Recognising again the faces that may stay visible, since one name for a whole track is not proof enough."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vfr.arrays import Floats
from vfr.gallery.gallery import Gallery, cache_of
from vfr.media.frame import Frame
from vfr.openset.decision import POOR
from vfr.openset.strangers import ALIKE
from vfr.openset.templates import Templates
from vfr.tracking.identity import Comparison
from vfr.types import TOO_POOR, Appearance, Detection, FaceSample

# The chance that a stranger's sample passes for a person. The appearance as a whole has been judged already,
# and one sample says less than a track does, so this is higher than a false name rate.
_RATE = 0.05


class AllowedFaces:
    """Which appearances may stay visible, and whether each sample of one shows that person.

    They are those of the people in `keep`. With `hide`, they are all that are clearly of someone else.
    """

    def __init__(self, gallery: Gallery, keep: Iterable[str], hide: Iterable[str]) -> None:
        cache = cache_of(gallery)
        self.keep, self.hide = cache.store.known(keep), cache.store.known(hide)
        self._matcher = cache.matcher()
        self._threshold = self._matcher.classifier.strangers.threshold(_RATE)
        self._hidden_here: list[FaceSample] = []

    def learn(self, appearances: Iterable[Appearance]) -> None:
        """Note how the people to hide look in this source, which may be quite unlike their exemplars."""
        self._hidden_here = [
            one.best for one in appearances if one.name in self.hide and one.best and self._is_comparable(one)
        ]

    def allows(self, appearance: Appearance) -> bool:
        if not self.hide:
            return appearance.name in self.keep
        if appearance.name is None:
            return appearance.status == "unknown" and self._is_comparable(appearance)
        return appearance.name in self._matcher.names and appearance.name not in self.hide

    def sample(self, frame: Frame, face: Detection) -> FaceSample:
        """A sample of a face, without its picture."""
        return replace(self._matcher.models.encoder.sample(frame, face), jpeg=b"")

    def verdicts(self, appearance: Appearance, samples: Sequence[FaceSample]) -> list[bool | None]:
        """Whether each sample shows the appearance's person. None if it is too poor, or turned, to tell."""
        templates = self._matcher.models.pooler.each(samples)
        ruled_out = self._resemble_hidden(templates)
        matches = self._matches(appearance, templates) & (templates.quality >= TOO_POOR) & ~ruled_out
        matched = [sample for sample, match in zip(samples, matches, strict=True) if match]

        def verdict(sample: FaceSample) -> bool | None:
            comparison = Comparison(self._matcher.models.pooler.z_scores, sample, matched)
            if comparison.continues and sample.quality >= TOO_POOR:
                return True
            # The methods without embeddings never show that a face is someone else's, so all doubt counts.
            differs = comparison.differs and sample.quality >= POOR
            return False if differs or not self._matcher.models.method.has_embeddings else None

        return [
            True if match else False if out or not matched else verdict(sample)
            for sample, match, out in zip(samples, matches, ruled_out, strict=True)
        ]

    def _matches(self, appearance: Appearance, samples: Templates) -> NDArray[np.bool_]:
        """Which samples match the named person, or the sample that shows best who the appearance is of."""
        if appearance.name is None:
            assert appearance.best
            return self._alike(samples, self._matcher.models.pooler.each([appearance.best]))
        z_scores = self._z_scores(samples, [appearance.name])[:, 0]
        passed = z_scores >= self._threshold
        return passed | self._alike(samples, samples[[int(z_scores.argmax())]])

    def _resemble_hidden(self, samples: Templates) -> NDArray[np.bool_]:
        if not self.hide:
            return np.zeros(len(samples), bool)
        found = self._z_scores(samples, self.hide).max(axis=1) >= self._threshold
        if self._hidden_here:
            found |= self._alike(samples, self._matcher.models.pooler.each(self._hidden_here))
        return np.asarray(found)

    def _z_scores(self, samples: Templates, names: Iterable[str]) -> Floats:
        people = np.sort([self._matcher.names.index(name) for name in names])
        return self._matcher.classifier.scores(samples, people)[1]

    def _alike(self, samples: Templates, others: Templates) -> NDArray[np.bool_]:
        return np.asarray(self._matcher.classifier.calibration.compare(samples, others).max(axis=1) >= ALIKE)

    def _is_comparable(self, appearance: Appearance) -> bool:
        return appearance.best is not None and appearance.spec == self._matcher.models.spec
