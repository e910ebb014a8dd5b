"""Choosing which face of a source to enrol."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from vfr.arrays import Floats
from vfr.detection.geometry import centre
from vfr.detection.search import find_faces
from vfr.errors import EnrolmentError
from vfr.gallery.models import Models
from vfr.media.frame import Frame
from vfr.media.sources import is_live, kind, shown
from vfr.media.workers import WorkerPool
from vfr.openset import FALSE_NAME_RATE, grouping
from vfr.openset.company import overlapping
from vfr.types import Detection, FaceSample, Tracklet

# The leader must beat the runner-up by one of these: in time on screen, else in size and place.
_LONGER, _MORE_PROMINENT = 1.25, 1.3
_MOST_SUBJECTS = 12
_AROUND_A_MOMENT = 4.0  # seconds
_MOST_WITNESSES = 64
# Z-scores between two sources' faces: from the first they are one person, and under the second unlike.
_SAME, _UNLIKE = 3.2, 2.0


@dataclass(eq=False)
class Subject:
    """One person's face in one source."""

    samples: list[FaceSample]
    seconds: float
    prominence: float
    still: bool = False
    """Whether it is seen only as a picture within a video."""


def subjects(models: Models, source: str, workers: WorkerPool, *, alone: bool) -> list[Subject]:
    """The people in a source. If it stands `alone`, nothing can speak for a photo's minor faces."""
    if kind(source) == "photo":
        frame, ranked = photo_faces(models, source, workers)
        found, animals = list[Subject](), list[Subject]()
        for prominence, face in ranked[:_MOST_SUBJECTS]:
            if alone and found and prominence < found[0].prominence / _MORE_PROMINENT:
                break
            sample = models.encoder.sample(frame, face)
            person = sample.human and sample.certainty != "doubtful"
            (found if person else animals).append(Subject([sample], 0, prominence))
        # What seems to be an animal is too poor to enrol, but the user may know better.
        found = found or animals
    else:
        found = across_shots(models, _tracklets(models, source, workers))
    if not found:
        raise EnrolmentError(f"{source}: no face found")
    return found


def photo_faces(
    models: Models, source: str, workers: WorkerPool
) -> tuple[Frame, list[tuple[float, Detection]]]:
    """A photo and its faces, each after its prominence, the main one first."""
    with workers.read(source) as (reader, _):
        frame = next(reader.frames())
        return frame, find_faces(models.detector, frame)


def at_moment(models: Models, source: str, workers: WorkerPool, time: float) -> list[Tracklet]:
    """The faces on screen at this time, from left to right."""
    if kind(source) == "photo":
        time = 0
    span = max(time - _AROUND_A_MOMENT, 0), time + _AROUND_A_MOMENT
    tracklets = [
        t
        for t in _tracklets(models, source, workers, span)
        if t.boxes and (t.start <= time < t.end or not t.end)
    ]
    if not tracklets:
        raise EnrolmentError(f"{source}: no face found at {time:g} s")
    return sorted(tracklets, key=lambda t: centre(min(t.boxes, key=lambda entry: abs(entry[0] - time))[1]))


def choose(
    models: Models, sources: dict[str, list[Subject]], known: Sequence[FaceSample]
) -> tuple[dict[str, Subject], list[EnrolmentError], list[str]]:
    """Each source's subject, given the other sources and the person's `known` exemplars; errors; notes."""
    held = [[Subject(list(known), 0, 0)]] if known else []
    likeness = _likeness(models, [*sources.values(), *held])
    support = {subject: int(np.count_nonzero(row >= _SAME)) for subject, row in likeness.items()}
    widest = max(support.values(), default=0)

    chosen, errors = {}, []
    for source, some in sources.items():
        most, leader = max(support[subject] for subject in some), _leader(some)
        # A bystander whom two of many sources share does not outrank this source's own subject.
        if most >= widest / 2 and not (leader and support[leader] >= max(most / 2, 1)):
            leader = _leader([subject for subject in some if support[subject] == most])
        # A poster that the sources share is no reason to prefer it to a person, nor to take that person.
        if leader and (not leader.still or all(subject.still for subject in some)):
            chosen[source] = leader
        else:
            errors.append(
                EnrolmentError(
                    f"{source}: several faces could be meant; pick one with --face (and --at, in a video), "
                    "or add a source that shows the person alone"
                )
            )
    if not models.method.has_embeddings or len(chosen) + len(held) < 2:
        return chosen, errors, []

    likeness = _likeness(models, [*([subject] for subject in chosen.values()), *held])
    agreed = sum(likeness[subject].max() >= _SAME for subject in chosen.values()) > len(chosen) / 2
    notes = []
    for source in [source for source, subject in chosen.items() if likeness[subject].max() < _UNLIKE]:
        if agreed and max(sample.quality for sample in chosen[source].samples) > 0.5:
            del chosen[source]
            errors.append(
                EnrolmentError(
                    f"{source}: does not show the face that the other sources share; "
                    "if it is the same person, enrol it on its own"
                )
            )
        else:
            notes.append(f"{source}: does not look like this person's other sources")
    return chosen, errors, notes


