"""Test videos, written with PyAV."""

import os
from fractions import Fraction
from functools import partial
from itertools import chain

import av
import numpy as np

os.environ.setdefault("SVT_LOG", "0")

_FAST = {
    # With its macroblock tree, x264 gives different bytes from run to run on a CPU with AVX-512.
    "libx264": {"preset": "veryfast", "crf": "16", "mbtree": "0"},
    "libx265": {"preset": "ultrafast", "crf": "16", "x265-params": "log-level=none:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "16"},
    "libsvtav1": {"preset": "12", "crf": "16"},
}
_SOUND_RATE = 48_000


def scene(index, size=(160, 96)):
    """A smooth RGB picture without symmetry, with `index` (0 to 255) in black and white along its top."""
    width, height = size
    y, x = np.meshgrid((np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width, indexing="ij")
    picture = np.dstack([40 + 170 * x, 40 + 170 * y, 125 + 70 * np.sin(5 * x + 3 * y + index / 6)])
    bits = (index >> (8 * x).astype(int)) & 1
    return np.where(y[..., None] < 1 / 6, 30 + 195 * bits[..., None], picture).round().astype(np.uint8)


def scenes(count, size=(160, 96)):
    return [scene(index, size) for index in range(count)]


def index_of(frame):
    """Which `scene` a `Frame` shows."""
    bits = frame.grey((0, 0, frame.width, frame.height / 8), (8, 1))[0] > 128
    return int(bits @ (1 << np.arange(8)))


def write_video(
    path,
    pictures,
    *,
    rate=24,
    times=None,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    sound=None,
    sound_codec="aac",
    sound_rate=_SOUND_RATE,
    sound_first=False,
    format=None,
    muxer_options=None,
    prepare=None,
):
    """Write RGB arrays (or PyAV frames) to `path`, and return it.

    `times` gives each picture's seconds. `sound` is the seconds of a 440 Hz tone, or a list of `tone`s. As
    cameras and FFmpeg store it, it is the second stream, unless `sound_first`.
    `prepare(stream)` can change the video stream before it is opened.
    """
    pictures = (
        av.VideoFrame.from_ndarray(np.ascontiguousarray(p), "rgb24") if isinstance(p, np.ndarray) else p
        for p in pictures
    )
    first = next(pictures)
    tick = 1 / Fraction(rate) if times is None else Fraction(1, 24_000)
    file = path if hasattr(path, "write") else f"file:{path}"
    with av.open(file, "w", format=format, container_options=muxer_options) as output:
        add_track = partial(
            output.add_stream, sound_codec, sound_rate, layout="mono", bit_rate=2 * sound_rate
        )
        track = add_track() if sound and sound_first else None
        quality = _FAST.get(codec, {"qmin": "2", "qmax": "2"}) | (options or {})
        stream = output.add_stream(codec, rate, quality, time_base=tick)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = first.width, first.height, pix_fmt
        stream.codec_context.thread_count = 1
        if prepare:
            prepare(stream)
        if sound:
            track = track or add_track()
            start = 0 if times is None else times[0]
            for piece in sound if isinstance(sound, list) else [tone(sound, start, sound_rate)]:
                output.mux(track.encode(piece))
            output.mux(track.encode(None))
        for index, picture in enumerate(chain([first], pictures)):
            picture.pts, picture.time_base = index if times is None else round(times[index] / tick), tick
            output.mux(stream.encode(picture))
        output.mux(stream.encode(None))
    return path


def variant(video, path):
    """A copy of an MP4 that an index takes for another file. It ends in a box that players skip."""
    name = path.name.encode()
    path.write_bytes(video.read_bytes() + (8 + len(name)).to_bytes(4) + b"free" + name)
    return path


def tone(seconds, start=0, rate=_SOUND_RATE, volume=0.5):
    samples = np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate)) / rate) * volume
    sound = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
    sound.sample_rate, sound.time_base, sound.pts = rate, Fraction(1, rate), round(start * rate)
    return sound
