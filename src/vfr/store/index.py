"""The index file: the tracklets of scanned videos, stored so that any gallery can search them later."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfr.errors import GalleryError, NotFoundError
from vfr.openset.company import companions
from vfr.openset.templates import Templates
from vfr.store.database import Database, Format, version_of
from vfr.store.rows import blob, matrix, plausible, qualities, read_spec, seconds, set_setting, setting
from vfr.types import FaceSample, ModelSpec, Tracklet

# In the schema, `traces` holds the tracklets, `looks` their samples' times and qualities, and `profiles`
# their templates. These are in blocks, apart from the pictures, so that a search reads few and small rows.
FORMAT = Format(
    "index",
    application_id=int.from_bytes(b"vfrI"),
    schema=(
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE videos (id INTEGER PRIMARY KEY, path BLOB NOT NULL, span TEXT NOT NULL,"
        " stamp TEXT NOT NULL, boxes INTEGER NOT NULL, UNIQUE (path, span))",
        "CREATE TABLE profiles (video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,"
        " first INTEGER NOT NULL, count INTEGER NOT NULL, rows BLOB NOT NULL, PRIMARY KEY (video, first))",
        "CREATE TABLE traces (video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,"
        " place INTEGER NOT NULL, number INTEGER NOT NULL, start REAL NOT NULL, end REAL NOT NULL,"
        " looks BLOB NOT NULL, vectors BLOB NOT NULL, boxes BLOB NOT NULL, landmarks BLOB NOT NULL,"
        " jpeg BLOB NOT NULL, PRIMARY KEY (video, place), UNIQUE (video, number))",
        "CREATE TABLE groups (video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,"
        " number INTEGER NOT NULL, label INTEGER NOT NULL, PRIMARY KEY (video, number))",
    ),
    additions=(
        "CREATE TABLE stills (video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,"
        " number INTEGER NOT NULL, PRIMARY KEY (video, number))",
    ),
)
# A checkpoint is deleted when its run ends. It has its own id, so that an index is never mistaken for one.
CHECKPOINT = replace(FORMAT, kind="checkpoint", application_id=int.from_bytes(b"vfrK"))
_LAST_GROUP = "last group"  # the setting that holds the highest group number ever given
_REPLACED = "span LIKE 'replaced %'"  # an earlier scan of a video, which stays only for its groups
_TRACKLET = "number, start, end, looks, vectors, traces.boxes, landmarks, jpeg"
_BLOCK = 4096  # templates in one row
_STREAM = 2**32  # see `_number`

Wanted = Callable[[Templates], NDArray[np.bool_]]
"""Given a video's uncentred templates, says which tracklets to load. Their companions are loaded too."""


@dataclass(frozen=True)
class Key:
    """Identifies one scan: a file's path, the time range scanned, and the file's size and date."""

    path: bytes
    span: str
    stamp: str

    @classmethod
    def of(cls, source: str, start: float | None, end: float | None) -> "Key | None":
        """The key of a source as it is now. None if it is not a file."""
        path = Path(source)
        if not os.path.isfile(path):  # noqa: PTH113
            return None
        status = path.stat()
        span = f"{float(start or 0)}-{'' if end is None else float(end)}"
        return cls(os.fsencode(path.resolve()), span, f"{status.st_size} {status.st_mtime_ns}")


class Member(NamedTuple):
    """Identifies one tracklet in an index: its video's path and time range, and its number there."""

    path: bytes
    span: str
    number: int

    @classmethod
    def of(cls, key: Key, tracklet: Tracklet) -> "Member":
        return cls(key.path, key.span, _number(tracklet))


@dataclass(frozen=True)
class Groups:
    """The tracklets of an index that have a group.

    `labels` (the group numbers) and the uncentred `templates` have an entry for each of `members`.
    """

    members: list[Member]
    labels: list[int]
    templates: Templates
    last: int
    """The highest number that a group has ever had."""


