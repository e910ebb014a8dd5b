"""Moving a gallery to another method, detector or network."""

import logging
from contextlib import suppress

from vfr.detection.search import find_faces
from vfr.errors import MediaError, ModelError
from vfr.gallery.models import Models
from vfr.media.sources import is_live, open_source
from vfr.openset.decision import SAME_FOOTAGE
from vfr.store.gallery import GalleryStore
from vfr.threads import single_threaded_libraries
from vfr.types import Exemplar, FaceSample


def convert(store: GalleryStore, old: Models, new: Models) -> None:
    """Describe every exemplar again, and say what could not be carried over."""
    calibrated, dropped = bool(store.calibration()), []
    same_vectors = (old.spec.method, old.spec.network) == (new.spec.method, new.spec.network)

    def renew(exemplar: Exemplar) -> FaceSample | None:
        if pictured := exemplar.sample if exemplar.sample.jpeg else _from_source(old, exemplar):
            return new.renewed(pictured, old.spec)
        if same_vectors:
            return exemplar.sample
        dropped.append(exemplar)
        return None

    with single_threaded_libraries():
        store.convert(new.spec, renew)
    log, label = logging.getLogger("vfr"), store.database.label
    for one in dropped:
        log.warning(
            "%s: dropped %s %d of %r, which has no picture, and whose source is not at hand (%s)",
            *(label, "refusal" if one.refused else "exemplar", one.id, one.name, one.source),
        )
    if calibrated and not store.calibration():
        log.warning(
            "%s: your calibration holds only for the former method, detector and network. It is kept for a "
            "conversion back; run `vfr gallery calibrate` to make one for these",
            label,
        )


def _from_source(models: Models, exemplar: Exemplar) -> FaceSample | None:
    """An exemplar that was stored without its picture, found again in its source by its vector."""
    stored = exemplar.sample
    if is_live(exemplar.source):
        return None
    with suppress(MediaError, ModelError), open_source(exemplar.source, start=stored.time) as reader:
        frame = next(reader.frames(), None)
        if frame and (
            samples := [models.encoder.sample(frame, face) for _, face in find_faces(models.detector, frame)]
        ):
            signatures = models.pooler.each([stored, *samples]).signatures
            similarity = signatures[1:] @ signatures[0]
            if similarity.max() >= SAME_FOOTAGE:
                return samples[int(similarity.argmax())]
    return None
