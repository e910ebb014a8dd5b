"""Wraps a picture from FFmpeg as a `Frame`, with its colour and orientation, without copying its planes."""

import re
from functools import partial

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.plane import VideoPlane

from vfr.arrays import Pixels
from vfr.media import colour
from vfr.media.frame import Frame, Orientation, Planes, planes_of

_PLANAR_YUV = re.compile(r"yuv[aj]?4\d\dp(?:(\d+)le)?")
# Keyed by FFmpeg's AVColorSpace and AVColorTransferCharacteristic, which are the codes of ITU-T H.273.
_LUMA_COEFFICIENTS = {1: colour.BT709, 7: colour.SMPTE240, 9: colour.BT2020, 10: colour.BT2020}
HDR_TRANSFERS = {16: "pq", 18: "hlg"}
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG


class DecodedFrame(Frame):
    """A video's frame, with the picture from FFmpeg in which it is `stored`."""

    __slots__ = ("stored",)
    stored: av.VideoFrame

    def upright_planes(self) -> list[Pixels]:
        """Views of the stored channels, turned as a player shows them."""
        swap, flip_x, flip_y = self._orientation
        planes = (plane.T if swap else plane for plane in planes_in(self.stored).channels)
        return [plane[:: -1 if flip_y else 1, :: -1 if flip_x else 1] for plane in planes]


def to_frame(picture: av.VideoFrame, time: float, aspect: float, orientation: Orientation) -> Frame:
    """The picture as a `Frame`. `aspect` is a stored pixel's width over its height."""
    width, height = max(round(picture.width * aspect), 1), picture.height
    if orientation.swap:
        width, height = height, width
    frame = DecodedFrame(partial(planes_in, picture), width, height, time, orientation)
    frame.stored = picture
    return frame


def orientation_of(picture: av.VideoFrame) -> Orientation | None:
    """The nearest of the eight right-angled orientations to the picture's display matrix, if it has one."""
    # `picture.side_data` would tie the picture into a cycle that only the garbage collector frees.
    matrix = SideDataContainer(picture).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return None
    # A stored point (p, q) is shown at (a p + c q, b p + d q).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)


def planes_in(picture: av.VideoFrame) -> Planes:
    """The picture's channels: views of its own memory if it is planar YUV, and else of a converted copy."""
    layout = picture.format
    # Only one field of an interlaced picture is used: the two show different moments, and would comb.
    rows = slice(None, None, 2 if picture.interlaced_frame else 1)
    if not layout.name.startswith(("yuv", "yuyv", "uyvy", "nv")):
        return planes_of(_view(picture.reformat(format="rgb24", threads=1).planes[0], 3)[rows])
    jpeg = layout.name.startswith("yuvj")
    shares = _LUMA_COEFFICIENTS.get(picture.colorspace, colour.BT601)  # FFmpeg's default for untagged video
    mixing = colour.yuv(
        shares, jpeg or picture.color_range == _FULL_RANGE, HDR_TRANSFERS.get(picture.color_trc)
    )
    if planar := _PLANAR_YUV.fullmatch(layout.name):
        depth = int(planar[1] or 8)
    else:
        picture, depth = picture.reformat(format="yuv422p", threads=1), 8
    channels = tuple(_view(plane, 1 if depth == 8 else 2)[rows, :, 0] for plane in picture.planes[:3])
    return Planes(channels, mixing, depth)


def _view(plane: VideoPlane, pixel_bytes: int) -> Pixels:
    """The plane's bytes as (height, width, pixel_bytes). The array keeps the picture alive."""
    step = plane.line_size
    top = 0 if step > 0 else -step * (plane.height - 1)
    shape = (plane.height, plane.width, pixel_bytes)
    return np.ndarray(shape, np.uint8, memoryview(plane), top, (step, pixel_bytes, 1))
