"""`Canvas`: a copy of a frame to paint on, in the channels in which it will be stored."""

from collections.abc import Sequence
from math import ceil, floor
from typing import NamedTuple

import cv2
import numpy as np

from vfr.arrays import Floats, Pixels
from vfr.media import colour
from vfr.media.frame import Frame
from vfr.types import Box

_FRACTION_BITS = 4  # OpenCV's `shift`: lines are placed to 1/16 pixel, so that they move smoothly


class Layer(NamedTuple):
    """Some of a picture's channels, at their own resolution."""

    pixels: Pixels
    from_rgb: Floats
    """A row for each channel: the weights of red, green and blue, then an offset."""


class Canvas:
    """A copy of `frame`, which is on screen up to the time `until`.

    Painting takes RGB and the frame's coordinates, whatever the `layers` hold. So a video need not be
    converted to RGB and back, and what is not painted keeps its exact values.
    """

    def __init__(self, frame: Frame, until: float, layers: Sequence[Layer] = ()) -> None:
        self.frame, self.until = frame, until
        self.layers = layers or [Layer(frame.rgb(None, (frame.width, frame.height)), colour.RGB.to_rgb)]

    def outline(self, box: Box, rgb: Sequence[int], thickness: int) -> None:
        """Draw a rectangle."""
        for pixels, from_rgb in self.layers:
            scale, value = pixels.shape[1] / self.frame.width, (from_rgb @ [*rgb, 1]).tolist()
            x0, y0, x1, y1 = (round(((edge + 0.5) * scale - 0.5) * 2**_FRACTION_BITS) for edge in box)
            width = max(round(thickness * scale), 1)
            cv2.rectangle(pixels, (x0, y0), (x1, y1), value, width, cv2.LINE_AA, _FRACTION_BITS)

    def paste(self, picture: Pixels, box: Box, opacity: Pixels | None = None, *, smooth: bool = True) -> None:
        """Stretch an RGB picture over a box, in blocks unless `smooth`. `opacity` is stretched likewise."""
        for pixels, from_rgb in self.layers:
            rows, columns = pixels.shape[:2]
            x0, y0, x1, y1 = (edge * columns / self.frame.width for edge in box)
            left, top = max(floor(x0), 0), max(floor(y0), 0)
            area = pixels[top : max(min(ceil(y1), rows), 0), left : max(min(ceil(x1), columns), 0)]
            if not area.size:
                continue
            place = x0 - left, y0 - top, x1 - left, y1 - top
            paint = _stretched(np.asarray(cv2.transform(picture, from_rgb)), place, area, smooth=smooth)
            if opacity is None:
                area[:] = paint
                continue
            cover = _stretched(opacity, place, area, smooth=True)
            cover = np.asarray(cv2.merge([cover] * 3)) if area.ndim == 3 else cover
            area[:] = cv2.add(
                cv2.multiply(paint, cover, scale=1 / 255), cv2.multiply(area, ~cover, scale=1 / 255)
            )


def _stretched(picture: Pixels, place: Box, area: Pixels, *, smooth: bool) -> Pixels:
    """What falls in the area of a picture that is stretched to this place, which may be far larger."""
    across, down = picture.shape[1] / (place[2] - place[0]), picture.shape[0] / (place[3] - place[1])
    # OpenCV counts from a pixel's centre.
    matrix = np.array(
        [[across, 0, (0.5 - place[0]) * across - 0.5], [0, down, (0.5 - place[1]) * down - 0.5]]
    )
    flags = (cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST) | cv2.WARP_INVERSE_MAP
    size = area.shape[1], area.shape[0]
    return np.asarray(cv2.warpAffine(picture, matrix, size, None, flags, cv2.BORDER_REPLICATE))
