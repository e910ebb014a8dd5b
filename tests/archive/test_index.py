"""Listing an index, pruning it, and making it forget."""

import os
import shutil
from pathlib import Path

import pytest

import vfr
from support.archives import add_made_up, left_of, pieces
from support.galleries import sql
from support.portraits import COLLINS, HOPPER, scene, write_photo
from support.processes import command, objects, refusal


def states(index):
    return {Path(one.path).name: one.state for one in vfr.Index(index).files()}


def test_the_list_has_each_file_once(footage, index):
    shutil.copy(footage / "talk.mp4", footage / "z\x1b[2J.mp4")
    vfr.cluster(footage, index=index)
    (footage / "talk.mp4").unlink()
    (footage / "photo.jpg").unlink()
    done = command("index", "list", index)
    assert done.stdout.splitlines()[1:] == [
        f"online   2            {footage}/panel.mp4",
        f"gone     1            {footage}/photo.jpg",
        f"online   2            {footage}/z\\x1b[2J.mp4 (also at 1 other path)",
    ]
    assert done.stderr == "3 files, 5 appearances\n"
    assert [one["copies"] for one in objects(command("index", "list", index, "--json"))][2] == [
        f"{footage}/talk.mp4"
    ]


def test_a_deleted_file_is_pruned_with_its_faces(footage, index):
    found = vfr.cluster(footage, index=index)
    faces = pieces(one for one in found if one.source.endswith("talk.mp4"))
    (footage / "talk.mp4").unlink()
    assert command("index", "prune", index, "--dry-run").stdout == f"{footage}/talk.mp4\n"
    assert left_of(faces, index)
    assert command("index", "prune", index).stderr == "pruned 1 file\n"
    assert not left_of(faces, index) and b"talk.mp4" not in index.read_bytes()
    assert vfr.cluster(index=index) == [one for one in found if not one.source.endswith("talk.mp4")]


@pytest.mark.parametrize(
    "left", ["nothing", "an empty mount point", "the same folder, empty", "another disk"]
)
def test_a_disk_that_is_away_is_not_pruned(footage, index, tmp_path, left):
    found, away = vfr.cluster(footage, index=index), tmp_path / "away"
    if left == "the same folder, empty":
        shutil.copytree(footage, away)
        for file in footage.iterdir():
            file.unlink()
        (footage / ".DS_Store").touch()
    else:
        footage.rename(away)
    if left in ("an empty mount point", "another disk"):
        footage.mkdir()
    if left == "another disk":
        # A camera gives the same names on every card.
        found += vfr.cluster(write_photo(footage / "photo.jpg", scene((COLLINS, 300, 170, 140))), index=index)
    done = command("index", "prune", index)
    assert done.stderr.startswith("pruned 0 files\nkept 3 files whose folder is missing")
    assert sorted(map(repr, vfr.cluster(index=index))) == sorted(map(repr, found))


def test_a_file_is_pruned_after_its_disk_was_mounted_again(footage, index, tmp_path):
    vfr.cluster(footage, index=index)
    # Its folder is then another device's, which only the files that are still there give away.
    shutil.copytree(footage.rename(tmp_path / "before"), footage)
    (footage / "talk.mp4").unlink()
    assert vfr.Index(index).prune() == [f"{footage}/talk.mp4"]


def test_a_moved_folder_leaves_no_entry_behind(footage, index, tmp_path):
    vfr.cluster(footage, index=index)
    vfr.cluster(moved := footage.rename(tmp_path / "moved"), index=index)
    assert [(Path(one.path).parent, one.copies) for one in vfr.Index(index).files()] == [(moved, ())] * 3


def test_a_copy_on_a_disk_that_is_away_keeps_a_deleted_file(footage, index, tmp_path):
    vfr.cluster([footage, shutil.copytree(footage, tmp_path / "backup")], index=index)
    shutil.rmtree(tmp_path / "backup")
    (footage / "talk.mp4").unlink()
    vfr.Index(index).prune()
    assert states(index) == {"panel.mp4": "online", "photo.jpg": "online", "talk.mp4": "offline"}


