"""The records that the stages pass on, and those that the public calls return."""

import json
import os
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from vfr.arrays import Floats, Indices

Box = tuple[float, float, float, float]
"""`(x0, y0, x1, y1)`, in pixels of the picture as a player shows it."""
Status = Literal["named", "unknown", "unclear"]
Certainty = Literal["doubtful", "likely", "plain"]

CROP_SIZE = 112
LANDMARKS = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)],
    np.float32,
)
"""Where an aligned crop has its eyes, nose and mouth corners."""

LEAST_QUALITY = 0.02
"""Qualities run up to 1. They are the weights of averages, so none may be zero."""
TOO_POOR = 0.1
"""A face of a lower quality gets no name, joins no group, and is enrolled only by force."""

# The box that YuNet gives for a face whose landmarks are in those places.
_TYPICAL_BOX = (15.6, 10.7, 97.0, 119.3)


@dataclass(frozen=True, slots=True)
class Detection:
    """A face in one frame. `landmarks` are eyes, nose and mouth corners, each pair from the left."""

    box: Box
    landmarks: Floats
    score: float
    roll: float = 0
    """About how far the face is turned clockwise, in radians. Its box is never turned."""

    @classmethod
    def from_box(cls, box: Box, score: float) -> Detection:
        """A face whose landmarks are taken to lie where they usually do in such a box."""
        typical, found = np.reshape(_TYPICAL_BOX, (2, 2)), np.reshape(box, (2, 2))
        scale = np.sqrt(np.prod(found[1] - found[0]) / np.prod(typical[1] - typical[0]))
        return cls(box, ((LANDMARKS - typical.mean(0)) * scale + found.mean(0)).astype(np.float32), score)


@dataclass(frozen=True)
class ModelSpec:
    """The method, detector and network that made some vectors. Only vectors of one spec can be compared."""

    method: str
    detector: str
    network: str | None = None
    """The embedding network's SHA-256."""
    network_file: str | None = field(default=None, compare=False)
    """Where a user's own network was."""

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def parse(cls, text: str) -> ModelSpec:
        values = json.loads(text)
        if not isinstance(values, dict) or not all(isinstance(v, str | None) for v in values.values()):
            raise ValueError("its method is not recorded")
        spec = cls(**values)
        if "\0" in (spec.network_file or ""):
            raise ValueError("its network is not recorded")
        os.fsencode(spec.network_file or "")  # Raises for text that cannot be a path.
        return spec


@dataclass(frozen=True, eq=False)
class FaceSample:
    """One face in one frame, described. Tracklets and a person's exemplars are made of these."""

    time: float
    quality: float
    vector: Floats = field(repr=False)
    jpeg: bytes = field(repr=False)
    """A loose crop. It is empty where only the vector is needed, and in some stored faces."""
    landmarks: Floats = field(repr=False)
    """In the crop's pixels."""
    human: bool = True
    """False for what seems to be an animal's face, or a toy's. Files do not store this."""
    certainty: Certainty = "likely"
    """To both networks it may be `doubtful` as a face, like a hand, or `plain`. Files do not store this."""


@dataclass(eq=False)
class Tracklet:
    """One face's unbroken time on screen, with its samples, before any gallery is asked who it is."""

    number: int
    start: float
    end: float
    samples: list[FaceSample] = field(default_factory=list)
    boxes: list[tuple[float, Box]] = field(default_factory=list)
    prominence: float = 0
    """How large and central the face is, on average."""
    stream: int = 1
    still: bool = False
    """Whether it is a picture of a face within a video, such as a poster."""

    @property
    def best(self) -> FaceSample:
        return max(self.samples, key=lambda sample: sample.quality)


@dataclass(frozen=True)
class Exemplar:
    """One stored face of a person, or of someone whom they must not be taken for.

    Attributes
    ----------
    id : int
        What `Gallery.drop` takes.
    name : str
        The person.
    source : str
        The absolute path of the file that it came from.
    refused : bool
        Whether it is a refusal: a face that must not get this name.
    sample : FaceSample
        Its `time` in the source in seconds, its `quality` from 0 to 1, its `vector`, and its picture
        as `jpeg` bytes.

    Examples
    --------
    >>> import vfr
    >>> (exemplar,) = vfr.Gallery("people.vfr").exemplars("Grace Hopper")
    >>> exemplar.refused, exemplar.sample.vector.shape
    (False, (128,))
    """

    id: int
    name: str
    source: str
    refused: bool
    sample: FaceSample


@dataclass(frozen=True)
class Person:
    """A name in a gallery, and how much is stored under it.

    Attributes
    ----------
    name : str
        As it was enrolled, with accents composed (NFC).
    exemplars : int
        The number of stored faces of the person.
    sources : int
        The number of videos, photos and moments that those came from.
    refusals : int
        The number of stored faces that must not get this name.

    Examples
    --------
    >>> import vfr
    >>> vfr.Gallery("people.vfr").people()[0]
    Person(name='Eileen Collins', exemplars=1, sources=1, refusals=0)
    """

    name: str
    exemplars: int
    sources: int
    refusals: int


@dataclass(frozen=True, eq=False)
class StoredFaces:
    """Many people's vectors, sorted by `people`, which numbers their owners."""

    vectors: Floats
    qualities: Floats
    people: Indices
    sources: Indices


