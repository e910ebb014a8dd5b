"""A user's decisions: what they change, that they outrank the model everywhere, and how they are undone."""

import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vfr
from support.archives import add_made_up, left_of, pieces
from support.galleries import snapshot
from support.portraits import COLLINS, HOPPER, scene, write_photo
from support.processes import command, objects


def who(archive):
    return [(one.name, one.appearances) for one in archive.people()]


def entry(archive, file, name):
    (found,) = (one for one in archive.entries(archive.search(name)) if Path(one.source).name == file)
    return found


def names(gallery, source, **settings):
    return [one.name for one in vfr.identify(gallery, source, **settings)]


def test_from_nobody_to_names(gallery, footage):
    with vfr.Archive(gallery) as archive:
        assert (archive.people(), archive.groups(), archive.likely_merges(), archive.search()) == (
            [],
            [],
            [],
            [],
        )
        archive.scan(footage)
        first, second = archive.groups()
        assert [(one.appearances, one.files, round(one.screen_time)) for one in (first, second)] == [
            (3, 3, 5),
            (2, 2, 3),
        ]
        assert not gallery.exists()
        archive.name_groups([first.group], f"  {HOPPER} ")
        assert (who(archive), archive.groups()) == ([(HOPPER, 3)], [second])
        archive.name_groups([second.group], "grace  HOPPER")
        assert who(archive) == [(HOPPER, 5)]
    assert {one.group for one in vfr.cluster(index=gallery.with_suffix(".index"))} == {first.group}


def test_searches(archive, people):
    def where(ids):
        return [(Path(one.source).name, one.name) for one in archive.entries(ids)]

    assert where(archive.search(COLLINS)) == [("panel.mp4", COLLINS), ("talk.mp4", COLLINS)]
    assert sorted(where(archive.search(HOPPER, COLLINS))) == [("panel.mp4", COLLINS), ("panel.mp4", HOPPER)]
    assert sorted(archive.search(face=people / COLLINS / "1.jpg")) == sorted(archive.search(COLLINS))
    (talk,) = archive.files("TALK")
    assert where(archive.search(file=talk)) == [("talk.mp4", HOPPER), ("talk.mp4", COLLINS)]
    for mistake in (
        lambda: archive.search("Ada"),
        lambda: archive.search(group=9),
        lambda: archive.entries([7, 2**70]),
    ):
        with pytest.raises(vfr.NotFoundError):
            mistake()


def test_a_decision_against_the_model_holds_in_every_search_and_output(
    archive, gallery, index, footage, tmp_path
):
    # Nothing but a decision would give Hopper's face Collins's name.
    archive.name([entry(archive, "panel.mp4", HOPPER).id], COLLINS)
    panel = shutil.copy(footage / "panel.mp4", tmp_path / "a copy.mp4")
    for one in archive.gallery.exemplars(COLLINS)[-1:]:
        archive.drop(one.id)
    for settings_ in ({}, {"index": index}, {"index": tmp_path / "new"}, {"start": 0.5, "end": 1.5}):
        assert names(gallery, panel, **settings_) == [COLLINS, COLLINS]
        assert names(gallery, panel, only=COLLINS, **settings_) == [COLLINS, COLLINS]
        assert not names(gallery, panel, only=HOPPER, **settings_)
    assert [(one.name, one.confidence, one.boxes) for one in vfr.cluster(panel, gallery)] == [
        (COLLINS, 1, ())
    ] * 2
    assert command("identify", gallery, panel).stdout.count("(your decision)") == 2
    assert all(one["by_user"] for one in objects(command("identify", gallery, "--index", index, "--json")))

    archive.close()
    vfr.Gallery(gallery).convert("exemplar")
    assert names(gallery, panel) == [COLLINS, COLLINS]


def test_a_rejected_face_loses_the_name_and_its_exemplar(archive, gallery, index, footage):
    archive.merge(HOPPER, people=[COLLINS])
    wrong = archive.search(HOPPER, doubtful_first=True)[:2]
    assert {one.source for one in archive.appearances(wrong)} == {
        str(footage / "panel.mp4"),
        str(footage / "talk.mp4"),
    }
    archive.reject(wrong, HOPPER)
    assert archive.gallery.people() == [vfr.Person(HOPPER, exemplars=3, sources=3, refusals=2)]
    assert [one.appearances for one in archive.groups()] == [2]
    assert not archive.likely_merges() and not archive.suggestions()
    assert names(gallery, footage / "talk.mp4") == [HOPPER, None]
    assert sorted(one.group for one in vfr.cluster(index=index)) == [1, 1, 1, 3, 3]


