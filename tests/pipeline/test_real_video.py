"""The main job's checks on real people. benchmarks/protocols.py has the ones that need the whole crowd."""

import pytest

import protocols
import vfr

pytestmark = pytest.mark.usefixtures("data", "networks")


def test_timelines_beat_the_every_frame_loop():
    scores = protocols.timeline("auto")
    for programme, recall_of_loop in (("interviews_720p", 0.575), ("panel_1080p", 0.606)):
        assert scores[programme]["precision"] >= 0.98
        assert scores[programme]["recall"] >= recall_of_loop


def test_video_to_video():
    scores = protocols.video_to_video("auto")
    assert (scores["wrong"], scores["of all"]) == (0, 39)
    assert scores["right"] >= 19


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
