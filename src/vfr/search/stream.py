"""`Stream` and `watch`: naming faces as frames arrive."""

import math
import os
import time as clock
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from vfr.detection.base import Given
from vfr.detection.confirm import MOST_FACES
from vfr.errors import MediaError, UsageError
from vfr.gallery.gallery import Gallery, cache_of
from vfr.gallery.guided_sampling import GalleryGuidedSampling
from vfr.media.files import Source
from vfr.media.frame import Frame
from vfr.media.sources import shown
from vfr.media.workers import WorkerPool
from vfr.openset import FALSE_NAME_RATE
from vfr.openset.decision import check_rate
from vfr.threads import single_threaded_libraries
from vfr.tracking.tracker import INTERVAL
from vfr.types import Appearance, Box, Detection, Event, Face, FaceSample, Tracklet

_REREAD_GALLERY = 1.0  # seconds between checks for changes to the gallery


class Stream:
    """Follows and names the faces in frames that the caller supplies.

    One thread at a time may use it. People who are enrolled or removed meanwhile count from then on.

    Parameters
    ----------
    gallery : Gallery or path
        A gallery, the path of one, or a folder of people.
    false_name_rate : float, default=0.01
        The chance that a stranger's appearance gets a name.
    source : str, default="stream"
        The `source` of its appearances.

    Attributes
    ----------
    events : list of Event
        What happened in the latest call of `update` or `finish`.

    Examples
    --------
    >>> import vfr
    >>> import numpy as np
    >>> from PIL import Image
    >>> frame = np.asarray(Image.open("hopper.jpg"))
    >>> stream = vfr.Stream("people.vfr")
    >>> _ = stream.update(frame, 0.0)
    >>> [(event.kind, event.appearance.name) for event in stream.events]
    [('named', 'Grace Hopper')]
    """

    events: list[Event]
    _epoch: float

    def __init__(
        self, gallery: Gallery | Source, *, false_name_rate: float = FALSE_NAME_RATE, source: str = "stream"
    ) -> None:
        self._rate, self._source = check_rate(false_name_rate), source
        self._cache = cache_of(gallery)
        self._matcher = self._cache.matcher()
        # Each open tracklet's latest result, and the samples that it rests on.
        self._decided: dict[Tracklet, tuple[list[FaceSample] | None, Appearance]] = {}
        self._restart()
        self.events = []

    def update(
        self, frame: ArrayLike, time: float | None = None, faces: Iterable[Sequence[float]] | None = None
    ) -> list[Face]:
        """Take in the next frame.

        A face that enters without a cut gets its box within half a second. Its appearance then starts at the
        true time.

        Parameters
        ----------
        frame : array-like
            RGB, RGBA or grey. It is copied, so its buffer may be used again.
        time : float, optional
            Its time in seconds, which never falls. By default, the clock's since the first frame.
        faces : iterable of boxes, optional
            Your own detections, each `(x0, y0, x1, y1)`, in place of vfr's search.

        Returns
        -------
        list of Face
            The faces in this frame, with their names so far.

        Examples
        --------
        >>> import vfr
        >>> import numpy as np
        >>> from PIL import Image
        >>> frame = np.asarray(Image.open("hopper.jpg"))
        >>> [face.name for face in vfr.Stream("people.vfr").update(frame)]
        ['Grace Hopper']
        """
        if time is None:
            self._epoch = self._epoch or clock.monotonic()
            time = clock.monotonic() - self._epoch
        return self._update(
            Frame.from_array(frame, float(time), copy=True), None if faces is None else _given(faces)
        )

    def finish(self) -> list[Event]:
        """End the appearances that are still open. The next frame starts afresh, at any time.

        Returns
        -------
        list of Event
            Those of the faces that were still in view.

        Examples
        --------
        >>> import vfr
        >>> import numpy as np
        >>> from PIL import Image
        >>> frame = np.asarray(Image.open("hopper.jpg"))
        >>> stream = vfr.Stream("people.vfr")
        >>> _ = stream.update(frame, 0.0)
        >>> [event.kind for event in stream.finish()]
        ['left']
        """
        self.events = []
        with single_threaded_libraries():
            self._leave(self._builder.finish(self._time + self._step))
        self._restart()
        return self.events

    def _restart(self) -> None:
        # The policy is made anew for each call, since the gallery may change.
        self._builder = self._matcher.models.tracklet_builder(
            lambda tracklet: GalleryGuidedSampling(self._matcher, self._rate)(tracklet), live=True
        )
        self._in_view: dict[Tracklet, Box] = {}
        self._time, self._step, self._epoch = -math.inf, 0.0, 0.0

    def _update(self, frame: Frame, given: Given | None = None) -> list[Face]:
        if not (math.isfinite(frame.time) and frame.time >= self._time):
            raise UsageError(f"time went from {self._time:g} to {frame.time:g}; call finish() to start again")
        self.events = []
        matcher = self._cache.matcher(stale_for=_REREAD_GALLERY)
        if matcher.revision != self._matcher.revision:
            converted = matcher.models.spec != self._matcher.models.spec
            if converted:
                self.finish()
            self._matcher = matcher
            self._decided = {tracklet: (None, last) for tracklet, (_, last) in self._decided.items()}
            if converted:
                self._restart()
        self._time, self._step = frame.time, frame.time - self._time if math.isfinite(self._time) else 0
        with single_threaded_libraries():
            self._leave(self._builder.update(frame, given))
            self._in_view = dict(self._builder.in_view())
            seen = zip(self._classify(list(self._in_view)), self._in_view.values(), strict=True)
        return [Face(one.track, box, one.status, one.name, one.confidence) for one, box in seen]

    def _classify(self, tracklets: list[Tracklet]) -> list[Appearance]:
        """The results for faces that are in view together. They are decided anew if any has a new sample."""
        known = [self._decided.get(tracklet, (None, None)) for tracklet in tracklets]
        if all(samples == tracklet.samples for tracklet, (samples, _) in zip(tracklets, known, strict=True)):
            return [before for _, before in known if before]
        everyone = range(len(tracklets))
        together = [[other for other in everyone if other != row] for row in everyone]
        results = self._matcher.appearances(self._source, tracklets, self._rate, together=together)
        for tracklet, (_, before), now in zip(tracklets, known, results, strict=True):
            self._decided[tracklet] = list(tracklet.samples), now
            if before and before.name and before.name != now.name:
                self.events.append(Event("left", replace(before, end=now.end)))
            if now.name and not (before and before.name == now.name):
                self.events.append(Event("named", now))
        return results

    def _leave(self, tracklets: list[Tracklet]) -> None:
        for tracklet in tracklets:
            # A last sample is judged beside those who were in view with the face, as the earlier ones were.
            company = [other for other in self._in_view if other is not tracklet and other in self._decided]
            appearance = self._classify([tracklet, *company] if tracklet in self._in_view else [tracklet])[0]
            final = replace(appearance, end=round(tracklet.end, 3), still=tracklet.still)
            self.events.append(Event("left", final))
            del self._decided[tracklet]


