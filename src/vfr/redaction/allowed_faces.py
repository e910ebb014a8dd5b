"""Recognising again the faces that may stay visible, since one name for a whole track is not proof enough."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from vfr.gallery.gallery import Gallery, cache_of
from vfr.media.frame import Frame
from vfr.openset.strangers import ALIKE
from vfr.types import TOO_POOR, Box, Detection, FaceSample

# The chance that a stranger's sample passes. The appearance as a whole has its name already, and one sample
# says less than a track does, so this is higher than a false name rate.
_RATE = 0.05


class AllowedFaces:
    """The people of a gallery whose faces may stay visible, and the test of whether a sample shows one."""

    def __init__(self, gallery: Gallery, names: Iterable[str]) -> None:
        cache = cache_of(gallery)
        self.names, self._matcher = cache.store.known(names), cache.matcher()

    def sample(self, frame: Frame, box: Box) -> FaceSample:
        """A sample of the face in this box, without its picture."""
        return replace(self._matcher.models.encoder.sample(frame, Detection.from_box(box, 1)), jpeg=b"")

    def shown_by(self, name: str, samples: Sequence[FaceSample]) -> list[bool]:
        """Whether each sample of one appearance shows the named person.

        A sample passes if it matches the person's template, or else the sample that matches that template
        best.
        """
        classifier = self._matcher.classifier
        templates = self._matcher.models.pooler.each(samples)
        _, z_scores, _ = classifier.scores(templates, np.array([self._matcher.names.index(name)]))
        to_best = classifier.calibration.compare(templates, templates[[int(z_scores.argmax())]])
        passed = (z_scores >= classifier.strangers.threshold(_RATE)) | (to_best >= ALIKE)
        return list(passed[:, 0] & (templates.quality >= TOO_POOR))
