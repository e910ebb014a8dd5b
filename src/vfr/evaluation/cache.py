"""The file that stores extracted faces and vectors between evaluation runs.

It holds pictures of faces, so it is one file, easy to delete, that only its owner can read.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

import vfr
from vfr.errors import GalleryError
from vfr.media.files import Source, reason
from vfr.store import arrays
from vfr.store.arrays import Arrays
from vfr.store.database import Database, Format

FORMAT = Format("cache", int.from_bytes(b"vfrC"), schema=(arrays.TABLE,))


def default_cache() -> Path:
    """Give the path at which `vfr evaluate` caches faces.

    Returns
    -------
    pathlib.Path
        A file in the user's cache folder. It may not exist yet.

    Examples
    --------
    >>> from vfr.evaluation import default_cache
    >>> default_cache().name
    'evaluation.cache'
    """
    return platformdirs.user_cache_path("vfr", appauthor=False) / "evaluation.cache"


@cache
def version() -> str:
    """A digest of every file in the package, kernels included, so that any change invalidates the cache."""
    digest = hashlib.sha256()
    for file in sorted(Path(vfr.__file__).parent.rglob("*")):
        if file.is_file() and file.suffix != ".pyc":
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


class Cache:
    """Arrays by key, in an SQLite file or in memory.

    Opening it erases the entries that another `version` of the package wrote.
    """

    def __init__(self, path: Source | None) -> None:
        try:
            if path is not None:
                Path(path).parent.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise GalleryError(f"{path}: {reason(error)}; name another cache, or use none") from None
        self._database = Database(path, FORMAT)
        with self._database.writing(sweep=False) as connection:
            # Each key starts with its version and a space, which sorts before the tilde.
            connection.execute("DELETE FROM arrays WHERE kind < ? OR kind > ?", [version(), version() + "~"])

    def get(self, key: str, make: Callable[[], Arrays]) -> Arrays:
        """The arrays stored under `key`. If there are none, `make` computes them and they are stored."""
        entry = f"{version()} {key}"
        with self._database.reading() as connection:
            found = arrays.read(connection, entry)
        if not found:
            found = make()
            with self._database.writing(sweep=False) as connection:
                arrays.write(connection, entry, found)
        return found
