"""Converts values to and from their stored form, and checks those that are read back.

A failed check raises `ValueError`, which `Database` reports as a damaged file.
"""

import secrets
import sqlite3
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from vfr.arrays import Floats
from vfr.errors import UsageError
from vfr.types import FaceSample, ModelSpec

LONGEST_VECTOR = 65536  # numbers
LONGEST_NAME = 1000  # characters


def clean_names(names: str | Iterable[str]) -> list[str]:
    """One name or several, each as `clean_name` gives it."""
    return [clean_name(name) for name in ([names] if isinstance(names, str) else names)]


def clean_name(name: str) -> str:
    """A name as it is stored: the same whether its accents were typed composed or not."""
    if not (isinstance(name, str) and name.strip() and len(name) <= LONGEST_NAME):
        raise UsageError(f"a name is text of 1 to {LONGEST_NAME} characters, not {name!r:.60}")
    if any(letter == "\0" or unicodedata.category(letter) == "Cs" for letter in name):
        raise UsageError(f"{name!r}: a name must be valid Unicode text")
    return unicodedata.normalize("NFC", name)


def sample_of(time: float, quality: float, vector: bytes, jpeg: bytes, landmarks: bytes) -> FaceSample:
    """A `FaceSample` from its stored columns, checked."""
    points = matrix([landmarks]).reshape(5, 2)
    # Adding to b"" raises if a damaged file holds something other than bytes there.
    return FaceSample(seconds(time), float(qualities([quality])[0]), matrix([vector])[0], b"" + jpeg, points)


def blob(array: Floats) -> bytes:
    """An array as it is stored: little-endian float32."""
    return array.astype("<f4", copy=False).tobytes()


def matrix(blobs: Iterable[bytes]) -> Floats:
    """Stored vectors as the rows of a matrix, checked."""
    blobs = list(blobs)
    if not blobs:
        return np.empty((0, 0), np.float32)
    if len(set(map(len, blobs))) > 1 or not 0 < len(blobs[0]) <= 4 * LONGEST_VECTOR:
        raise ValueError(f"vectors must have one length, of 1 to {LONGEST_VECTOR} numbers")
    return plausible(np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), -1))


def plausible(numbers: Floats) -> Floats:
    """The numbers as float32, provided that none is NaN or absurdly large."""
    # The comparisons fail on NaN too, and the bound keeps squares within float32.
    if numbers.size and not (float(numbers.min()) > -1e9 and float(numbers.max()) < 1e9):
        raise ValueError("it holds impossible numbers")
    return numbers.astype(np.float32, copy=False)


def seconds(time: float) -> float:
    if not -1e12 < time < 1e12:
        raise ValueError("it holds an impossible time")
    return float(time)


def qualities(values: ArrayLike) -> Floats:
    column = np.asarray(values, np.float64)
    if not ((column > 1e-18) & (column <= 1)).all():
        raise ValueError("a quality lies outside 0 to 1")
    return column.astype(np.float32)


def setting(connection: sqlite3.Connection, key: str) -> str | None:
    row = connection.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
    return None if row is None else str(row[0])


def set_setting(connection: sqlite3.Connection, key: str, value: str, *, replace: bool = True) -> None:
    connection.execute(
        f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO settings VALUES (?, ?)", [key, value]
    )


def renew_revision(connection: sqlite3.Connection, key: str = "revision") -> str:
    """Replace the token by which readers notice a change, and return it."""
    set_setting(connection, key, token := secrets.token_hex(8))
    return token


def read_spec(connection: sqlite3.Connection) -> ModelSpec | None:
    """The model spec that a file records, if any. The file formats fix its key as "recipe"."""
    text = setting(connection, "recipe")
    return None if text is None else ModelSpec.parse(text)
