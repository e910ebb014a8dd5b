"""Finding how far a face is turned in the plane of the picture: its roll.

A detector knows upright faces. It scores a turned one lower, and puts its landmarks where an upright face
would have them. So a face is detected again in turned windows, until it is upright in one.
"""

from cmath import phase, rect
from math import radians, remainder, tau

from vfr.detection.alignment import alignment
from vfr.detection.base import Detector
from vfr.media.frame import Frame
from vfr.types import Box, Detection

# Of a face's roll in its window, YuNet's landmarks show only about a third.
_UNDERSTATED = 3
_LEVEL, _LONGEST_STEP = radians(6), radians(30)  # a smaller correction is not made, nor a larger one at once
_MOST_CORRECTIONS = 3
_ROLLS = 8  # that are tried around the circle


def levelled(detector: Detector, frame: Frame, box: Box, roll: float) -> Detection | None:
    """The face in this box, with exact landmarks, if its roll is within about 40° of this one."""
    face = detector.near(frame, box, roll, exact=True)
    for _ in range(_MOST_CORRECTIONS):
        if not face:
            break
        correction = _UNDERSTATED * phase(alignment(face.landmarks)[0] * rect(1, -face.roll))
        # The landmarks are noisy, so a face that scores well is left alone unless it is clearly turned.
        if abs(correction) < _LEVEL * (2 if face.score >= detector.thresholds.upright else 1):
            break
        roll = remainder(face.roll + min(max(correction, -_LONGEST_STEP), _LONGEST_STEP), tau)
        again = detector.near(frame, face.box, roll, exact=True)
        if not again or again.score < face.score:
            break
        face = again
    return face


def at_other_rolls(detector: Detector, frame: Frame, box: Box, roll: float) -> Detection | None:
    """As `levelled`, for a face whose roll may be any other."""
    tried = (
        detector.near(frame, box, remainder(roll + tau * step / _ROLLS, tau)) for step in range(1, _ROLLS)
    )
    best = max(filter(None, tried), key=lambda face: face.score, default=None)
    if not best or best.score < detector.thresholds.possible:
        return None
    return levelled(detector, frame, best.box, best.roll)