class IndexStore:
    """Reads and changes an index file. Every change is one transaction."""

    def __init__(self, path: str | os.PathLike[str], format: Format = FORMAT) -> None:
        self.database = Database(path, format)

    def spec(self) -> ModelSpec | None:
        if not self.database.exists():
            return None
        with self.database.reading() as connection:
            return read_spec(connection)

    def claim(self, spec: ModelSpec) -> None:
        """Create the index for this model spec, or check that it was made with it."""
        if self.spec() is None:
            with self.database.writing() as connection:
                set_setting(connection, "recipe", spec.dump(), replace=False)
        if self.spec() != spec:
            raise self.database.error("made with another method or network; name a new index")

    def held(self, keys: Iterable[Key | None], boxes: bool) -> list[bool]:
        """Whether the index has each of these scans: with its boxes, if `boxes` asks for them."""
        with self.database.reading() as connection:
            return [key is not None and _video(connection, key, boxes) is not None for key in keys]

    def put(self, key: Key, tracklets: Sequence[Tracklet], templates: Templates, boxes: bool) -> None:
        """Store a video's tracklets in place of its earlier ones. Existing groups keep their numbers."""
        with self.database.writing() as connection:
            query = "SELECT id FROM videos WHERE path = ? AND span = ?"
            earlier = connection.execute(query, [key.path, key.span]).fetchone()
            if earlier:
                connection.execute("UPDATE videos SET span = 'replaced ' || id WHERE id = ?", earlier)
            video = connection.execute(
                "INSERT INTO videos VALUES (NULL, ?, ?, ?, ?)", [key.path, key.span, key.stamp, boxes]
            ).lastrowid
            rows = np.column_stack([templates.quality, templates.count, templates.signatures])
            for first in range(0, len(rows), _BLOCK):
                block = rows[first : first + _BLOCK]
                connection.execute(
                    "INSERT INTO profiles VALUES (?, ?, ?, ?)", [video, first, len(block), blob(block)]
                )
            connection.executemany(
                "INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((video, place, *_row(tracklet)) for place, tracklet in enumerate(tracklets)),
            )
            stills = ((video, _number(tracklet)) for tracklet in tracklets if tracklet.still)
            connection.executemany("INSERT INTO stills VALUES (?, ?)", stills)
            if earlier:
                _hand_on_groups(connection, earlier[0], video)

    def get(self, keys: Sequence[Key], wanted: Wanted | None) -> list[list[Tracklet] | None]:
        """Each video's tracklets, or only the `wanted` ones. None for a video that is not in the index."""
        with self.database.reading() as connection:
            videos = (_video(connection, key, False) for key in keys)
            found = [None if video is None else _tracklets(connection, video, wanted) for video in videos]
            _check_lengths(tracklet for tracklets in found for tracklet in tracklets or ())
            return found

    def groups(self, nobody: Templates) -> Groups:
        """Read all grouped tracklets. `nobody` is an empty `Templates` of the width that theirs must have."""
        with self.database.reading() as connection:
            rows = connection.execute(
                "SELECT video, place, label, path, span, number FROM groups JOIN traces USING (video, number)"
                " JOIN videos ON id = video ORDER BY video, place"
            ).fetchall()
            parts = [
                _templates(connection, video)[[place for _, place, *_ in own]]
                for video, own in groupby(rows, itemgetter(0))
            ]
            templates = Templates.join([nobody, *parts])
            members = [Member(*row[3:]) for row in rows]
            return Groups(members, [int(row[2]) for row in rows], templates, _last_group(connection))

    def add_to_groups(self, before: Groups, labels: Mapping[Member, int], last: int) -> None:
        """Store more tracklets' groups. Fails if another run has made groups since `before` was read."""
        with self.database.writing() as connection:
            if _last_group(connection) != before.last:
                raise self.database.error("another run made groups meanwhile; try again")
            connection.executemany(
                "INSERT OR IGNORE INTO groups SELECT id, ?, ? FROM videos WHERE path = ? AND span = ?",
                ((number, label, path, span) for (path, span, number), label in labels.items()),
            )
            current = f"SELECT label FROM groups JOIN videos ON id = video WHERE NOT {_REPLACED}"
            needed = f"SELECT video FROM groups WHERE label NOT IN ({current})"
            connection.execute(f"DELETE FROM videos WHERE {_REPLACED} AND id NOT IN ({needed})")
            set_setting(connection, _LAST_GROUP, str(last))

    def group(self, label: int) -> list[tuple[str, Tracklet]]:
        """The path and the tracklet of each member of one group."""
        with self.database.reading() as connection:
            rows = connection.execute(
                f"SELECT path, {_TRACKLET} FROM groups JOIN traces USING (video, number)"
                " JOIN videos ON id = video WHERE label = ? ORDER BY video, start",
                [min(max(label, -1), 2**62)],
            )
            members = [(os.fsdecode(path), _tracklet(rest)) for path, *rest in rows]
            _check_lengths(tracklet for _, tracklet in members)
        if not members:
            raise NotFoundError(f"{self.database.label}: no group {label}; `vfr cluster --index` lists them")
        return members


class Checkpoint(IndexStore):
    """A temporary index, from which an interrupted run resumes.

    `run` identifies everything besides `spec` that the tracklets depend on. A checkpoint that was left by a
    different run is discarded.
    """

    def __init__(self, path: str | os.PathLike[str], spec: ModelSpec, run: str) -> None:
        super().__init__(path, CHECKPOINT)
        try:
            earlier = self.spec()
        except GalleryError as error:
            raise GalleryError(
                f"{error}; a checkpoint is deleted at the end, so name another file or delete this one"
            ) from error
        if earlier:
            with self.database.reading() as connection:
                same = earlier == spec and setting(connection, "run") == run
            if not same:
                logging.getLogger("vfr").warning(
                    "%s: left by a run with another gallery or other settings; starting afresh",
                    self.database.label,
                )
                self.delete()
        with self.database.writing() as connection:
            set_setting(connection, "recipe", spec.dump())
            set_setting(connection, "run", run)

    def delete(self) -> None:
        assert self.database.path
        self.database.path.resolve().unlink(missing_ok=True)


