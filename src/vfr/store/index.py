"""The index file: the traces of videos that have been scanned, whoever is enrolled."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vfr.errors import GalleryError, NotFoundError
from vfr.openset.profiles import Profiles
from vfr.store.database import Database, Format
from vfr.store.records import (
    Recipe,
    Sample,
    Trace,
    blob,
    matrix,
    plausible,
    qualities,
    read_recipe,
    seconds,
    set_setting,
)

# Profiles stand in blocks, apart from the pictures, so that a search reads few and small rows.
FORMAT = Format(
    "index",
    application_id=int.from_bytes(b"vfrI"),
    version=1,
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
)
_TRACE = "number, start, end, looks, vectors, traces.boxes, landmarks, jpeg"
_BLOCK = 4096

Wanted = Callable[[Profiles], NDArray[np.bool_]]


@dataclass(frozen=True)
class Key:
    """A file as it is now, and the part of it that is scanned."""

    path: bytes
    span: str
    stamp: str

    @classmethod
    def of(cls, source: str, start: float | None, end: float | None) -> "Key | None":
        """None for what is no file."""
        path = Path(source)
        if not os.path.isfile(path):  # noqa: PTH113
            return None
        status = path.stat()
        span = f"{float(start or 0)}-{'' if end is None else float(end)}"
        return cls(os.fsencode(path.resolve()), span, f"{status.st_size} {status.st_mtime_ns}")


class IndexStore:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.database = Database(path, FORMAT)

    def recipe(self) -> Recipe | None:
        if not self.database.exists():
            return None
        with self.database.reading() as connection:
            return read_recipe(connection)

    def claim(self, recipe: Recipe) -> None:
        """Create the index for this recipe, or check that it is the index's."""
        if self.recipe() is None:
            with self.database.writing() as connection:
                set_setting(connection, "recipe", recipe.dump(), replace=False)
        if self.recipe() != recipe:
            raise GalleryError(
                f"{self.database.label}: made with another method or network; name a new index"
            )

    def held(self, keys: Iterable[Key | None], boxes: bool) -> list[bool]:
        with self.database.reading() as connection:
            return [key is not None and _video(connection, key, boxes) is not None for key in keys]

    def put(self, key: Key, traces: Sequence[Trace], profiles: Profiles, boxes: bool) -> None:
        with self.database.writing() as connection:
            connection.execute("DELETE FROM videos WHERE path = ? AND span = ?", [key.path, key.span])
            video = connection.execute(
                "INSERT INTO videos VALUES (NULL, ?, ?, ?, ?)", [key.path, key.span, key.stamp, boxes]
            ).lastrowid
            rows = np.column_stack([profiles.quality, profiles.looks, profiles.signatures])
            for first in range(0, len(rows), _BLOCK):
                block = rows[first : first + _BLOCK]
                connection.execute(
                    "INSERT INTO profiles VALUES (?, ?, ?, ?)", [video, first, len(block), blob(block)]
                )
            connection.executemany(
                "INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((video, place, *_row(trace)) for place, trace in enumerate(traces)),
            )

    def get(self, keys: Sequence[Key], wanted: Wanted | None) -> list[list[Trace] | None]:
        """Each video's traces, or those whose uncentred profiles are `wanted`; None if it has gone."""
        with self.database.reading() as connection:
            videos = (_video(connection, key, False) for key in keys)
            found = [None if video is None else _traces(connection, video, wanted) for video in videos]
            _check_lengths(trace for traces in found for trace in traces or ())
            return found

    def set_groups(self, labels: Iterable[tuple[Key, int, int]]) -> None:
        """Replace all groups. Each entry is a video, the number of one of its traces, and its group."""
        with self.database.writing() as connection:
            connection.execute("DELETE FROM groups")
            connection.executemany(
                "INSERT INTO groups SELECT id, ?, ? FROM videos WHERE path = ? AND span = ? AND stamp = ?",
                ((number, label, key.path, key.span, key.stamp) for key, number, label in labels),
            )

    def group(self, label: int) -> list[tuple[str, Trace]]:
        with self.database.reading() as connection:
            rows = connection.execute(
                f"SELECT path, {_TRACE} FROM groups JOIN traces USING (video, number)"
                " JOIN videos ON id = video WHERE label = ? ORDER BY video, start",
                [min(max(label, -1), 2**62)],
            )
            members = [(os.fsdecode(path), _trace(*rest)) for path, *rest in rows]
            _check_lengths(trace for _, trace in members)
        if not members:
            raise NotFoundError(f"{self.database.label}: no group {label}; `vfr cluster --index` lists them")
        return members


def _video(connection: sqlite3.Connection, key: Key, boxes: bool) -> int | None:
    row = connection.execute(
        "SELECT id FROM videos WHERE path = ? AND span = ? AND stamp = ? AND boxes >= ?",
        [key.path, key.span, key.stamp, boxes],
    ).fetchone()
    return None if row is None else int(row[0])


def _traces(connection: sqlite3.Connection, video: int, wanted: Wanted | None) -> list[Trace]:
    query = f"SELECT {_TRACE} FROM traces WHERE video = ?"
    if wanted is None:
        return [_trace(*row) for row in connection.execute(f"{query} ORDER BY place", [video])]
    blocks = connection.execute("SELECT count, rows FROM profiles WHERE video = ? ORDER BY first", [video])
    parts = [np.frombuffer(content, "<f4").reshape(count, -1) for count, content in blocks]
    if not parts:
        return []
    rows = plausible(np.concatenate(parts))
    places = np.flatnonzero(wanted(Profiles(rows[:, 2:], rows[:, 0], rows[:, 1]))).tolist()
    return [_trace(*connection.execute(f"{query} AND place = ?", [video, at]).fetchone()) for at in places]


def _check_lengths(traces: Iterable[Trace]) -> None:
    if len({len(trace.samples[0].vector) for trace in traces}) > 1:
        raise ValueError("its vectors differ in length")


def _row(trace: Trace) -> tuple[object, ...]:
    looks = np.array([(sample.time, sample.quality) for sample in trace.samples], "<f8")
    vectors = np.array([sample.vector for sample in trace.samples])
    boxes = np.array([(time, *box) for time, box in trace.boxes], "<f8")
    content = looks.tobytes(), blob(vectors), boxes.tobytes(), blob(trace.best.landmarks), trace.best.jpeg
    return trace.number, trace.start, trace.end, *content


def _trace(
    number: int,
    start: float,
    end: float,
    looks: bytes,
    vectors: bytes,
    boxes: bytes,
    landmarks: bytes,
    jpeg: bytes,
) -> Trace:
    pairs = np.frombuffer(looks, "<f8").reshape(-1, 2).tolist()
    top = max(quality for _, quality in pairs)
    qualities([quality for _, quality in pairs])
    points = matrix([landmarks]).reshape(5, 2)
    rows = plausible(np.frombuffer(vectors, "<f4").reshape(len(pairs), -1))
    samples = [
        Sample(seconds(time), quality, vector, b"" + jpeg if quality == top else b"", points)
        for (time, quality), vector in zip(pairs, rows, strict=True)
    ]
    edges = np.frombuffer(boxes, "<f8").reshape(-1, 5)
    plausible(edges[:, 1:])
    path = [(seconds(time), (x0, y0, x1, y1)) for time, x0, y0, x1, y1 in edges.tolist()]
    return Trace(int(number), seconds(start), seconds(end), samples, path)
