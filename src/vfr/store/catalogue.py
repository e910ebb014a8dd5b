"""The index's table of files: where each content has been seen, and whether it is still there."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from vfr.errors import GalleryError
from vfr.media.fingerprint import fingerprint, folder_identity, stamp
from vfr.store.database import Database
from vfr.store.index_format import REPLACED
from vfr.store.rows import renew_revision

State = Literal["online", "offline", "gone"]


class File(NamedTuple):
    """One path at which some content has been seen."""

    path: bytes
    content: bytes
    """Its fingerprint. For a file from before format 3 that has not been seen since, its path again."""
    stamp: str
    folder: str
    """The identity of its folder. This and `stamp` are empty for such a file."""

    @property
    def name(self) -> str:
        return os.fsdecode(self.path)

    def state(self) -> State:
        """A file is gone only if its very folder is there, and shows other files. Any doubt is `offline`."""
        path = Path(self.name)
        with suppress(OSError, ValueError):
            # A file from before format 3 is compared with its scan when it gets its fingerprint.
            if path.exists() and (self.stamp in ("", stamp(path)) or _content(path) == self.content):
                return "online"
            if folder_identity(path.parent) == self.folder and _shows_files(path.parent):
                return "gone"
        return "offline"


class Catalogue:
    """Reads and updates an index's files. An index that cannot be written is used as it is."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def files(self, content: bytes | None = None) -> list[File]:
        """Every file, or those with this content."""
        with self._database.reading() as connection:
            return _files(connection, "1") if content is None else _files(connection, "content = ?", content)

    def locate(self, sources: Sequence[str]) -> list[bytes | None]:
        """The content of each source, which is noted at its path. None for what is no readable file."""
        unchanged = self.fingerprint_earlier_files()
        paths = [_resolved(source) for source in sources]
        with self._database.reading() as connection:
            known = [_files(connection, "path = ?", path) if path else [] for path in paths]
        identity = cache(folder_identity)
        found: list[File | None] = []
        for path, earlier in zip(paths, known, strict=True):
            found.append(None)
            with suppress(OSError):  # Reading it will say what is wrong.
                if path:
                    file = Path(os.fsdecode(path))
                    now = stamp(file)
                    same = [one.content for one in earlier if one.stamp == now] + [path] * (path in unchanged)
                    found[-1] = File(path, same[0] if same else _content(file), now, identity(file.parent))
        news = [file for file, earlier in zip(found, known, strict=True) if file and file not in earlier]
        if news and not unchanged:
            with suppress(GalleryError), self._database.writing() as connection:
                _note(connection, news)
        return [file and file.content for file in found]

    def fingerprint_earlier_files(self) -> set[bytes]:
        """Give a fingerprint to each file from before format 3 that still has its scan's size and date.

        The scan keeps its former path as its stamp, since labels may know it by that. If the index cannot
        be written, this returns the paths of those files instead.
        """
        with self._database.reading() as connection:
            query = f"SELECT id, path, stamp FROM videos WHERE NOT {REPLACED} AND stamp GLOB '[0-9]* *'"
            scans = [(id, b"" + path, old) for id, path, old in connection.execute(query)]
        changed = {path for _, path, old in scans if old != _size_and_date(path)}
        scans = [scan for scan in scans if scan[1] not in changed or scan[2] == _size_and_date(scan[1])]
        try:
            if scans:
                with self._database.writing():  # Fingerprints take time, so see first that they can be kept.
                    pass
        except GalleryError:
            return {path for _, path, _ in scans} - changed
        files = {}
        for id, path, _ in scans:
            with suppress(OSError):
                file = Path(os.fsdecode(path))
                files[id] = File(path, _content(file), stamp(file), folder_identity(file.parent))
        if files:
            with self._database.writing() as connection:
                for id, one in files.items():
                    # Of two copies that were scanned separately, the second stays only for its groups.
                    adopt = "UPDATE OR IGNORE videos SET stamp = path, path = ? WHERE id = ? AND path = ?"
                    connection.execute(adopt, [one.content, id, one.path])
                    connection.execute(
                        "UPDATE videos SET span = 'replaced ' || id WHERE id = ? AND path = ?", [id, one.path]
                    )
                _note(connection, files.values())
        return set()


def delete(connection: sqlite3.Connection, files: Iterable[File]) -> None:
    connection.executemany("DELETE FROM files WHERE path = ? AND content = ?", (file[:2] for file in files))


def _note(connection: sqlite3.Connection, files: Iterable[File]) -> None:
    """Record files that are there now, and drop the entries that they prove wrong."""
    remounted = set()
    for file in files:
        for old in _files(connection, "path = ?1 OR content = ?2", file.path, file.content):
            if old.path != file.path:
                moved = old.stamp.partition(" ")[0] == file.stamp.partition(" ")[0]
                wrong = old.state() in (("gone", "offline") if moved else ("gone",))
            elif old.content == file.content or not old.stamp:
                wrong = True
                if old.folder != file.folder:
                    remounted.add((old.folder, file.folder, os.path.dirname(file.path)))  # noqa: PTH120
            else:
                # In another folder of this name, the other content is on another disk, such as a camera's.
                wrong = old.folder == file.folder
            delete(connection, [old] if wrong else [])
        connection.execute("INSERT INTO files VALUES (?, ?, ?, ?)", file)
    # A file that is still there shows that this is its former folder, and so that of its missing neighbours.
    for before, now, folder in remounted:
        below = folder.rstrip(os.sep.encode()) + os.sep.encode()
        neighbours = _files(
            connection, "folder = ?1 AND path BETWEEN ?2 AND ?3", before, below, below + b"\xff"
        )
        connection.executemany(
            "UPDATE files SET folder = ? WHERE path = ? AND content = ?",
            ((now, *one[:2]) for one in neighbours if os.path.dirname(one.path) == folder),  # noqa: PTH120
        )
    renew_revision(connection)


def _files(connection: sqlite3.Connection, condition: str, *values: object) -> list[File]:
    rows = connection.execute(f"SELECT path, content, stamp, folder FROM files WHERE {condition}", values)
    # Adding to b"" raises if a damaged file holds something other than bytes there.
    return [File(b"" + path, b"" + content, str(stamp), str(folder)) for path, content, stamp, folder in rows]


def content_of(source: str) -> bytes | None:
    """A file's fingerprint, as galleries and indexes store it. None for what is no readable file."""
    with suppress(OSError):
        return _content(Path(source))
    return None


def _content(file: Path) -> bytes:
    return fingerprint(file).encode()


def _resolved(source: str) -> bytes | None:
    return os.fsencode(os.path.realpath(source)) if os.path.isfile(source) else None  # noqa: PTH113


def _size_and_date(path: bytes) -> str | None:
    with suppress(OSError, ValueError):
        status = Path(os.fsdecode(path)).stat()
        return f"{status.st_size} {status.st_mtime_ns}"
    return None


def _shows_files(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return any(not entry.name.startswith(".") for entry in entries)