def test_the_later_of_two_decisions_wins(archive, gallery, footage):
    talk, face = footage / "talk.mp4", entry(archive, "talk.mp4", HOPPER).id
    archive.reject([face], HOPPER)
    assert names(gallery, talk) == [None, COLLINS]
    archive.name([face], HOPPER)
    assert names(gallery, talk) == [HOPPER, COLLINS] and not archive.gallery.people()[1].refusals
    command("gallery", "refuse", gallery, HOPPER, talk, "--at", "1")
    assert names(gallery, talk) == [None, COLLINS]
    archive.reject([face], HOPPER)
    command("enroll", gallery, talk, "--at", "1", "--name", HOPPER)
    assert names(gallery, talk) == [HOPPER, COLLINS]


def test_enrolling_one_face_leaves_the_label_of_the_one_beside_it(archive, gallery, footage):
    archive.gallery.enroll_moment("Ada", footage / "panel.mp4", 1, face=2)
    found = sorted(vfr.identify(gallery, footage / "panel.mp4", boxes=True), key=lambda one: one.boxes[0][1])
    assert [one.by_user for one in found] == [True, False]


def test_reassigning_all_of_a_person_takes_them_from_the_gallery(archive):
    archive.name(archive.search(COLLINS), "Ada")
    assert who(archive) == [(HOPPER, 3), ("Ada", 2)]
    archive.undo()
    assert who(archive) == [(HOPPER, 3), (COLLINS, 2)]


def test_a_hidden_group_stays_hidden_as_it_grows(gallery, index, footage, both):
    with vfr.Archive(gallery, index) as archive:
        archive.scan(footage)
        archive.hide([2])
    write_photo(footage / "new.jpg", scene((COLLINS, 300, 170, 140)))
    with vfr.Archive(gallery, index) as archive:
        archive.scan(footage)
        assert [(one.group, one.appearances) for one in archive.groups(hidden=True)] == [(2, 3)]
        assert [one.group for one in archive.groups()] == [1] and len(archive.search()) == 3
        assert [one.group for one in vfr.cluster(footage, index=index)] == [1, 1, 1]
        archive.name_groups([1], HOPPER)
        assert names(gallery, None, index=index) == [HOPPER] * 3
        # Someone who is sought is still found.
        assert names(both, None, index=index).count(COLLINS) == 3
        archive.hide([2], False)
        assert len(vfr.cluster(index=index)) == 6


def test_a_split_is_not_offered_as_a_merge_and_lasts(gallery, index, footage):
    with vfr.Archive(gallery, index) as archive:
        archive.scan(footage)
        archive.split(archive.search(group=1)[:1])
        assert not archive.likely_merges()
        archive.split(archive.search(group=1)[:1])
        ((one, other),) = archive.likely_merges()
        assert {one.group, other.group} == {3, 4}
        archive.keep_apart(3, 4)
    assert not vfr.Archive(gallery, index).likely_merges()
    assert sorted(one.group for one in vfr.cluster(footage, index=index)) == [1, 2, 2, 3, 4]


def test_an_erased_person_is_in_neither_file(archive, gallery, index):
    faces = [*pieces(archive.appearances(archive.search(COLLINS))), COLLINS.encode()]
    assert left_of(faces, gallery) and left_of(faces, index)
    archive.erase(COLLINS)
    assert not left_of(faces, gallery, index)
    assert (archive.undo(), who(archive), archive.groups()) == (None, [(HOPPER, 3)], [])


def test_undo_does_not_bring_back_what_another_program_erased(archive, gallery):
    archive.merge(HOPPER, people=[COLLINS])
    command("gallery", "remove", gallery, HOPPER)
    with pytest.raises(vfr.UsageError, match="another program has changed it"):
        archive.undo()
    assert (archive.people(), archive.status().undoable) == ([], None)


def test_a_decision_that_fails_changes_nothing(archive, gallery):
    before = snapshot(gallery), archive.entries(archive.search()), archive.status().undoable
    for mistake in (
        lambda: archive.rename(HOPPER, COLLINS.upper()),
        lambda: archive.merge(HOPPER, people=[COLLINS, HOPPER]),
        lambda: archive.name(archive.search(), " "),
        lambda: archive.name([], "Ada"),
        lambda: archive.merge(groups=[1]),
        lambda: archive.hide([9]),
        lambda: archive.drop(99),
    ):
        with pytest.raises(vfr.VfrError):
            mistake()
        assert (snapshot(gallery), archive.entries(archive.search()), archive.status().undoable) == before


