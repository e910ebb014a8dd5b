"""Writing a video again, with its timing and sound."""

import av
import numpy as np
import pytest

from support.video import index_of, scene, scenes, write_video
from vfr.errors import MediaError, UsageError
from vfr.media.video import Video
from vfr.media.writer import rewrite

RED = 200, 30, 60


def paint(canvas):
    canvas.paste(np.array([[RED]], np.uint8), (40, 40, 80, 80))


def read(path):
    with Video(path) as video:
        return list(video.frames())


def sound_of(path):
    """Its codec, when it starts and ends, and its pitch."""
    with av.open(path) as container:
        parts = list(container.decode(audio=0))
        samples = np.concatenate([part.to_ndarray()[0] for part in parts])
        rate, origin = parts[0].sample_rate, container.streams.video[0]
        start = parts[0].time - float(origin.start_time * origin.time_base)
        pitch = np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)
        return container.streams.audio[0].cctx.codec.canonical_name, start, start + len(samples) / rate, pitch


@pytest.mark.parametrize(
    ("source", "sound", "target", "becomes"),
    [
        ("a.mp4", "aac", "b.mp4", "aac"),
        ("a.mp4", "aac", "b.MKV", "aac"),
        ("a.mp4", "aac", "b.webm", "opus"),
        ("a.mp4", "aac", "b.ts", "aac"),
        ("a.ts", "aac", "b.mp4", "aac"),
        ("a.ts", "mp2", "b.mp4", "aac"),
        ("a.mkv", "libopus", "b.mp4", "opus"),
        ("a.mov", "pcm_s16le", "b.mp4", "aac"),
        ("a.mov", "pcm_s16le", "b.mov", "pcm_s16le"),
    ],
)
def test_pictures_timing_and_sound_are_kept(tmp_path, source, sound, target, becomes):
    times = np.cumsum([0, *[0.02] * 9, 0.5, *[0.05] * 9, 0.04])
    write_video(tmp_path / source, scenes(len(times)), times=times, sound=1.5, sound_codec=sound)
    seen, done = [], []
    rewrite(
        tmp_path / source,
        tmp_path / target,
        lambda canvas: (paint(canvas), seen.append(canvas.frame.time)),
        threads=2,
        progress=done.append,
    )
    frames = read(tmp_path / target)
    assert seen == [frame.time for frame in read(tmp_path / source)]
    assert done[:-1] == seen[1:]
    assert [frame.time - frames[0].time for frame in frames] == pytest.approx(times, abs=0.002)
    assert frames[0].time < 0.05
    for index, frame in enumerate(frames):
        expected = scene(index)
        expected[40:80, 40:80] = RED
        assert np.abs(frame.rgb(None, (160, 96)).astype(int) - expected).mean() < 4
        assert np.abs(frame.rgb((50, 50, 70, 70), (1, 1)).astype(int) - (200, 30, 60)).max() <= 4
    codec, start, end, pitch = sound_of(tmp_path / target)
    assert (codec, pitch) == (becomes, pytest.approx(440, abs=2))
    assert (start, end) == pytest.approx((0, 1.5), abs=0.05)


def test_a_part(tmp_path):
    source = write_video(tmp_path / "a.mp4", scenes(72), sound=3)
    rewrite(source, tmp_path / "b.mp4", paint, start=1, end=2)
    frames = read(tmp_path / "b.mp4")
    assert [index_of(frame) for frame in frames] == list(range(24, 48))
    assert frames[0].time == 0
    assert sound_of(tmp_path / "b.mp4")[1:3] == pytest.approx((0, 1), abs=0.05)


def test_a_turned_video_of_odd_size_comes_out_upright(tmp_path):
    stored = [np.rot90(scene(5, (161, 97)), -1)] * 2
    source = write_video(
        tmp_path / "a.mp4", stored, pix_fmt="yuv444p", prepare=lambda s: s.set_display_rotation(90)
    )
    rewrite(source, tmp_path / "b.mp4", lambda canvas: None)
    frame = read(tmp_path / "b.mp4")[0]
    assert (frame.width, frame.height) == (162, 98)
    assert np.abs(frame.rgb((0, 0, 161, 97), (161, 97)).astype(int) - scene(5, (161, 97))).mean() < 3


def test_a_size_that_changes_is_fitted(tmp_path):
    parts = [
        write_video(tmp_path / "a.ts", scenes(6, size), sound=0.25).read_bytes()
        for size in [(160, 96), (192, 192)]
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    rewrite(tmp_path / "a.ts", tmp_path / "b.mp4", lambda canvas: None)
    frames = read(tmp_path / "b.mp4")
    assert len(frames) == 12
    assert np.abs(frames[-1].rgb((32, 0, 128, 96), (96, 96)).astype(int) - scene(5, (96, 96))).mean() < 4
    assert frames[-1].rgb((0, 0, 28, 96), (4, 4)).max() < 5
    assert sound_of(tmp_path / "b.mp4")[2] > 0.45


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def fail(canvas):
        if canvas.frame.time > 1:
            raise KeyboardInterrupt

    source, target = write_video(tmp_path / "a.mkv", scenes(48)), tmp_path / "b.mp4"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        rewrite(source, target, fail, threads=2, overwrite=True)
    source.write_bytes(source.read_bytes()[:-900])
    with pytest.raises(MediaError, match="cut off"):
        rewrite(source, target, paint, overwrite=True)
    assert target.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [source, target]


@pytest.mark.parametrize(
    ("target", "message"), [("a.mp4", "also an input"), ("b.txt", r"ends in one of \.mp4")]
)
def test_targets_that_are_refused(tmp_path, target, message):
    source = write_video(tmp_path / "a.mp4", scenes(2))
    with pytest.raises(UsageError, match=message):
        rewrite(source, tmp_path / target, paint)
    assert len(read(source)) == 2


def test_a_stream_is_refused_without_its_password(tmp_path):
    with pytest.raises(UsageError, match=r"ada:\*\*\*@camera.invalid: only a video file"):
        rewrite("rtsp://ada:hunter2@camera.invalid", tmp_path / "b.mp4", paint)
