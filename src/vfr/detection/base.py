"""The interface of a face detector, and the helpers that detectors share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vfr.detection.geometry import overlap, same_face
from vfr.media.frame import Frame
from vfr.types import Box, Detection


class ScoreThresholds(NamedTuple):
    """The scores, on one detector's scale, by which `confirmed` accepts or rejects a candidate face."""

    sure: float
    """A score from `near` that accepts the face."""
    possible: float
    """A score from `near` or `search` that earns a second try, with `exact=True`."""
    exact: float
    """The score that this second try must reach."""
    weak: float = 0
    """A detection below this score can carry a track, but does not show that a face is still there."""
    odd: float = 1
    """A candidate from this score on may be a turned face, and is tried at other rolls."""
    upright: float = 0
    """A score that shows the roll to be about right, so that no other is tried."""
    turned: float = 1
    """As `exact`, for a face that is far from upright. Each roll is another chance for a false face."""


class Detector(Protocol):
    """A face detector: a `search` of the frame for candidates, and a cheap check `near` a known box."""

    thresholds: ScoreThresholds
    frontal_only: bool
    """Whether it misses turned heads, so that a visual tracker has to carry them. It then ignores `roll`."""
    uses_network: bool
    """Whether it runs a network, and so can use a GPU."""
    full_resolution: tuple[int, int]
    """The largest picture, long side first, that it searches without shrinking it."""
    given: bool
    """Whether the faces come from a caller, and so are taken as they are, unconfirmed."""

    def search(
        self, frame: Frame, regions: Sequence[Box] | None = None, *, quarters: int = 0, smallest: float = 0
    ) -> list[Detection]:
        """Candidate faces, false ones among them, that are turned clockwise by about so many `quarters`.

        `regions` are the parts of a video frame that changed. A detector may then search only those, and at a
        lower resolution. It may also skip faces under the `smallest` size.
        """

    def near(self, frame: Frame, box: Box, roll: float = 0, *, exact: bool = False) -> Detection | None:
        """The face at about this place, size and roll, from a small window around the box, or None.

        `exact` spends more, for landmarks that are good enough to align by.
        """


@dataclass
class Given:
    """A caller's own detections for one frame, as a `Detector`."""

    faces: list[Detection]
    thresholds, full_resolution = ScoreThresholds(0, 0, 0), (0, 0)
    frontal_only, uses_network, given = False, False, True

    def search(
        self, frame: Frame, regions: Sequence[Box] | None = None, *, quarters: int = 0, smallest: float = 0
    ) -> list[Detection]:
        return self.faces

    def near(self, frame: Frame, box: Box, roll: float = 0, *, exact: bool = False) -> Detection | None:
        return closest(self.faces, box)


def closest(faces: Iterable[Detection], box: Box) -> Detection | None:
    """The face that overlaps the box most, if their intersection over union is above 0.3."""
    best = max(faces, key=lambda face: overlap(face.box, box), default=None)
    return best if best and overlap(best.box, box) > 0.3 else None


def distinct(faces: Iterable[Detection]) -> list[Detection]:
    """Non-maximum suppression: drop each face that lies mostly inside one with a higher score."""
    chosen: list[Detection] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(same_face(face.box, other.box) for other in chosen):
            chosen.append(face)
    return chosen
