"""Fitting a calibration to files of people who are all different."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from vfr.detection.geometry import moved, side, square
from vfr.detection.search import find_faces
from vfr.errors import EnrolmentError, MediaError, UsageError, VfrError
from vfr.gallery.degradations import COMMON, OCCASIONAL, Degradation, upside_down
from vfr.gallery.models import Models
from vfr.media.frame import Frame
from vfr.media.workers import OnError, WorkerPool
from vfr.openset.calibration import Calibration
from vfr.types import Detection, FaceSample

FEWEST_STRANGERS = 30
_MOST_FRAMES = 4  # of one video
_OCCASIONAL_COPIES = 3
_MARGIN, _LARGEST_FACE = 2.4, 120  # the picture that is degraded: its side in face sizes; the face's pixels

Samples = list[tuple[FaceSample, Degradation | None]]
"""Samples, each with how it was degraded."""


def gather(
    models: Models, people: Mapping[str, Sequence[str]], workers: WorkerPool, fail: OnError
) -> list[Samples]:
    """Samples of each person in whom a face is found: as they are, and degraded in several ways."""

    def read(job: tuple[str, str]) -> Samples | VfrError:
        name, source = job
        rng = np.random.default_rng(
            zlib.crc32(f"{name} {people[name].index(source)}".encode(errors="replace"))
        )
        samples: Samples = []
        try:
            with workers.read(source) as (reader, each_frame):
                for frame in reader.frames((reader.duration or 0) / _MOST_FRAMES):
                    each_frame(frame)
                    samples += _samples(models, frame, rng)
                    if sum(how is None for _, how in samples) == _MOST_FRAMES:
                        break
        except MediaError as error:
            return error
        finally:
            workers.report(source, 1)
        return samples or EnrolmentError(f"{source}: no face found")

    jobs = [(name, source) for name, sources in people.items() for source in sources]
    found: dict[str, Samples] = {}
    for (name, _), result in zip(jobs, workers.map(read, jobs), strict=True):
        if isinstance(result, VfrError):
            fail(result)
        else:
            found.setdefault(name, []).extend(result)
    return list(found.values())


def calibrate(models: Models, people: Sequence[Samples]) -> Calibration:
    from vfr.openset.fitting import CLEAN, UNRECOGNISABLE, fit

    if len(people) < FEWEST_STRANGERS:
        raise UsageError(
            f"calibration needs the faces of at least {FEWEST_STRANGERS} people, not {len(people)}"
        )
    samples, degradations = zip(*(sample for samples in people for sample in samples), strict=True)
    numbers: dict[Degradation | None, int] = {None: CLEAN, upside_down: UNRECOGNISABLE}
    return fit(
        models.method.signatures(np.array([sample.vector for sample in samples])),
        np.array([sample.quality for sample in samples], np.float32),
        np.repeat(np.arange(len(people)), list(map(len, people))),
        np.array([numbers.setdefault(how, len(numbers)) for how in degradations], np.intp),
    )


def _samples(models: Models, frame: Frame, rng: np.random.Generator) -> Samples:
    faces = find_faces(models.detector, frame)
    if not faces:
        return []
    _, face = faces[0]
    samples: Samples = [(models.encoder.sample(frame, face), None)]

    x0, y0, x1, y1 = np.clip(square(face.box, _MARGIN), 0, (frame.width, frame.height) * 2).tolist()
    scale = min(_LARGEST_FACE / side(face.box), 1)
    picture = frame.rgb((x0, y0, x1, y1), (round((x1 - x0) * scale), round((y1 - y0) * scale)))
    box = (np.subtract(face.box, (x0, y0) * 2) * scale).tolist()
    face = Detection(
        tuple(box), ((face.landmarks - (x0, y0)) * scale).astype(np.float32), face.score, face.roll
    )
    some = rng.choice(len(OCCASIONAL), _OCCASIONAL_COPIES, replace=False)
    for degrade in (*COMMON, *(OCCASIONAL[number] for number in some)):
        poor = Frame.from_array(degrade(picture, face, rng))
        samples += [
            (models.encoder.sample(poor, again), degrade)
            for _, again in find_faces(models.detector, poor)[:1]
        ]
    # A search would turn this copy back, so it is detected as if it were upright.
    poor = Frame.from_array(upside_down(picture, face, rng))
    right, down = poor.width - box[0] - box[2], poor.height - box[1] - box[3]
    if mistaken := models.detector.near(poor, moved(face.box, right, down), face.roll, exact=True):
        samples.append((models.encoder.sample(poor, mistaken), upside_down))
    return samples