def watch(
    gallery: Gallery | Source,
    source: Source | int,
    *,
    false_name_rate: float = FALSE_NAME_RATE,
    threads: int | None = None,
) -> Generator[Event]:
    """Tell when someone is named on a camera, stream or video, and when a face leaves.

    When the source fails or Ctrl-C is pressed, everyone in view leaves before the error is raised.

    Parameters
    ----------
    gallery : Gallery or path
        A gallery, the path of one, or a folder of people.
    source : path or int
        A camera's number, a stream's URL or a video.
    false_name_rate : float, default=0.01
        The chance that a stranger's appearance gets a name.
    threads : int, optional
        How many to keep busy. By default, one for each CPU that the process may use.

    Yields
    ------
    Event
        As each happens.

    Examples
    --------
    >>> import vfr
    >>> [event.kind for event in vfr.watch("people.vfr", "talk.mp4")].count("named")
    4
    """
    name = str(source) if isinstance(source, int) else os.fspath(source)
    stream = Stream(gallery, false_name_rate=false_name_rate, source=shown(name))
    with WorkerPool(threads, 1).read(name) as (reader, _):
        untold: deque[Event] = deque()
        try:
            for frame in reader.frames(INTERVAL):
                stream._update(frame)
                untold += stream.events
                while untold:
                    yield untold.popleft()
        except MediaError, KeyboardInterrupt:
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
