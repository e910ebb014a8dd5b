"""The main job's checks on real people. benchmarks/protocols.py has the ones that need the whole crowd."""

import itertools
from pathlib import Path

import av
import pytest

import protocols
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