@dataclass(frozen=True)
class Candidate:
    """An enrolled person whom an appearance resembles.

    Attributes
    ----------
    name : str
        The person.
    score : float
        The cosine between the appearance and the person, once the population's mean is taken off:
        about 0 for strangers, and at most 1.

    Examples
    --------
    >>> import vfr
    >>> (appearance,) = vfr.identify("people.vfr", "hopper.jpg")
    >>> [(one.name, one.score > 0.5) for one in appearance.candidates]
    [('Grace Hopper', True), ('Eileen Collins', False)]
    """

    name: str
    score: float


@dataclass(frozen=True)
class Appearance:
    """One face's unbroken time on screen, and who it is.

    Attributes
    ----------
    source : str
        The file, camera or URL. A URL has lost its password.
    track : int
        Tells one source's appearances apart.
    status : {"named", "unknown", "unclear"}
        `unknown` is nobody in the gallery, and `unclear` is too poor to tell.
    name : str or None
        None unless the status is `named`.
    start, end : float
        Seconds as a player shows them. Both are 0 for a photo.
    confidence : float
        One minus the chance that a stranger would match this gallery as well.
    candidates : tuple of Candidate
        Up to five people, the best match first.
    group : int or None
        From `cluster`: the same for one person everywhere.
    boxes : tuple of (float, tuple)
        With `boxes=True`: times, about twelve a second, and the face's `(x0, y0, x1, y1)` then.
    best, spec : object
        Its best sample and the models that made it, by which a gallery can enrol it.
    stream : int
        Which of the file's picture streams, or pages, it is in. 1 is the one that a player shows.
    still : bool
        Whether the face is a picture within a video, such as a poster or an inset photo, and no moving
        person. Reports leave it out of screen time.
    by_user : bool
        Whether a user gave it its name, in a review, and not the model. Its `confidence` is then 1.

    Examples
    --------
    >>> import vfr
    >>> first, *_ = vfr.identify("people.vfr", "talk.mp4")
    >>> first.status, first.name, round(first.start), round(first.end)
    ('named', 'Grace Hopper', 0, 2)
    """

    source: str
    track: int
    status: Status
    name: str | None
    start: float
    end: float
    confidence: float
    candidates: tuple[Candidate, ...] = ()
    group: int | None = None
    boxes: tuple[tuple[float, Box], ...] = field(default=(), repr=False)
    best: FaceSample | None = field(default=None, repr=False, compare=False)
    spec: ModelSpec | None = field(default=None, repr=False, compare=False)
    stream: int = 1
    still: bool = False
    by_user: bool = False

    @property
    def thumbnail(self) -> bytes:
        """The face at its clearest, as a JPEG."""
        return self.best.jpeg if self.best else b""

    def to_dict(self) -> dict[str, Any]:
        """The appearance as plain values.

        Returns
        -------
        dict
            The object that `--json` prints.
        """
        fields: dict[str, Any] = {
            "source": self.source,
            "track": self.track,
            "status": self.status,
            "name": self.name,
            "start": self.start,
            "end": self.end,
            "confidence": self.confidence,
            "candidates": [{"name": one.name, "score": one.score} for one in self.candidates],
        }
        if self.stream > 1:
            fields["stream"] = self.stream
        if self.still:
            fields["still"] = True
        if self.by_user:
            fields["by_user"] = True
        if self.group is not None:
            fields["group"] = self.group
        if self.boxes:
            fields["boxes"] = [
                [round(time, 3), *(round(edge, 1) for edge in box)] for time, box in self.boxes
            ]
        return fields


@dataclass(frozen=True)
class Face:
    """A face in a stream's latest frame, and who it is on the evidence so far.

    Attributes
    ----------
    track : int
        The same for as long as the face stays in view.
    box : tuple of float
        `(x0, y0, x1, y1)` in pixels.
    status, name, confidence : object
        As those of an `Appearance`. They may change as evidence comes in.

    Examples
    --------
    >>> import vfr
    >>> import numpy as np
    >>> from PIL import Image
    >>> frame = np.asarray(Image.open("hopper.jpg"))
    >>> (face,) = vfr.Stream("people.vfr").update(frame, 0.0)
    >>> face.track, face.name
    (1, 'Grace Hopper')
    """

    track: int
    box: Box
    status: Status
    name: str | None
    confidence: float


@dataclass(frozen=True)
class Event:
    """Someone was named, or a face has left.

    Attributes
    ----------
    kind : {"named", "left"}
        A name that later evidence withdraws is `left` too.
    appearance : Appearance
        What is known so far. Its `end` is final once the face has left.

    Examples
    --------
    >>> import vfr
    >>> event = next(vfr.watch("people.vfr", "talk.mp4"))
    >>> event.kind, event.appearance.name
    ('named', 'Grace Hopper')
    """

    kind: Literal["named", "left"]
    appearance: Appearance

    def to_dict(self) -> dict[str, Any]:
        """The event as plain values.

        Returns
        -------
        dict
            The appearance's keys, and `event`.
        """
        return {"event": self.kind, **self.appearance.to_dict()}


@dataclass(frozen=True)
class Enrolment:
    """What one person gained from an enrolment.

    Attributes
    ----------
    name : str
        The person.
    added : dict of str to int
        Each source that was enrolled, and its number of exemplars.
    unchanged : list of str
        The sources that the person had already.
    notes : list of str
        What the user should know: the same face under another name, a source unlike the rest, or a
        refusal that was lifted.

    Examples
    --------
    >>> import vfr
    >>> vfr.Gallery().enroll("Grace Hopper", "hopper.jpg")
    Enrolment(name='Grace Hopper', added={'hopper.jpg': 1}, unchanged=[], notes=[])
    """

    name: str
    added: dict[str, int] = field(default_factory=dict)
    unchanged: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
