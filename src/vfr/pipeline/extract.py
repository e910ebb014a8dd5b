"""A labelled source's main face, for evaluation. It is chosen by time, size and place, never by its label."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from vfr.errors import EnrolmentError
from vfr.faces.detection import Detection
from vfr.media.frame import Frame
from vfr.media.sources import kind
from vfr.pipeline import subjects
from vfr.pipeline.batch import Crew
from vfr.pipeline.scanner import Scanner, thorough
from vfr.pipeline.toolkit import Toolkit
from vfr.pipeline.watcher import Watcher
from vfr.store.records import Sample

_UNCONFIRMED_SCORE = 0.6


def main_samples(toolkit: Toolkit, source: str, crew: Crew) -> list[Sample]:
    """Every look that enrolling or identifying might take at the main face. A photo enrols by its first."""
    if kind(source) == "photo":
        traces = Scanner(toolkit, thorough).traces(source, crew)
        main = max(traces, key=lambda trace: trace.prominence, default=None)
        return main.samples if main else []
    with suppress(EnrolmentError):
        return _main(toolkit, source, subjects.subjects(toolkit, source, crew, alone=True)).samples
    return []


def main_faces(toolkit: Toolkit, source: str, crew: Crew) -> Iterator[tuple[Frame, Detection]]:
    """The main face in every frame that shows it. A video is read twice: to choose the face, then for it."""
    detector = toolkit.detector
    if kind(source) == "photo":
        with crew.read(source) as (reader, _):
            frame = next(reader.frames())
            faces = toolkit.faces(frame)
        if faces:
            _, face = faces[0]
            yield frame, detector.near(frame, face.box, exact=True) or face
        return

    with crew.read(source) as (reader, each_frame):
        traces = list(Watcher(toolkit, thorough, boxes=True, pictures=True).watch(reader, each_frame))
    if not traces:
        return
    theirs = set(_main(toolkit, source, subjects.across_shots(toolkit, traces)).samples)
    waiting = sorted((t for t in traces if t.boxes and t.samples[0] in theirs), key=lambda t: -t.start)
    paths = {trace: np.array([(time, *box) for time, box in trace.boxes]).T.copy() for trace in waiting}
    with crew.read(source) as (reader, each_frame):
        for frame in reader.frames():
            each_frame(frame)
            while waiting and waiting[-1].end < frame.time:
                waiting.pop()
            if waiting and waiting[-1].start <= frame.time:
                times, *edges = paths[waiting[-1]]
                x0, y0, x1, y1 = (float(np.interp(frame.time, times, edge)) for edge in edges)
                box = x0, y0, x1, y1
                found = detector.near(frame, box, exact=True)
                yield frame, found or Detection.from_box(box, _UNCONFIRMED_SCORE)


def _main(toolkit: Toolkit, source: str, found: list[subjects.Subject]) -> subjects.Subject:
    """Where enrolment would ask which face is meant, the longest on screen or the most prominent."""
    return subjects.choose(toolkit, {source: found}, [])[0].get(source, found[0])
