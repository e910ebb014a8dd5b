"""Finding where a user's refusals and enrolments contradict each other."""

from collections.abc import Sequence

import numpy as np

from vfr.gallery.models import Models
from vfr.openset.decision import SAME_FOOTAGE
from vfr.types import Exemplar, FaceSample, StoredFaces

_SIMILAR = 3.1  # the z-score that one stranger in a thousand reaches


def contradicting(
    models: Models, stored: Sequence[Exemplar], faces: Sequence[Sequence[FaceSample]]
) -> list[int]:
    """The ids of the refusals, among all that is `stored` of a person, that deny these faces their name.

    Each of `faces` is the samples of one face in one source.
    """
    refusals = [one for one in stored if one.refused]
    if not (refusals and faces):
        return []
    refused, pooled = models.pooler.each(one.sample for one in refusals), models.pooler.templates(faces)
    person = _as_faces([one for one in stored if not one.refused])
    to_person = pooled.signatures @ models.pooler.of_stored(person, person.people).signatures.T
    # A refusal that is nearer than the person, but is not like the face either, takes no name from it.
    nearer = pooled.signatures @ refused.signatures.T > to_person
    nearer &= models.calibration.compare(pooled, refused) >= _SIMILAR
    ids = {refusals[column].id for column in np.nonzero(nearer)[1]}
    return sorted(ids.union(showing(models, refusals, [sample for face in faces for sample in face])))


def showing(models: Models, stored: Sequence[Exemplar], samples: Sequence[FaceSample]) -> list[int]:
    """The ids of those exemplars or refusals that were taken from the same footage as one of the samples."""
    theirs = models.pooler.each(one.sample for one in stored).signatures
    similarity = theirs @ models.pooler.each(samples).signatures.T
    return [one.id for one, row in zip(stored, similarity, strict=True) if row.max() >= SAME_FOOTAGE]


def _as_faces(exemplars: Sequence[Exemplar]) -> StoredFaces:
    return StoredFaces(
        np.array([one.sample.vector for one in exemplars]),
        np.array([one.sample.quality for one in exemplars], np.float32),
        np.zeros(len(exemplars), np.intp),
        np.unique([one.source for one in exemplars], return_inverse=True)[1],
    )
