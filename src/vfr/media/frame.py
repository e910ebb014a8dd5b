"""`Frame`, a timed picture whose regions are resized and converted on demand, never the whole of it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vfr._ext import sample
from vfr.arrays import Pixels
from vfr.errors import UsageError
from vfr.media import colour
from vfr.media.limits import PHOTO_PIXELS

Region = Sequence[float] | NDArray[np.floating[Any]]

_FAR = 1e6  # bound on a region's coordinates, in frame sizes, which keeps the kernel's arithmetic finite


class Orientation(NamedTuple):
    """How stored pixels are shown: axes swapped first, then the shown x and y reversed."""

    swap: bool = False
    flip_x: bool = False
    flip_y: bool = False


UPRIGHT = Orientation()


class Planes(NamedTuple):
    """A picture's stored channels: one or three arrays, each the whole picture at its own resolution."""

    channels: tuple[Pixels, ...]
    colour: colour.Colour
    depth: int = 8  # bits for each value


class Frame:
    """A picture at `time` seconds, `width` by `height` as a player shows it: upright, with square pixels.

    `since` estimates when its content first appeared: it equals `time`, or is earlier if the frames before
    it were skipped. `planes` may be a function, which is called on first use. A frame holds a reference to
    its pixels, so it stays usable after its video is closed.
    """

    __slots__ = ("_orientation", "_planes", "height", "since", "time", "width")

    def __init__(
        self,
        planes: Planes | Callable[[], Planes],
        width: int,
        height: int,
        time: float = 0.0,
        orientation: Orientation = UPRIGHT,
    ) -> None:
        self._planes, self._orientation = planes, orientation
        self.width, self.height, self.time, self.since = width, height, time, time

    @classmethod
    def from_array(cls, array: ArrayLike, time: float = 0.0, *, copy: bool = False) -> Frame:
        """View an RGB, RGBA or grey array of uint8, uint16, or floats from 0 to 1.

        Without `copy`, a uint8 array is shared, so later changes to it show in the frame.
        """
        try:
            pixels = np.asarray(array)
        except ValueError as error:
            raise UsageError("the rows of a frame must have one length") from error
        if pixels.ndim == 2:
            pixels = pixels[..., None]
        if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
            raise UsageError(
                f"a frame has the shape (height, width) or (height, width, 3 or 4), not {np.shape(array)}"
            )
        height, width, _ = pixels.shape
        if width * height > PHOTO_PIXELS:
            raise UsageError(f"a frame of {width}×{height} is over {PHOTO_PIXELS // 10**6} megapixels")
        if copy and pixels.dtype == np.uint8:
            pixels = np.array(pixels)
        return cls(planes_of(to_bytes(pixels[..., :3])), width, height, time)

    def size_within(self, side: int) -> tuple[int, int]:
        """Its width and height, scaled down if either is over `side`."""
        scale = min(side / max(self.width, self.height), 1)
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)

    def grey(self, region: Region | None, size: tuple[int, int]) -> Pixels:
        """Like `rgb`, but luma only, shaped (height, width)."""
        return self._sample(region, size, grey=True)

    def rgb(self, region: Region | None, size: tuple[int, int]) -> Pixels:
        """The region (x0, y0, x1, y1), or the whole frame, resized to `size` = (width, height).

        Coordinates are pixel edges and may be fractional. Outside the frame its border repeats.
        """
        return self._sample(region, size, grey=False)

    def _sample(self, region: Region | None, size: tuple[int, int], *, grey: bool) -> Pixels:
        planes = self._planes
        if not isinstance(planes, Planes):
            planes = self._planes = planes()
        channels, mixing, depth = planes
        matrix = mixing.to_grey if grey else mixing.to_rgb
        if region is None:
            x0, y0, x1, y1 = 0.0, 0.0, 1.0, 1.0
        else:
            x0, y0, x1, y1 = map(float, region)
            x0, y0, x1, y1 = x0 / self.width, y0 / self.height, x1 / self.width, y1 / self.height
        width, height = size
        if not (-_FAR < x0 <= x1 < _FAR and -_FAR < y0 <= y1 < _FAR and width > 0 and height > 0):
            raise UsageError(f"cannot sample the region {region} at the size {size}")
        # The kernel works in the stored orientation, and writes through a view that turns its output upright.
        out = stored = np.empty((height, width, len(matrix)), np.uint8)
        swap, flip_x, flip_y = self._orientation
        if flip_x:
            stored, x0, x1 = stored[:, ::-1], 1 - x1, 1 - x0
        if flip_y:
            stored, y0, y1 = stored[::-1], 1 - y1, 1 - y0
        if swap:
            stored, x0, y0, x1, y1 = stored.swapaxes(0, 1), y0, x0, y1, x1
        channels = channels[:1] if grey and mixing.luma_first else channels
        sample.sample(channels, depth, x0, y0, x1, y1, matrix, stored)
        pixels = out[..., 0] if grey else out
        return mixing.tone_map(pixels) if mixing.tone_map else pixels


def planes_of(pixels: Pixels) -> Planes:
    """Views of a (height, width, 1 or 3) array, which is grey or RGB."""
    channels = tuple(pixels[..., i] for i in range(pixels.shape[2]))
    return Planes(channels, colour.GREY if len(channels) == 1 else colour.RGB)


def to_bytes(pixels: NDArray[Any]) -> Pixels:
    """Convert pixels to uint8. Refuses those whose range, and so whose white level, would be a guess."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind == "u" and pixels.dtype.itemsize == 2:
        if not 0 < pixels.max() < 4096:
            return np.asarray(pixels >> 8, np.uint8)
        raise UsageError("this uint16 frame seems to use 12 bits or fewer; convert it to uint8")
    if pixels.dtype.kind != "f":
        raise UsageError(f"a frame holds uint8, uint16, or floats from 0 to 1, not {pixels.dtype}")
    low, high = pixels.min(), pixels.max()
    if not (low >= -0.01 and high <= 1.01):
        raise UsageError(
            f"a float frame runs from 0 to 1, not from {low:.3g} to {high:.3g}; convert it to uint8"
        )
    return np.asarray(np.rint(np.clip(pixels, 0, 1) * np.float32(255)), np.uint8)
