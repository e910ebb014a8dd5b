"""Annotated copies of videos and photos."""

import av
import numpy as np
import pytest
from PIL import Image, ImageFont

import vfr
from support.painted import frames
from support.portraits import write_photo
from support.video import write_video
from vfr.reports import annotate


def test_every_frame_of_an_appearance_has_its_box_and_name(tmp_path, made):
    times = [0, 0.1, 0.125, 0.3, 0.5, 0.55, 0.8, 1.0]
    source = write_video(tmp_path / "a.mp4", [np.zeros((200, 320, 3), np.uint8)] * 8, times=times, sound=1)
    one = made("Ada", 0.1, 1.0, source=source, boxes=((0, (20, 40, 80, 120)), (1, (120, 40, 180, 120))))
    annotate(source, target := tmp_path / "b.mp4", [one])
    painted = frames(target)
    assert [time for time, _ in painted] == pytest.approx(times, abs=1e-3)
    assert [bool(picture.max() > 60) for _, picture in painted] == [False] + [True] * 6 + [False]
    for time, picture in painted[1:-1]:
        assert np.flatnonzero(picture[80].max(axis=1) > 60)[0] == pytest.approx(20 + 100 * time, abs=1.5)
        assert (picture[124:136].max(axis=2) > 60).sum() > 200
    with av.open(str(source)) as before, av.open(str(target)) as after:
        sounds = [[bytes(packet) for packet in file.demux(audio=0)] for file in (before, after)]
    assert sounds[0] == sounds[1] != []


def test_a_font_gives_other_scripts_their_letters(tmp_path, made, caplog):
    try:
        font = ImageFont.truetype("DejaVuSans.ttf").path
    except OSError:
        pytest.skip("needs the DejaVu fonts")
    (latin := tmp_path / "latin.otf").write_bytes(ImageFont.load_default(10).font_bytes)
    source = write_photo(tmp_path / "a.png", np.zeros((400, 400, 3), np.uint8))

    def ink(name, font):
        one = made(name, 0, 0, source=source, boxes=((0, (50, 50, 150, 150)),))
        annotate(source, tmp_path / "b.png", [one], font=font, overwrite=True)
        return np.asarray(Image.open(tmp_path / "b.png")).max(axis=2) > 128

    assert (ink("Юлия", font) != ink("Ίρις", font)).sum() > 50
    assert caplog.text == ""
    ink("Юлия", latin)
    assert "lacks letters of Юлия" in caplog.text


def test_appearances_must_fit_the_source(tmp_path, talk, made):
    for one, message in ((made("a"), "none of these"), (made("a", source=talk), "boxes=True")):
        with pytest.raises(vfr.UsageError, match=message):
            annotate(talk, tmp_path / "a.mp4", [one])
    assert list(tmp_path.iterdir()) == []
