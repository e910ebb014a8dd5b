"""Scan once, group, name, and search again."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vfr
from support.portraits import COLLINS, HOPPER, backdrop, scene, write_clip, write_photo
from support.processes import command, objects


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


def test_a_face_and_its_copy_on_screen_together_are_one_person(networks, tmp_path):
    clip = write_clip(
        tmp_path / "a.mp4", lambda _: scene((HOPPER, 170, 180, 100), (HOPPER, 470, 180, 100)), 1
    )
    assert sorted(one.group for one in vfr.cluster(clip)) == [1, 1]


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


def interrupt(gallery, footage, checkpoint, **settings):
    run = vfr.identify(gallery, footage, checkpoint=checkpoint, **settings)
    while next(run).source.endswith("a.mp4"):
        pass
    run.close()


@pytest.mark.parametrize("change", ["gallery", "method", "rate"])
def test_another_runs_checkpoint_is_not_used(both, people, footage, tmp_path, caplog, change):
    earlier = vfr.Gallery(method="exemplar" if change == "method" else "neural")
    earlier.enroll_people({HOPPER: people / HOPPER} if change == "gallery" else people)
    interrupt(earlier, footage, tmp_path / "checkpoint", false_name_rate=0.2 if change == "rate" else 0.01)
    spoil(footage)
    errors = []
    assert not list(vfr.identify(both, footage, checkpoint=tmp_path / "checkpoint", on_error=errors.append))
    assert len(errors) == 3
    assert "starting afresh" in caplog.text


def test_a_folder_of_people_resumes_its_own_checkpoint(people, footage, tmp_path):
    interrupt(people, footage, tmp_path / "checkpoint")
    spoil(footage)
    assert list(vfr.identify(people, footage / "a.mp4", checkpoint=tmp_path / "checkpoint"))


def test_an_index_is_not_taken_for_a_checkpoint(both, footage, tmp_path):
    vfr.cluster(footage, index=(index := tmp_path / "index"))
    before = index.read_bytes()
    with pytest.raises(vfr.GalleryError, match="not a vfr checkpoint"):
        list(vfr.identify(both, footage, checkpoint=index))
    with pytest.raises(vfr.GalleryError, match="not a vfr checkpoint"):
        vfr.cluster(footage, checkpoint=index)
    assert index.read_bytes() == before


def enrolled_from(index, number, both, people):
    """Who a user gets by enrolling this group."""
    gallery = vfr.Gallery()
    gallery.enroll_group("someone", index, number)
    return [name for name in both if next(vfr.identify(gallery, people / name)).name]


def test_a_number_stays_with_its_person(both, people, footage, tmp_path):
    index = tmp_path / "index"

    def check(found=()):
        assert {(one.group, one.name) for one in found} <= {(1, HOPPER), (2, COLLINS)}
        assert [enrolled_from(index, number, both, people) for number in (1, 2)] == [[HOPPER], [COLLINS]]

    check(vfr.cluster(footage, both, index=index))
    # In this one Collins has by far the most screen time.
    more = write_clip(tmp_path / "d.mp4", lambda _: scene((COLLINS, 300, 170, 110, 4)), 6)
    assert [one.group for one in vfr.cluster(more, index=index)] == [2]
    check(vfr.cluster([footage, more], both, index=index))
    command("identify", people, more, "--index", index, "--report", tmp_path / "a.html")
    check()
    # Asking for boxes reads each video again, and so does a new date.
    list(vfr.identify(both, [footage, more], index=index, boxes=True))
    check()
    for path in (*footage.iterdir(), more):
        os.utime(path, (0, 0))
    check(vfr.cluster([more, footage], both, index=index))


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([HOPPER, COLLINS])), min_size=2, max_size=6))
def test_numbers_outlast_any_changes_to_the_files(networks, tmp_path_factory, changes):
    folder, numbers = tmp_path_factory.mktemp("changes"), {}
    for step, (file, who) in enumerate(changes):
        photo = write_photo(folder / f"{file}.png", scene((who, 160, 120, 100 + step), size=(320, 240)))
        (found,) = vfr.cluster(photo, index=folder / "index")
        assert found.group == numbers.setdefault(who, len(numbers) + 1)


def test_the_groups_of_a_damaged_video_can_be_enrolled(both, people, tmp_path):
    video = write_clip(tmp_path / "a.mkv", lambda time: scene((COLLINS, 300 + 9 * time, 170, 110)), 3)
    video.write_bytes(video.read_bytes()[:-900])
    for _ in range(2):
        errors = []
        assert [one.group for one in vfr.cluster(video, index=tmp_path / "i", on_error=errors.append)] == [1]
        assert len(errors) == 1
    assert enrolled_from(tmp_path / "i", 1, both, people) == [COLLINS]


def test_several_groups_are_enrolled_under_one_name(footage, tmp_path):
    vfr.cluster(footage, index=tmp_path / "index")
    line = "enroll", "g.vfr", "--index", "index", "--name", "a", "--group", "1", "--group"
    assert command(*line, "3", cwd=tmp_path).returncode == 1
    assert not (tmp_path / "g.vfr").exists()
    assert command(*line, "2", cwd=tmp_path).stdout == "a: 4 exemplars from 2 sources\n"
    assert [
        one["name"] for one in objects(command("identify", "g.vfr", footage, "--json", cwd=tmp_path))
    ] == ["a"] * 4


def test_nothing_to_group(networks, footage):
    assert vfr.cluster(footage / "c.mp4") == []
