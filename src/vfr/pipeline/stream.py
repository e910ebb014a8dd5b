"""Naming faces as frames arrive."""

import math
import os
import time as clock
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from vfr.choices import FALSE_NAME_RATE
from vfr.errors import MediaError, UsageError
from vfr.faces.detection import Detection, Given
from vfr.faces.tracker import INTERVAL, MOST_FACES
from vfr.media.frame import Frame
from vfr.media.sources import shown
from vfr.openset.decision import check_rate
from vfr.pipeline.batch import Crew, PathLike
from vfr.pipeline.gallery import Gallery, state_of
from vfr.pipeline.results import Appearance, Event, Face
from vfr.pipeline.watcher import Watcher
from vfr.store.records import Sample, Trace
from vfr.threads import single_threaded_libraries

_REREAD_GALLERY = 1.0


class Stream:
    """Follows and names the faces in frames that the caller supplies. One thread at a time may use it.

    People who are enrolled or removed meanwhile count from then on.
    """

    events: list[Event]
    """What happened in the latest call of `update` or `finish`."""
    _epoch: float

    def __init__(
        self, gallery: Gallery | PathLike, *, false_name_rate: float = FALSE_NAME_RATE, source: str = "stream"
    ) -> None:
        self._rate, self._source = check_rate(false_name_rate), source
        self._state = state_of(gallery)
        self._recogniser = self._state.recogniser()
        self._judged: dict[Trace, tuple[list[Sample] | None, Appearance]] = {}
        self._restart()
        self.events = []

    def update(
        self, frame: ArrayLike, time: float | None = None, faces: Iterable[Sequence[float]] | None = None
    ) -> list[Face]:
        """This frame's faces, with their tracks and their names so far.

        Args:
            frame: RGB, RGBA or grey. It is copied, so its buffer may be used again.
            time: Its time in seconds, which never falls. By default, the clock's since the first frame.
            faces: The caller's own detections, as boxes `(x0, y0, x1, y1)`, in place of vfr's search.
        """
        if time is None:
            self._epoch = self._epoch or clock.monotonic()
            time = clock.monotonic() - self._epoch
        return self._update(
            Frame.from_array(frame, float(time), copy=True), None if faces is None else _given(faces)
        )

    def finish(self) -> list[Event]:
        """End the appearances that are still open. The next frame starts afresh, at any time."""
        self.events = []
        with single_threaded_libraries():
            self._leave(self._watcher.finish(self._time + self._step))
        self._restart()
        return self.events

    def _restart(self) -> None:
        self._watcher = Watcher(
            self._recogniser.toolkit, lambda trace: self._recogniser.appetite(self._rate, trace), live=True
        )
        self._time, self._step, self._epoch = -math.inf, 0.0, 0.0

    def _update(self, frame: Frame, given: Given | None = None) -> list[Face]:
        if not (math.isfinite(frame.time) and frame.time >= self._time):
            raise UsageError(f"time went from {self._time:g} to {frame.time:g}; call finish() to start again")
        self.events = []
        recogniser = self._state.recogniser(stale_for=_REREAD_GALLERY)
        if recogniser.revision != self._recogniser.revision:
            converted = recogniser.toolkit.recipe != self._recogniser.toolkit.recipe
            if converted:
                self.finish()
            self._recogniser = recogniser
            self._judged = {trace: (None, appearance) for trace, (_, appearance) in self._judged.items()}
            if converted:
                self._restart()
        self._time, self._step = frame.time, frame.time - self._time if math.isfinite(self._time) else 0
        with single_threaded_libraries():
            self._leave(self._watcher.update(frame, given))
            seen = [(self._judge(trace), box) for trace, box in self._watcher.in_view()]
        return [Face(one.track, box, one.status, one.name, one.confidence) for one, box in seen]

    def _judge(self, trace: Trace) -> Appearance:
        samples, before = self._judged.get(trace, (None, None))
        if before and samples == trace.samples:
            return before
        (now,) = self._recogniser.appearances(self._source, [trace], self._rate)
        self._judged[trace] = list(trace.samples), now
        if before and before.name and before.name != now.name:
            self.events.append(Event("left", replace(before, end=now.end)))
        if now.name and not (before and before.name == now.name):
            self.events.append(Event("named", now))
        return now

    def _leave(self, traces: list[Trace]) -> None:
        for trace in traces:
            appearance = self._judge(trace)
            self.events.append(Event("left", replace(appearance, end=round(trace.end, 3))))
            del self._judged[trace]


def watch(
    gallery: Gallery | PathLike,
    source: PathLike | int,
    *,
    false_name_rate: float = FALSE_NAME_RATE,
    threads: int | None = None,
) -> Generator[Event, None, None]:
    """Yield an event when someone is named on a camera, stream or video, and when a face leaves.

    When the source fails or Ctrl-C is pressed, everyone in view leaves before the error is raised.
    """
    name = str(source) if isinstance(source, int) else os.fspath(source)
    stream = Stream(gallery, false_name_rate=false_name_rate, source=shown(name))
    with Crew(threads, 1).read(name) as (reader, _):
        untold: deque[Event] = deque()
        try:
            for frame in reader.frames(INTERVAL):
                stream._update(frame)
                untold += stream.events
                while untold:
                    yield untold.popleft()
        except (MediaError, KeyboardInterrupt):
            yield from (*untold, *stream.finish())
            raise
        yield from stream.finish()


def _given(faces: Iterable[Sequence[float]]) -> Given:
    detections = []
    for face in faces:
        box = np.asarray(face, float)
        if not (box.shape == (4,) and (np.abs(box) < 1e5).all() and (box[2:] - box[:2] >= 1).all()):
            raise UsageError(f"a face is a box (x0, y0, x1, y1) in pixels, not {face!r:.80}")
        detections.append(Detection.from_box(tuple(box.tolist()), 1.0))
        if len(detections) > MOST_FACES:
            raise UsageError(f"a frame may have at most {MOST_FACES} faces")
    return Given(detections)
