"""Scan once, group, name, and search again."""

import os

import pytest

import vfr
from support.portraits import COLLINS, HOPPER, backdrop, scene, write_clip


@pytest.fixture
def footage(networks, tmp_path):
    folder = tmp_path / "footage"
    folder.mkdir()
    write_clip(folder / "a.mp4", lambda time: scene((HOPPER if time < 1.5 else COLLINS, 320, 180, 120)), 2)
    write_clip(folder / "b.mp4", lambda _: scene((HOPPER, 170, 180, 100, 9), (COLLINS, 470, 180, 80, -9)), 1)
    write_clip(folder / "c.mp4", lambda _: backdrop(), 0.5)
    return folder


def spoil(folder):
    """Make the videos unreadable without changing their size or their date."""
    for path in folder.iterdir():
        status = path.stat()
        path.write_bytes(bytes(status.st_size))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_an_indexed_video_is_not_read_again(both, footage, tmp_path):
    index = tmp_path / "index"
    first = list(vfr.identify(both, footage, index=index))
    assert sorted(one.name for one in first) == [COLLINS, COLLINS, HOPPER, HOPPER]
    spoil(footage)
    again = list(vfr.identify(both, footage, index=index))
    assert again == first
    assert [one.thumbnail for one in again] == [one.thumbnail for one in first]
    assert list(vfr.identify(both, footage, index=index, only=COLLINS)) == [
        o for o in first if o.name == COLLINS
    ]


def test_a_changed_video_is_read_again(both, footage, tmp_path):
    index = tmp_path / "index"
    assert list(vfr.identify(both, footage / "c.mp4", index=index)) == []
    write_clip(footage / "c.mp4", lambda _: scene((HOPPER, 320, 180, 100)), 0.5)
    assert [one.name for one in vfr.identify(both, footage / "c.mp4", index=index)] == [HOPPER]


def test_a_damaged_video_fails_every_time(both, footage, tmp_path):
    (footage / "c.mp4").write_bytes(b"rubbish")
    for _ in range(2):
        with pytest.raises(vfr.MediaError, match=r"c\.mp4"):
            list(vfr.identify(both, footage, index=tmp_path / "index"))


def test_groups_can_be_named_without_the_videos(footage, tmp_path):
    index = tmp_path / "index"
    found = vfr.cluster(footage, index=index, boxes=True)
    assert sorted((one.group, one.start, one.end) for one in found) == [
        (1, 0, 1),
        (1, 0, pytest.approx(1.5, abs=0.1)),
        (2, 0, 1),
        (2, pytest.approx(1.5, abs=0.1), 2),
    ]
    spoil(footage)
    gallery = vfr.Gallery(tmp_path / "g.vfr")
    assert len(gallery.enroll_group("a", index, 2).added) == 2
    assert not gallery.enroll_group("a", index, 2).added
    assert {(one.group, one.name) for one in vfr.cluster(footage, gallery, index=index)} == {
        (1, None),
        (2, "a"),
    }
    with pytest.raises(vfr.NotFoundError, match="no group 3"):
        gallery.enroll_group("b", index, 3)


def test_faces_on_screen_together_are_different_people(networks, tmp_path):
    clip = write_clip(
        tmp_path / "a.mp4", lambda _: scene((HOPPER, 170, 180, 100), (HOPPER, 470, 180, 100)), 1
    )
    assert sorted(one.group for one in vfr.cluster(clip)) == [1, 2]


def test_an_index_of_another_method_or_a_gallery_is_refused(footage, people, tmp_path):
    vfr.cluster(footage / "c.mp4", index=tmp_path / "index")
    with vfr.Gallery(tmp_path / "g.vfr", method="exemplar") as weak:
        weak.enroll_people(people)
    with pytest.raises(vfr.GalleryError, match="another method"):
        vfr.identify(weak, footage, index=tmp_path / "index")
    with pytest.raises(vfr.GalleryError, match="not a vfr index"):
        vfr.identify(weak, footage, index=tmp_path / "g.vfr")


def test_an_interrupted_run_goes_on_from_its_checkpoint(both, footage, tmp_path):
    whole, checkpoint = list(vfr.identify(both, footage)), tmp_path / "checkpoint"
    run = vfr.identify(both, footage, checkpoint=checkpoint)
    while next(run).source.endswith("a.mp4"):
        pass
    run.close()
    status = (footage / "c.mp4").stat(), (footage / "c.mp4").read_bytes()
    spoil(footage)
    (footage / "c.mp4").write_bytes(status[1])
    assert list(vfr.identify(both, footage, checkpoint=checkpoint)) == whole
    assert not checkpoint.exists()


def test_nothing_to_group(networks, footage):
    assert vfr.cluster(footage / "c.mp4") == []
