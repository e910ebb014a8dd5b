"""Face quality: how useful a face is for recognition, from 0 to 1.

Faces that lack detail, or that are partly hidden, lose what tells them apart and come to resemble each other.
"""

from math import sqrt

import cv2
import numpy as np

from vfr.arrays import Pixels
from vfr.detection.alignment import alignment, landmark_error
from vfr.detection.geometry import side, square
from vfr.media.frame import Frame
from vfr.types import CROP_SIZE, LEAST_QUALITY, Detection

# Parts of an aligned crop.
_INNER_FACE, _MOUTH = np.s_[40:104, 28:84], np.s_[84:101, 42:70]
_EYES = np.s_[47:57, 31:46], np.s_[47:57, 66:81]
# Points spread evenly over it, as x + iy.
_STEPS = np.arange(4, CROP_SIZE, 8)
_GRID = (_STEPS + 1j * _STEPS[:, None]).ravel()
_WHITE = 245  # the grey level from which a pixel counts as overexposed

# A face that is partly hidden or in profile still shows who it is, and keeps this quality.
_COVERED = _IN_PROFILE = 0.5
# So does a dark one, until only a few shades are left of it. These are shades, and their qualities.
_BY_SHADES = (2, 4, 15, 30), (LEAST_QUALITY, 0.5, 0.5, 1)


def estimated_quality(face: Detection) -> float:
    """A cheap stand-in for `quality` that needs no pixels, to choose among one track's detections.

    It has a scale of its own, and is not comparable with `quality`. It prefers a frontal view more strongly,
    since that is how most people are enrolled.
    """
    frontal = max(ramp(_yaw(face), 1.3, 0.2), 0.15)
    return frontal * ramp(face.score, 0.5, 0.9) * face.score * sqrt(min(side(face.box), 100))


def quality(frame: Frame, face: Detection, crop: Pixels) -> float:
    """The quality of a face, given its aligned crop: the least of its detail and its `visibility`.

    Size and sharpness both measure detail, so the worse of the two counts. A turned head and a low detection
    score reduce it further.
    """
    detail = min(ramp(side(face.box), 12, 60), ramp(_sharpness(crop), 0.28, 0.62))
    view = max(ramp(_yaw(face), 1.8, 0.2), _IN_PROFILE) * ramp(face.score, 0.5, 0.9)
    return max(min(detail * view, visibility(frame, face, crop)), LEAST_QUALITY)


def visibility(frame: Frame, face: Detection, crop: Pixels) -> float:
    """1 for a face in plain view. It falls if it is dark, cut off, covered, overexposed or misshapen."""
    grey = np.asarray(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), np.uint8)
    return min(
        ramp(_contrast(grey[_INNER_FACE]), 6, 30),
        # The crop is brightened, which brings back none of the shades that the frame lacks.
        float(np.interp(_contrast(frame.grey(square(face.box, 0.7), (32, 32))), *_BY_SHADES)),
        ramp(_share_in_frame(frame, face), 0.3, 0.97),
        max(ramp(_detail_of_features(grey), 0, 0.6), _COVERED),
        max(ramp(float(np.mean(grey[_INNER_FACE] >= _WHITE)), 1, 0.2), _COVERED),
        # No turn of the head moves the landmarks so far from their places.
        ramp(landmark_error(face.landmarks), 30, 15),
    )


def ramp(value: float, zero: float, one: float) -> float:
    """Map `zero` to 0 and `one` to 1, linearly, and clip the result to between `LEAST_QUALITY` and 1."""
    return min(max((value - zero) / (one - zero), LEAST_QUALITY), 1)


def _yaw(face: Detection) -> float:
    """How far the nose is off centre, in widths between the eyes: about 0.5 at three-quarter view."""
    left_eye, right_eye, nose, left_mouth, right_mouth = (complex(x, y) for x, y in face.landmarks.tolist())
    across = (right_eye - left_eye + right_mouth - left_mouth) / 2
    middle = (left_eye + right_eye + left_mouth + right_mouth) / 4
    return abs(((nose - middle) / across).real) if across else 2


def _sharpness(crop: Pixels) -> float:
    """Fine contrast over coarse contrast in the inner face, which neither exposure nor noise moves much."""
    grey = cv2.cvtColor(crop[32:104, 24:88], cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2, 4))
    return float(cv2.norm(fine, middle) / max(cv2.norm(middle, coarse), 1))


def _contrast(grey: Pixels) -> float:
    """The grey levels that a face spans. Unlike brightness, this is alike for all skin tones."""
    levels = np.sort(grey, axis=None, kind="stable")
    outliers = len(levels) // 20
    return float(levels[-outliers] - levels[outliers])


def _share_in_frame(frame: Frame, face: Detection) -> float:
    """How much of the aligned crop the frame holds."""
    turn, shift = alignment(face.landmarks)
    points = _GRID * turn + shift
    x, y = points.real, points.imag
    return np.count_nonzero((x > 0) & (x < frame.width) & (y > 0) & (y < frame.height)) / len(points)


def _detail_of_features(grey: Pixels) -> float:
    """The edges at the clearer eye or at the mouth, whichever are weaker, over those of the inner face.

    It is about 1.4 for a bare face, and near 0 behind dark glasses or a mask.
    """
    edges = np.abs(cv2.Laplacian(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1), -1))
    *eyes, mouth, inner = (cv2.mean(edges[part])[0] for part in (*_EYES, _MOUTH, _INNER_FACE))
    return min(max(eyes), mouth) / max(inner, 1e-3)
