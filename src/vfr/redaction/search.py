"""The first pass of redaction: searching every frame of a video, and choosing the regions to hide."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby, islice

from vfr.detection.base import Detector
from vfr.detection.exhaustive import search_frame
from vfr.errors import CrowdError, MediaError, MissingModelError, UsageError
from vfr.features.neural import NeuralFeatures
from vfr.gallery.registry import check_choices, make_detector
from vfr.media.frame import Frame
from vfr.media.prefetch import queue_length
from vfr.media.reader import Reader
from vfr.media.workers import in_order
from vfr.models.files import SFACE
from vfr.models.sessions import load
from vfr.redaction import doubts
from vfr.redaction.allowed_faces import AllowedFaces
from vfr.redaction.cuts import Cuts
from vfr.redaction.detections import Detections
from vfr.redaction.efforts import efforts
from vfr.redaction.linking import Track, faces_among, link
from vfr.redaction.masks import key_frames
from vfr.redaction.regions import Doubt, Region
from vfr.redaction.visibility import SLACK, Row, Visibility
from vfr.threads import budget, single_threaded_libraries
from vfr.tracking.paths import OnScreen, interpolated, is_hidden
from vfr.types import Appearance, Detection


class RegionSearch:
    """Finds the regions to hide in a video or photo.

    A missing network is an error, since falling back to a weaker detector would expose people.
    """

    def __init__(self, detector: str, device: str) -> None:
        check_choices("auto", detector, None, device)
        self._embedder = None
        try:
            self.detector = make_detector(detector, device)
            if self.detector.uses_network:
                load(SFACE, "embedder", device)
                self._embedder = NeuralFeatures(SFACE, device)
        except MissingModelError as error:
            raise MissingModelError(
                f"{error}; blurring needs it, so set VFR_MODELS to a folder that holds it, or use "
                "--detector viola-jones, which leaves turned and small faces visible"
            ) from error

    def run(
        self,
        reader: Reader,
        appearances: Sequence[Appearance],
        allowed: AllowedFaces | None,
        threads: int | None,
        reached: Callable[[float], object],
    ) -> tuple[list[Region], list[Doubt], tuple[int, int]]:
        """The regions, the doubts and the picture's size. `reached` is called with each frame's time."""
        cuts, detections = Cuts(), Detections(self.detector, self._embedder)
        thresholds = self.detector.thresholds
        on_screen = OnScreen(appearances, reader.name)
        visibility = allowed and Visibility(
            allowed, OnScreen(appearances, reader.name, SLACK), cuts, thresholds.exact
        )
        with single_threaded_libraries():
            for frame, found in _searched(reader, self.detector, cuts, budget(threads)):
                time = frame.time
                present = (one for one in on_screen.at(time) if one.boxes[0][0] <= time <= one.boxes[-1][0])
                known = [interpolated(one.boxes, time) for one in present if not is_hidden(one, time)]
                gathered = detections.add(frame, found, known)
                if visibility:
                    visibility.add(frame, gathered)
                reached(time)
            visible, failed = visibility.finish() if visibility else (set(), set())
        if not cuts.times:
            raise UsageError(f"{reader.name}: no frames lie between the start and the end")

        faces, others = faces_among(link(detections.frames, cuts, thresholds), cuts, thresholds)
        unsure = [Doubt(cuts.times[frame], cuts.times[frame], doubts.FAILED) for frame, _ in failed]
        unsure += (doubt for track in others for doubt in doubts.of_rejected(track, cuts, thresholds))
        regions: list[Region] = []
        for track in faces:
            for part, within in _hidden_parts(track, visible, failed, cuts):
                regions.append(Region(key_frames(part, cuts, within), f"face {len(regions) + 1}"))
                unsure += doubts.of_hidden(part, cuts, within)
        return regions, doubts.joined(unsure), cuts.largest_size


def _searched(
    reader: Reader, detector: Detector, cuts: Cuts, workers: int
) -> Iterator[tuple[Frame, list[Detection]]]:
    """Each frame with what may be faces in it. Frames are searched in parallel."""
    with ThreadPoolExecutor(workers, "vfr") as executor:
        frames = reader.frames()
        first = list(islice(frames, 1))
        jobs = efforts(chain(first, frames), cuts)
        # Enough are under way that one slow search leaves no thread idle.
        backlog = max(queue_length(first[0]), workers) if first and workers > 1 else 0
        try:
            for (frame, _), found in in_order(
                executor, lambda job: search_frame(detector, *job), jobs, backlog
            ):
                yield frame, found.result()
        except CrowdError as error:
            raise MediaError(f"{reader.name}: {error}") from None


def _hidden_parts(
    track: Track, visible: set[Row], failed: set[Row], cuts: Cuts
) -> Iterator[tuple[Track, range]]:
    """Each stretch of a track that is not visible, with the frames between the visible ones around it."""
    rows = list(zip(track.frames.tolist(), track.places.tolist(), strict=True))
    for shown, run in groupby(range(len(rows)), lambda place: rows[place] in visible):
        places = list(run)
        first, stop = places[0], places[-1] + 1
        part, seconds = track[first:stop], cuts.times[rows[stop - 1][0]] - cuts.times[rows[first][0]]
        # A moment in which a visible face was only followed, and nothing was detected, shows nobody new.
        only_followed = len(places) < len(rows) and seconds < SLACK and not part.rows["score"].any()
        if not shown and not (only_followed and failed.isdisjoint(rows[first:stop])):
            start = rows[first - 1][0] + 1 if first else 0
            yield part, range(start, rows[stop][0] if stop < len(rows) else len(cuts.times))
