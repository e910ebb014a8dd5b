"""Which face a source is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from vfr.arrays import Floats
from vfr.errors import EnrolmentError
from vfr.faces.geometry import centre
from vfr.media.sources import kind, shown
from vfr.openset import grouping
from vfr.pipeline.batch import Crew
from vfr.pipeline.toolkit import Toolkit
from vfr.pipeline.watcher import Watcher
from vfr.store.records import Sample, Trace

# The leader must beat the runner-up by one of these: in time on screen, else in size and place.
_LONGER, _MORE_PROMINENT = 1.25, 1.3
_MOST_SUBJECTS = 12
_AROUND_A_MOMENT = 4.0
_MOST_WITNESSES = 64
# Surprises between two sources' faces.
_SAME, _UNLIKE = 3.2, 2.0


@dataclass(eq=False)
class Subject:
    """One person's face in one source."""

    samples: list[Sample]
    seconds: float
    prominence: float


def subjects(toolkit: Toolkit, source: str, crew: Crew, *, alone: bool) -> list[Subject]:
    """The people in a source. If it stands `alone`, nothing can speak for a photo's minor faces."""
    if kind(source) == "photo":
        with crew.read(source) as (reader, _):
            frame = next(reader.frames())
            ranked = toolkit.faces(frame)
        least = ranked[0][0] / _MORE_PROMINENT if ranked and alone else 0
        found = [Subject([toolkit.sample(frame, f)], 0, p) for p, f in ranked[:_MOST_SUBJECTS] if p >= least]
    else:
        found = across_shots(toolkit, _traces(toolkit, source, crew))
    if not found:
        raise EnrolmentError(f"{source}: no face found")
    return found


def at_moment(toolkit: Toolkit, source: str, crew: Crew, time: float) -> list[Trace]:
    """The faces on screen at this time, from left to right."""
    if kind(source) == "photo":
        time = 0
    span = max(time - _AROUND_A_MOMENT, 0), time + _AROUND_A_MOMENT
    traces = [
        t for t in _traces(toolkit, source, crew, span) if t.boxes and (t.start <= time < t.end or not t.end)
    ]
    if not traces:
        raise EnrolmentError(f"{source}: no face found at {time:g} s")
    return sorted(traces, key=lambda t: centre(min(t.boxes, key=lambda entry: abs(entry[0] - time))[1]))


def choose(
    toolkit: Toolkit, sources: dict[str, list[Subject]], known: Sequence[Sample]
) -> tuple[dict[str, Subject], list[EnrolmentError], list[str]]:
    """Each source's subject, given the other sources and the person's `known` exemplars; errors; notes."""
    held = [[Subject(list(known), 0, 0)]] if known else []
    likeness = _likeness(toolkit, [*sources.values(), *held])
    support = {subject: int(np.count_nonzero(row >= _SAME)) for subject, row in likeness.items()}
    widest = max(support.values(), default=0)

    chosen, errors = {}, []
    for source, some in sources.items():
        most, leader = max(support[subject] for subject in some), _leader(some)
        # A bystander whom two of many sources share does not outrank this source's own subject.
        if most >= widest / 2 and not (leader and support[leader] >= max(most / 2, 1)):
            leader = _leader([subject for subject in some if support[subject] == most])
        if leader:
            chosen[source] = leader
        else:
            errors.append(
                EnrolmentError(
                    f"{source}: several faces could be meant; pick one with --face (and --at, in a video), "
                    "or add a source that shows the person alone"
                )
            )
    if not toolkit.discerning or len(chosen) + len(held) < 2:
        return chosen, errors, []

    likeness = _likeness(toolkit, [*([subject] for subject in chosen.values()), *held])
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


def _likeness(toolkit: Toolkit, sources: list[list[Subject]]) -> dict[Subject, Floats]:
    """For each subject, the surprise of the likest face in each other source: of many, in a sample."""
    everyone = [subject for some in sources for subject in some]
    if len(sources) < 2:
        return dict.fromkeys(everyone, np.empty(0, np.float32))
    profiles = toolkit.profiles([subject.samples for subject in everyone])
    owners = np.repeat(np.arange(len(sources)), list(map(len, sources)))
    witnesses = np.unique(np.linspace(0, len(sources) - 1, _MOST_WITNESSES).round())
    columns = np.flatnonzero(np.isin(owners, witnesses))
    surprise = toolkit.calibration.compare(profiles, profiles[columns])
    surprise[owners[:, None] == owners[columns]] = -inf
    likest = np.maximum.reduceat(surprise, np.searchsorted(owners[columns], witnesses), axis=1)
    return dict(zip(everyone, likest, strict=True))


def _leader(some: list[Subject]) -> Subject | None:
    longest = max(subject.seconds for subject in some)
    first, *rest = sorted((s for s in some if s.seconds * _LONGER >= longest), key=lambda s: -s.prominence)
    return None if rest and rest[0].prominence * _MORE_PROMINENT > first.prominence else first


def _traces(
    toolkit: Toolkit, source: str, crew: Crew, span: tuple[float, float] | None = None
) -> list[Trace]:
    if kind(source) == "live":
        raise EnrolmentError(f"{shown(source)}: only files can be enrolled, not cameras or streams")
    first = span[0] if span else 0

    def appetite(trace: Trace) -> float:
        # Ever sparser, so that the looks at an hour of video number hundreds.
        return max(0.2, (trace.end - first) / 60)

    with crew.read(source, *span or ()) as (reader, each_frame):
        return list(
            Watcher(toolkit, appetite, boxes=bool(span), pictures=True).watch(
                reader, each_frame, ahead=crew.ahead
            )
        )


def across_shots(toolkit: Toolkit, traces: list[Trace]) -> list[Subject]:
    profiles = toolkit.profiles([trace.samples for trace in traces])
    together = grouping.overlapping([(trace.start, trace.end) for trace in traces])
    people: dict[int, list[Trace]] = {}
    for label, trace in zip(
        grouping.group(toolkit.calibration, profiles, 0.01, together), traces, strict=True
    ):
        people.setdefault(label, []).append(trace)
    found = []
    for members in people.values():
        seconds = [max(trace.end - trace.start, 1e-3) for trace in members]
        samples = sorted((sample for trace in members for sample in trace.samples), key=lambda s: s.time)
        found.append(
            Subject(
                samples, sum(seconds), float(np.average([t.prominence for t in members], weights=seconds))
            )
        )
    return sorted(found, key=lambda subject: -subject.seconds)[:_MOST_SUBJECTS]
