"""Converts tracklets to and from the rows of an index, and checks those that are read back."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from vfr.store.rows import blob, matrix, plausible, qualities, seconds
from vfr.types import Box, FaceSample, Tracklet

BOX_BYTES = 40  # a time and four edges, as float64
STREAM = 2**32  # see `number_of`


def columns(*, boxes: bool) -> str:
    """The columns of `traces` that `tracklet_of` reads. Boxes are most of its work, so they are optional."""
    return f"""number, start, end, looks, vectors, {"traces.boxes" if boxes else "x''"}, landmarks, jpeg"""


def number_of(stream: int, track: int) -> int:
    """A tracklet's stored number. The format has no column for the stream, so that is in the upper half."""
    return (stream - 1) * STREAM + track


def packed(boxes: Sequence[tuple[float, Box]]) -> bytes:
    return np.array([(time, *box) for time, box in boxes], "<f8").tobytes()


def boxes_of(stored: bytes) -> list[tuple[float, Box]]:
    """The inverse of `packed`."""
    if not stored:
        return []
    edges = np.frombuffer(stored, "<f8").reshape(-1, 5)
    plausible(edges[:, 1:])
    return [(seconds(time), (x0, y0, x1, y1)) for time, x0, y0, x1, y1 in edges.tolist()]


def check_boxes(stored: Sequence[bytes]) -> None:
    """Raise `ValueError` unless `boxes_of` can read each of these. It is much quicker than reading them."""
    if any(len(one) % BOX_BYTES for one in stored):
        raise ValueError("it holds half a box")
    plausible(np.frombuffer(b"".join(stored), "<f8"))


def row_of(tracklet: Tracklet) -> tuple[object, ...]:
    """A tracklet as its `columns`."""
    timings = np.array([(sample.time, sample.quality) for sample in tracklet.samples], "<f8")
    vectors = np.array([sample.vector for sample in tracklet.samples])
    best = tracklet.best
    content = timings.tobytes(), blob(vectors), packed(tracklet.boxes), blob(best.landmarks), best.jpeg
    return number_of(tracklet.stream, tracklet.number), tracklet.start, tracklet.end, *content


def tracklet_of(row: Sequence[Any]) -> Tracklet:
    """The inverse of `row_of`, with every value checked. Only the best sample has a picture."""
    number, start, end, timings, vectors, boxes, landmarks, jpeg = row
    pairs = np.frombuffer(timings, "<f8").reshape(-1, 2).tolist()
    top = max(quality for _, quality in pairs)
    qualities([quality for _, quality in pairs])
    points = matrix([landmarks]).reshape(5, 2)
    rows = plausible(np.frombuffer(vectors, "<f4").reshape(len(pairs), -1))
    samples = [
        FaceSample(seconds(time), quality, vector, b"" + jpeg if quality == top else b"", points)
        for (time, quality), vector in zip(pairs, rows, strict=True)
    ]
    stream, number = divmod(int(number), STREAM)
    return Tracklet(number, seconds(start), seconds(end), samples, boxes_of(boxes), stream=stream + 1)


def check_lengths(tracklets: Iterable[Tracklet]) -> None:
    if len({len(tracklet.samples[0].vector) for tracklet in tracklets}) > 1:
        raise ValueError("its vectors differ in length")
