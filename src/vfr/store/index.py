"""The index file: the tracklets of scanned videos, stored so that any gallery can search them later."""

import logging
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from math import inf
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfr.errors import GalleryError, NotFoundError
from vfr.media.sources import natural_key
from vfr.openset.company import Span, companions
from vfr.openset.templates import Templates
from vfr.store import catalogue, groups, template_blocks, tracklet_rows
from vfr.store.catalogue import Catalogue, File
from vfr.store.database import Database, Format
from vfr.store.groups import GroupStore
from vfr.store.index_format import CHECKPOINT, DAMAGED, FORMAT, PLACES_OF_TRACES, REPLACED
from vfr.store.labels import Place, place_of
from vfr.store.rows import read_spec, renew_revision, seconds, set_setting, setting
from vfr.store.tracklet_rows import check_lengths, number_of, tracklet_of
from vfr.types import ModelSpec, Tracklet

_LAST_SCAN = "last scan"  # the setting that holds the highest id that a scan has ever had
_ERASURE = "erasure"
_SCAN = "id, path, span, stamp, boxes"
_UNUSED = f"({REPLACED} OR path NOT IN (SELECT content FROM files))"  # true of a scan that no file leads to


class Key(NamedTuple):
    """What was scanned: a file's content, over a range of time."""

    content: bytes
    span: str

    @classmethod
    def of(cls, content: bytes, start: float | None, end: float | None) -> Key:
        return cls(content, f"{float(start or 0)}-{'' if end is None else float(end)}")


class Scan(NamedTuple):
    """One reading of a file. Its `id` is never given to another."""

    id: int
    content: bytes
    span: Span
    has_boxes: bool
    damaged: bool
    former: bytes | None
    """What stood for its content before the file had a fingerprint."""

    @property
    def contents(self) -> list[bytes]:
        """All that a label may know its file by."""
        return [self.content, self.former] if self.former else [self.content]


class Outline(NamedTuple):
    """A scan's tracklets without their samples and pictures. Each part has an entry for each tracklet."""

    rows: list[int]
    places: list[Place]
    templates: Templates
    """Uncentred."""
    still: list[bool]


class Revisions(NamedTuple):
    """Tokens by which a reader notices changes. Each is replaced by every change of its kind."""

    files: str | None
    groups: str | None
    erasure: str | None
    """Until this changes, a scan's tracklets stay as they are."""


Wanted = Callable[[Scan, Templates], tuple[NDArray[np.bool_], Sequence[Span]]]
"""Given a scan's uncentred templates, says which tracklets to load, and the times of which to load all."""


