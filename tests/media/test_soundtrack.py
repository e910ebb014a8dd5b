"""Sound is kept, and stays in step, whatever it was and wherever it goes."""

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.video import scenes, tone, write_video
from vfr.media.writer import rewrite


def copy_of(source, target, **span):
    rewrite(source, target, lambda canvas: None, **span)
    return target


def heard(path):
    """When the sound is loud, in seconds after the first picture, to a player that ignores gaps in it."""
    with av.open(path) as container:
        parts = list(container.decode(audio=0))
        picture = container.streams.video[0]
        start = parts[0].time - float(picture.start_time * picture.time_base)
    resampler = av.AudioResampler("fltp", "mono")
    samples = np.concatenate([resampler.resample(part)[0].to_ndarray()[0] for part in parts])
    loud = start + np.flatnonzero(np.abs(samples) > 0.2) / parts[0].sample_rate
    return loud[0], loud[-1]


def beep(origin=0, rate=48_000):
    """Three seconds of sound, which is loud from 1.5 to 2."""
    return [tone(1.5, origin, rate, 0), tone(0.5, origin + 1.5, rate), tone(1, origin + 2, rate, 0)]


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "ts", "webm"])
@pytest.mark.parametrize("sound_first", [False, True])
@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.mp4", "aac", 44_100),
        ("a.mkv", "libmp3lame", 8000),
        ("a.mov", "pcm_alaw", 8000),
        ("a.ts", "mp2", 48_000),
        ("a.wmv", "wmav2", 32_000),
    ],
)
def test_any_sound_goes_into_any_container(tmp_path, name, codec, rate, sound_first, suffix):
    source = write_video(
        tmp_path / name,
        scenes(30, (32, 32)),
        codec="wmv2" if name == "a.wmv" else "libx264",
        times=7 + np.arange(30) / 10,
        sound=beep(7, rate),
        sound_codec=codec,
        sound_rate=rate,
        sound_first=sound_first,
    )
    assert heard(copy_of(source, tmp_path / f"b.{suffix}")) == pytest.approx(heard(source), abs=0.01)


@settings(max_examples=15)
@given(st.floats(-0.4, 0.8), st.floats(0, 1.4), st.sampled_from(["mp4", "mkv"]))
def test_sound_stays_in_step_after_a_gap_or_an_overlap(tmp_path_factory, step, start, suffix):
    folder = tmp_path_factory.mktemp("gaps")
    # The first piece ends `step` before the second begins.
    sound = [tone(0.9 - step, 0, volume=0), tone(0.6, 0.9, volume=0), tone(0.5, 1.5), tone(1, 2, volume=0)]
    source = write_video(
        folder / "a.nut", scenes(30, (32, 32)), rate=10, sound=sound, sound_codec="pcm_s16le"
    )
    start = round(start, 1)
    written = copy_of(source, folder / f"b.{suffix}", start=start)
    assert heard(written) == pytest.approx((1.5 - start, 2 - start), abs=0.045)


def test_a_real_wmv_whose_packets_overlap(data, tmp_path):
    written = copy_of(data / "cases/overlapping_sound.wmv", tmp_path / "a.mp4")
    with av.open(written) as container:
        seconds = sum(part.samples / part.sample_rate for part in container.decode(audio=0))
    # By its timestamps, the source's last sound ends at 5.6 s.
    assert seconds == pytest.approx(5.6, abs=0.05)
