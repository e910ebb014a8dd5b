"""`Window`: the part of a frame that a detector or a crop sees, turned upright and brightened."""

from cmath import rect
from dataclasses import dataclass
from math import hypot, pi

import cv2
import numpy as np
from numpy.typing import ArrayLike

from vfr.arrays import Floats, Pixels
from vfr.detection.exposure import brightened
from vfr.detection.geometry import centre
from vfr.media.frame import Frame
from vfr.types import Box, Detection

QUARTER_TURN = pi / 2


@dataclass(frozen=True)
class Window:
    """A region of a frame, as a picture in which a face of this `roll` is upright."""

    region: Box
    """Before it is turned about its centre."""
    size: tuple[int, int]
    """The picture's width and height."""
    roll: float = 0
    subject: float = 1
    """The share of each side, about the middle, by whose light the picture is brightened."""

    def picture(self, frame: Frame, *, blank: bool = False) -> Pixels:
        """The RGB picture. Outside the frame, it is black if `blank`, and else the frame's border repeats."""
        (width, height), turn = self.size, rect(1, self.roll)
        region, size = self.region, self.size
        if self.roll:
            # The upright region that holds the turned one.
            cos, sin = abs(turn.real), abs(turn.imag)
            size = round(width * cos + height * sin), round(width * sin + height * cos)
            (x, y), half = centre(region), self._step / 2
            region = x - size[0] * half, y - size[1] * half, x + size[0] * half, y + size[1] * half
        picture = brightened(frame.rgb(region, size), self.subject * width / size[0])
        if blank:
            blanked(picture, region, frame)
        if not self.roll:
            return picture
        return warped(picture, turn, (complex(*size) - turn * complex(width, height)) / 2, self.size)

    def in_frame(self, box: Box, landmarks: Floats, score: float) -> Detection:
        """A face that was found in the picture, in the frame's pixels."""
        x0, y0, x1, y1 = self.region
        across, down = (x1 - x0) / self.size[0], (y1 - y0) / self.size[1]
        if not self.roll:
            box = x0 + box[0] * across, y0 + box[1] * down, x0 + box[2] * across, y0 + box[3] * down
            return Detection(box, np.add(landmarks * (across, down), (x0, y0), dtype=np.float32), score)
        turn, shift = self._transform
        middle, points = turn * complex(*centre(box)) + shift, turn * (landmarks @ [1, 1j]) + shift
        # A face is about an ellipse, and this is the box around a turned one.
        width, height = (box[2] - box[0]) / 2, (box[3] - box[1]) / 2
        right, below = (
            hypot(width * turn.real, height * turn.imag),
            hypot(width * turn.imag, height * turn.real),
        )
        box = middle.real - right, middle.imag - below, middle.real + right, middle.imag + below
        return Detection(box, _pairs(points), score, self.roll)

    def in_picture(self, landmarks: Floats) -> Floats:
        """Points of the frame, in the picture's pixels."""
        turn, shift = self._transform
        return _pairs((landmarks @ [1, 1j] - shift) / turn)

    @property
    def _step(self) -> float:
        """The frame's pixels for each of the picture's."""
        return (self.region[2] - self.region[0]) / self.size[0]

    @property
    def _transform(self) -> tuple[complex, complex]:
        """The picture's x + iy lies in the frame at the first of these times it, plus the second."""
        turn = rect(self._step, self.roll)
        return turn, complex(*centre(self.region)) - turn * complex(*self.size) / 2


def quarter_turns(roll: float) -> int:
    """The number of quarter turns, from 0 to 3, that is nearest to a roll."""
    return round(roll / QUARTER_TURN) % 4


def warped(picture: Pixels, turn: complex, shift: complex, size: tuple[int, int]) -> Pixels:
    """A picture of this size, whose point x + iy comes from `turn` × it + `shift` in the given one."""
    shift += (turn - 1) * (0.5 + 0.5j)  # OpenCV counts from a pixel's centre.
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(picture, matrix, size, None, flags, cv2.BORDER_REPLICATE))


def _pairs(points: ArrayLike) -> Floats:
    return np.asarray(points, np.complex64).view(np.float32).reshape(-1, 2)


def blanked(picture: Pixels, region: Box, frame: Frame) -> Pixels:
    """Black out, in place, the part of a region's picture that lies outside the frame.

    The frame repeats its border there, and those streaks hide a tightly cropped face from a detector.
    """
    x0, y0, x1, y1 = region
    if x0 < 0 or y0 < 0 or x1 > frame.width or y1 > frame.height:
        down, across = picture.shape[0] / (y1 - y0), picture.shape[1] / (x1 - x0)
        top, bottom = (max(round((edge - y0) * down), 0) for edge in (0, frame.height))
        left, right = (max(round((edge - x0) * across), 0) for edge in (0, frame.width))
        picture[:top] = picture[bottom:] = picture[:, :left] = picture[:, right:] = 0
    return picture
