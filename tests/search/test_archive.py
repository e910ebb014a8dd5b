"""Scan once, group, name, and search again."""

import os
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vfr
from support.portraits import COLLINS, HOPPER, backdrop, scene, write_clip, write_photo
from support.processes import command, objects, refusal


@pytest.fixture
def footage(networks, tmp_path):
    folder = tmp_path / "footage"
    folder.mkdir()
    write_clip(folder / "a.mp4", lambda time: scene((HOPPER if time < 1.5 else COLLINS, 320, 180, 120)), 2)
    write_clip(folder / "b.mp4", lambda _: scene((HOPPER, 170, 180, 100, 9), (COLLINS, 470, 180, 80, -9)), 1)
    write_clip(folder / "c.mp4", lambda _: backdrop(), 0.5)
    return folder


def decoded(search, *arguments, **settings):
    """A search's results, and the names of the videos that it read."""
    read = set()

    def progress(source, share, _):
        read.update([os.path.basename(source)] * (share < 1))  # noqa: PTH119

    return list(search(*arguments, progress=progress, **settings)), sorted(read)


def test_an_indexed_video_is_not_read_again(both, footage, tmp_path):
    index = tmp_path / "index"
    first, read = decoded(vfr.identify, both, footage, index=index)
    assert sorted(one.name for one in first) == [COLLINS, COLLINS, HOPPER, HOPPER]
    assert read == ["a.mp4", "b.mp4", "c.mp4"]
    again, read = decoded(vfr.identify, both, footage, index=index)
    assert (again, read) == (first, [])
    assert [one.thumbnail for one in again] == [one.thumbnail for one in first]
    assert list(vfr.identify(both, footage, index=index, only=COLLINS)) == [
        o for o in first if o.name == COLLINS
    ]
    with_boxes, read = decoded(vfr.identify, both, footage, index=index, boxes=True)
    assert all(one.boxes for one in with_boxes) and not read


def test_moved_renamed_copied_and_touched_files_are_not_read_again(both, footage, tmp_path):
    index = tmp_path / "index"
    first = vfr.cluster(footage, both, index=index)
    moved = footage.rename(tmp_path / "moved")
    # The two trade their names.
    for old, new in ("at", "ba", "tb"):
        (moved / f"{old}.mp4").rename(moved / f"{new}.mp4")
    shutil.copy(moved / "a.mp4", moved / "d.mp4")
    os.utime(moved / "c.mp4", (0, 0))
    again, read = decoded(vfr.cluster, moved, both, index=index)
    assert not read

    def of(found, name):
        return [replace(one, source="") for one in found if one.source.endswith(name)]

    assert [of(again, f"{name}.mp4") for name in "abd"] == [of(first, f"{name}.mp4") for name in "bab"]


def test_of_two_new_copies_one_is_read(both, footage, tmp_path):
    shutil.copy(footage / "a.mp4", footage / "d.mp4")
    found, read = decoded(vfr.cluster, footage, both, index=tmp_path / "index")
    assert read == ["a.mp4", "b.mp4", "c.mp4"]
    assert [(one.name, one.group) for one in found[-2:]] == [(one.name, one.group) for one in found[:2]]


@pytest.mark.parametrize("in_place", [True, False])
def test_a_file_of_the_same_size_and_date_is_not_mistaken(both, tmp_path, in_place):
    photo, other = (
        write_photo(tmp_path / f"{who}.bmp", scene((who, 160, 120, 100), size=(320, 240)))
        for who in (HOPPER, COLLINS)
    )
    status = photo.stat()
    assert status.st_size == other.stat().st_size
    assert [one.name for one in vfr.identify(both, photo, index=tmp_path / "index")] == [HOPPER]
    photo.write_bytes(other.read_bytes()) if in_place else other.replace(photo)
    os.utime(photo, ns=(status.st_atime_ns, status.st_mtime_ns))
    for source in (photo, None):
        assert [one.name for one in vfr.identify(both, source, index=tmp_path / "index")] == [COLLINS]


def test_without_a_source_all_of_an_index_is_searched_while_its_disk_is_away(people, footage, tmp_path):
    lines = ("identify", people), ("find", people / HOPPER / "1.jpg"), ("cluster",)
    before = [objects(command(*line, footage, "--index", tmp_path / "index", "--json")) for line in lines]
    assert list(map(len, before)) == [4, 2, 4]
    # A part of a video that is there whole adds nothing.
    vfr.cluster(footage / "a.mp4", end=1, index=tmp_path / "index")
    footage.rename(tmp_path / "away")
    assert [objects(command(*line, "--index", tmp_path / "index", "--json")) for line in lines] == before
    command("identify", people, "--index", "index", "-o", "a.csv", "--report", "a.html", cwd=tmp_path)
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 5


def test_a_search_of_nothing_is_refused(both, people, footage, tmp_path):
    assert "give --index" in command("identify", people).stderr
    assert "no such index" in refusal(command("cluster", "--index", tmp_path / "index"))
    with pytest.raises(vfr.GalleryError, match="no such index"):
        vfr.identify(both, index=tmp_path / "index")
    assert not (tmp_path / "index").exists()
    with pytest.raises(vfr.UsageError, match="give a source"):
        vfr.cluster()
    vfr.cluster(footage, index=tmp_path / "index")
    with pytest.raises(vfr.UsageError, match="needs a source"):
        vfr.identify(both, index=tmp_path / "index", start=1)
    assert not list(vfr.identify(both, [], index=tmp_path / "index"))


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
    shutil.rmtree(footage)
    gallery = vfr.Gallery(tmp_path / "g.vfr")
    assert len(gallery.enroll_group("a", index, 2).added) == 2
    assert not gallery.enroll_group("a", index, 2).added
    assert {(one.group, one.name) for one in vfr.cluster(None, gallery, index=index)} == {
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
    resumed, read = decoded(vfr.identify, both, footage, checkpoint=checkpoint)
    assert (resumed, read) == (whole, ["c.mp4"])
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
    assert len(decoded(vfr.identify, both, footage, checkpoint=tmp_path / "checkpoint")[1]) == 3
    assert "starting afresh" in caplog.text


def test_a_folder_of_people_resumes_its_own_checkpoint(people, footage, tmp_path):
    interrupt(people, footage, tmp_path / "checkpoint")
    found, read = decoded(vfr.identify, people, footage / "a.mp4", checkpoint=tmp_path / "checkpoint")
    assert found and not read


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
    list(vfr.identify(both, [footage, more], index=index, boxes=True))
    check()
    # A changed file is read again.
    for path in (*footage.iterdir(), more):
        path.write_bytes(path.read_bytes() + bytes(8))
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