@pytest.mark.parametrize("given", ["its path", "a copy", "its folder, deleted"])
def test_a_forgotten_file_leaves_nothing(footage, index, tmp_path, given):
    (footage / "day").mkdir()
    talk = (footage / "talk.mp4").rename(footage / "day" / "talk.mp4")
    (footage / "panel.mp4").rename(footage / "day.mp4")
    found = vfr.cluster(footage, index=index) + vfr.cluster(talk, start=1, index=index)
    source = {"its path": talk, "a copy": shutil.copy(talk, tmp_path)}.get(given, talk.parent)
    if source == talk.parent:
        shutil.rmtree(source)
    assert command("index", "forget", index, source).stderr == "forgot 1 file\n"
    assert not left_of(pieces(one for one in found if one.source == str(talk)), index)
    assert list(states(index)) == ["day.mp4", "photo.jpg"]


def test_a_forgotten_person_leaves_nothing_and_does_not_come_back(archive, gallery, index, footage):
    # Her faces are also in a scan of a part, and in that of a file which has since changed.
    found = vfr.cluster(footage, gallery, index=index) + vfr.cluster(
        footage / "talk.mp4", gallery, start=3.2, index=index
    )
    (footage / "panel.mp4").write_bytes((footage / "panel.mp4").read_bytes() + bytes(8))
    before = list(vfr.identify(gallery, footage, index=index))
    archive.status()  # This groups the new scan's faces.
    ((totals,),) = sql(index, "SELECT totals FROM group_totals WHERE label = 2")
    templates = [rows[8:40] for (rows,) in sql(index, "SELECT rows FROM profiles")]
    faces = [*pieces(one for one in found if one.name == COLLINS), totals[16:48]]
    assert left_of(faces, index) > 2 and left_of(templates, index) == len(templates)

    done = command("index", "forget", index, "--name", COLLINS, "--gallery", gallery)
    assert done.stderr == f"forgot 3 appearances of {COLLINS}\n"
    assert not left_of(faces, index) and left_of(templates, index) < len(templates)
    kept = [one for one in before if one.name == HOPPER]
    assert list(vfr.identify(gallery, footage, index=index)) == kept
    assert list(vfr.identify(gallery, footage, index=index, only=[HOPPER, COLLINS])) == kept
    assert [(one.name, one.appearances) for one in archive.people()] == [(HOPPER, 3), (COLLINS, 0)]


def test_a_forgotten_groups_number_is_not_given_again(footage, index, tmp_path):
    faces = pieces(one for one in vfr.cluster(footage, index=index) if one.group == 2)
    assert command("index", "forget", index, "--group", "2").stderr == "forgot 2 appearances\n"
    assert not left_of(faces, index)
    photo = write_photo(tmp_path / "new.jpg", scene((COLLINS, 300, 170, 140)))
    assert [one.group for one in vfr.cluster(photo, index=index)] == [3]


def test_a_mistaken_forget_erases_nothing(archive, gallery, index, footage):
    before = vfr.cluster(index=index)
    for arguments, cause in (
        ((footage / "talk.mp4", footage / "tal"), "does not hold"),
        (("",), "does not hold"),
        (("--group", "1", "--group", "9"), "no group 9"),
        (("--name", HOPPER, "--name", "Ada", "--gallery", gallery), "nobody is called 'Ada'"),
        (("--name", HOPPER, "--gallery", "missing.vfr"), "no such gallery"),
    ):
        assert cause in refusal(command("index", "forget", index, *arguments, cwd=footage))
    for arguments in ((), ("--name", HOPPER), (footage, "--group", "1")):
        assert command("index", "forget", index, *arguments).returncode == 2
    assert vfr.cluster(index=index) == before
    assert "no such index" in refusal(command("index", "list", footage / "none"))


def test_new_files_join_the_groups_without_the_old_faces_being_read(networks, index, tmp_path):
    add_made_up(index, tmp_path, range(12))
    first = vfr.cluster(index=index)
    add_made_up(index, tmp_path, [12])
    # Reading any of them would now fail.
    sql(index, "UPDATE profiles SET rows = x'00' WHERE video <= 12")
    sql(index, "UPDATE traces SET vectors = x'00' WHERE video <= 12")
    person_of = {one.group: one.track % 8 for one in first}
    joined = [one for one in vfr.cluster(tmp_path / "12.mp4", index=index) if one.group in person_of]
    assert len(joined) > 6 and all(person_of[one.group] == one.track % 8 for one in joined)


def test_a_path_that_is_not_valid_text(footage, index):
    odd = os.fsdecode(os.fsencode(footage) + b"/caf\xe9.mp4")
    (footage / "talk.mp4").rename(odd)
    vfr.cluster(footage, index=index)
    assert vfr.Index(index).forget(odd) == [odd]
