"""The gallery's table of labels: what a user has said about single appearances."""

import json
import operator
import sqlite3
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from vfr.store import columns
from vfr.store.database import AddedTable
from vfr.store.rows import seconds
from vfr.store.tracklet_rows import check_boxes

_COLUMNS = "id, person, kind, content, number, start, end, boxes"
TABLE = AddedTable(
    2,
    "labels",
    (
        "CREATE TABLE labels (id INTEGER PRIMARY KEY AUTOINCREMENT,"
        " person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE, kind INTEGER NOT NULL,"
        " content BLOB NOT NULL, number INTEGER NOT NULL, start REAL NOT NULL, end REAL NOT NULL,"
        " boxes BLOB NOT NULL)",
        "CREATE INDEX labels_by_content ON labels (content)",
        "CREATE INDEX labels_by_person ON labels (person, kind)",
    ),
    _COLUMNS,
)


class Kind(IntEnum):
    """What a label says of an appearance and a person."""

    REJECTED = 0
    """It is someone else."""
    GROUPED = 1
    """It is that person, since the user named its group."""
    CONFIRMED = 2
    """It is that person, and the user has looked at it."""


class Place(NamedTuple):
    """Where a face is. It holds nothing of the face, so it is the same for every method."""

    content: bytes
    """The fingerprint of its file."""
    number: int
    """Its picture stream and track, as `tracklet_rows.number_of` joins them."""
    start: float
    end: float
    boxes: bytes
    """A few of its timed boxes, as `tracklet_rows.boxes_of` reads them. Empty if none were kept."""


class Label(NamedTuple):
    """One decision. Of two about the same face, the one with the higher `id` is the later."""

    id: int
    person: int
    kind: Kind
    place: Place


def place_of(content: bytes, number: int, start: float, end: float, boxes: bytes) -> Place:
    """A `Place` from its stored columns, checked."""
    if not 0 <= number < 2**44:
        raise ValueError("it holds an impossible track")
    # Adding to b"" raises if a damaged file holds something other than bytes there.
    return Place(b"" + content, int(number), seconds(start), seconds(end), b"" + boxes)


def exist(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM labels").fetchone() is not None


def of_files(connection: sqlite3.Connection, contents: Iterable[bytes]) -> list[Label]:
    query = f"SELECT {_COLUMNS} FROM labels WHERE content = ?"
    return sorted(_labels(row for content in contents for row in connection.execute(query, [content])))


def with_ids(connection: sqlite3.Connection, ids: list[int]) -> list[Label]:
    query = f"SELECT {_COLUMNS} FROM labels WHERE id IN (SELECT value FROM json_each(?))"
    return _labels(connection.execute(query, [json.dumps(ids)]))


def everything(connection: sqlite3.Connection) -> columns.Integers:
    """Every label without its place, as three rows: the ids, the people and the kinds."""
    return columns.integers(connection, "labels", ["id", "person", "kind"])


def add(connection: sqlite3.Connection, person: int, places: Iterable[Place], kind: Kind) -> None:
    connection.executemany(
        "INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        ((person, int(kind), *place) for place in places),
    )


def delete(connection: sqlite3.Connection, ids: Iterable[int]) -> None:
    connection.executemany("DELETE FROM labels WHERE id = ?", ([id] for id in ids))


def _labels(rows: Iterable[Sequence[Any]]) -> list[Label]:
    found = [
        Label(id, operator.index(person), Kind(kind), place_of(*place)) for id, person, kind, *place in rows
    ]
    check_boxes([label.place.boxes for label in found])
    return found
