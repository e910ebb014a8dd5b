"""Pooling face samples into the templates that the open-set decision compares."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vfr.arrays import Floats, Indices
from vfr.errors import GalleryError
from vfr.method import Method
from vfr.openset.calibration import Calibration
from vfr.openset.templates import Templates
from vfr.types import FaceSample, StoredFaces


@dataclass(frozen=True)
class TemplatePooler:
    """Averages samples' signatures into templates, and centres them by the calibration."""

    method: Method
    calibration: Calibration

    def signatures(self, vectors: Floats) -> Floats:
        """The method's signature of each vector. A wrong length is a fault in the file that stored them."""
        with suppress(ValueError):
            signatures = self.method.signatures(vectors)
            if signatures.shape == (len(vectors), self.calibration.axes.shape[1]):
                return signatures
        raise GalleryError("the stored vectors do not fit their method; `vfr gallery convert` renews them")

    def uncentred(self, groups: Sequence[Sequence[FaceSample]]) -> Templates:
        """A template for each group of samples, as an index stores it: free of any calibration."""
        samples = [sample for group in groups for sample in group]
        if not samples:
            return Templates(np.empty((0, self.calibration.axes.shape[1]), "f4"), *np.empty((3, 0), "f4"))
        signatures = self.signatures(np.array([sample.vector for sample in samples]))
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        return Templates.pool(signatures, np.array([sample.quality for sample in samples], "f4"), owners)

    def templates(self, groups: Sequence[Sequence[FaceSample]]) -> Templates:
        """A centred template for each group of samples."""
        return self.calibration.centred(self.uncentred(groups))

    def each(self, samples: Iterable[FaceSample]) -> Templates:
        """A centred template for each single sample."""
        return self.templates([[sample] for sample in samples])

    def of_stored(self, faces: StoredFaces, owners: Indices) -> Templates:
        """A centred template of each owner's stored faces."""
        if not len(owners):
            return self.templates([])
        # Each source counts once, or one video's exemplars would drown a photo.
        _, source, per_source = np.unique(faces.sources, return_inverse=True, return_counts=True)
        weights = np.divide(faces.qualities, per_source[source], dtype=np.float32)
        pooled = Templates.pool(self.signatures(faces.vectors), faces.qualities, owners, weights)
        return self.calibration.centred(pooled)

    def of_sources(self, faces: StoredFaces) -> tuple[Templates, Indices]:
        """A centred template of each source whose person has several, and those people in ascending order."""
        order = np.lexsort((faces.sources, faces.people))
        firsts = np.diff(faces.sources[order], prepend=-1) != 0
        rows = order[np.bincount(faces.people[order][firsts])[faces.people[order]] > 1]
        some = StoredFaces(*(column[rows] for column in vars(faces).values()))
        firsts = np.diff(some.sources, prepend=-1) != 0
        return self.of_stored(some, np.cumsum(firsts)), some.people[firsts]

    def z_scores(self, sample: FaceSample, others: Sequence[FaceSample]) -> Floats:
        """The z-score of the sample against each of the others."""
        templates = self.each([sample, *others])
        return np.asarray(self.calibration.compare(templates[:1], templates[1:])[0])
