"""Indexes of formats 1 and 2, which know a file by its path, size and date."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import vfr
from support.galleries import sql
from support.portraits import COLLINS, HOPPER, scene, write_photo
from support.processes import forked, status

# The SHA-256 of the sorted statements of an index that vfr 0.1.0 made.
FORMAT_1 = "f03321bca03d3e554c5a2fa4ba118d5fc8196040d78e35ce05956bf802a8fcab"


def downgrade(index, version=1):
    """Make an index what an earlier vfr would have written, with boxes only for the panel."""
    with closing(sqlite3.connect(index, isolation_level=None)) as connection:
        for path, content in connection.execute("SELECT path, content FROM files").fetchall():
            file = Path(os.fsdecode(path)).stat()
            values = path, f"{file.st_size} {file.st_mtime_ns}", path.endswith(b"panel.mp4"), content
            connection.execute("UPDATE videos SET path = ?, stamp = ?, boxes = ? WHERE path = ?", values)
        connection.executescript(
            "UPDATE traces SET boxes = x'' WHERE video IN (SELECT id FROM videos WHERE NOT boxes);"
            "DELETE FROM settings WHERE key != 'recipe'; DROP INDEX groups_by_label; DROP TABLE files;"
            "DROP TABLE places; DROP TABLE group_totals; DROP TABLE hidden_groups;"
            "DROP TABLE distinct_groups;"
            f"{'DROP TABLE stills;' * (version == 1)} PRAGMA user_version = {version}"
        )
    schema = "".join(sorted(text for (text,) in sql(index, "SELECT sql FROM sqlite_master") if text))
    assert version > 1 or hashlib.sha256(schema.encode()).hexdigest() == FORMAT_1


def never_reading(source, share, _):
    assert share == 1, source


def whole(found):
    return [(one, one.thumbnail, one.best.vector.tobytes()) for one in found]


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_index_migrates_whole(both, footage, index, tmp_path, version):
    before = vfr.cluster(footage, both, index=index)
    panel = vfr.cluster(footage / "panel.mp4", index=index, boxes=True)
    downgrade(index, version)
    assert vfr.cluster(footage / "panel.mp4", index=index, boxes=True, progress=never_reading) == panel
    assert sql(index, "PRAGMA user_version") == [(3,)]

    # That gave every file its fingerprint, and not just the one that was named.
    moved = footage.rename(tmp_path / "moved")
    after = vfr.cluster(moved, both, index=index, progress=never_reading)
    assert whole(replace(one, source=one.source.replace("moved", "footage")) for one in after) == whole(
        before
    )
    new = write_photo(tmp_path / "new.jpg", scene((COLLINS, 300, 170, 140)))
    assert [one.group for one in vfr.cluster(new, index=index)] == [2]


def test_a_file_that_changed_before_the_migration_is_read_again(both, footage, index):
    vfr.cluster(footage, index=index)
    downgrade(index)
    write_photo(footage / "photo.jpg", scene((COLLINS, 300, 170, 140)))
    assert [one.name for one in vfr.identify(both, footage / "photo.jpg", index=index)] == [COLLINS]
    assert [one.appearances for one in vfr.Index(index).files()] == [2, 1, 2]


def test_files_that_are_away_can_be_named_and_get_their_fingerprints_later(gallery, footage, index, tmp_path):
    before = vfr.cluster(footage, index=index)
    downgrade(index)
    footage.rename(tmp_path / "away")
    assert vfr.cluster(index=index) == before
    assert vfr.Index(index).prune() == []
    with vfr.Archive(gallery, index) as archive:
        archive.name_groups([1], HOPPER)
        (tmp_path / "away").rename(footage)
        archive.scan(footage, progress=never_reading)
        for boxes in (False, True):
            found = vfr.identify(gallery, footage, index=index, boxes=boxes)
            assert [one.by_user for one in found] == [one.group == 1 for one in before]
            assert [one.by_user for one in archive.entries(archive.search())] == [
                one.group == 1 for one in before
            ]


def test_an_earlier_index_that_is_read_only_is_searched_as_it_is(both, recorded):
    def use():
        if os.getuid() == 0:  # Permissions do not bind root.
            os.setuid(65534)
        for sources in (footage, None):
            assert vfr.cluster(sources, both, index=index, progress=never_reading) == before
        assert len(list(vfr.identify(both, footage, index=index, only=HOPPER))) == 3
        assert [one.state for one in vfr.Index(index).files()] == ["online"] * 3

    with tempfile.TemporaryDirectory() as folder:
        footage, index = shutil.copytree(recorded, Path(folder, "footage")), Path(folder, "index")
        before = vfr.cluster(footage, both, index=index)
        downgrade(index)
        content = index.read_bytes()
        index.chmod(0o444)
        index.parent.chmod(0o555)
        assert status(forked(use)) == 0
        assert index.read_bytes() == content