class IndexStore:
    """Reads and changes an index file. Every change is one transaction."""

    def __init__(self, path: str | os.PathLike[str], format: Format = FORMAT) -> None:
        self.database = Database(path, format)
        self.catalogue, self.groups = Catalogue(self.database), GroupStore(self.database)

    def spec(self) -> ModelSpec | None:
        if not self.database.exists():
            return None
        with self.database.reading() as connection:
            return read_spec(connection)

    def revisions(self) -> Revisions:
        with self.database.reading() as connection:
            return Revisions(*(setting(connection, key) for key in ("revision", groups.REVISION, _ERASURE)))

    def claim(self, spec: ModelSpec) -> None:
        """Create the index for this model spec, or check that it was made with it."""
        if self.spec() is None:
            with self.database.writing() as connection:
                set_setting(connection, "recipe", spec.dump(), replace=False)
        if self.spec() != spec:
            raise self.database.error("made with another method or network; name a new index")

    def held(self, keys: Iterable[Key | None], boxes: bool) -> list[Scan | None]:
        """The complete scan of each key, if there is one: with its boxes, if `boxes` asks for them."""
        with self.database.reading() as connection:
            found = [_scans(connection, "path = ? AND span = ?", *key) if key else [] for key in keys]
        return [
            next((scan for scan in scans if not scan.damaged and scan.has_boxes >= boxes), None)
            for scans in found
        ]

    def everything(self, *, covered: bool = False) -> list[tuple[list[File], Scan]]:
        """What a search without sources goes through: each scan with its copies, in order of path.

        A scan of a part of a file is left out if another covers that part, unless `covered` asks for it.
        """
        copies: dict[bytes, list[File]] = {}
        for file in self.catalogue.files():
            copies.setdefault(file.content, []).append(file)
        with self.database.reading() as connection:
            scans = _scans(connection, f"NOT {REPLACED}")
        found, reached = [], dict[bytes, float]()
        for scan in sorted(scans, key=lambda scan: (scan.span[0], -scan.span[1])):
            if scan.content in copies and (covered or scan.span[1] > reached.get(scan.content, -inf)):
                reached[scan.content] = scan.span[1]
                found.append((_best_first(copies[scan.content]), scan))
        return sorted(found, key=lambda entry: natural_key(entry[0][0].name))

    def put(
        self,
        key: Key,
        tracklets: Sequence[Tracklet],
        templates: Templates,
        *,
        boxes: bool,
        damaged: bool = False,
    ) -> Scan:
        """Store a file's tracklets in place of its earlier ones. Existing groups keep their numbers."""
        with self.database.writing() as connection:
            earlier = _scans(connection, "path = ? AND span = ?", *key)
            connection.execute("UPDATE videos SET span = 'replaced ' || id WHERE path = ? AND span = ?", key)
            video = _next_id(connection)
            stamp = DAMAGED if damaged else (earlier and earlier[0].former) or ""
            connection.execute("INSERT INTO videos VALUES (?, ?, ?, ?, ?)", [video, *key, stamp, boxes])
            template_blocks.write(connection, video, templates)
            connection.executemany(
                "INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((video, row, *tracklet_rows.row_of(one)) for row, one in enumerate(tracklets)),
            )
            connection.execute(f"INSERT INTO places {PLACES_OF_TRACES} WHERE video = ?", [video])
            stills = ((video, number_of(one.stream, one.number)) for one in tracklets if one.still)
            connection.executemany("INSERT INTO stills VALUES (?, ?)", stills)
            if earlier:
                groups.hand_on(connection, earlier[0].id, video)
            renew_revision(connection)
            return _scans(connection, "id = ?", video)[0]

    def tidy(self) -> None:
        """Delete the scans that no file leads to.

        Such a scan may be all that ties a group's number to its person. So it stays until each of its
        groups has another member.
        """
        with self.database.reading() as connection:
            unused = _unused(connection)
            spare = [id for id in unused if not groups.depend_on(connection, id, unused)]
        if spare:
            with self.database.writing() as connection:
                _delete_unused(connection, spare)

    def get(self, scans: Sequence[Scan], wanted: Wanted | None, *, boxes: bool) -> list[list[Tracklet]]:
        """Each scan's tracklets, or only the `wanted` ones and their companions."""
        with self.database.reading() as connection:
            found = []
            for scan in scans:
                self._expect(connection, scan)
                rows = None if wanted is None else _wanted_rows(connection, scan, wanted)
                found.append(_tracklets(connection, scan.id, rows, boxes))
            check_lengths(tracklet for tracklets in found for tracklet in tracklets)
            return found

    def tracklets(self, rows: Iterable[tuple[int, int]], *, boxes: bool = False) -> list[Tracklet]:
        """Single tracklets, each given by its scan's id and its row there."""
        with self.reader(boxes=boxes) as read:
            check_lengths(found := [read(video, row) for video, row in rows])
            return found

    @contextmanager
    def reader(self, *, boxes: bool = False) -> Iterator[Callable[[int, int], Tracklet]]:
        """Yield a function that reads one tracklet, given as for `tracklets`. All share one transaction."""

        def read(video: int, row: int) -> Tracklet:
            if not (found := _tracklets(connection, video, [row], boxes)):
                raise NotFoundError(f"{self.database.label}: no longer holds this appearance")
            return found[0]

        with self.database.reading() as connection:
            yield read

    def sizes(self) -> dict[int, int]:
        """The number of tracklets of each scan that has any."""
        with self.database.reading() as connection:
            return dict(connection.execute("SELECT video, count(*) FROM traces GROUP BY video"))

    def has_unused(self) -> bool:
        """Whether there is a scan that no file leads to."""
        with self.database.reading() as connection:
            return bool(_unused(connection))

    def outlines(self, scans: Iterable[Scan]) -> list[Outline]:
        with self.database.reading() as connection:
            return [_outline(connection, scan) for scan in scans]

    def erase(self, files: Iterable[File] = (), tracklets: Iterable[tuple[int, int]] = ()) -> None:
        """Erase files, or tracklets given as for `tracklets`, and every scan that no file then leads to."""
        with self.database.erasing() as connection:
            catalogue.delete(connection, files)
            _next_id(connection)
            for video, own in groupby(sorted(tracklets), itemgetter(0)):
                _erase_tracklets(connection, video, [row for _, row in own])
            _delete_unused(connection, _unused(connection))
            groups.drop_empty(connection)
            set_setting(connection, _ERASURE, renew_revision(connection))

    def _expect(self, connection: sqlite3.Connection, scan: Scan) -> None:
        if not connection.execute("SELECT 1 FROM videos WHERE id = ?", [scan.id]).fetchone():
            raise self.database.error("changed while it was being read; try again")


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


