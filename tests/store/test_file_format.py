"""Files of this format, of a later one, and of none."""

import os
import shutil
import sqlite3
from pathlib import Path

import cv2
import numpy as np
import pytest

import vfr
from support.galleries import names, snapshot, sql, write_gallery
from support.processes import command, refusal
from vfr.store.gallery import EnrolledSource, GalleryStore
from vfr.types import FaceSample, ModelSpec

# Two drawings, enrolled by vfr 0.1 as `drawing` and `appearances_of` give them. Never make this file again.
FORMAT_1 = Path(__file__).with_name("format-1.gallery")


def drawing(seed):
    """Stands for a face: smooth random blots."""
    blots = np.random.RandomState(seed).randint(0, 256, (12, 12, 1)).repeat(3, 2).astype(np.uint8)
    return cv2.resize(blots, (96, 96), interpolation=cv2.INTER_CUBIC)


def appearances_of(gallery, seed):
    stream = vfr.Stream(gallery, source=f"/drawings/{seed}.png")
    stream.update(drawing(seed), 0, faces=[(24, 20, 72, 78)])
    return [event.appearance for event in stream.finish() if event.kind == "left"]


def test_a_gallery_of_format_1_opens_whole_and_identifies(tmp_path, faces):
    gallery = vfr.Gallery(shutil.copy(FORMAT_1, tmp_path))
    assert gallery.method == "exemplar"
    assert gallery.people() == [vfr.Person("a", 1, 1, 1), vfr.Person("Ä 名", 1, 1, 0)]
    assert [(one.source, one.refused) for one in gallery.exemplars("a")] == [
        ("/drawings/1.png", False),
        ("/drawings/3.png", True),
    ]
    assert [one.name for seed in (1, 2, 3, 4) for one in appearances_of(gallery, seed)] == [
        "a",
        "Ä 名",
        None,
        None,
    ]
    assert gallery.path.read_bytes() == FORMAT_1.read_bytes()
    gallery.convert("graph")
    gallery.enroll("b", faces / "b")
    assert [appearances_of(gallery, 2)[0].name, *names(gallery, faces / "b" / "0.jpg")] == ["Ä 名", "b"]


def spec(path, old, new):
    sql(path, "UPDATE settings SET value = replace(value, ?, ?) WHERE key = 'recipe'", old, new)


def another_database(path):
    path.unlink()
    sql(path, "CREATE TABLE notes (text)")


def disguised_index(path):
    connection = sqlite3.connect(path, isolation_level=None)
    connection.execute("PRAGMA writable_schema = ON")
    connection.execute("CREATE INDEX sqlite_extra ON people (length(zeroblob(1000)))")
    connection.close()


SPOILT = {
    "newer": (lambda path: sql(path, "PRAGMA user_version = 3"), r"newer vfr \(format 3.*upgrade"),
    "text": (lambda path: path.write_text("name,photo\n" * 99), "not a vfr gallery"),
    "one byte": (lambda path: path.write_text("\n"), "not a vfr gallery"),
    "another database": (another_database, "not a vfr gallery"),
    "cut off": (lambda path: os.truncate(path, 20_000), "damaged.*cut off"),
    "unknown method": (lambda path: spec(path, "exemplar", "future"), "no method 'future'"),
    "no method": (lambda path: sql(path, "DELETE FROM settings"), "method is not recorded"),
    "trigger": (
        lambda path: sql(path, "CREATE TRIGGER t AFTER INSERT ON people BEGIN DELETE FROM people; END"),
        "tables were altered",
    ),
    "disguised index": (disguised_index, "tables were altered"),
}


@pytest.mark.parametrize("how", SPOILT)
def test_an_unusable_file_is_named_with_its_cause_and_left_alone(path, faces, how):
    spoil, cause = SPOILT[how]
    spoil(path)
    before = path.read_bytes()
    for use in (
        lambda: list(vfr.Gallery(path)),
        lambda: names(path, faces),
        lambda: vfr.Gallery(path).enroll("c", faces / "a"),
        lambda: vfr.Gallery(path).remove("a"),
        lambda: vfr.Gallery(path).convert("graph"),
    ):
        with pytest.raises(vfr.GalleryError, match=rf"g\.vfr: .*{cause}"):
            use()
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_arguments_in_the_wrong_order_cost_no_photo(path, faces, tmp_path):
    photo = Path(shutil.copy(faces / "a" / "0.jpg", tmp_path))
    assert refusal(command("enroll", photo, path, "--name", "a")) == f"error: {photo}: not a vfr gallery"
    assert photo.read_bytes() == (faces / "a" / "0.jpg").read_bytes()


