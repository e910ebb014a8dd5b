"""Spoil a gallery or an index in seeded ways, and use it. Only a `VfrError` may come of that.

python -m support.fuzzing FOLDER METHOD gallery|index FIRST_SEED COUNT
"""

import json
import random
import shutil
import sqlite3
import sys
import traceback
import warnings
import zlib
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

import vfr
from support.galleries import write_faces, write_gallery
from vfr.openset.calibration import Calibration
from vfr.store.gallery import GalleryStore

NUMBERS = [0, -1, 1, 2, 2**31, 2**63 - 1, -(2**63), 0.5, 1e-300, 1e300, float("inf"), -float("inf")]
ELEMENTS = [0, -1, 1e-40, 1e-5, 255, 9e8, -9e8, 3e38, np.inf, np.nan]
TEXTS = ["", "x", "\0", "[" * 100_000, "{}", "[-1]", "[0, 99999999999]", "null", "<O", "|V4"]


def spoil_bytes(path, rng):
    content = bytearray(path.read_bytes())
    for _ in range(rng.choice([1, 4, 30])):
        # A page has its structure at its start, and its small rows at its end.
        page = rng.randrange(min(len(content) // 4096, rng.choice([14, 9999]))) * 4096
        content[page + rng.choice([rng.randrange(24), 4095 - rng.randrange(300)])] = rng.randrange(256)
    if rng.random() < 0.2:
        to, source = (rng.randrange(len(content) // 4096) * 4096 for _ in range(2))
        content[to : to + 4096] = content[source : source + 4096]
    path.write_bytes(content[: rng.randrange(len(content))] if rng.random() < 0.05 else content)


def changed(value, rng):
    if isinstance(value, bytes) and len(value) > 8 and rng.random() < 0.8:
        numbers = np.frombuffer(value[: len(value) // 4 * 4], "<f4").copy()
        numbers[rng.choice([slice(None), rng.randrange(len(numbers))])] = rng.choice(ELEMENTS)
        return rng.choice(
            [numbers.tobytes()] * 3 + [value[:-1], value[:-4], value[: len(value) // 2], value * 2]
        )
    if isinstance(value, str) and value.startswith("{") and rng.random() < 0.7:
        fields = json.loads(value)
        words = ["neural", "graph", "exemplar", "viola-jones", "\0", "\ud800", "", None, 1]
        return json.dumps(fields | {rng.choice([*fields, "more"]): rng.choice(words)})
    return rng.choice([rng.choice(NUMBERS), rng.choice(TEXTS), b"", b"\xff\xfe\xfd\xfc"])


def spoil_rows(path, rng):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        tables = [
            name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        cells = [(t, row[1]) for t in tables for row in connection.execute(f"PRAGMA table_info({t})")]
        table, column = rng.choice(cells + [cell for cell in cells if cell[1].startswith(("vec", "val"))] * 3)
        rows = connection.execute(f'SELECT rowid, "{column}" FROM {table}').fetchall()
        row, value = rng.choice(rows or [(0, 0)])
        where = rng.choice(["", f"WHERE rowid = {row}"])
        with suppress(sqlite3.IntegrityError):
            if rng.random() < 0.1:
                connection.execute(f"DELETE FROM {table} {where}")
            else:
                connection.execute(f'UPDATE {table} SET "{column}" = ? {where}', [changed(value, rng)])


def spoil_arrays(path, rng):
    """Change a fitted or calibration array, and give it the right checksum."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        rows = connection.execute("SELECT rowid, name, dtype, shape, content FROM arrays").fetchall()
        row, name, dtype, shape, content = rng.choice(rows)
        array = np.frombuffer(content, dtype).reshape(json.loads(shape)).copy()
        axis = rng.randrange(array.ndim)
        if rng.random() < 0.6:
            step = rng.choice([1, 2, 7, array.size])
            array.ravel()[rng.randrange(step) % array.size :: step] = rng.choice(ELEMENTS)
        else:
            array = rng.choice(
                [
                    array.T,
                    array[None],
                    array.ravel()[0],
                    np.delete(array, 0, axis),
                    array.repeat(2, axis),
                    array.take([], axis),
                    np.empty((0, 10**12), "f4"),
                    array.astype(rng.choice(["f8", "f2", "i4", "?"])),
                ]
            )
        dtype, shape, content = array.dtype.str, json.dumps(array.shape), array.tobytes()
        checksum = zlib.crc32(f"{name}{dtype}{shape}".encode() + content)
        query = "UPDATE arrays SET dtype = ?, shape = ?, content = ?, checksum = ? WHERE rowid = ?"
        connection.execute(query, [dtype, shape, content, checksum, row])


def shown(appearances):
    """Whatever comes out must be valid JSON."""
    return [json.dumps(one.to_dict(), allow_nan=False) for one in appearances]


def gallery_uses(path, faces, _):
    def change(action):
        with vfr.Gallery(path) as gallery:
            action(gallery)

    def search(gallery):
        found = list(vfr.identify(gallery, faces / "a" / "0.jpg"))
        return shown(found), [gallery.matched_exemplar(one) for one in found]

    return [
        lambda: search(vfr.Gallery(path)),
        lambda: change(lambda gallery: [gallery.exemplars(name) for name in gallery]),
    ], [
        lambda: change(lambda gallery: gallery.enroll("a", faces / "b" / "0.jpg")),
        lambda: change(lambda gallery: gallery.merge("a", "b")),
        lambda: change(lambda gallery: gallery.drop(1)),
        lambda: change(lambda gallery: gallery.remove("b")),
        lambda: change(lambda gallery: gallery.convert("exemplar")),
    ]


def browse(archive):
    archive.people(), archive.groups(), archive.likely_merges(), archive.entries(archive.search())
    return shown(archive.appearances(archive.search(), boxes=True))


def index_uses(path, faces, gallery):
    return [
        lambda: shown(vfr.identify(gallery, faces, index=path, boxes=True)),
        lambda: shown(vfr.identify(gallery, faces, index=path, only="a")),
    ], [
        lambda: vfr.Gallery().enroll_group("c", path, 1),
        lambda: shown(vfr.cluster(faces, gallery, index=path)),
        lambda: shown(vfr.cluster(None, gallery, index=path)),
        lambda: vfr.Index(path).files(),
        lambda: vfr.Index(path).prune(),
        lambda: vfr.Index(path).forget_people(gallery, "a"),
        lambda: browse(vfr.Archive(gallery, path)),
    ]


def main(folder, method, kind, first, count):
    faces = write_faces(folder / "faces")
    gallery = write_gallery(folder / "gallery", faces, method)
    store = GalleryStore(gallery)
    spec = store.spec()
    store.set_calibration(spec, Calibration.shipped(spec.method, spec.detector).arrays())
    vfr.cluster(faces, gallery, index=folder / "index", boxes=True)
    with vfr.Archive(gallery, folder / "index") as archive:
        archive.name(archive.search()[:2], "a")
    spoilers = [spoil_bytes, spoil_rows, spoil_rows] + [spoil_arrays] * 2 * (kind == "gallery")
    uses, outcomes, path = gallery_uses if kind == "gallery" else index_uses, Counter(), folder / "spoilt"
    for seed in range(first, first + count):
        print(seed, file=sys.stderr, end=" ", flush=True)
        rng = random.Random(seed)
        shutil.copy(folder / kind, path)
        with warnings.catch_warnings(action="ignore"):
            rng.choice(spoilers)(path, rng)
        always, sometimes = uses(path, faces, gallery)
        for use in (*always, rng.choice(sometimes)):
            try:
                use()
                outcomes["used"] += 1
            except vfr.VfrError:
                outcomes["refused"] += 1
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-3:]
                outcomes[
                    f"{error!r:.80} at {[f'{Path(one.filename).name}:{one.lineno}' for one in place]}"
                ] = seed
    print(json.dumps(outcomes, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4]), int(sys.argv[5]))
