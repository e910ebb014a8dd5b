"""Encodes a video's painted frames, keeping their stored values and colour tags where it can."""

from collections.abc import Callable
from fractions import Fraction

import av
import cv2
import numpy as np
from av.container import OutputContainer

from vfr.arrays import Pixels
from vfr.media.canvas import Canvas, Layer
from vfr.media.decoded import HDR_TRANSFERS, DecodedFrame, planes_in
from vfr.media.frame import Frame

Paint = Callable[[Canvas], object]
"""Changes the copy of one frame in place."""

_OPTIONS = {
    # A constant quantiser and fixed frame types need no lookahead, which is a third of the encoder's time.
    "libx264": {"qp": "19", "preset": "superfast", "x264-params": "b-adapt=0:scenecut=0:weightp=0"},
    "libvpx-vp9": {"crf": "24", "deadline": "realtime", "cpu-used": "8", "row-mt": "1"},
}
_TICKS = 90_000  # timestamp units in a second, fine enough for every usual frame rate
_LIMITED_RANGE = 1  # FFmpeg's AVCOL_RANGE_MPEG
# A picture's tags: its matrix, primaries and transfer, by the codes of ITU-T H.273.
_BT709 = 1, 1, 1
# The matrices that vfr and FFmpeg's scaler read alike: BT.709, unspecified, and the two codes of BT.601.
_USUAL_MATRICES = {1: "ITU709", 2: "ITU601", 5: "ITU601", 6: "ITU601"}


class PictureEncoder:
    """One picture stream of `output`, in 8-bit 4:2:0, with the size and colours of the `first` frame.

    A frame that is stored so already is painted as it is. Any other is converted through RGB.
    """

    def __init__(
        self,
        output: OutputContainer,
        codec: str,
        first: Frame,
        rate: float,
        threads: int,
        side: int | None = None,
    ) -> None:
        exact = Fraction(rate).limit_denominator(1001)
        stream = output.add_stream(codec, exact, _OPTIONS[codec], time_base=Fraction(1, _TICKS))
        assert isinstance(stream, av.VideoStream)
        self._stream, context = stream, stream.codec_context
        width, height = first.size_within(side) if side else (first.width, first.height)
        # Chroma at half resolution needs even sizes.
        self._size = width + width % 2, height + height % 2
        self._tags = self._tags_of(first) or _BT709
        context.width, context.height = self._size
        context.colorspace, context.color_primaries, context.color_trc = self._tags
        context.color_range, context.thread_count, context.thread_type = _LIMITED_RANGE, threads, "FRAME"
        self._converter = av.video.reformatter.VideoReformatter()
        self._durations: dict[int, int] = {}

    def encode(
        self, frame: Frame, until: float, paint: Paint | None, origin: float
    ) -> list[av.Packet[av.VideoStream]]:
        """The packets that are ready once this frame is painted. `origin` becomes time zero."""
        picture = (self._copied if self._tags_of(frame) == self._tags else self._converted)(
            frame, until, paint
        )
        picture.pts, picture.time_base = round((frame.time - origin) * _TICKS), Fraction(1, _TICKS)
        self._durations[picture.pts] = max(round((until - frame.time) * _TICKS), 1)
        return self._packets(picture)

    def flush(self) -> list[av.Packet[av.VideoStream]]:
        return self._packets(None)

    def _packets(self, picture: av.VideoFrame | None) -> list[av.Packet[av.VideoStream]]:
        packets = self._stream.encode(picture)
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts or 0, 0)
        return packets

    def _tags_of(self, frame: Frame) -> tuple[int, int, int] | None:
        """A frame's colour tags, if the encoder can take its planes as they are."""
        if not isinstance(frame, DecodedFrame) or (frame.width, frame.height) != self._size:
            return None
        stored = frame.stored
        if (
            stored.format.name != "yuv420p"
            or stored.interlaced_frame
            or stored.width % 2
            or stored.height % 2
        ):
            return None
        usual = stored.colorspace in _USUAL_MATRICES and stored.color_trc not in HDR_TRANSFERS
        if not usual or stored.color_range > _LIMITED_RANGE:
            return None
        return stored.colorspace, stored.color_primaries, stored.color_trc

    def _copied(self, frame: Frame, until: float, paint: Paint | None) -> av.VideoFrame:
        # A new picture has none of the side data, such as captions, and the decoder may still need the old.
        assert isinstance(frame, DecodedFrame)
        picture, to_rgb = av.VideoFrame(*self._size, "yuv420p"), planes_in(frame.stored).colour.to_rgb
        from_rgb = np.linalg.inv(np.vstack([to_rgb, [0, 0, 0, 1]])).astype(np.float32)
        layers = [Layer(plane, from_rgb[[row]]) for row, plane in enumerate(planes_in(picture).channels)]
        for (pixels, _), plane in zip(layers, frame.upright_planes(), strict=True):
            if pixels.shape == plane.shape:
                pixels[:] = plane
            else:  # Its pixels are not square.
                pixels[:] = cv2.resize(plane, pixels.shape[::-1], interpolation=cv2.INTER_CUBIC)
        if paint:
            paint(Canvas(frame, until, layers))
        return picture

    def _converted(self, frame: Frame, until: float, paint: Paint | None) -> av.VideoFrame:
        if paint:
            paint(canvas := Canvas(frame, until))
            pixels = canvas.layers[0].pixels
        else:
            pixels = frame.rgb(None, frame.size_within(max(self._size)))
        return self._converter.reformat(
            av.VideoFrame.from_numpy_buffer(_fitted(pixels, *self._size), "rgb24"),
            format="yuv420p",
            dst_colorspace=_USUAL_MATRICES[self._tags[0]],
            dst_color_range=_LIMITED_RANGE,
            threads=1,
        )


def _fitted(pixels: Pixels, width: int, height: int) -> Pixels:
    """The picture at the encoder's size: padded if it is only odd-sized, or else scaled and letterboxed."""
    rows, columns, _ = pixels.shape
    if (columns, rows) == (width, height):
        return pixels
    if (columns + columns % 2, rows + rows % 2) == (width, height):
        return np.pad(pixels, ((0, height - rows), (0, width - columns), (0, 0)), mode="edge")
    scale = min(width / columns, height / rows)
    columns, rows = max(round(columns * scale), 1), max(round(rows * scale), 1)
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top : top + rows, left : left + columns] = Frame.from_array(pixels).rgb(None, (columns, rows))
    return canvas
