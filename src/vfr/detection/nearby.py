"""Detecting a known face again in another frame, where the cheap check `Detector.near` has failed."""

from collections.abc import Sequence
from math import dist

from vfr.detection.base import Detector
from vfr.detection.confirm import redetected
from vfr.detection.geometry import centre, moved, offset, same_face, side, square
from vfr.detection.roll import levelled
from vfr.detection.windows import quarter_turns
from vfr.media.frame import Frame
from vfr.types import Box, Detection

_AROUND = 3.5  # the side of the square in which a face that moved fast is sought, in face sizes
_LIKE_SIZE = 1.5  # the factor by which its size may seem to have changed


def in_place(
    detector: Detector, frame: Frame, box: Box, roll: float, face: Detection | None
) -> Detection | None:
    """The face at about this box and roll, which `near` found only weakly, as `face`, or not at all.

    A profile needs the larger window, and a head that has tilted needs it turned. What scores under
    `thresholds.exact` even so may be no face.
    """
    thresholds = detector.thresholds
    closer = levelled(detector, frame, face.box if face and face.score >= thresholds.weak else box, roll)
    face = max(filter(None, (face, closer)), key=lambda one: one.score, default=None)
    if not face or face.score >= thresholds.exact:
        return face
    # Such a detection shows about where the face is. Errors in its size and roll would add up.
    return Detection(moved(box, *offset(box, face.box)), face.landmarks, face.score, roll)


def around(detector: Detector, frame: Frame, box: Box, roll: float, taken: Sequence[Box]) -> Detection | None:
    """The nearest confirmed face of a like size and roll, apart from those that are `taken`."""
    region = square(box, _AROUND)
    candidates = [
        one
        for one in detector.search(frame, [region], quarters=quarter_turns(roll), smallest=side(box) / 3)
        if 1 / _LIKE_SIZE < side(one.box) / side(box) < _LIKE_SIZE
        and same_face(one.box, region)
        and not any(same_face(one.box, other) for other in taken)
    ]
    nearest = min(candidates, key=lambda one: dist(centre(one.box), centre(box)), default=None)
    return nearest and redetected(detector, frame, nearest)
