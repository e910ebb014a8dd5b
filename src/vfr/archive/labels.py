"""`TableLabels`: which rows of a `FaceTable` a gallery's labels are about."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from vfr.archive.table import FaceTable, lookup
from vfr.arrays import Indices
from vfr.gallery.labelling import Boxes, Labelled, faces_of
from vfr.gallery.matcher import GalleryMatcher
from vfr.store.gallery import GalleryStore
from vfr.store.index import IndexStore, Scan
from vfr.store.labels import Kind, Label


class TableLabels:
    """Follows a gallery's labels. Each is looked for once in each scan of its file."""

    def __init__(self, gallery: GalleryStore, index: IndexStore) -> None:
        self._gallery, self._index = gallery, index
        self._seen, self._scans = np.empty(0, np.intp), set[Scan]()
        # A column for each label and face that it is about: the label's id, and the appearance's.
        self._links = np.empty((2, 0), np.intp)
        self._rows = self._people = self._kinds = self._seen

    def updated(self, table: FaceTable, matcher: GalleryMatcher) -> Labelled:
        """What the labels say of each row, now that the table or the gallery has changed."""
        (ids, people, kinds), new = (
            self._gallery.all_labels(self._seen) if matcher.has_labels else (np.empty((3, 0), np.intp), [])
        )
        scans = {scan for _, scan in table.files.values()}
        added = {scan.id for scan in scans - self._scans}
        links = [self._links, self._find(table, table.files.keys() - added, new)]
        if added and len(ids):
            contents = {content for id in added for content in table.files[id][1].contents}
            labels = self._gallery.labels(contents) if len(self._seen) else new
            links.append(self._find(table, added, labels))
        label, face = np.concatenate(links, axis=1)
        order = np.argsort(label, kind="stable")
        at, rows = (
            lookup(ids, np.arange(len(ids)), label[order]),
            lookup(table.ids, np.arange(len(table)), face[order]),
        )
        current = (at >= 0) & (rows >= 0)
        self._seen, self._scans, self._links = ids, scans, np.array([label, face])[:, order[current]]
        self._rows, self._people, self._kinds = rows[current], people[at[current]], kinds[at[current]]
        return matcher.labelled(len(table), self._rows, self._people, self._kinds)

    def naming(self, rows: Indices, person: int | None = None) -> list[int]:
        """The ids of the labels that give these rows a name: anyone's, or that of the person with this id."""
        own = (self._kinds != Kind.REJECTED) & (person is None or self._people == person)
        return list(self._links[0, own & np.isin(self._rows, rows)].tolist())

    def rejecting(self, rows: Indices, person: int) -> list[int]:
        """The ids of the labels that deny these rows the name of the person with this id."""
        own = (self._kinds == Kind.REJECTED) & (self._people == person)
        return list(self._links[0, own & np.isin(self._rows, rows)].tolist())

    def _find(self, table: FaceTable, scans: Iterable[int], labels: list[Label]) -> Indices:
        by_content: dict[bytes, list[Label]] = {}
        for label in labels:
            by_content.setdefault(label.place.content, []).append(label)
        links = []
        for scan in scans if labels else ():
            own = [
                label for content in table.files[scan][1].contents for label in by_content.get(content, ())
            ]
            if own:
                rows = table.of_scan(scan)

                @cache
                def boxes(at: int, rows: range = rows) -> Boxes:
                    return self._index.tracklets(table.stored([rows[at]]), boxes=True)[0].boxes

                found = faces_of(own, table.places[rows.start : rows.stop], boxes)
                links += [(label.id, rows[at]) for label, at in found]
        label_ids, found_rows = np.array(links, np.intp).reshape(-1, 2).T
        return np.array([label_ids, table.ids[found_rows]])
