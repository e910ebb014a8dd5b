"""The index's groups: which tracklets show one person, and what a user has said about them."""

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from vfr.arrays import Floats, Indices
from vfr.errors import NotFoundError
from vfr.openset import grouping
from vfr.openset.calibration import Calibration
from vfr.openset.templates import Templates
from vfr.store import columns, template_blocks, tracklet_rows
from vfr.store.database import Database
from vfr.store.rows import blob, matrix, renew_revision, set_setting, setting
from vfr.types import Tracklet

_LAST_GROUP = "last group"  # the setting that holds the highest group number ever given
REVISION = "revision of groups"
_CALIBRATION = "calibration of groups"  # a digest of the one that centred the templates in `group_totals`
# Another run may have erased a tracklet since it was read.
_IF_STORED = "groups SELECT video, number, ? FROM traces WHERE video = ? AND number = ?"


class Member(NamedTuple):
    """Identifies one tracklet in an index: its scan's id, and its stored number."""

    scan: int
    number: int


class Groups(NamedTuple):
    """An index's groups, as new faces are compared with them."""

    numbers: Indices
    totals: Floats
    """A row of `grouping.totals` for each."""
    last: int
    """The highest number that a group has ever had."""


class Everything(NamedTuple):
    """All that an index says about groups, read in one transaction."""

    members: columns.Integers
    """Three rows: each grouped tracklet's scan and number, and its group."""
    hidden: set[int]
    distinct: set[tuple[int, int]]
    """The pairs of groups that a user has said are two people, the lower number first."""


class Moved(NamedTuple):
    """The group that each moved tracklet is in, and the groups' revisions before and after the move."""

    labels: list[int]
    before: str | None
    after: str


class GroupStore:
    """Reads and changes the groups of an index. Every change is one transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def everything(self) -> Everything:
        with self._database.reading() as connection:
            members = columns.integers(connection, "groups", ["video", "number", "label"])
            distinct = {(int(a), int(b)) for a, b in connection.execute("SELECT * FROM distinct_groups")}
            return Everything(members, _hidden(connection), distinct)

    def hidden(self) -> set[int]:
        with self._database.reading() as connection:
            return _hidden(connection)

    def of_scans(self, scans: Iterable[int]) -> dict[Member, int]:
        """The group of each tracklet of these scans that has one."""
        with self._database.reading() as connection:
            query = "SELECT number, label FROM groups WHERE video = ?"
            return {
                Member(scan, int(number)): int(label)
                for scan in scans
                for number, label in connection.execute(query, [scan])
            }

    def members(self, label: int) -> list[tuple[str, bytes, Tracklet]]:
        """The path, the content and the tracklet, with its boxes, of each member of one group."""
        with self._database.reading() as connection:
            path = "coalesce((SELECT min(path) FROM files WHERE content = videos.path), videos.path)"
            rows = connection.execute(
                f"SELECT {path}, videos.path, {tracklet_rows.columns(boxes=True)} FROM groups JOIN traces"
                " USING (video, number) JOIN videos ON id = video WHERE label = ? ORDER BY video, start",
                [min(max(label, -1), 2**62)],
            )
            members = [
                (os.fsdecode(path), b"" + content, tracklet_rows.tracklet_of(rest))
                for path, content, *rest in rows
            ]
            tracklet_rows.check_lengths(tracklet for *_, tracklet in members)
        return self._unless_empty(members, label)

    def stored(self, label: int) -> list[tuple[int, int]]:
        """The scan and the row of each member of one group."""
        with self._database.reading() as connection:
            query = "SELECT video, place FROM groups JOIN traces USING (video, number) WHERE label = ?"
            rows = connection.execute(query, [min(max(label, -1), 2**62)])
            return self._unless_empty([(int(scan), int(row)) for scan, row in rows], label)

    def totals(self, calibration: Calibration) -> Groups:
        """Every group's totals. Only those of groups that have lost members are worked out again."""
        with self._database.writing() as connection:
            if setting(connection, _CALIBRATION) != calibration.digest:
                connection.execute("UPDATE group_totals SET totals = NULL")
                set_setting(connection, _CALIBRATION, calibration.digest)
            _renew_totals(connection, calibration)
            rows = connection.execute("SELECT label, totals FROM group_totals ORDER BY label").fetchall()
            totals = matrix(map(itemgetter(1), rows)).reshape(len(rows), grouping.width(calibration))
            grouping.check(totals)
            return Groups(np.fromiter(map(itemgetter(0), rows), np.intp), totals, _last_group(connection))

    def add(
        self,
        calibration: Calibration,
        members: Sequence[Member],
        faces: Templates,
        labels: Indices,
        last: int,
    ) -> None:
        """Put tracklets that have no group into groups. Those above `last` are new ones.

        Another run may have grouped some of them meanwhile, which stands, or have taken the new numbers.
        """
        with self._database.writing() as connection:
            labels = labels + (labels > last) * (_last_group(connection) - last)
            insert = f"INSERT OR IGNORE INTO {_IF_STORED}"
            added = [
                connection.execute(insert, [label, *member]).rowcount > 0
                for label, member in zip(labels.tolist(), members, strict=True)
            ]
            if not any(added):
                return
            comparable = setting(connection, _CALIBRATION) == calibration.digest
            for label, more in zip(*grouping.totals(faces[added], labels[added]), strict=True):
                stored = connection.execute("SELECT totals FROM group_totals WHERE label = ?", [int(label)])
                (before,) = stored.fetchone() or [blob(0 * more)]
                after = blob(matrix([before])[0] + more) if before and comparable else None
                connection.execute("INSERT OR REPLACE INTO group_totals VALUES (?, ?)", [int(label), after])
            set_setting(connection, _LAST_GROUP, str(_last_group(connection)))
            renew_revision(connection, REVISION)

    def move(self, labels: Mapping[Member, int]) -> Moved:
        """Put tracklets into other groups. Each negative label stands for a new group."""
        with self._database.writing() as connection:
            last, before = _last_group(connection), setting(connection, REVISION)
            rows = [(last - label if label < 0 else label, *member) for member, label in labels.items()]
            old = "SELECT label FROM groups WHERE video = ? AND number = ?"
            cursor = connection.cursor()
            changed = {label for member in labels for (label,) in cursor.execute(old, member)}
            connection.executemany(f"INSERT OR REPLACE INTO {_IF_STORED}", rows)
            changed.update(map(itemgetter(0), rows))
            connection.executemany("INSERT OR REPLACE INTO group_totals VALUES (?, NULL)", zip(changed))
            set_setting(connection, _LAST_GROUP, str(max(last, _last_group(connection))))
            return Moved([row[0] for row in rows], before, renew_revision(connection, REVISION))

    def set_hidden(self, labels: Iterable[int], hidden: bool) -> None:
        statement = (
            "INSERT OR IGNORE INTO hidden_groups VALUES (?)"
            if hidden
            else "DELETE FROM hidden_groups WHERE label = ?"
        )
        self._change(statement, zip(labels))

    def set_distinct(self, pairs: Iterable[tuple[int, int]], distinct: bool) -> None:
        statement = (
            "INSERT OR IGNORE INTO distinct_groups VALUES (?, ?)"
            if distinct
            else "DELETE FROM distinct_groups WHERE label = ? AND other = ?"
        )
        self._change(statement, map(sorted, pairs))

    def _unless_empty[Item](self, members: list[Item], label: int) -> list[Item]:
        if not members:
            raise NotFoundError(f"{self._database.label}: no group {label}; `vfr cluster --index` lists them")
        return members

    def _change(self, statement: str, rows: Iterable[Sequence[int]]) -> None:
        with self._database.writing() as connection:
            connection.executemany(statement, rows)
            renew_revision(connection, REVISION)


