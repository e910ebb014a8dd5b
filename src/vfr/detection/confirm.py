"""Confirming a search's candidate faces by a second detection, in a window around each."""

from vfr.detection.base import Detector, distinct
from vfr.detection.geometry import is_close_up, same_face
from vfr.detection.roll import at_other_rolls, levelled
from vfr.detection.windows import quarter_turns
from vfr.errors import CrowdError
from vfr.media.frame import Frame
from vfr.types import Box, Detection

MOST_FACES = 500
"""The most faces that one frame may hold."""
_FOR_UPRIGHT = 0.02  # Most faces are about upright, so another roll has to score better by this much.


def confirmed(detector: Detector, frame: Frame, likely: list[Detection], taken: list[Box]) -> list[Detection]:
    """The candidates that a second detection confirms, without the faces whose boxes are `taken` already.

    Raises `CrowdError` if the frame then has more than `MOST_FACES`.
    """

    def free(face: Detection) -> bool:
        return not any(same_face(face.box, box) for box in taken)

    if detector.given:
        return [face for face in likely if face.box not in taken]
    checked = (redetected(detector, frame, face) for face in likely[: 2 * MOST_FACES] if free(face))
    faces = distinct(face for face in checked if face and free(face))
    check_crowd(len(faces) + len(taken))
    return faces


def check_crowd(faces: int) -> None:
    """Raise `CrowdError` if these are too many for one frame."""
    if faces > MOST_FACES:
        raise CrowdError(f"more than {MOST_FACES} faces in one frame, which is the limit")


def redetected(detector: Detector, frame: Frame, candidate: Detection) -> Detection | None:
    """A candidate as the detector finds it in a window around it, at its roll, or None if it is no face."""
    thresholds, faces = detector.thresholds, []
    quick = detector.near(frame, candidate.box, candidate.roll)
    if quick and quick.score >= thresholds.sure:
        # Only in a close-up can a face score so well at the wrong roll.
        if quick.score >= thresholds.upright or not is_close_up(candidate.box, frame.width, frame.height):
            return quick
        faces.append(quick)
    box, score = (quick or candidate).box, max(candidate.score, quick.score if quick else 0)
    # In a larger window a real face scores higher, and a face-like pattern does not.
    if score >= thresholds.possible and (exact := levelled(detector, frame, box, candidate.roll)):
        faces.append(exact)
    best = max((face.score for face in faces), default=0)
    # A candidate of a turned search has had its roll tried, unless that was half right.
    odd = score >= thresholds.odd and (quick or not candidate.roll or score >= thresholds.possible)
    if odd and best < thresholds.upright and not detector.frontal_only:
        other = at_other_rolls(detector, frame, box, candidate.roll)
        if other and _borne_out(detector, frame, other):
            faces.append(other)
    accepted = (
        face
        for face in faces
        if is_accepted(detector, face) and (not _is_turned(face) or _borne_out(detector, frame, face))
    )
    return max(accepted, key=lambda face: face.score - _FOR_UPRIGHT * _is_turned(face), default=None)


def is_accepted(detector: Detector, face: Detection) -> bool:
    """Whether a detection in a window scores well enough, for its roll, to start a track."""
    return face.score >= (detector.thresholds.turned if _is_turned(face) else detector.thresholds.exact)


def _is_turned(face: Detection) -> bool:
    return quarter_turns(face.roll) != 0


def _borne_out(detector: Detector, frame: Frame, face: Detection) -> bool:
    """Whether the small window shows a face too. At some roll, a hand may pass in the large one."""
    again = detector.near(frame, face.box, face.roll)
    return again is not None and again.score >= detector.thresholds.exact
