"""The main job's checks on real people. benchmarks/protocols.py has the ones that need the whole crowd."""

import itertools
from pathlib import Path

import av
import pytest

import footage
import protocols
import strangers
import vfr
from support.video import write_video

pytestmark = pytest.mark.usefixtures("data", "networks")


def test_timelines_beat_the_every_frame_loop():
    scores = protocols.timeline("auto")
    for programme, recall_of_loop in (("interviews_720p", 0.575), ("panel_1080p", 0.606)):
        assert scores[programme]["precision"] >= 0.98
        assert scores[programme]["recall"] >= recall_of_loop


def test_video_to_video():
    scores = protocols.video_to_video("auto")
    assert (scores["wrong"], scores["of all"]) == (0, 39)
    # Three more would need a match with a clip that seems to show a namesake: Abdel_Aziz_Al-Hakim's first,
    # and Xiang_Liu 5.
    assert scores["right"] >= 16


@pytest.mark.parametrize(("method", "least"), [("neural", 15), ("exemplar", 14), ("graph", 14)])
def test_signers(method, least):
    scores = protocols.signers(method)
    assert scores["right"] >= least
    assert scores["wrong"] == 0


@pytest.mark.parametrize("method", ["neural", "exemplar", "graph"])
def test_strangers_in_the_same_room_are_not_named(data, method):
    first_clips = {folder.name: min(folder.iterdir()) for folder in sorted((data / "signers").iterdir())}
    for stranger, clip in first_clips.items():
        gallery = vfr.Gallery(method=method)
        gallery.enroll_people({name: other for name, other in first_clips.items() if name != stranger})
        assert {one.name for one in vfr.identify(gallery, clip)} == {None}


def test_every_tightly_cropped_photo_has_its_face(data):
    photos = sorted(data.glob("orl/*/[12].pgm"))
    assert [one.source for one in vfr.identify(vfr.Gallery(), photos)] == list(map(str, photos))


def test_people_who_take_turns_in_one_place_are_told_apart(data, tmp_path):
    """Only the face and the clothes change at these cuts."""
    takes = {folder.name: sorted(folder.iterdir()) for folder in sorted((data / "signers").iterdir())}
    turns = list(itertools.permutations("abde", 2))
    order = [f"signer_{letter}" for turn in turns for letter in turn]
    order = [name for name, _ in itertools.groupby(order)]
    frames = {}
    for name in set(order):
        with av.open(str(takes[name][1])) as container:
            frames[name] = [
                frame.to_ndarray(format="rgb24") for frame in itertools.islice(container.decode(video=0), 24)
            ]
    video = write_video(tmp_path / "turns.mp4", (frame for name in order for frame in frames[name]))
    gallery = vfr.Gallery()
    gallery.enroll_people({name: takes[name][0] for name in ("signer_a", "signer_b")})

    everything = vfr.cluster(video, gallery, boxes=True)
    # The skull print, at chest height, passes for a face now and then.
    found = [one for one in everything if one.boxes[0][1][1] < 120]
    assert all(one.name is None for one in everything if one not in found)
    assert [one.name for one in found] == [name if name in gallery else None for name in order]
    assert [one.start for one in found] == pytest.approx(range(len(order)), abs=0.1)
    assert (
        len({(name, one.group) for name, one in zip(order, found, strict=True)})
        == len({one.group for one in found})
        == 4
    )


def test_people_in_one_room_are_grouped_apart_and_a_lone_one_lends_no_name(data, tmp_path):
    found = vfr.cluster(data / "signers", index=tmp_path / "index")
    groups = {(Path(one.source).parent.name, one.group) for one in found if one.end - one.start > 1}
    assert len(groups) == len(dict(groups)) == len({group for _, group in groups}) == 5
    for folder in (data / "signers").iterdir():
        gallery = vfr.Gallery()
        gallery.enroll("one", min(folder.iterdir()))
        named = vfr.identify(gallery, data / "signers", index=tmp_path / "index", only="one")
        assert {one.source for one in named} == set(map(str, folder.iterdir()))


def test_footage_has_its_boxes_and_no_ghost(data):
    counts = footage.boxes({"vfr": footage.by_vfr})["vfr"]
    assert (counts["found"][0] >= 99, counts["ghosts"][0]) == (True, 0)
    assert footage.shot() == {"whole": (2, 2)}
    assert vfr.cluster(data / "footage" / "guitar.mp4") == []


def test_profiles_are_found_and_named():
    counts = strangers.profiles()
    assert counts["found"][0] >= 396
    assert counts["right"][0] >= 260
    assert counts["wrong"][0] <= 4


def test_the_cases_of_hard_footage(data):
    gallery = protocols.photo_gallery()

    def found(file):
        return list(vfr.identify(gallery, data / file))

    assert [one.name for one in found("cases/dark_15.mp4")] == ["Wolfgang_Clement", "Yossi_Beilin"]
    assert [one.candidates[0].name for one in found("cases/dark_08.mp4")] == [
        "Wolfgang_Clement",
        "Yossi_Beilin",
    ]
    (wiped,) = (one for one in found("cases/wipe.mp4") if one.name)
    assert 4.7 <= wiped.end <= 5.3
    assert [(one.start, one.end) for one in found("clips/Zhu_Rongji/0.mp4")] == [(0, 10)]
    on_the_wall = {one.name: one.still for one in found("cases/portrait_on_the_wall.mp4")}
    assert on_the_wall == {"Yossi_Beilin": True, "Wolfgang_Clement": False}
    # He sits almost motionless.
    assert [one.still for one in found("clips/Yossi_Beilin/2.mp4")] == [False]
