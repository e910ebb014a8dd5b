"""The gallery file: its tables, and the queries that read and change them."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from vfr.arrays import Floats, Indices
from vfr.errors import GalleryError, NotFoundError, UsageError
from vfr.store import arrays, columns, labels, undo
from vfr.store.arrays import Arrays
from vfr.store.database import Database, Format
from vfr.store.labels import Kind, Label, Place
from vfr.store.rows import (
    blob,
    clean_names,
    matrix,
    qualities,
    read_spec,
    renew_revision,
    sample_of,
    set_setting,
    setting,
)
from vfr.types import Exemplar, FaceSample, ModelSpec, Person, StoredFaces

# A released format is frozen to the letter: Database compares these statements with the file's.
FORMAT = Format(
    "gallery",
    application_id=int.from_bytes(b"vfrG"),
    schema=(
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
        "CREATE TABLE sources (id INTEGER PRIMARY KEY,"
        " person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE, refused INTEGER NOT NULL,"
        " path TEXT NOT NULL, digest TEXT NOT NULL, UNIQUE (person, refused, digest))",
        "CREATE TABLE exemplars (id INTEGER PRIMARY KEY AUTOINCREMENT,"
        " source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,"
        " time REAL NOT NULL, quality REAL NOT NULL, vector BLOB NOT NULL)",
        "CREATE INDEX exemplars_by_source ON exemplars (source)",
        "CREATE TABLE pictures (id INTEGER PRIMARY KEY REFERENCES exemplars ON DELETE CASCADE,"
        " landmarks BLOB NOT NULL, jpeg BLOB NOT NULL)",
        arrays.TABLE,
    ),
    additions=(labels.TABLE,),
)
_UNDOABLE = "people", "sources", "exemplars", "pictures", "labels"  # the tables that corrections change
# The kind of array that caches a method's fitted model. Raise the number when a method's fit changes.
_FIT = "fit 1"
_FIXED_POINT = 2**60  # qualities are multiplied by this, so that `columns` can read them as integers
_ALL_TABLES = (
    "people JOIN sources ON person = people.id JOIN exemplars ON source = sources.id"
    " JOIN pictures ON pictures.id = exemplars.id"
)


@dataclass(frozen=True)
class EnrolledSource:
    """The face samples from one file, to be stored. `digest` detects a file that was enrolled before."""

    path: str
    digest: str
    samples: Sequence[FaceSample]


@dataclass(frozen=True)
class Contents:
    """Everything in a gallery that matching needs, read in one transaction."""

    revision: str | None
    spec: ModelSpec | None
    names: list[str]
    ids: columns.Integers
    """Each person's id, in ascending order. It stays when they are renamed."""
    has_labels: bool
    exemplars: StoredFaces
    refusals: StoredFaces
    fitted: Arrays
    calibration: Arrays