def test_the_background_scans_and_reports_while_the_archive_answers(gallery, footage):
    (footage / "broken.mp4").write_bytes(b"rubbish")
    with vfr.Archive(gallery, background=True) as archive:
        archive.scan(footage)
        assert archive.status().scanning
        deadline = time.monotonic() + 120
        while ((status := archive.status()).scanning or status.pending) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert (status.files, status.appearances, status.scanned, status.to_scan) == (3, 5, 4, 4)
        assert len(status.errors) == 1 and "broken.mp4" in status.errors[0]
        assert [one.appearances for one in archive.groups()] == [3, 2]


@pytest.fixture(scope="module")
def crowd(networks, tmp_path_factory):
    """An index of eight made-up people, with near misses among their faces."""
    folder = tmp_path_factory.mktemp("crowd")
    add_made_up(folder / "index", folder, range(8))
    vfr.cluster(index=folder / "index")
    return folder / "index"


def test_an_answer_settles_the_faces_that_are_like_it(crowd, gallery, index):
    with vfr.Archive(gallery, shutil.copy(crowd, index)) as archive:
        truth = {
            id: f"p{one.track % 8}"
            for id, one in zip(archive.search(), archive.appearances(archive.search()), strict=True)
        }
        # Each is known from one noisy face only.
        for name in set(truth.values()):
            archive.name([next(id for id in truth if truth[id] == name)], name)
        waiting = archive.suggestions()
        while suggestions := archive.entries(archive.suggestions()[:1]):
            (one,) = suggestions
            (archive.name if one.candidate == truth[one.id] else archive.reject)([one.id], one.candidate)
        by_model = [one for one in archive.entries(truth) if one.name and not one.by_user]
        assert len({one.id for one in by_model}.intersection(waiting)) >= 3
        assert all(one.name == truth[one.id] for one in by_model)


def decide(archive, kind, picks):
    """Make one decision about whatever the numbers in `picks` select."""

    def some(things):
        return [things[pick % len(things)] for pick in picks] if things else []

    ids, groups = some(archive.search()), [one.group for one in some(archive.groups())]
    people = [one.name for one in some(archive.people())] or ["nobody"]
    {
        "name": lambda: archive.name(ids, f"p{picks[0] % 4}"),
        "name groups": lambda: archive.name_groups(groups[:1], f"p{picks[-1] % 4}"),
        "reject": lambda: archive.reject(some(archive.search(people[0])), people[0]),
        "split": lambda: archive.split(ids),
        "merge groups": lambda: archive.merge(groups=groups),
        "merge people": lambda: archive.merge(people[0], people=people[1:2], groups=groups[2:]),
        "keep apart": lambda: archive.keep_apart(groups[0], people[0]),
        "hide": lambda: archive.hide(groups[:1]),
        "rename": lambda: archive.rename(people[0], f"q{picks[0]}"),
        "drop": lambda: archive.drop(some(archive.gallery.exemplars(people[0]))[0].id),
    }[kind]()


KINDS = (
    "name",
    "name groups",
    "reject",
    "split",
    "merge groups",
    "merge people",
    "keep apart",
    "hide",
    "rename",
    "drop",
)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(KINDS), st.lists(st.integers(0, 99), min_size=2, max_size=3)),
        min_size=3,
        max_size=8,
    )
)
def test_any_decisions_show_in_other_commands_and_are_undone_in_turn(crowd, tmp_path_factory, decisions):
    folder = tmp_path_factory.mktemp("decisions")
    gallery, index = folder / "people.vfr", shutil.copy(crowd, folder / "people.index")

    def state():
        entries = archive.entries(archive.search())
        assert entries == (fresh := vfr.Archive(gallery, index)).entries(fresh.search())
        found = vfr.cluster(None, gallery, index=index)
        assert [(one.status, one.name, one.by_user, one.group) for one in entries] == [
            (one.status, one.name, one.by_user, one.group) for one in found
        ]
        return entries, snapshot(gallery), archive.likely_merges()

    with vfr.Archive(gallery, index) as archive:
        for group in archive.groups()[:2]:
            archive.name_groups([group.group], f"p{group.group}")
        history = [state()]
        for decision in decisions:
            try:
                decide(archive, *decision)
                history.append(state())
            except vfr.UsageError, vfr.NotFoundError:
                assert state() == history[-1]
        for earlier in reversed(history[:-1]):
            assert archive.undo()
            assert state() == earlier
