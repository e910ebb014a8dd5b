"""Extracting and caching the crops and vectors of the main face in each item of a data set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

import cv2
import numpy as np

from vfr.arrays import Doubles, Floats, Indices, Pixels
from vfr.detection.alignment import FaceCrop
from vfr.detection.geometry import side
from vfr.detection.quality import quality
from vfr.errors import MediaError
from vfr.evaluation.cache import Cache
from vfr.evaluation.datasets import Dataset, Item
from vfr.evaluation.degrade import Degradation
from vfr.evaluation.frame_folders import FolderPool
from vfr.evaluation.main_face import main_faces, main_samples
from vfr.exemplar.selection import thin
from vfr.gallery.models import Models, choose_models
from vfr.gallery.registry import METHODS
from vfr.graph.method import FACE_REGION
from vfr.media.files import Source
from vfr.media.jpeg import from_jpeg, to_jpeg
from vfr.media.workers import OnError, Progress, WorkerPool
from vfr.store.arrays import Arrays
from vfr.types import CROP_SIZE, FaceSample

NO_DETECTOR = "none"
"""In place of a detector's name: each whole picture is the face."""
_JPEG_QUALITY = 95  # of the cached crops
_BATCH = 64  # crops described at a time
# A cut-out face is a picture of at most this many pixels a side, of which the face spans this share.
_LARGEST_CROP, _FILLED = 200, 0.7


@dataclass(frozen=True, eq=False)
class Footage:
    """An item's main face in each frame that shows it, as `Extractor.footage` returns it.

    Its length is the number of those frames.

    Attributes
    ----------
    times : ndarray of shape (n_frames,)
        In seconds.
    quality : ndarray of shape (n_frames,)
        From 0 to 1.
    sizes : ndarray of shape (n_frames,)
        The side of the face's box, in the source's pixels.
    jpegs : ndarray of uint8
        The aligned crops as JPEG files, end to end. `crops` decodes them.
    ends : ndarray of shape (n_frames,)
        The offset in `jpegs` at which each crop ends.

    Examples
    --------
    >>> from vfr.evaluation import Extractor, Item
    >>> footage = Extractor().footage(Item("hopper.jpg", "Grace Hopper"))
    >>> footage.crops().shape
    (1, 112, 112, 3)
    """

    times: Doubles
    quality: Floats
    sizes: Floats
    jpegs: Pixels = field(repr=False)
    ends: Indices = field(repr=False)

    def __len__(self) -> int:
        return len(self.times)

    def crops(self, frames: Iterable[int] | None = None) -> Pixels:
        """Decode the aligned crops.

        Parameters
        ----------
        frames : iterable of int, optional
            Indices into `times`. The default is all.

        Returns
        -------
        ndarray of shape (n_crops, 112, 112, 3)
            RGB pixels.
        """
        chosen = range(len(self)) if frames is None else frames
        crops = [from_jpeg(self.jpegs[self.ends[i - 1] if i else 0 : self.ends[i]]) for i in chosen]
        return np.array(crops, np.uint8).reshape(-1, CROP_SIZE, CROP_SIZE, 3)


@dataclass(frozen=True)
class Features:
    """How aligned face crops become vectors.

    Attributes
    ----------
    name : str
        Identifies `describe` in the cache, so different functions need different names.
    detector : {"yunet", "viola-jones", "none"}
        Finds the faces. With `none`, each whole picture is the face.
    describe : callable
        Takes RGB crops of shape (n, 112, 112, 3) and returns one vector a row.
    step : int, default=1
        One crop in this many is described.
    costly : bool, default=False
        Whether the vectors are cached as well as the crops.
    degradation : Degradation, optional
        Applied to each crop before `describe`.

    Examples
    --------
    >>> from vfr.evaluation import Extractor, Features, Item
    >>> colour = Features("mean colour", "yunet", lambda crops: crops.mean(axis=(1, 2)))
    >>> item = Item("hopper.jpg", "Grace Hopper")
    >>> Extractor().describe([item], colour)[item].vectors.shape
    (1, 3)
    """

    name: str
    detector: str
    describe: Callable[[Pixels], Floats] = field(compare=False)
    step: int = 1
    costly: bool = False
    degradation: Degradation | None = None


@dataclass(frozen=True, eq=False)
class Described:
    """The vectors of an item's main face.

    `length` frames show the face. `frames` are the indices of those that were described, and the other
    arrays have a row for each of them.
    """

    length: int
    frames: Indices
    times: Doubles
    quality: Floats
    vectors: Floats

    def samples(self) -> list[FaceSample]:
        return _samples(self.times, self.quality, self.vectors)


