"""Finding the faces that a user's labels are about, in any scan of their file, and what the labels say."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vfr.arrays import Indices
from vfr.detection.geometry import is_one_face
from vfr.store.labels import Kind, Label, Place
from vfr.store.tracklet_rows import STREAM, boxes_of, number_of
from vfr.tracking.paths import interpolated
from vfr.types import Box, Tracklet

Boxes = Sequence[tuple[float, Box]]


@dataclass(frozen=True, eq=False)
class Labelled:
    """What labels say about some faces. People are rows of the gallery."""

    person: Indices
    """Who each face is, or -1."""
    confirmed: NDArray[np.bool_]
    """Whether the user has looked at it, and not just named it with its group."""
    rejected: Indices
    """Pairs of a face and someone whom it is not."""

    @classmethod
    def of(cls, count: int, faces: Indices, people: Indices, kinds: Indices) -> Labelled:
        """Sum up labels of `count` faces, given oldest first. Where two disagree, the later one holds."""
        order, person, latest = np.arange(len(faces)), np.full(count, -1), np.full(count, -1)
        names = kinds != Kind.REJECTED
        np.maximum.at(latest, faces[names], order[names])
        named = np.flatnonzero(latest >= 0)
        person[named] = people[latest[named]]
        own = ~names & (person[faces] == people)
        holds = ~names & ~(own & (order < latest[faces]))
        person[faces[own & holds]] = -1
        confirmed = person >= 0
        confirmed[named] &= kinds[latest[named]] == Kind.CONFIRMED
        return cls(person, confirmed, np.column_stack([faces[holds], people[holds]]))

    def __getitem__(self, rows: Indices) -> Labelled:
        """That of some of the faces, which are given in ascending order."""
        faces, people = self.rejected[np.isin(self.rejected[:, 0], rows)].T
        rejected = np.column_stack([np.searchsorted(rows, faces), people])
        return Labelled(self.person[rows], self.confirmed[rows], rejected)


def faces_in(
    labels: Sequence[Label], tracklets: Sequence[Tracklet], *, complete: bool = True
) -> Iterator[tuple[Label, int]]:
    """As `faces_of`, for tracklets."""
    places = [Place(b"", number_of(one.stream, one.number), one.start, one.end, b"") for one in tracklets]
    return faces_of(labels, places, lambda row: tracklets[row].boxes, complete=complete)


def faces_of(
    labels: Iterable[Label], places: Sequence[Place], boxes: Callable[[int], Boxes], *, complete: bool = True
) -> Iterator[tuple[Label, int]]:
    """Each label of one file, with the row in `places` of each face that it is about.

    Another scan may number, split or join its tracks differently, so a face is known by where it is when.
    `boxes` gives all of a row's boxes, of which `places` need hold only a few. They are `complete` if
    no other face is on screen with them.
    """
    same = {place[1:]: row for row, place in enumerate(places)}
    streams, starts, ends = np.reshape(
        [(one.number // STREAM, one.start, one.end) for one in places], (-1, 3)
    ).T
    for label in labels:
        if (row := same.get(label.place[1:])) is not None:
            yield label, row
            continue
        _, number, start, end, stored = label.place
        shared = np.minimum(ends, end) - np.maximum(starts, start)
        # The faces of a photo all share a time of no length.
        enough = 2 * shared >= np.minimum(ends - starts, end - start)
        rows = np.flatnonzero((streams == number // STREAM) & enough).tolist()
        for row in rows:
            if stored and (path := boxes(row)):
                found = _follows(boxes_of(stored), path, max(starts[row], start), min(ends[row], end))
            else:
                # An index from before format 3 may have no boxes.
                alone = complete and len(rows) == 1
                found = alone or np.allclose(places[row][1:4], label.place[1:4], rtol=0, atol=1e-3)
            if found:
                yield label, row


def contradicted(
    labels_of: Callable[[list[bytes]], list[Label]],
    faces: Iterable[tuple[bytes | None, Tracklet]],
    person: int,
    *,
    refused: bool,
) -> list[int]:
    """The ids of the labels which deny that these faces are this person or, if `refused`, which say so.

    Each face comes with its file's fingerprint, and `labels_of` gives a file's labels.
    """
    by_file: dict[bytes, list[Tracklet]] = {}
    for content, tracklet in faces:
        if content:
            by_file.setdefault(content, []).append(tracklet)
    ids = []
    for content, tracklets in by_file.items():
        for label, _ in faces_in(labels_of([content]), tracklets, complete=False):
            is_named, is_own = label.kind != Kind.REJECTED, label.person == person
            if (is_named and is_own) if refused else is_named != is_own:
                ids.append(label.id)
    return ids


def _follows(some: Boxes, path: Boxes, start: float, end: float) -> bool:
    """Whether a face's path goes through most of those boxes that lie between these times."""
    times = [time for time, _ in some if start <= time <= end] or [(start + end) / 2]
    hits = sum(is_one_face(interpolated(some, time), interpolated(path, time)) for time in times)
    return 2 * hits > len(times)
