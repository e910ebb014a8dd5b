"""Faces that are turned, dark, hidden or only pictures, through the public interface."""

import csv
import json
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import vfr
from support.portraits import COLLINS, HOPPER, backdrop, portrait, scene, write_clip, write_photo
from support.processes import command, objects
from vfr import reports
from vfr.media.video import Video


def spans(found):
    return sorted((one.name, round(one.start, 1), round(one.end, 1)) for one in found)


def swaying(name, time, x=320, roll=0, size=110):
    return name, x + 12 * np.sin(4 * time), 180, size, roll + 4 * np.sin(3 * time)


@settings(max_examples=25, deadline=None)
@given(st.sampled_from([HOPPER, COLLINS]), st.integers(0, 359))
def test_a_photo_is_named_at_any_roll(both, tmp_path_factory, name, degrees):
    photo = write_photo(tmp_path_factory.mktemp("roll") / "a.png", scene((name, 300, 170, 110, degrees)))
    (one,) = vfr.identify(both, photo, boxes=True)
    x0, y0, x1, y1 = one.boxes[0][1]
    assert (one.name, one.still) == (name, False)
    assert one.candidates[0].score > 0.75
    assert ((x0 + x1) / 2, (y0 + y1) / 2) == pytest.approx((300, 170), abs=15)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_photo_is_enrolled_with_an_upright_picture(networks, tmp_path, quarters):
    pictures = []
    for turns in (0, quarters):
        gallery = vfr.Gallery()
        gallery.enroll("a", write_photo(tmp_path / "a.png", np.rot90(portrait(COLLINS), turns)))
        pictures.append(
            np.float32(Image.open(BytesIO(gallery.exemplars("a")[0].sample.jpeg)).resize((12, 12)))
        )
    assert np.corrcoef(*(picture.ravel() for picture in pictures))[0, 1] > 0.85


def test_a_track_follows_its_roll_all_the_way_round(both, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", lambda time: scene((HOPPER, 320, 180, 110, 90 * time)), 4)
    (one,) = vfr.identify(both, clip, boxes=True)
    assert spans([one]) == [(HOPPER, 0, 4)]
    assert np.diff([time for time, _ in one.boxes]).max() < 0.2


def test_someone_who_lies_down_is_found_beside_someone_upright_after_a_cut(both, tmp_path):
    def picture(time):
        faces = swaying(HOPPER, time, 160), swaying(COLLINS, time, 460, roll=90)
        return scene(*faces, background=1) if time >= 1 else backdrop()

    found = vfr.identify(both, write_clip(tmp_path / "a.mp4", picture, 3))
    assert spans(found) == [(COLLINS, 1, 3), (HOPPER, 1, 3)]


def test_a_callers_own_box_may_hold_a_turned_face(both):
    (face,) = vfr.Stream(both).update(scene((HOPPER, 320, 180, 110, 90)), 0, [(255, 130, 385, 230)])
    assert face.name == HOPPER


@pytest.mark.parametrize("lamp", [False, True])
def test_a_dark_clip_has_its_names_and_its_cut(both, tmp_path, lamp):
    def picture(time):
        dark = scene(swaying(HOPPER if time < 1.5 else COLLINS, time), background=int(time >= 1.5)) // 10
        dark[:120, :100] |= 255 * lamp
        return dark

    found = vfr.identify(both, write_clip(tmp_path / "a.mp4", picture, 3))
    assert spans(found) == [(COLLINS, 1.5, 3), (HOPPER, 0, 1.5)]


def test_a_face_that_is_hidden_for_seconds_is_one_appearance_without_a_box_meanwhile(both, tmp_path):
    def picture(time):
        frame = scene(swaying(HOPPER, time))
        if 1 <= time < 4:
            frame[100:260, 240:400] = 120
        return frame

    clip = write_clip(tmp_path / "a.mp4", picture, 5)
    found = list(vfr.identify(both, clip, boxes=True))
    assert spans(found) == [(HOPPER, 0, 5)]
    reports.annotate(clip, tmp_path / "b.mp4", found)
    with Video(tmp_path / "b.mp4") as video:
        drawn = {
            frame.time: np.abs(frame.rgb(None, (640, 360)) - np.int16(picture(frame.time))).max() > 70
            for frame in video.frames()
        }
    assert [drawn[time] for time in (0.5, 2.5, 4.5)] == [True, False, True]


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """A large portrait in the middle throughout, and a presenter who is there for less than half the time."""

    def picture(time):
        return scene((COLLINS, 320, 180, 120), *[swaying(HOPPER, time, 100, size=80)] * (2 <= time < 4))

    return write_clip(tmp_path_factory.mktemp("studio") / "studio.mp4", picture, 5)


def test_a_picture_on_the_wall_is_listed_as_still_and_has_no_screen_time(people, both, studio, tmp_path):
    files = "--index", "index", "--report", "a.html", "--output", "a.csv"
    for _ in "scanned", "from the index":
        done = command("identify", people, studio, "--json", *files, cwd=tmp_path)
        assert [(one["name"], one.get("still")) for one in objects(done)] == [(COLLINS, True), (HOPPER, None)]
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert [row["still"] for row in csv.DictReader(file)] == ["true", None]
    data = (tmp_path / "a.html").read_text("utf-8").partition('id="data"')[2].partition(">")[2]
    rows = json.loads(data.partition("</script>")[0])["people"]
    assert [(row["label"], round(row["seconds"])) for row in rows] == [(HOPPER, 2), (COLLINS, 0)]
    assert [one.group for one in vfr.cluster(studio)] == [2, 1]
    assert [
        line.endswith("(still)") for line in command("identify", people, studio).stdout.splitlines()[-2:]
    ] == [True, False]


def test_a_picture_never_wins_enrolment_over_a_person(people, studio):
    gallery = vfr.Gallery()
    gallery.enroll("presenter", studio)
    assert {one.source for one in vfr.identify(gallery, people, only="presenter")} == {
        str(people / HOPPER / "1.jpg")
    }

    gallery.enroll(COLLINS, people / COLLINS)
    with pytest.raises(vfr.EnrolmentError, match="several faces could be meant"):
        gallery.enroll(COLLINS, studio)


def test_a_poster_is_still_under_a_moving_camera_and_is_enrolled_if_alone(networks, tmp_path):
    wall = scene((HOPPER, 400, 220, 110), size=(800, 440))
    clip = write_clip(
        tmp_path / "a.mp4", lambda time: wall[round(8 * time) :, round(30 * time) :][:360, :640], 3
    )
    assert [one.still for one in vfr.cluster(clip)] == [True]
    assert vfr.Gallery().enroll("a", clip).added