class Extractor:
    """Finds and describes the main face of each item, and caches the results.

    Parameters
    ----------
    cache : str or path, optional
        The file in which to store faces between runs. Without one they stay in memory.
    threads : int, optional
        The most threads to use. The default is one for each available CPU.
    progress : callable, optional
        Called with a source, the share of it that is done, and the number of sources.
    on_error : callable, optional
        Called with the error of a file that cannot be read, which then counts as showing no face.
        Without it the error is raised.

    Examples
    --------
    >>> from vfr.evaluation import Extractor, Item
    >>> extractor = Extractor("faces.cache")
    >>> len(extractor.footage(Item("dataset/Grace Hopper/1.mp4", "Grace Hopper")))
    24
    """

    def __init__(
        self,
        cache: Source | None = None,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
        on_error: OnError | None = None,
    ) -> None:
        self._cache, self._models = Cache(cache), dict[tuple[str, str], Models]()
        self.threads, self.progress, self.on_error = threads, progress, on_error
        self._failed: set[Item] = set()
        self._described: dict[Features, dict[Item, Described]] = {}

    def models(self, method: str, detector: str = "auto") -> Models:
        """Load a method's models, or return those that were loaded before.

        Parameters
        ----------
        method : {"auto", "neural", "exemplar", "graph"}
            The method.
        detector : str, default="auto"
            The detector's name. `auto` and `none` both give the method's own.

        Returns
        -------
        Models
            The detector and the method, as a new gallery would have them.
        """
        key = method, "auto" if detector == NO_DETECTOR else detector
        if key not in self._models:
            self._models[key] = choose_models(*key)
        return self._models[key]

    def footage(self, item: Item, detector: str = "yunet") -> Footage:
        """Find an item's main face in every frame.

        Parameters
        ----------
        item : Item
            The video, photo or folder of frames.
        detector : {"yunet", "viola-jones", "none"}, default="yunet"
            With `none`, each whole picture is the face.

        Returns
        -------
        Footage
            Empty if no face is found.
        """
        return self._footage(item, detector, FolderPool(self.threads, 1))

    def describe(self, items: Sequence[Item], features: Features) -> dict[Item, Described]:
        # An experiment's rows ask for the same vectors again and again, so those of the last two
        # `Features` stay in memory: the training items' and the probes'.
        """Turn each item's main face into vectors.

        Parameters
        ----------
        items : sequence of Item
            The items to describe.
        features : Features
            How to find and describe the faces.

        Returns
        -------
        dict
            For each item, an object whose arrays `vectors`, `quality` and `times` have a row for each
            described frame. It may also hold items from earlier calls.
        """
        known = self._described.pop(features, {})
        self._described = {**dict(list(self._described.items())[-1:]), features: known}
        missing = [item for item in dict.fromkeys(items) if item not in known]
        known |= self._each(missing, lambda item, workers: self._describe(item, features, workers))
        return known

    def samples(self, items: Sequence[Item], models: Models) -> dict[Item, list[FaceSample]]:
        """Take every sample of each item's main face that `vfr enroll` or `vfr identify` might take.

        Parameters
        ----------
        items : sequence of Item
            The items to sample.
        models : Models
            From `models`.

        Returns
        -------
        dict of Item to list of FaceSample
            Times, qualities and vectors, without pictures or landmarks.
        """

        def read(item: Item, workers: WorkerPool) -> list[FaceSample]:
            def make() -> Arrays:
                found = main_samples(models, item.path, workers)
                return {n: np.array([getattr(s, n) for s in found]) for n in ("time", "quality", "vector")}

            cached = self._cached(item, f"samples {models.spec.dump()}", make)
            return _samples(cached["time"], cached["quality"], cached["vector"]) if cached else []

        return self._each(items, read)

    def holds_crops(self, dataset: Dataset) -> bool:
        """Tell whether a data set's pictures are faces that have been cut out already.

        Parameters
        ----------
        dataset : Dataset
            The first frames of up to 15 of its items are examined.

        Returns
        -------
        bool
            True if all of them are small, and in most a face either fills the picture or is not found.
        """
        detector, filled = self.models("exemplar").detector, []
        for row in thin(len(dataset.items), 15):
            with suppress(MediaError), FolderPool(1, 1).read(dataset.items[row].path) as (reader, _):
                for frame in islice(reader.frames(), 1):
                    if max(frame.width, frame.height) > _LARGEST_CROP:
                        return False
                    sides = [side(face.box) for face in detector.search(frame)]
                    filled.append(max(sides, default=np.inf) >= _FILLED * min(frame.width, frame.height))
        return sum(filled) > len(filled) / 2

    def _each[Found](
        self, items: Sequence[Item], job: Callable[[Item, WorkerPool], Found]
    ) -> dict[Item, Found]:
        workers = FolderPool(self.threads, len(items), self.progress)
        found = {}
        for item, result in zip(items, workers.map(lambda item: job(item, workers), items), strict=True):
            found[item] = result
            workers.report(item.path, 1)
        return found

    def _cached(self, item: Item, what: str, make: Callable[[], Arrays]) -> Arrays:
        """An item's arrays, from the cache or from `make`. An unreadable item gives none, and one error."""
        try:
            return {} if item in self._failed else self._cache.get(f"{item.digest} {what}", make)
        except MediaError as error:
            if self.on_error is None:
                raise
            self._failed.add(item)
            self.on_error(error)
            return {}

    def _footage(self, item: Item, detector: str, workers: WorkerPool) -> Footage:
        def make() -> Arrays:
            if detector == NO_DETECTOR:
                return _columns(_whole_pictures(item.path, workers))
            return _columns(_aligned(self.models(_tracked_by(detector), detector), item.path, workers))

        return Footage(**(self._cached(item, f"crops {detector}", make) or _columns([])))

    def _describe(self, item: Item, features: Features, workers: WorkerPool) -> Described:
        footage = self._footage(item, features.detector, workers)
        frames = np.arange(min(features.step, len(footage)) // 2, len(footage), features.step)

        def make() -> Arrays:
            batches = (footage.crops(frames[at : at + _BATCH]) for at in range(0, len(frames), _BATCH))
            if degrade := features.degradation:
                batches = (np.array([degrade(crop) for crop in batch]) for batch in batches)
            return {"vectors": np.concatenate([features.describe(batch) for batch in batches])}

        vectors = np.empty((0, 0), np.float32)
        if len(frames):
            key = f"{item.digest} {features.name} {features.detector} {features.step} {features.degradation}"
            vectors = (self._cache.get(key, make) if features.costly else make())["vectors"]
        return Described(len(footage), frames, footage.times[frames], footage.quality[frames], vectors)


_Crop = tuple[float, float, float, Pixels]
"""A face's time, quality, size in the source, and aligned crop."""


def _tracked_by(detector: str) -> str:
    """The method that tells this detector's tracks apart. It is fixed, so that all methods share crops."""
    return next((name for name, row in METHODS.items() if row.detector == detector), "exemplar")


def _aligned(models: Models, path: str, workers: WorkerPool) -> Iterator[_Crop]:
    for frame, face in main_faces(models, path, workers):
        crop = FaceCrop.at(frame, face).aligned()
        yield frame.time, quality(frame, face, crop), side(face.box), crop


def _whole_pictures(path: str, workers: WorkerPool) -> Iterator[_Crop]:
    """Each picture as a crop: scaled to where an aligned crop has its face, with the border repeated."""
    _, rows, columns = FACE_REGION
    margins = rows.start, CROP_SIZE - rows.stop, columns.start, CROP_SIZE - columns.stop
    with workers.read(path) as (reader, each_frame):
        for frame in reader.frames():
            each_frame(frame)
            face = frame.rgb(None, (columns.stop - columns.start, rows.stop - rows.start))
            crop = np.asarray(cv2.copyMakeBorder(face, *margins, cv2.BORDER_REPLICATE), np.uint8)
            yield frame.time, 1, side((0, 0, frame.width, frame.height)), crop


def _columns(crops: Iterable[_Crop]) -> Arrays:
    """The fields of a `Footage`."""
    rows = [(time, q, size, to_jpeg(crop, _JPEG_QUALITY)) for time, q, size, crop in crops]
    return {
        "times": np.array([row[0] for row in rows], np.float64),
        "quality": np.array([row[1] for row in rows], np.float32),
        "sizes": np.array([row[2] for row in rows], np.float32),
        "jpegs": np.concatenate([np.empty(0, np.uint8), *(row[3] for row in rows)]),
        "ends": np.cumsum([len(row[3]) for row in rows], dtype=np.intp),
    }


def _samples(times: Doubles, qualities: Floats, vectors: Floats) -> list[FaceSample]:
    no_landmarks = np.zeros((5, 2), np.float32)
    rows = zip(times.tolist(), qualities.tolist(), vectors, strict=True)
    return [FaceSample(time, face_quality, vector, b"", no_landmarks) for time, face_quality, vector in rows]
