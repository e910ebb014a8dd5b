"""`FaceTable`: all of an index's appearances in memory, as columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfr.arrays import Doubles, Indices
from vfr.errors import NotFoundError
from vfr.gallery.models import Models
from vfr.openset.company import SLACK, companions
from vfr.openset.templates import Templates
from vfr.search.scan import window_of
from vfr.store.catalogue import File
from vfr.store.groups import Everything, Member
from vfr.store.index import IndexStore, Scan
from vfr.store.labels import Place
from vfr.store.tracklet_rows import STREAM

_ROWS = 2**24  # An appearance's id is its scan's times this, plus its row there. JavaScript holds it exactly.
_PHOTO = 2.0  # seconds that a photo is worth, where faces are put in order: as much as a short shot


@dataclass(frozen=True, eq=False)
class FaceTable:
    """One row for each appearance, in order of id. It never changes, so threads can share it."""

    files: dict[int, tuple[list[File], Scan]]
    """Each scan's copies, by its id, in order of path."""
    ids: Indices
    places: list[Place]
    numbers: Indices
    starts: Doubles
    ends: Doubles
    still: NDArray[np.bool_]
    templates: Templates
    _companions: dict[int, dict[int, list[int]]] = field(default_factory=dict, init=False)

    @classmethod
    def empty(cls, models: Models) -> FaceTable:
        none = np.empty(0, np.intp)
        return cls(
            {}, none, [], none, np.empty(0), np.empty(0), np.empty(0, bool), models.pooler.templates([])
        )

    def updated(self, index: IndexStore, models: Models, *, covered: bool = False) -> FaceTable:
        """The table of the index as it is now. Only scans that this one lacks are read."""
        files = {scan.id: (copies, scan) for copies, scan in index.everything(covered=covered)}
        # A file from before format 3 is known by another content once it has a fingerprint.
        same = [id for id, (_, scan) in files.items() if id in self.files and self.files[id][1] == scan]
        new = sorted(files.keys() - set(same))
        if not new and len(same) == len(self.files):
            return replace(self, files=files)
        outlines = index.outlines(files[id][1] for id in new)
        parts = [one.templates for one in outlines if one.rows]
        if any(part.signatures.shape[1] != self.templates.signatures.shape[1] for part in parts):
            raise index.database.error("a damaged index (its vectors differ in length)")
        added = models.calibration.centred(Templates.join([self.templates[:0], *parts]))
        new_ids = [scan * _ROWS + row for scan, one in zip(new, outlines, strict=True) for row in one.rows]
        places = list(chain.from_iterable(one.places for one in outlines))
        ids = np.append(self.ids, np.array(new_ids, np.intp))
        rows = np.flatnonzero(np.append(np.isin(self.scans, same), np.ones(len(places), bool)))
        rows = rows[np.argsort(ids[rows], kind="stable")]

        def joined(old: NDArray[Any], more: Iterable[object]) -> NDArray[Any]:
            return np.append(old, np.fromiter(more, old.dtype))[rows]

        return FaceTable(
            files,
            ids[rows],
            list(map((self.places + places).__getitem__, rows.tolist())),
            joined(self.numbers, (place.number for place in places)),
            joined(self.starts, (place.start for place in places)),
            joined(self.ends, (place.end for place in places)),
            joined(self.still, chain.from_iterable(one.still for one in outlines)),
            Templates.join([self.templates, added])[rows],
        )

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def scans(self) -> Indices:
        return self.ids // _ROWS

    @cached_property
    def screen_time(self) -> Doubles:
        return (self.ends - self.starts) * ~self.still

    @cached_property
    def prominence(self) -> Doubles:
        """Screen time, but with some for a photo."""
        return np.where(self.ends == 0, _PHOTO, self.screen_time)

    @cached_property
    def by_quality(self) -> Indices:
        """The rows, the clearest first."""
        return np.argsort(-self.templates.quality, kind="stable")

    def path(self, scan: int) -> str:
        return self.files[scan][0][0].name

    def rows(self, ids: Iterable[int]) -> Indices:
        """The row of each of these appearances."""
        wanted = np.array([min(max(int(id), -1), 2**62) for id in ids], np.intp)
        rows = np.searchsorted(self.ids, wanted)
        if (rows >= len(self)).any() or (self.ids[rows] != wanted).any():
            raise NotFoundError("an appearance is no longer in the index; look again at what is there")
        return rows

    def of_scan(self, scan: int) -> range:
        return range(*np.searchsorted(self.ids, [scan * _ROWS, (scan + 1) * _ROWS]).tolist())

    def members(self, rows: Indices) -> list[Member]:
        return list(map(Member, self.scans[rows].tolist(), self.numbers[rows].tolist(), strict=True))

    def stored(self, rows: Iterable[int]) -> list[tuple[int, int]]:
        """Where the index has these rows' tracklets: each one's scan, and its row there."""
        return [divmod(int(self.ids[row]), _ROWS) for row in rows]

    def in_order(self, rows: Indices) -> Indices:
        """These rows by path, then by time."""
        scans = np.fromiter(self.files, np.intp)
        order = np.argsort(scans)
        rank = order[np.searchsorted(scans, self.scans[rows], sorter=order)]
        return rows[np.lexsort((self.starts[rows], self.numbers[rows] // STREAM, rank))]

    def groups(self, stored: Everything) -> Indices:
        """Each row's group, or -1."""
        scans, numbers, labels = stored.members
        # A number's two halves are small, so they and the scan fit into one key.
        own, theirs = (
            (scan * 2**12 + number // STREAM) * _ROWS + number % STREAM
            for scan, number in ((self.scans, self.numbers), (scans, numbers))
        )
        return lookup(theirs, labels, own)

    def companions(self, row: int) -> list[int]:
        """The rows that are on screen with this one, as `identify` takes them."""
        scan = int(self.scans[row])
        if scan not in self._companions:
            windows: dict[tuple[int, float], list[int]] = {}
            for one in self.of_scan(scan):
                windows.setdefault(
                    window_of(self.places[one].number // STREAM, self.places[one].end), []
                ).append(one)
            self._companions[scan] = {
                one: [rows[at] for at in others]
                for rows in windows.values()
                for one, others in zip(rows, companions([self.places[one][2:4] for one in rows]), strict=True)
            }
        return self._companions[scan][row]

    def beside(self, rows: Indices, others: Indices) -> NDArray[np.bool_]:
        """Whether each of `rows` is on screen together with one of `others`."""
        starts, ends = self._on_one_axis
        others = others[np.argsort(starts[others])]
        latest_end = np.append(-np.inf, np.maximum.accumulate(ends[others]))
        begun = np.searchsorted(starts[others], ends[rows] - SLACK)
        return np.asarray(latest_end[begun] > starts[rows] + SLACK)

    @cached_property
    def _on_one_axis(self) -> tuple[Doubles, Doubles]:
        """The starts and ends, with all picture streams laid end to end and photos given a length."""
        ends = np.where(self.ends == 0, _PHOTO, self.ends)
        stream = np.unique(self.scans * 2**12 + self.numbers // STREAM, return_inverse=True)[1]
        offsets = stream * (ends.max(initial=0) + 1)
        return self.starts + offsets, ends + offsets


def lookup(keys: Indices, values: Indices, wanted: Indices) -> Indices:
    """The value of each of the `wanted` keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    return np.where(keys[found] == wanted, values[found], -1)
