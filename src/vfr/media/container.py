"""Opens a video file or URL with FFmpeg, which may read nothing else, and picks its picture stream."""

import errno
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from vfr.errors import MediaError
from vfr.media.files import check_file, first_bytes, photo_format, reason
from vfr.media.limits import VIDEO_PIXELS, check_pixels
from vfr.media.structure import flaw_in
from vfr.media.urls import shown

# Demuxers that read only their own bytes: no playlist, concat script or numbered pictures.
# Audio formats are included so that the error can say that a file holds only audio.
SELF_CONTAINED = (
    "mov,matroska,avi,mpegts,mpeg,mxf,gif,apng,flv,live_flv,asf,ogg,rm,dv,nut,wtv,ivf,obu,av1,dhav,"
    "gxf,lxf,nsv,nuv,swf,dnxhd,h264,hevc,vvc,h263,m4v,mpegvideo,vc1,mjpeg,jpeg_pipe,mpjpeg,yuv4mpegpipe,"
    "mp3,wav,flac,aac,ac3,aiff"
)
# Raw streams without a signature, which FFmpeg also detects, wrongly, in archives, documents and galleries.
_UNMARKED = "mjpeg", "h263", "m4v"
_NETWORK_PROTOCOLS = "http,https,httpproxy,tcp,tls,udp,rtp,rtmp,rtmps,srt,crypto"  # never "file"


def open_file(name: str) -> InputContainer:
    """Open a local video, or raise a `MediaError` that gives the cause."""
    check_file(name)
    opened = _open_local(name)
    if isinstance(opened, InputContainer):
        return opened
    if flaw_in(name) == "cut off":
        raise MediaError(f"{name}: the file is cut off, and its header or index is missing; nothing was read")
    if isinstance(opened, av.ArgumentError):  # how FFmpeg refuses a demuxer that is not listed
        raise MediaError(
            f"{name}: not a video (a playlist, or a format that is not read); name the video itself"
        )
    raise MediaError(f"{name}: not a video that can be read ({reason(opened)})")


def _open_local(name: str) -> InputContainer | av.FFmpegError:
    # FFmpeg would take a name such as 100%done.gif for a numbered series.
    demuxer = "gif" if photo_format(first_bytes(name)) == "GIF" else None
    # The prefix keeps a name with a colon from being taken for a URL.
    return _open(f"file:{Path(name).absolute()}", "file", SELF_CONTAINED, {}, format=demuxer)


def open_url(url: str, timeout: float) -> InputContainer:
    """Open a network stream. `timeout` bounds each wait for the server, in seconds."""
    import ssl

    scheme, _, rest = url.partition(":")
    # TCP loses no packets. Probing is cut from five seconds to one, since no frame comes until it ends.
    options = {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000", "overrun_nonfatal": "1"}
    # By default FFmpeg verifies no certificate. This is set for every URL, as any can redirect to TLS.
    options["tls_verify"] = "1"
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    formats = f"{SELF_CONTAINED},rtsp,hls"
    opened = _open(f"{scheme.lower()}:{rest}", _NETWORK_PROTOCOLS, formats, options, timeout=timeout)
    if isinstance(opened, InputContainer):
        return opened
    hint = "; if the server signs its own certificate, name that file in SSL_CERT_FILE"
    # FFmpeg has no error of its own for a certificate that it distrusts.
    distrusted = scheme.lower() in ("https", "rtsps", "rtmps") or opened.errno == errno.EIO
    raise MediaError(f"{shown(url)}: cannot be opened ({failure(opened)})" + hint * distrusted)


def _open(
    address: str, protocols: str, formats: str, options: dict[str, str], **settings: Any
) -> InputContainer | av.FFmpegError:
    """Call `av.open` with only these protocols and formats allowed.

    FFmpeg's error quotes the address, which may hold a password. So it is returned, not raised, which
    keeps it out of the traceback of the error that the caller raises.
    """
    limits = {"protocol_whitelist": protocols, "format_whitelist": formats, "max_pixels": str(VIDEO_PIXELS)}
    try:
        opened: InputContainer = av.open(address, "r", options=options | limits, **settings)
    except av.FFmpegError as error:
        return error.with_traceback(None)
    return opened


def failure(error: av.FFmpegError) -> str:
    """The cause of an FFmpeg error in a few words, with a timeout named as such."""
    return "no answer in time" if isinstance(error, av.ExitError) else reason(error)


def holds_video(name: str) -> bool:
    """Whether a file has a picture stream, whatever its name. Raises if FFmpeg has no decoder for it."""
    opened = _open_local(name)
    if not isinstance(opened, InputContainer):
        return False
    with opened:
        if opened.format.name in _UNMARKED or not picture_streams(opened):
            return False
        return _decodable(opened, name)[0].codec_context.width > 0


def picture_streams(container: InputContainer) -> list[av.VideoStream]:
    """The main picture stream, then the other cameras or angles. Cover art and thumbnails are left out."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        return []
    # In order of weight: decodable, not a single picture, marked as the default, widest.
    main = max(
        streams,
        key=lambda s: (
            s.codec_context is not None,
            s.frames != 1,
            bool(s.disposition & Disposition.default),
            s.codec_context.width if s.codec_context else 0,
        ),
    )
    # A broadcast can announce a stream and never send it, which leaves it without a size.
    further = [
        s for s in streams if s is not main and s.frames != 1 and s.codec_context and s.codec_context.width
    ]
    return [main, *further]


def _decodable(container: InputContainer, name: str) -> list[av.VideoStream]:
    streams = picture_streams(container)
    if not streams:
        hint = " (it holds only audio)" if container.streams.audio else ""
        raise MediaError(f"{name}: no video stream{hint}")
    if streams[0].codec_context is None:
        raise MediaError(f"{name}: FFmpeg has no decoder for its video")
    return streams


def video_stream(container: InputContainer, name: str, threads: int, number: int = 1) -> av.VideoStream:
    """One of the `picture_streams`, counted from 1, with its decoder open."""
    stream = _decodable(container, name)[number - 1]
    decoder = stream.codec_context
    check_pixels(name, decoder.width, decoder.height, VIDEO_PIXELS)
    decoder.options = {"max_pixels": str(VIDEO_PIXELS)}
    decoder.thread_count, decoder.thread_type = min(max(threads, 1), 16), "FRAME"
    try:
        decoder.open()
    except av.FFmpegError as error:
        raise MediaError(f"{name}: its video cannot be decoded ({reason(error)})") from None
    return stream
