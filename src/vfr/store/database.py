"""`Database`: transactions on a versioned SQLite file, with its format checked and its errors explained."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakSet

from vfr.errors import GalleryError, VfrError
from vfr.media.files import databases
from vfr.media.urls import shown
from vfr.store import forks
from vfr.store.rows import set_setting, setting

_WAIT_FOR_LOCK = 120  # seconds
LARGEST_VALUE = 900 * 2**20  # bytes
# Schema entries that SQLite adds by itself: for a key's index (no SQL), for AUTOINCREMENT and for ANALYZE.
_IMPLICIT = {
    None,
    "CREATE TABLE sqlite_sequence(name,seq)",
    "CREATE TABLE sqlite_stat1(tbl,idx,stat)",
    "CREATE TABLE sqlite_stat4(tbl,idx,neq,nlt,ndlt,sample)",
}
_CAUSES = {
    sqlite3.SQLITE_NOTADB: "not a vfr {}",
    sqlite3.SQLITE_CORRUPT: "a damaged {} (SQLite finds it malformed or cut off)",
    sqlite3.SQLITE_READONLY: "the {} or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check the permissions of the {} and its folder",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk failed, or has no room",
    sqlite3.SQLITE_BUSY: f"another program has kept the {{}} locked for {_WAIT_FOR_LOCK} s",
}
# A setting that exists from an erasure until the file has been vacuumed. If that is interrupted, the next
# change finds the setting and finishes the job.
_VACUUM_DUE = "unswept"
# Creating a file opens and closes it, and on POSIX any close drops all of the process's locks on that file.
# So no thread may connect while another is creating one.
_opening = threading.Lock()


@dataclass(frozen=True)
class AddedTable:
    """A table that a later version of a format added. A file gets it when it is next written."""

    version: int
    name: str
    schema: tuple[str, ...]
    """The statements that make it, and its indexes."""
    columns: str
    earlier_rows: str | None = None
    """A query that gives its rows from the earlier tables. Without one, it starts empty."""

    def create(self, connection: sqlite3.Connection) -> None:
        for statement in self.schema:
            connection.execute(statement)
        if self.earlier_rows:
            connection.execute(f"INSERT INTO {self.name} ({self.columns}) {self.earlier_rows}")

    def simulate(self, connection: sqlite3.Connection) -> None:
        """Stand in for it with a view, so that the same queries read a file of any version."""
        nothing = f"SELECT {', '.join('NULL' for _ in self.columns.split(','))} WHERE 0"
        connection.execute(f"CREATE TEMP VIEW {self.name} ({self.columns}) AS {self.earlier_rows or nothing}")


@dataclass(frozen=True)
class Format:
    """A file format: its name in messages, its number in the SQLite header, and its tables."""

    kind: str
    application_id: int
    schema: tuple[str, ...]
    """That of version 1."""
    additions: tuple[AddedTable, ...] = ()

    @property
    def version(self) -> int:
        return max((table.version for table in self.additions), default=1)

    def schema_of(self, version: int) -> set[str]:
        added = (table.schema for table in self.additions if table.version <= version)
        return set(self.schema).union(*added)

    def added_since(self, version: int) -> list[AddedTable]:
        return [table for table in self.additions if table.version > version]


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


class _Connection(sqlite3.Connection):
    """A connection that closes its cursors when it is closed.

    A half-read cursor, held by a traceback, would otherwise keep the file locked.
    """

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        cursor = super().execute(sql, parameters)
        self._cursors.add(cursor)
        return cursor

    def close(self) -> None:
        while self._cursors:
            self._cursors.pop().close()
        super().close()


class Database:
    """An SQLite file of one `Format` or, without a path, such a database in memory.

    The first write creates the file, readable by its owner alone. Each transaction has its own connection,
    so that threads and forked processes share nothing. The rollback journal is deleted at each commit and
    freed pages are zeroed, so that deleted rows do not linger in either.
    """

    def __init__(self, path: str | os.PathLike[str] | None, format: Format) -> None:
        self.path = None if path is None else Path(path).absolute()
        self.label = f"the {format.kind} in memory" if path is None else shown(path)
        self._format = format
        self._memory: sqlite3.Connection | None = None
        if path is None:
            with forks.postponed():
                self._memory = self._connect(":memory:")
        else:
            with suppress(ValueError):  # An invalid path is reported when it is first used.
                databases.add(os.path.realpath(path))
        self._lock = threading.RLock()

    def exists(self) -> bool:
        """Whether anything has been written. A file of another kind or a newer version is an error."""
        if self._absent():
            return False
        with self._transaction("BEGIN") as connection:
            return self._initialised(connection)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A read transaction. Raises `GalleryError` if the file is missing or empty."""
        if self._absent():
            raise self.error(f"no such {self._format.kind}")
        with self._transaction("BEGIN") as connection:
            if not self._initialised(connection):
                if self.path:
                    raise self.error(f"an empty file, not a vfr {self._format.kind}")
                self._initialise(connection)
            for table in self._format.added_since(_version(connection)):
                table.simulate(connection)
            yield connection

    @contextmanager
    def writing(self, *, sweep: bool = True) -> Iterator[sqlite3.Connection]:
        """A write transaction, committed if the block succeeds. Creates or upgrades the file if need be.

        Without `sweep`, rebuilding the file after an erasure is left for a later change. With it, the format
        needs a table of `settings`.
        """
        with self._writing() as connection:
            yield connection
            due = setting(connection, _VACUUM_DUE) if sweep else None
        self._vacuum(due)

    @contextmanager
    def erasing(self, *, sweep: bool = True) -> Iterator[sqlite3.Connection]:
        """As `writing`, and then the file is rebuilt, so that nothing of the deleted rows remains."""
        if sweep:
            self.sweep()
        with self.writing(sweep=sweep) as connection:
            yield connection
            set_setting(connection, _VACUUM_DUE, secrets.token_hex(8))

    def sweep(self) -> None:
        """Rebuild the file, if an erasure has left that undone."""
        with self.reading() as connection:
            due = setting(connection, _VACUUM_DUE)
        self._vacuum(due)

    def error(self, cause: str) -> GalleryError:
        """An error to raise, whose message starts with the file's name."""
        return GalleryError(f"{self.label}: {cause}")

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN IMMEDIATE", create=True) as connection:
            if self._initialised(connection):
                self._upgrade(connection, _version(connection))
            else:
                self._initialise(connection)
            yield connection

    def _vacuum(self, token: str | None) -> None:
        """Rebuild the file if `token`, the value of `_VACUUM_DUE`, says that this is due.

        Zeroing deleted rows is not enough: SQLite can leave copies behind when it moves rows between pages.
        """
        if not token:
            return
        try:
            with self._transaction("VACUUM"):
                pass
            with self._writing() as connection:
                connection.execute("DELETE FROM settings WHERE key = ? AND value = ?", [_VACUUM_DUE, token])
        except GalleryError as error:
            raise GalleryError(
                f"{error}. The change is saved, but traces of what was erased may stay until the next one"
            ) from error

    def _absent(self) -> bool:
        with self._explained():
            return self.path is not None and not self.path.exists()

    @contextmanager
    def _transaction(self, begin: str, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        with forks.postponed(), self._explained(), self._connection(create) as connection, connection:
            connection.execute(begin)
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn errors from SQLite, the system or damaged values into a `GalleryError` that names the file."""
        try:
            yield
        except VfrError:
            raise
        except sqlite3.Error as error:
            # The low byte of an extended result code is the primary one.
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            text = cause.format(self._format.kind) if cause else f"{error!s:.200}"
            raise self.error(text) from error
        except OSError as error:
            raise self.error(f"{error.strerror}") from error
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
            # SQLite lets any column hold any value, so damage shows when a value is used.
            raise self.error(f"a damaged {self._format.kind} ({error!s:.200})") from error

    @contextmanager
    def _connection(self, create: bool) -> Iterator[sqlite3.Connection]:
        if self.path is None:
            assert self._memory
            with self._lock:
                yield self._memory
            return
        with _opening:
            if create and not self.path.exists():
                self.path.touch(0o600)
        if not self.path.is_file():
            what = "a folder" if self.path.is_dir() else "a device or a pipe"
            raise self.error(f"{what}, not a {self._format.kind} file")
        # Opened by path, not by URI: a Windows share's URI has a host, which SQLite refuses.
        with closing(self._connect(self.path)) as connection:
            yield connection

    def _connect(self, path: Path | str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            path, timeout=_WAIT_FOR_LOCK, factory=_Connection, isolation_level=None, check_same_thread=False
        )
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGEST_VALUE)
        for pragma in ("trusted_schema=OFF", "cell_size_check=ON", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _initialised(self, connection: sqlite3.Connection) -> bool:
        """Whether the database has its tables, or is still empty. Raises if it is not of this format."""
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        version = _version(connection)
        schema = {sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master")} - _IMPLICIT
        # The size is checked too, since SQLite takes any file of one byte for an empty database.
        if not (application or schema or (self.path and self.path.stat().st_size)):
            return False
        if application != self._format.application_id:
            raise self.error(f"not a vfr {self._format.kind}")
        if version > self._format.version:
            versions = f"format {version}; this one reads up to {self._format.version}"
            raise self.error(f"written by a newer vfr ({versions}); upgrade vfr")
        # A view or trigger in place of a table would be code, run when the file is used.
        if schema != self._format.schema_of(version):
            raise self.error(f"a damaged {self._format.kind} (its tables were altered)")
        return True

    def _initialise(self, connection: sqlite3.Connection) -> None:
        if self.path:
            self.path.chmod(0o600)
        connection.execute(f"PRAGMA application_id = {self._format.application_id}")
        connection.execute("PRAGMA user_version = 1")
        for statement in self._format.schema:
            connection.execute(statement)
        self._upgrade(connection, 1)

    def _upgrade(self, connection: sqlite3.Connection, version: int) -> None:
        for table in self._format.added_since(version):
            table.create(connection)
            connection.execute(f"PRAGMA user_version = {table.version}")

    def __getstate__(self) -> dict[str, Any]:
        content = None
        if self._memory:
            with self.reading() as connection:
                content = connection.serialize()
        return {"path": self.path, "format": self._format, "content": content}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Database.__init__(self, state["path"], state["format"])
        if self._memory:
            self._memory.deserialize(state["content"])