def test_a_gallery_of_another_network_is_refused_until_it_is_converted(path, faces):
    spec(path, '"exemplar"', '"neural"')
    spec(path, '"network": null', f'"network": "{"ab" * 32}"')
    before = path.read_bytes()
    for use in (lambda: names(path, faces), lambda: vfr.Gallery(path).enroll("c", faces / "a")):
        with pytest.raises(vfr.GalleryError, match=r"g\.vfr: made with another network.*convert"):
            use()
    assert path.read_bytes() == before
    vfr.Gallery(path).convert("exemplar")
    assert names(path, faces) == ["a", "a", "b", "b"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_never_read(path, faces, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(vfr.GalleryError, match="a device or a pipe"):
        vfr.Gallery(pipe)
    spec(path, '"exemplar"', '"neural"')
    spec(path, '"network": null, "network_file": null', f'"network": "ab", "network_file": "{pipe}"')
    with pytest.raises(vfr.ModelError, match="not an ONNX network"):
        names(path, faces)


@pytest.mark.parametrize("name", ["a b?c#d%20e&mode=ro.vfr", "Ünï 名", ":memory:", "file:x"])
def test_any_file_name_is_just_a_name(faces, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    vfr.Gallery(name, method="exemplar").enroll("'); DROP TABLE people; --", faces / "a")
    assert [one.name for one in tmp_path.iterdir()] == [name]
    assert list(vfr.Gallery(tmp_path / name)) == ["'); DROP TABLE people; --"]


def test_a_path_that_cannot_be_a_gallery(faces, tmp_path):
    for path, cause in (("x" * 300, "too long"), ("no/g.vfr", "No such file"), (".", "a folder")):
        with pytest.raises(vfr.GalleryError, match=cause):
            vfr.Gallery(tmp_path / path, method="exemplar").enroll("a", faces / "a")


@pytest.mark.parametrize("statement", ["ANALYZE", "VACUUM", "PRAGMA journal_mode = WAL"])
def test_ordinary_upkeep_by_other_programs_does_no_harm(path, faces, statement):
    before = snapshot(path)
    sql(path, statement)
    assert snapshot(path) == before
    vfr.Gallery(path).remove("a")
    assert names(path, faces) == [None, None, "b", "b"]


@pytest.mark.parametrize(
    "edit",
    ["DELETE FROM arrays WHERE name = 'axes'", "UPDATE arrays SET content = x'00' WHERE name = 'mean'"],
)
def test_a_damaged_model_is_fitted_again(path, faces, edit):
    expected = list(vfr.identify(path, faces))
    sql(path, edit)
    assert list(vfr.identify(path, faces)) == expected


def test_a_vector_past_the_limit_is_refused(path, faces):
    sql(path, "UPDATE exemplars SET vector = zeroblob(4 * 65537)")
    with pytest.raises(vfr.GalleryError, match="65536 numbers"):
        names(path, faces)


def test_many_exemplars_in_any_order_keep_their_owners(tmp_path):
    rng, store, added = np.random.default_rng(0), GalleryStore(tmp_path / "g.vfr"), []
    for step in range(60):
        name, refused = str(step if step < 9 else rng.integers(9)), step > 9 and step % 7 == 0
        # Every kind of byte, zero included, must survive being joined.
        vectors = (rng.normal(size=(5, 1024)) * rng.integers(0, 2, (5, 1024))).astype(np.float32)
        samples = [FaceSample(0, rng.uniform(1e-4, 1), one, b"", np.zeros((5, 2), "f4")) for one in vectors]
        store.add(
            ModelSpec("exemplar", "yunet"), name, [EnrolledSource("x", str(step), samples)], refused=refused
        )
        added += [(name, refused, sample) for sample in samples]
    store.remove(["3"])
    added = [entry for entry in added if entry[0] != "3"]
    contents = store.contents()
    for kind, faces in enumerate((contents.exemplars, contents.refusals)):
        expected = sorted((entry for entry in added if entry[1] == kind), key=lambda entry: entry[0])
        assert [contents.names[person] for person in faces.people] == [name for name, *_ in expected]
        assert np.array_equal(faces.vectors, [sample.vector for *_, sample in expected])
        assert np.array_equal(faces.qualities, np.float32([sample.quality for *_, sample in expected]))
    ids, vectors = store.vectors_after(0)
    assert np.array_equal(vectors, [sample.vector for *_, sample in added])
    assert np.array_equal(store.vectors_after(int(ids[99]))[1], vectors[100:])
    assert len(store.vectors_after(int(ids[-1]))[0]) == 0


@pytest.mark.parametrize("name", ["file:a?mode=ro", "100%25 #1.vfr", "名前.vfr"])
@pytest.mark.skipif(os.name != "posix", reason="Windows forbids these names")
def test_a_path_is_no_uri(faces, tmp_path, monkeypatch, name):
    """SQLite refuses the URI of a Windows share, `file://server/share`, but takes its path."""
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda where, **how: opened.append(where) or connect(where, **how)
    )
    monkeypatch.chdir(tmp_path)
    assert list(vfr.Gallery(write_gallery(name, faces))) == ["a", "b"]
    assert set(opened) == set(tmp_path.iterdir()) == {tmp_path / name}
