"""Stores a scan's uncentred templates in an index, as blocks of rows."""

import sqlite3
from collections.abc import Sequence

import numpy as np

from vfr.openset.templates import Templates
from vfr.store.rows import blob, plausible
from vfr.types import LEAST_QUALITY

_BLOCK = 4096  # templates in one block


def write(connection: sqlite3.Connection, video: int, templates: Templates) -> None:
    rows = np.column_stack([templates.quality, templates.count, templates.signatures])
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK]
        connection.execute(
            "INSERT OR REPLACE INTO profiles VALUES (?, ?, ?, ?)", [video, first, len(block), blob(block)]
        )


def read(connection: sqlite3.Connection, video: int) -> Templates:
    blocks = connection.execute("SELECT count, rows FROM profiles WHERE video = ? ORDER BY first", [video])
    parts = [np.frombuffer(content, "<f4").reshape(count, -1) for count, content in blocks]
    rows = plausible(np.concatenate(parts)) if parts else np.empty((0, 2), np.float32)
    return Templates(rows[:, 2:], rows[:, 0], rows[:, 1], np.zeros(len(rows), np.float32))


def blank(connection: sqlite3.Connection, video: int, rows: Sequence[int]) -> None:
    """Overwrite some templates with one that matches nobody. The others keep their rows."""
    templates, at = read(connection, video), list(rows)
    templates.signatures[at], templates.quality[at], templates.count[at] = 0, LEAST_QUALITY, 1
    write(connection, video, templates)
