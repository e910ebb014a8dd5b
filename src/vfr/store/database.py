"""One versioned SQLite file, used a transaction at a time."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vfr.errors import GalleryError, VfrError

_WAIT_FOR_LOCK = 120
LARGEST_VALUE = 900 * 2**20


@dataclass(frozen=True)
class Format:
    kind: str
    application_id: int
    version: int
    schema: tuple[str, ...]


class Database:
    """A file (made by the first write, for its owner alone) or, without a path, memory.

    A file is connected to for each transaction, so that threads and forked processes share nothing. The
    rollback journal is deleted at each commit and freed pages are zeroed, so what is deleted is gone.
    """

    def __init__(self, path: str | os.PathLike[str] | None, format: Format) -> None:
        self.path = None if path is None else Path(path).absolute()
        self.label = f"the {format.kind} in memory" if path is None else os.fspath(path)
        self._format = format
        self._memory = self._connect(":memory:") if path is None else None
        self._lock = threading.RLock()

    def exists(self) -> bool:
        """Whether anything has been written. A file of another kind or a newer version is an error."""
        if self.path and not self.path.exists():
            return False
        with self._transaction("BEGIN") as connection:
            return self._initialised(connection)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        if self.path and not self.path.exists():
            raise GalleryError(f"{self.label}: no such {self._format.kind}")
        with self._transaction("BEGIN") as connection:
            if not self._initialised(connection):
                if self.path:
                    raise GalleryError(f"{self.label}: an empty file, not a vfr {self._format.kind}")
                self._initialise(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN IMMEDIATE", create=True) as connection:
            if not self._initialised(connection):
                self._initialise(connection)
            yield connection

    def vacuum(self) -> None:
        with self._transaction("VACUUM"):
            pass

    @contextmanager
    def _transaction(self, begin: str, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection(create) as connection, connection:
                connection.execute(begin)
                yield connection
        except VfrError:
            raise
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            raise GalleryError(f"{self.label}: {error}") from error
        except OSError as error:
            raise GalleryError(f"{self.label}: {error.strerror}") from error
        except (ValueError, TypeError, KeyError, IndexError, OverflowError) as error:
            # SQLite lets any column hold any value, so damage shows when a value is used.
            raise GalleryError(f"{self.label}: a damaged {self._format.kind} ({error})") from error

    @contextmanager
    def _connection(self, create: bool) -> Iterator[sqlite3.Connection]:
        if self.path is None:
            assert self._memory
            with self._lock:
                yield self._memory
            return
        if self.path.is_dir():
            raise GalleryError(f"{self.label}: a folder, not a {self._format.kind} file")
        if create and not self.path.exists():
            # Closing any descriptor of a file drops this process's locks on it, so only a new one is touched.
            with self._lock:
                self.path.touch(0o600)
        with self._lock:
            connection = self._connect(f"{self.path.as_uri()}?mode=rw")
        with closing(connection):
            yield connection

    def _connect(self, uri: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            uri, _WAIT_FOR_LOCK, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGEST_VALUE)
        for setting in ("trusted_schema = OFF", "foreign_keys = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        return connection

    def _initialised(self, connection: sqlite3.Connection) -> bool:
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        query = (
            "SELECT sql FROM sqlite_master WHERE NOT (name GLOB 'sqlite_*' AND type IN ('table', 'index'))"
        )
        schema = {sql for (sql,) in connection.execute(query)}
        # SQLite takes a file of one byte for an empty database.
        if not (application or schema or (self.path and self.path.stat().st_size)):
            return False
        if application != self._format.application_id:
            raise self._foreign()
        if version > self._format.version:
            raise GalleryError(
                f"{self.label}: written by a newer vfr (format {version}; this one reads up to "
                f"{self._format.version}); upgrade vfr"
            )
        # A view or trigger in place of a table would be code, run when the file is used.
        if schema != set(self._format.schema):
            raise GalleryError(f"{self.label}: a damaged {self._format.kind} (its tables were altered)")
        return True

    def _initialise(self, connection: sqlite3.Connection) -> None:
        if self.path:
            self.path.chmod(0o600)
        connection.execute(f"PRAGMA application_id = {self._format.application_id}")
        connection.execute(f"PRAGMA user_version = {self._format.version}")
        for statement in self._format.schema:
            connection.execute(statement)

    def _foreign(self) -> GalleryError:
        return GalleryError(f"{self.label}: not a vfr {self._format.kind}")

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