def _hand_on_groups(connection: sqlite3.Connection, earlier: int, video: int | None) -> None:
    """After a video is scanned again, move the groups of its unchanged tracklets to the new scan.

    The other earlier tracklets may be all that ties a group's number to its person. So the earlier scan
    stays until each of its groups has another member.
    """
    connection.execute(
        "UPDATE groups SET video = :video WHERE video = :earlier AND number IN"
        " (SELECT number FROM traces AS old JOIN traces AS new USING (number, start, end, vectors)"
        " WHERE old.video = :earlier AND new.video = :video)",
        {"earlier": earlier, "video": video},
    )
    connection.execute("DELETE FROM videos WHERE id = ? AND id NOT IN (SELECT video FROM groups)", [earlier])


def _last_group(connection: sqlite3.Connection) -> int:
    (highest,) = connection.execute("SELECT coalesce(max(label), 0) FROM groups").fetchone()
    return max(int(highest), int(setting(connection, _LAST_GROUP) or 0))


def _templates(connection: sqlite3.Connection, video: int) -> Templates:
    blocks = connection.execute("SELECT count, rows FROM profiles WHERE video = ? ORDER BY first", [video])
    parts = [np.frombuffer(content, "<f4").reshape(count, -1) for count, content in blocks]
    rows = plausible(np.concatenate(parts)) if parts else np.empty((0, 2), np.float32)
    return Templates(rows[:, 2:], rows[:, 0], rows[:, 1], np.zeros(len(rows), np.float32))


def _video(connection: sqlite3.Connection, key: Key, boxes: bool) -> int | None:
    row = connection.execute(
        "SELECT id FROM videos WHERE path = ? AND span = ? AND stamp = ? AND boxes >= ?",
        [key.path, key.span, key.stamp, boxes],
    ).fetchone()
    return None if row is None else int(row[0])


def _tracklets(connection: sqlite3.Connection, video: int, wanted: Wanted | None) -> list[Tracklet]:
    tracklets = list(map(_tracklet, _rows(connection, video, wanted)))
    if tracklets and version_of(connection) > 1:
        stills = {
            number for (number,) in connection.execute("SELECT number FROM stills WHERE video = ?", [video])
        }
        for tracklet in tracklets:
            tracklet.still = _number(tracklet) in stills
    return tracklets


def _rows(connection: sqlite3.Connection, video: int, wanted: Wanted | None) -> Iterable[Sequence[Any]]:
    query = f"SELECT {_TRACKLET} FROM traces WHERE video = ?"
    if wanted is None:
        return connection.execute(f"{query} ORDER BY place", [video])
    templates = _templates(connection, video)
    places = np.flatnonzero(wanted(templates)).tolist() if len(templates) else []
    if places:
        spans = connection.execute("SELECT start, end FROM traces WHERE video = ? ORDER BY place", [video])
        together = companions([(seconds(start), seconds(end)) for start, end in spans])
        places = sorted({*places, *(other for place in places for other in together[place])})
    return (connection.execute(f"{query} AND place = ?", [video, at]).fetchone() for at in places)


def _check_lengths(tracklets: Iterable[Tracklet]) -> None:
    if len({len(tracklet.samples[0].vector) for tracklet in tracklets}) > 1:
        raise ValueError("its vectors differ in length")


def _number(tracklet: Tracklet) -> int:
    """A tracklet's stored number. The format has no column for the stream, so that is in the upper half."""
    return (tracklet.stream - 1) * _STREAM + tracklet.number


def _row(tracklet: Tracklet) -> tuple[object, ...]:
    """A tracklet as the columns that `_TRACKLET` lists."""
    timings = np.array([(sample.time, sample.quality) for sample in tracklet.samples], "<f8")
    vectors = np.array([sample.vector for sample in tracklet.samples])
    boxes = np.array([(time, *box) for time, box in tracklet.boxes], "<f8")
    best = tracklet.best
    content = timings.tobytes(), blob(vectors), boxes.tobytes(), blob(best.landmarks), best.jpeg
    return _number(tracklet), tracklet.start, tracklet.end, *content


def _tracklet(row: Sequence[Any]) -> Tracklet:
    """The inverse of `_row`, with every value checked. Only the best sample has a picture."""
    number, start, end, timings, vectors, boxes, landmarks, jpeg = row
    pairs = np.frombuffer(timings, "<f8").reshape(-1, 2).tolist()
    top = max(quality for _, quality in pairs)
    qualities([quality for _, quality in pairs])
    points = matrix([landmarks]).reshape(5, 2)
    rows = plausible(np.frombuffer(vectors, "<f4").reshape(len(pairs), -1))
    samples = [
        FaceSample(seconds(time), quality, vector, b"" + jpeg if quality == top else b"", points)
        for (time, quality), vector in zip(pairs, rows, strict=True)
    ]
    edges = np.frombuffer(boxes, "<f8").reshape(-1, 5)
    plausible(edges[:, 1:])
    path = [(seconds(time), (x0, y0, x1, y1)) for time, x0, y0, x1, y1 in edges.tolist()]
    stream, number = divmod(int(number), _STREAM)
    return Tracklet(number, seconds(start), seconds(end), samples, path, stream=stream + 1)