def hand_on(connection: sqlite3.Connection, earlier: int, video: int) -> None:
    """After a file is scanned again, move the groups of its unchanged tracklets to the new scan."""
    connection.execute(
        "UPDATE groups SET video = :video WHERE video = :earlier AND number IN"
        " (SELECT number FROM traces AS old JOIN traces AS new USING (number, start, end, vectors)"
        " WHERE old.video = :earlier AND new.video = :video)",
        {"earlier": earlier, "video": video},
    )
    renew_revision(connection, REVISION)


def depend_on(connection: sqlite3.Connection, video: int, unused: Sequence[int]) -> bool:
    """Whether one of a scan's groups has no member outside the `unused` scans."""
    query = (
        "SELECT 1 FROM groups AS own WHERE video = ? AND NOT EXISTS (SELECT 1 FROM groups"
        " WHERE label = own.label AND video NOT IN (SELECT value FROM json_each(?)))"
    )
    return connection.execute(query, [video, json.dumps(unused)]).fetchone() is not None


def outdate(connection: sqlite3.Connection, condition: str, *values: int) -> None:
    """Call this before members are deleted: their groups' totals hold something of their faces."""
    own = f"SELECT label FROM groups WHERE {condition}"
    connection.execute(f"UPDATE group_totals SET totals = NULL WHERE label IN ({own})", values)
    set_setting(connection, _LAST_GROUP, str(_last_group(connection)))


def drop_empty(connection: sqlite3.Connection) -> None:
    """Delete what is known of groups that have no members."""
    for table, column in (
        ("group_totals", "label"),
        ("hidden_groups", "label"),
        ("distinct_groups", "label"),
        ("distinct_groups", "other"),
    ):
        connection.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT label FROM groups)")
    renew_revision(connection, REVISION)


def _renew_totals(connection: sqlite3.Connection, calibration: Calibration) -> None:
    rows = connection.execute(
        "SELECT video, place, label FROM group_totals CROSS JOIN groups USING (label)"
        " CROSS JOIN traces USING (video, number) WHERE totals IS NULL ORDER BY video"
    ).fetchall()
    if rows:
        parts = [
            template_blocks.read(connection, video)[[place for _, place, _ in own]]
            for video, own in groupby(rows, itemgetter(0))
        ]
        faces, labels = (
            calibration.centred(Templates.join(parts)),
            np.array([row[2] for row in rows], np.intp),
        )
        renewed = zip(*grouping.totals(faces, labels), strict=True)
        connection.executemany(
            "UPDATE group_totals SET totals = ? WHERE label = ?",
            ((blob(row), int(label)) for label, row in renewed),
        )
    connection.execute("DELETE FROM group_totals WHERE totals IS NULL")


def _hidden(connection: sqlite3.Connection) -> set[int]:
    return {int(label) for (label,) in connection.execute("SELECT label FROM hidden_groups")}


def _last_group(connection: sqlite3.Connection) -> int:
    (highest,) = connection.execute("SELECT coalesce(max(label), 0) FROM groups").fetchone()
    return max(int(highest), int(setting(connection, _LAST_GROUP) or 0))