class GalleryStore:
    """Reads and changes a gallery file, or a gallery in memory. Every change is one transaction."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.database = Database(path, FORMAT)
        self._recording = threading.local()

    def spec(self) -> ModelSpec | None:
        if not self.database.exists():
            return None
        with self.database.reading() as connection:
            return _spec(connection)

    def calibration(self) -> Arrays:
        with self.database.reading() as connection:
            return arrays.read(connection, "calibration")

    def revision(self) -> str | None:
        """A token that every change replaces."""
        with self.database.reading() as connection:
            return setting(connection, "revision")

    def people(self) -> list[Person]:
        with self.database.reading() as connection:
            rows = connection.execute(
                "SELECT name, sum(NOT refused), count(DISTINCT CASE WHEN NOT refused THEN sources.id END),"
                " sum(refused != 0) FROM people JOIN sources ON person = people.id"
                " JOIN exemplars ON source = sources.id GROUP BY name ORDER BY name"
            )
            return [Person(str(name), *counts) for name, *counts in rows]

    def digests(self, name: str) -> set[str]:
        """The digests of a person's enrolled sources. Empty for someone who is not in the gallery."""
        if not self.database.exists():
            return set()
        with self.database.reading() as connection:
            query = "SELECT digest FROM sources WHERE person = ? AND NOT refused"
            return {digest for (digest,) in connection.execute(query, [_find(connection, name)])}

    def known(self, names: str | Iterable[str]) -> set[str]:
        """One name or several, as they are stored. Raises `NotFoundError` for one that nobody has."""
        cleaned = clean_names(names)
        with self.database.reading() as connection:
            for name in cleaned:
                self._person(connection, name)
        return set(cleaned)

    def has_refusals(self, name: str) -> bool:
        with self.database.reading() as connection:
            query = "SELECT 1 FROM sources WHERE person = ? AND refused"
            return connection.execute(query, [_find(connection, name)]).fetchone() is not None

    def exemplars(self, name: str) -> list[Exemplar]:
        with self.database.reading() as connection:
            found = _exemplars(connection, "people.id", self._person(connection, name))
            if {one.sample.vector.nbytes for one in found} != {columns.vector_bytes(connection)}:
                raise ValueError("a person's exemplars are missing, or differ in length")
            return found

    def vectors_after(self, exemplar: int) -> tuple[Indices, Floats]:
        """The ids and vectors of the exemplars that were added after this one."""
        with self.database.reading() as connection:
            vectors, (ids,) = columns.exemplars(connection, exemplar)
            return ids, vectors

    def first_vector(self) -> Floats:
        """The first exemplar's vector as a matrix of one row, or of none. All others have its length."""
        with self.database.reading() as connection:
            return matrix(row[0] for row in connection.execute(f"SELECT vector {columns.FIRST}"))

    def owners(self, exemplars: Sequence[int]) -> list[str]:
        """The name of each of these exemplars' people, leaving out refusals and ids that no longer exist."""
        with self.database.reading() as connection:
            query = f"SELECT name FROM {_ALL_TABLES} WHERE exemplars.id = ? AND NOT refused"
            return [str(name) for id in exemplars for (name,) in connection.execute(query, [id])]

    def contents(self) -> Contents:
        with self.database.reading() as connection:
            names = dict(connection.execute("SELECT id, CAST(name AS TEXT) FROM people ORDER BY id"))
            ids = np.fromiter(names, np.int64, len(names))

            vectors, (order, sources, quality) = columns.exemplars(
                connection, 0, ["source", f"quality * {_FIXED_POINT}"]
            )
            known, owners, refused = columns.integers(connection, "sources", ["id", "person", "refused != 0"])
            source = columns.places(known, sources, "source")
            people, is_refusal = columns.places(ids, owners[source], "person"), refused[source] != 0
            # Exemplars come before refusals, and each are sorted by person and then by id.
            rows = np.lexsort((order, people, is_refusal))
            if (np.diff(rows) < 0).any():
                vectors, quality, people, sources = vectors[rows], quality[rows], people[rows], sources[rows]
            count = len(rows) - np.count_nonzero(is_refusal)
            exemplars, refusals = (
                StoredFaces(vectors[at], qualities(quality[at] / _FIXED_POINT), people[at], sources[at])
                for at in (slice(count), slice(count, None))
            )
            spec, fitted = _spec(connection), {}
            with suppress(ValueError, TypeError):  # A damaged fit is only a cache, and is made again.
                fitted = dict(arrays.read(connection, _FIT))
            if not np.bincount(exemplars.people, minlength=len(names)).all():
                raise ValueError("a person has no exemplar")
            revision, calibration = setting(connection, "revision"), arrays.read(connection, "calibration")
            who = list(names.values()), ids, labels.exist(connection)
            return Contents(revision, spec, *who, exemplars, refusals, fitted, calibration)

    def id_of(self, name: str) -> int:
        with self.database.reading() as connection:
            return self._person(connection, name)

    def has_labels(self) -> bool:
        with self.database.reading() as connection:
            return labels.exist(connection)

    def labels(self, contents: Iterable[bytes]) -> list[Label]:
        """The labels of the faces in the files that have these fingerprints, oldest first."""
        with self.database.reading() as connection:
            return labels.of_files(connection, contents)

    def all_labels(self, known: columns.Integers) -> tuple[columns.Integers, list[Label]]:
        """Every label as `labels.everything` gives it, and in full those whose ids are not `known`."""
        with self.database.reading() as connection:
            everything = labels.everything(connection)
            ids = everything[0]
            return everything, labels.with_ids(connection, ids[~np.isin(ids, known)].tolist())

    def relabel(self, name: str, places: Iterable[Place], kind: Kind, replaced: Iterable[int]) -> None:
        """Label the faces in these places as a person's, or as not theirs, in place of other labels."""
        with self._changing(keep_fit=True, create=False) as connection:
            labels.delete(connection, replaced)
            labels.add(connection, self._person(connection, name), places, kind)

    def unlabel(self, ids: Iterable[int]) -> None:
        with self._changing(keep_fit=True, create=False) as connection:
            labels.delete(connection, ids)

    def withdraw(self, name: str, digests: Iterable[str], *, refused: bool = False) -> None:
        """Take these sources from a person, who goes too if no exemplar is left."""
        with self._changing(erase=True) as connection:
            person, own = self._person(connection, name), "sources WHERE person = ?1 AND refused = ?2"
            rows = ((person, refused, digest) for digest in digests)
            connection.executemany(f"DELETE FROM {own} AND digest = ?3", rows)
            connection.execute(
                f"DELETE FROM people WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM {own})", [person, False]
            )

    def add(
        self, spec: ModelSpec, name: str, sources: Sequence[EnrolledSource], *, refused: bool = False
    ) -> list[bool]:
        """Store the samples of `sources` for a person, who is created if need be, or as their refusals.

        Returns whether each source was stored: one that the person has already is not.
        """
        stored = []
        with self._changing() as connection:
            self._expect(connection, spec)
            if not refused:
                connection.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", [name])
            person = self._person(connection, name)
            for source in sources:
                path = source.path.encode(errors="replace").decode()
                added = connection.execute(
                    "INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, ?, ?)",
                    [person, refused, path, source.digest],
                )
                stored.append(bool(added.rowcount))
                for sample in source.samples if added.rowcount else ():
                    exemplar = connection.execute(
                        "INSERT INTO exemplars VALUES (NULL, ?, ?, ?, ?)",
                        [added.lastrowid, sample.time, sample.quality, blob(sample.vector)],
                    )
                    connection.execute(
                        "INSERT INTO pictures VALUES (?, ?, ?)",
                        [exemplar.lastrowid, blob(sample.landmarks), sample.jpeg],
                    )
        return stored

    def remove(self, names: Sequence[str]) -> None:
        with self._changing(erase=True) as connection:
            people = [[self._person(connection, name)] for name in names]
            connection.executemany("DELETE FROM people WHERE id = ?", people)

    def drop(self, exemplar: int) -> None:
        """Erase one exemplar or refusal, and its source if that has no other."""
        with self._changing(erase=True) as connection:
            query = f"SELECT person, name, refused FROM {_ALL_TABLES} WHERE exemplars.id = ?"
            row = connection.execute(query, [min(max(exemplar, 0), 2**62)]).fetchone()
            if row is None:
                raise NotFoundError(f"{self.database.label}: no exemplar {exemplar}")
            person, name, refused = row
            query = f"SELECT count(*) FROM {_ALL_TABLES} WHERE person = ? AND NOT refused"
            if not refused and connection.execute(query, [person]).fetchone()[0] == 1:
                raise UsageError(
                    f"exemplar {exemplar} is the only one of {name!r}; remove the person instead"
                )
            connection.execute("DELETE FROM exemplars WHERE id = ?", [exemplar])
            connection.execute(
                "DELETE FROM sources WHERE person = ?"
                " AND NOT EXISTS (SELECT 1 FROM exemplars WHERE source = sources.id)",
                [person],
            )

    def lift(self, refusals: Sequence[int]) -> None:
        """Erase these refusals, and all others that came from the same sources."""
        with self._changing(erase=True) as connection:
            connection.executemany(
                "DELETE FROM sources WHERE refused AND id = (SELECT source FROM exemplars WHERE id = ?)",
                ([id] for id in refusals),
            )

    def rename(self, old: str, new: str) -> None:
        with self._changing(keep_fit=True, create=False) as connection:
            person = self._person(connection, old)
            if _find(connection, new) not in (None, person):
                raise UsageError(f"{self.database.label}: {new!r} is there already; merge the two instead")
            connection.execute("UPDATE people SET name = ? WHERE id = ?", [new, person])

    def merge(self, name: str, into: str) -> None:
        with self._changing(create=False) as connection:
            person, keeper = self._person(connection, name), self._person(connection, into)
            if person == keeper:
                raise UsageError(f"cannot merge {name!r} into themselves")
            connection.execute("UPDATE OR IGNORE sources SET person = ? WHERE person = ?", [keeper, person])
            connection.execute("UPDATE labels SET person = ? WHERE person = ?", [keeper, person])
            connection.execute("DELETE FROM people WHERE id = ?", [person])

    def convert(self, spec: ModelSpec, renew: Callable[[Exemplar], FaceSample | None]) -> None:
        """Move to another model spec. `renew` gives each exemplar's new sample, or None to drop it.

        The new vectors are computed before the write lock is taken, so the gallery stays usable meanwhile.
        """
        with self.database.reading() as connection:
            revision = setting(connection, "revision")
            ids = [id for (id,) in connection.execute("SELECT id FROM exemplars")]
        changed = self.database.error("changed while it was being converted; try again")
        vectors, pictures, dropped = [], [], []
        for id in ids:
            with self.database.reading() as connection:
                if setting(connection, "revision") != revision:
                    raise changed
                (old,) = _exemplars(connection, "exemplars.id", id)
            if sample := renew(old):
                vectors.append((blob(sample.vector), id))
                pictures.append((blob(sample.landmarks), None if old.sample.jpeg else sample.jpeg, id))
            else:
                dropped.append([id])
        with self._changing() as connection:
            if setting(connection, "revision") != revision:
                raise changed
            connection.executemany("UPDATE exemplars SET vector = ? WHERE id = ?", vectors)
            connection.executemany(
                "UPDATE pictures SET landmarks = ?, jpeg = coalesce(?, jpeg) WHERE id = ?", pictures
            )
            connection.executemany("DELETE FROM exemplars WHERE id = ?", dropped)
            connection.execute("DELETE FROM sources WHERE id NOT IN (SELECT source FROM exemplars)")
            query = "SELECT name FROM people WHERE id NOT IN (SELECT person FROM sources WHERE NOT refused)"
            if lost := [repr(name) for (name,) in connection.execute(query)]:
                raise self.database.error(
                    f"not converted, as it holds no picture of {', '.join(lost)} and "
                    "their sources are not at hand; enrol them from another source, or remove them, first"
                )
            # A calibration is valid for one model spec, and cannot be made again without the user's
            # strangers. So it is set aside, and restored if the gallery is converted back.
            move = "UPDATE arrays SET kind = ? WHERE kind = ?"
            connection.execute(move, [_set_aside(read_spec(connection) or spec), "calibration"])
            connection.execute(move, ["calibration", _set_aside(spec)])
            set_setting(connection, "recipe", spec.dump())

    def set_calibration(self, spec: ModelSpec, calibration: Arrays) -> None:
        with self._changing(keep_fit=True) as connection:
            self._expect(connection, spec)
            arrays.write(connection, "calibration", calibration)

    def keep_fit(self, revision: str | None, fitted: Arrays) -> None:
        """Cache a method's fitted model, unless the gallery has changed since `revision`."""
        # It is only a cache, so a full disk does not fail the change that it follows.
        with suppress(GalleryError), self.database.writing() as connection:
            if setting(connection, "revision") == revision:
                _forget_fit(connection)
                arrays.write(connection, _FIT, fitted)

    @contextmanager
    def undoable(self) -> Iterator[undo.Change]:
        """Record what this thread changes within the block, so that `undo` can take it back.

        Someone is waiting for such a change, so rebuilding the file is left to `Database.sweep`.
        """
        self._recording.change = change = undo.Change()
        try:
            yield change
        finally:
            self._recording.change = None

    def undo(self, change: undo.Change) -> None:
        """Take back a recorded change. It must be the latest that has not been taken back."""
        if not change.steps:
            return
        with self.database.erasing(sweep=False) as connection:
            # Rows that another program has erased since must not come back.
            if change.interrupted or setting(connection, "revision") != change.after:
                raise UsageError(f"{self.database.label}: another program has changed it since")
            change.revert(connection)
            _forget_fit(connection)
            set_setting(connection, "revision", change.before or secrets.token_hex(8))

    @contextmanager
    def _changing(
        self, *, keep_fit: bool = False, create: bool = True, erase: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """A write transaction that, if it changes anything, renews the revision and drops the cached fit."""
        if not create:
            self.revision()  # raises if there is no gallery
        change: undo.Change | None = getattr(self._recording, "change", None)
        with (self.database.erasing if erase else self.database.writing)(sweep=not change) as connection:
            before = connection.total_changes
            with undo.recording(connection, _UNDOABLE if change else ()) as steps:
                yield connection
            if connection.total_changes == before:
                return
            revisions = setting(connection, "revision"), renew_revision(connection)
            if not keep_fit:
                _forget_fit(connection)
        if change:
            change.add(steps, *revisions)

    def __reduce__(self) -> tuple[Any, ...]:
        return GalleryStore, (None,), {"database": self.database}

    def _expect(self, connection: sqlite3.Connection, spec: ModelSpec) -> None:
        """Record the model spec in a new gallery, or check that it is the one recorded."""
        set_setting(connection, "recipe", spec.dump(), replace=False)
        if read_spec(connection) != spec:
            raise self.database.error("uses another method or network than these faces")

    def _person(self, connection: sqlite3.Connection, name: str) -> int:
        person = _find(connection, name)
        if person is None:
            raise NotFoundError(f"{self.database.label}: nobody is called {name!r}")
        return person


def _spec(connection: sqlite3.Connection) -> ModelSpec | None:
    spec = read_spec(connection)
    if spec is None and columns.vector_bytes(connection):
        raise ValueError("its method is not recorded")
    return spec


def _exemplars(connection: sqlite3.Connection, column: str, value: int) -> list[Exemplar]:
    rows = connection.execute(
        "SELECT exemplars.id, name, path, refused, time, quality, vector, jpeg, landmarks"
        f" FROM {_ALL_TABLES} WHERE {column} = ? ORDER BY exemplars.id",
        [value],
    )
    return [
        Exemplar(id, str(name), str(path), bool(refused), sample_of(*rest))
        for id, name, path, refused, *rest in rows
    ]


def _set_aside(spec: ModelSpec) -> str:
    """The kind of array under which a calibration is stored while the gallery has another model spec."""
    return f"calibration for {spec.method} {spec.detector} {spec.network}"


def _find(connection: sqlite3.Connection, name: str) -> int | None:
    row = connection.execute("SELECT id FROM people WHERE name = ?", [name]).fetchone()
    return None if row is None else int(row[0])


def _forget_fit(connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM arrays WHERE kind NOT LIKE 'calibration%'")