def _likeness(models: Models, sources: list[list[Subject]]) -> dict[Subject, Floats]:
    """For each subject, the z-score of the most similar face in each other source, or in 64 of them."""
    everyone = [subject for some in sources for subject in some]
    if len(sources) < 2:
        return dict.fromkeys(everyone, np.empty(0, np.float32))
    templates = models.pooler.templates([subject.samples for subject in everyone])
    owners = np.repeat(np.arange(len(sources)), list(map(len, sources)))
    witnesses = np.unique(np.linspace(0, len(sources) - 1, _MOST_WITNESSES).round())
    columns = np.flatnonzero(np.isin(owners, witnesses))
    z_score = models.calibration.compare(templates, templates[columns])
    z_score[owners[:, None] == owners[columns]] = -inf
    likest = np.maximum.reduceat(z_score, np.searchsorted(owners[columns], witnesses), axis=1)
    return dict(zip(everyone, likest, strict=True))


def _leader(some: list[Subject]) -> Subject | None:
    """The subject that is clearly on screen longest or, among equals, clearly the most prominent.

    A picture on the wall leads only where nobody moves.
    """
    some = [subject for subject in some if not subject.still] or some
    longest = max(subject.seconds for subject in some)
    first, *rest = sorted((s for s in some if s.seconds * _LONGER >= longest), key=lambda s: -s.prominence)
    return None if rest and rest[0].prominence * _MORE_PROMINENT > first.prominence else first


def _tracklets(
    models: Models, source: str, workers: WorkerPool, span: tuple[float, float] | None = None
) -> list[Tracklet]:
    if is_live(source):
        raise EnrolmentError(f"{shown(source)}: only files can be enrolled, not cameras or streams")
    first = span[0] if span else 0

    def policy(tracklet: Tracklet) -> float:
        # Ever sparser, so that the samples of an hour of video number hundreds.
        return max(0.2, (tracklet.end - first) / 60)

    with workers.read(source, *span or ()) as (reader, each_frame):
        return list(
            models.tracklet_builder(policy, boxes=bool(span), pictures=True).read(
                reader, each_frame, prefetching=workers.prefetching
            )
        )


def across_shots(models: Models, tracklets: list[Tracklet]) -> list[Subject]:
    """Join one source's tracklets by person, the longest on screen first, and pictures last."""
    templates = models.pooler.templates([tracklet.samples for tracklet in tracklets])
    together = overlapping([(tracklet.start, tracklet.end) for tracklet in tracklets])
    people: dict[int, list[Tracklet]] = {}
    for label, tracklet in zip(
        grouping.group(models.calibration, templates, FALSE_NAME_RATE, together), tracklets, strict=True
    ):
        people.setdefault(label, []).append(tracklet)
    found = []
    for members in people.values():
        # A person's own poster adds neither to their time nor to their exemplars.
        own = [tracklet for tracklet in members if not tracklet.still] or members
        seconds = [max(tracklet.end - tracklet.start, 1e-3) for tracklet in own]
        samples = sorted((sample for tracklet in own for sample in tracklet.samples), key=lambda s: s.time)
        prominence = float(np.average([tracklet.prominence for tracklet in own], weights=seconds))
        found.append(Subject(samples, sum(seconds), prominence, own[0].still))
    return sorted(found, key=lambda subject: (subject.still, -subject.seconds))[:_MOST_SUBJECTS]
