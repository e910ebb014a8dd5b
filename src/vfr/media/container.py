"""Opening a video with FFmpeg, so that it reads what was named and nothing else."""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from vfr.errors import MediaError
from vfr.media.files import check_file, reason
from vfr.media.limits import VIDEO_PIXELS, check_pixels

# Demuxers that read only their own bytes: no playlist, concat script or numbered pictures.
# Those for sound are here so that the message can say what the file is.
SELF_CONTAINED = (
    "mov,matroska,avi,mpegts,mpeg,mxf,gif,apng,flv,live_flv,asf,ogg,rm,dv,nut,wtv,ivf,obu,av1,dhav,"
    "h264,hevc,vvc,h263,m4v,mpegvideo,vc1,mjpeg,jpeg_pipe,mpjpeg,yuv4mpegpipe,mp3,wav,flac,aac,ac3,aiff"
)


def open_file(name: str) -> InputContainer:
    check_file(name)
    options = {
        "protocol_whitelist": "file",
        "format_whitelist": SELF_CONTAINED,
        "max_pixels": str(VIDEO_PIXELS),
    }
    try:
        # The prefix keeps a name with a colon from being taken for a URL.
        return av.open(f"file:{Path(name).absolute()}", options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise MediaError(f"{name}: not a video that can be read ({reason(error)})") from None


def video_stream(container: InputContainer, name: str, threads: int) -> av.VideoStream:
    """The main picture, not cover art or a thumbnail, with its decoder open."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise MediaError(
            f"{name}: no video stream" + " (it holds only audio)" * bool(container.streams.audio)
        )
    streams = [s for s in streams if s.codec_context is not None]
    if not streams:
        raise MediaError(f"{name}: FFmpeg has no decoder for its video")
    stream = max(streams, key=lambda s: (s.frames != 1, bool(s.disposition & Disposition.default), s.width))
    decoder = stream.codec_context
    check_pixels(name, decoder.width, decoder.height, VIDEO_PIXELS)
    decoder.options = {"max_pixels": str(VIDEO_PIXELS)}
    decoder.thread_count, decoder.thread_type = min(threads, 16), "FRAME"
    try:
        decoder.open()
    except av.FFmpegError as error:
        raise MediaError(f"{name}: its video cannot be decoded ({reason(error)})") from None
    return stream


def pixel_aspect(stream: av.VideoStream) -> float:
    aspect = float(stream.sample_aspect_ratio or 1)
    return aspect if 0.1 <= aspect <= 10 else 1.0
