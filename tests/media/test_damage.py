"""Damage is never silent, and a file that is not what it seems is refused."""

import struct

import av
import numpy as np
import pytest

from support.streams import http_server
from support.video import index_of, scene, scenes, write_video
from vfr.errors import MediaError
from vfr.media.sources import open_source
from vfr.media.video import Video


def read_until_error(path, message, threads=1):
    frames = []
    with pytest.raises(MediaError, match=message) as raised, Video(path, threads=threads) as video:
        frames.extend(video.frames())
    assert str(raised.value).startswith(f"{path}: ")
    return frames


def packets_of(path):
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def overwrite(path, start, filling):
    data = bytearray(path.read_bytes())
    data[start : start + len(filling)] = filling
    path.write_bytes(data)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "hevc.mp4", "hevc.ts", "vp9.webm"])
def test_reading_carries_on_after_a_hole(tmp_path, name, threads):
    codec = {"a": "libx264", "hevc": "libx265", "vp9": "libvpx-vp9"}[name.partition(".")[0]]
    path = write_video(tmp_path / name, scenes(72), codec=codec, options={"g": "12"})
    packets = packets_of(path)
    overwrite(path, packets[26][0] + 20, bytes(packets[30][0] - packets[26][0]))
    frames = read_until_error(path, "damaged", threads)
    assert [index_of(frame) for frame in frames[:20]] == list(range(20))
    assert np.diff([frame.time for frame in frames]).min() > 0
    if name != "a.avi":  # its times are counts of frames
        assert (index_of(frames[-1]), frames[-1].time) == (71, pytest.approx(71 / 24, abs=0.002))


@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg2video"])
@pytest.mark.parametrize("offset", [0, 188])
def test_a_broadcast_that_lost_packets(tmp_path, codec, offset):
    path = write_video(tmp_path / "a.ts", scenes(72), codec=codec, options={"g": "12"})
    data, packets = path.read_bytes(), packets_of(path)
    path.write_bytes(data[: packets[26][0] + offset] + data[packets[31][0] + offset :])
    last = read_until_error(path, r"damaged, first at [01]\.")[-1]
    assert (index_of(last), last.time) == (71, pytest.approx(71 / 24))


@pytest.mark.parametrize("threads", [1, 2])
def test_concealed_damage_is_reported_with_its_time(tmp_path, threads):
    path = write_video(tmp_path / "a.mp4", scenes(72), options={"g": "12", "sc_threshold": "0"})
    position, size = packets_of(path)[24]
    overwrite(path, position + size // 2, b"\xff" * (size // 4))
    assert len(read_until_error(path, r"damaged, first at 1\.0 s; read 3\.0 s", threads)) == 72
    for start, end in [(None, 0.9), (1.5, None)]:
        with Video(path, start=start, end=end, threads=threads) as video:
            assert len(list(video.frames())) > 20


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_between_two_frames_is_noticed(tmp_path, name):
    path = write_video(
        tmp_path / name, scenes(48), options={"bf": "0"}, muxer_options={"movflags": "faststart"}
    )
    position, size = packets_of(path)[23]
    path.write_bytes(path.read_bytes()[: position + size + (4 if name == "a.mkv" else 0)])
    assert len(read_until_error(path, r"cut off; read 1\.0 s")) == 24


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_download_whose_end_is_still_zeros(tmp_path, name):
    path = write_video(tmp_path / name, scenes(48), muxer_options={"movflags": "faststart"})
    start = packets_of(path)[24][0]
    overwrite(path, start, bytes(path.stat().st_size - start))
    assert len(read_until_error(path, "damaged|cut off")) >= 20


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
@pytest.mark.parametrize("trailer", [bytes(100), b"\x00\x00\x01\x0a\x0e\x00\x00\x00notes of a phone"])
def test_bytes_after_the_end_are_no_damage(tmp_path, name, trailer):
    path = write_video(tmp_path / name, scenes(10))
    path.write_bytes(path.read_bytes() + trailer)
    with Video(path) as video:
        assert len(list(video.frames())) == 10


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.mxf"])
def test_random_damage_raises_only_media_errors(tmp_path, name):
    path = write_video(tmp_path / name, scenes(12, (64, 48)), codec="mpeg2video", rate=25)
    data, random = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0)
    refused = 0
    for _ in range(40):
        broken = data.copy()
        broken[random.integers(len(data), size=30)] = random.integers(256, size=30)
        path.write_bytes(broken.tobytes())
        try:
            with Video(path) as video:
                times = [(frame.time, frame.rgb(None, (8, 8)))[0] for frame in video.frames(0.1)]
            assert times and times == sorted(times)
        except MediaError:
            refused += 1
    assert refused


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat", "list.mpd", "list.sdp"])
def test_a_playlist_opens_no_url_and_no_other_file(tmp_path, name):
    write_video(tmp_path / "other.ts", scenes(5))
    with http_server(lambda request: request.send_error(404)) as server:
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        concat = "ffconcat version 1.0\nfile {}\n"
        for text in (hls, concat):
            for entry in ("other.ts", f"{server.url}/other.ts"):
                (tmp_path / name).write_text(text.format(entry))
                with pytest.raises(MediaError, match="not a video"):
                    open_source(tmp_path / name)
        assert server.visits == []


def test_too_many_pixels_are_refused_before_decoding(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n" + bytes(100))
    gif = write_video(tmp_path / "a.gif", [scene(0)] * 2, codec="gif", pix_fmt="rgb8")
    overwrite(gif, 6, struct.pack("<HH", 12000, 12000))
    for path in (tmp_path / "a.y4m", gif):
        assert read_until_error(path, "over the limit of 80 megapixels") == []
