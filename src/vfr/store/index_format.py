"""The tables of an index file.

A released format is frozen, so some of its names are older than their meaning:

| Name | Holds |
| --- | --- |
| `videos` | The scans: one file's content, read over one `span` of time |
| `videos.path` | The content's fingerprint. Until a file from before format 3 has one, its path |
| `videos.stamp` | "damaged" for a scan that ended early. See `catalogue` for a file from before format 3 |
| `traces`, `looks` | The tracklets, and their samples' times and qualities |
| `profiles` | Their templates, in blocks, so that a search reads few rows and no pictures |
| `place` | A tracklet's row among its scan's templates |
"""

from dataclasses import replace

from vfr.store.database import AddedTable, Format
from vfr.store.tracklet_rows import BOX_BYTES

REPLACED = "span LIKE 'replaced %'"
"""True of a scan that a later one of the same content has replaced."""
DAMAGED = "damaged"

_KEPT_BOXES = 5
_LAST_BOX = f"(length(boxes) / {BOX_BYTES} - 1)"
_SOME_BOXES = " || ".join(
    f"substr(boxes, 1 + {BOX_BYTES} * ({_LAST_BOX} * {at} / {_KEPT_BOXES - 1}), {BOX_BYTES})"
    for at in range(_KEPT_BOXES)
)
PLACES_OF_TRACES = (
    f"SELECT video, place, number, start, end, coalesce(CAST({_SOME_BOXES} AS BLOB), x'') FROM traces"
)
"""Each tracklet's times and a few evenly spread boxes, which are much quicker to read in their own table."""

_OF_VIDEO = "video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE"
FORMAT = Format(
    "index",
    application_id=int.from_bytes(b"vfrI"),
    schema=(
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE videos (id INTEGER PRIMARY KEY, path BLOB NOT NULL, span TEXT NOT NULL,"
        " stamp TEXT NOT NULL, boxes INTEGER NOT NULL, UNIQUE (path, span))",
        f"CREATE TABLE profiles ({_OF_VIDEO},"
        " first INTEGER NOT NULL, count INTEGER NOT NULL, rows BLOB NOT NULL, PRIMARY KEY (video, first))",
        f"CREATE TABLE traces ({_OF_VIDEO},"
        " place INTEGER NOT NULL, number INTEGER NOT NULL, start REAL NOT NULL, end REAL NOT NULL,"
        " looks BLOB NOT NULL, vectors BLOB NOT NULL, boxes BLOB NOT NULL, landmarks BLOB NOT NULL,"
        " jpeg BLOB NOT NULL, PRIMARY KEY (video, place), UNIQUE (video, number))",
        f"CREATE TABLE groups ({_OF_VIDEO},"
        " number INTEGER NOT NULL, label INTEGER NOT NULL, PRIMARY KEY (video, number))",
    ),
    additions=(
        AddedTable(
            2,
            "stills",
            (f"CREATE TABLE stills ({_OF_VIDEO}, number INTEGER NOT NULL, PRIMARY KEY (video, number))",),
            "video, number",
        ),
        AddedTable(
            3,
            "files",
            (
                "CREATE TABLE files (path BLOB NOT NULL, content BLOB NOT NULL, stamp TEXT NOT NULL,"
                " folder TEXT NOT NULL, PRIMARY KEY (path, content))",
                "CREATE INDEX files_by_content ON files (content)",
            ),
            "path, content, stamp, folder",
            f"SELECT DISTINCT path, path, '', '' FROM videos WHERE NOT {REPLACED}",
        ),
        AddedTable(
            3,
            "places",
            (
                f"CREATE TABLE places ({_OF_VIDEO}, place INTEGER NOT NULL, number INTEGER NOT NULL,"
                " start REAL NOT NULL, end REAL NOT NULL, boxes BLOB NOT NULL, PRIMARY KEY (video, place))",
            ),
            "video, place, number, start, end, boxes",
            PLACES_OF_TRACES,
        ),
        AddedTable(
            3,
            "group_totals",
            (
                "CREATE TABLE group_totals (label INTEGER PRIMARY KEY, totals BLOB)",
                "CREATE INDEX groups_by_label ON groups (label)",
            ),
            "label, totals",
            "SELECT DISTINCT label, NULL FROM groups",
        ),
        AddedTable(3, "hidden_groups", ("CREATE TABLE hidden_groups (label INTEGER PRIMARY KEY)",), "label"),
        AddedTable(
            3,
            "distinct_groups",
            (
                "CREATE TABLE distinct_groups (label INTEGER NOT NULL, other INTEGER NOT NULL,"
                " PRIMARY KEY (label, other))",
            ),
            "label, other",
        ),
    ),
)
# A checkpoint is deleted when its run ends. It has its own id, so that an index is never mistaken for one.
CHECKPOINT = replace(FORMAT, kind="checkpoint", application_id=int.from_bytes(b"vfrK"))