def _scans(connection: sqlite3.Connection, condition: str, *values: object) -> list[Scan]:
    found = []
    for id, content, span, stamp, boxes in connection.execute(
        f"SELECT {_SCAN} FROM videos WHERE {condition}", values
    ):
        start, end = re.split("(?<!e)-", span)  # The dash of a number such as 1e-05 is no separator.
        former = stamp if isinstance(stamp, bytes) else None
        found.append(
            Scan(id, b"" + content, (float(start), float(end or inf)), bool(boxes), stamp == DAMAGED, former)
        )
    return found


def _best_first(copies: list[File]) -> list[File]:
    """The copies of one content, first those that are there now."""
    return copies if len(copies) == 1 else sorted(copies, key=lambda file: file.state() != "online")


def _next_id(connection: sqlite3.Connection) -> int:
    (highest,) = connection.execute("SELECT coalesce(max(id), 0) FROM videos").fetchone()
    id = max(int(highest), int(setting(connection, _LAST_SCAN) or 0)) + 1
    set_setting(connection, _LAST_SCAN, str(id))
    return id


def _unused(connection: sqlite3.Connection) -> list[int]:
    return [id for (id,) in connection.execute(f"SELECT id FROM videos WHERE {_UNUSED}")]


def _delete_unused(connection: sqlite3.Connection, ids: Sequence[int]) -> None:
    for id in ids:
        groups.outdate(connection, "video = ?", id)
        connection.execute(f"DELETE FROM videos WHERE id = ? AND {_UNUSED}", [id])


def _erase_tracklets(connection: sqlite3.Connection, video: int, rows: Sequence[int]) -> None:
    template_blocks.blank(connection, video, rows)
    for row in rows:
        own = "video = ?1 AND number IN (SELECT number FROM traces WHERE video = ?1 AND place = ?2)"
        groups.outdate(connection, own, video, row)
        for table in ("groups", "stills"):
            connection.execute(f"DELETE FROM {table} WHERE {own}", [video, row])
        for table in ("places", "traces"):
            connection.execute(f"DELETE FROM {table} WHERE video = ? AND place = ?", [video, row])


def _stills(connection: sqlite3.Connection, video: int) -> set[int]:
    return {number for (number,) in connection.execute("SELECT number FROM stills WHERE video = ?", [video])}


def _outline(connection: sqlite3.Connection, scan: Scan) -> Outline:
    query = "SELECT place, number, start, end, boxes FROM places WHERE video = ? ORDER BY place"
    stored, stills = connection.execute(query, [scan.id]).fetchall(), _stills(connection, scan.id)
    rows = [int(row[0]) for row in stored]
    places = [place_of(scan.content, *place) for _, *place in stored]
    tracklet_rows.check_boxes([place.boxes for place in places])
    templates = template_blocks.read(connection, scan.id)[rows]
    return Outline(rows, places, templates, [place.number in stills for place in places])


def _wanted_rows(connection: sqlite3.Connection, scan: Scan, wanted: Wanted) -> list[int]:
    templates = template_blocks.read(connection, scan.id)
    if not len(templates):
        return []
    chosen, times = wanted(scan, templates)
    if not (chosen.any() or times):
        return []
    query = "SELECT place, start, end FROM places WHERE video = ? ORDER BY place"
    stored = connection.execute(query, [scan.id]).fetchall()
    rows, spans = (
        [int(row[0]) for row in stored],
        [(seconds(start), seconds(end)) for _, start, end in stored],
    )
    chosen, (starts, ends) = chosen[rows], np.reshape(spans, (-1, 2)).T
    for start, end in times:
        chosen |= (starts <= end) & (ends >= start)
    together = companions(spans)
    return sorted({rows[at] for own in np.flatnonzero(chosen).tolist() for at in (own, *together[own])})


def _tracklets(
    connection: sqlite3.Connection, video: int, rows: Sequence[int] | None, boxes: bool
) -> list[Tracklet]:
    query = f"SELECT {tracklet_rows.columns(boxes=boxes)} FROM traces WHERE video = ?"
    if rows is None:
        tracklets = list(map(tracklet_of, connection.execute(f"{query} ORDER BY place", [video])))
    else:
        one = f"{query} AND place = ?"
        tracklets = [tracklet_of(stored) for row in rows for stored in connection.execute(one, [video, row])]
    stills = _stills(connection, video) if tracklets else set()
    for tracklet in tracklets:
        tracklet.still = number_of(tracklet.stream, tracklet.number) in stills
    return tracklets
