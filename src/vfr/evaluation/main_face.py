"""Choosing the main face of a labelled video or photo, and following it through the frames.

The choice goes by time on screen, size and position. The label plays no part, so it cannot flatter a result.
"""

from collections.abc import Iterator
from contextlib import suppress

from vfr.detection.roll import levelled
from vfr.errors import EnrolmentError
from vfr.gallery import subjects
from vfr.gallery.models import Models
from vfr.media.frame import Frame
from vfr.media.sources import kind
from vfr.media.workers import WorkerPool
from vfr.search.scan import ScanJob
from vfr.tracking.paths import interpolated
from vfr.tracking.sampling import thorough
from vfr.types import Detection, FaceSample

# The detection score given to an interpolated box in which the detector finds no face.
_UNCONFIRMED_SCORE = 0.6


def main_samples(models: Models, source: str, workers: WorkerPool) -> list[FaceSample]:
    """Every sample of the main face that enrolling or identifying might take.

    A photo may give several, of which enrolment uses only the first.
    """
    if kind(source) == "photo":
        tracklets = ScanJob(models, thorough).tracklets(source, workers)
        main = max(tracklets, key=lambda tracklet: tracklet.prominence, default=None)
        return main.samples if main else []
    with suppress(EnrolmentError):
        return _main(models, source, subjects.subjects(models, source, workers, alone=True)).samples
    return []


def main_faces(models: Models, source: str, workers: WorkerPool) -> Iterator[tuple[Frame, Detection]]:
    """Each frame that shows the main face, with its detection.

    A video is read twice: once to choose the face, and once to locate it in every frame.
    """
    detector = models.detector
    if kind(source) == "photo":
        frame, faces = subjects.photo_faces(models, source, workers)
        if faces:
            _, face = faces[0]
            yield frame, levelled(detector, frame, face.box, face.roll) or face
        return

    with workers.read(source) as (reader, each_frame):
        builder = models.tracklet_builder(thorough, boxes=True, pictures=True)
        tracklets = list(builder.read(reader, each_frame))
    if not tracklets:
        return
    theirs = set(_main(models, source, subjects.across_shots(models, tracklets)).samples)
    waiting = sorted((t for t in tracklets if t.boxes and t.samples[0] in theirs), key=lambda t: -t.start)
    with workers.read(source) as (reader, each_frame):
        for frame in reader.frames():
            each_frame(frame)
            while waiting and waiting[-1].end < frame.time:
                waiting.pop()
            if waiting and waiting[-1].start <= frame.time:
                box = interpolated(waiting[-1].boxes, frame.time)
                found = levelled(detector, frame, box, 0)
                yield frame, found or Detection.from_box(box, _UNCONFIRMED_SCORE)


def _main(models: Models, source: str, found: list[subjects.Subject]) -> subjects.Subject:
    """The face that enrolment chooses or, where it would ask, the longest on screen or most prominent."""
    return subjects.choose(models, {source: found}, [])[0].get(source, found[0])
