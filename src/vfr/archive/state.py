"""`ArchiveState`: what is known of an archive, kept in step with its gallery and its index."""

import numpy as np
from numpy.typing import NDArray

from vfr.archive.labels import TableLabels
from vfr.archive.matches import Matches
from vfr.archive.table import FaceTable, lookup
from vfr.arrays import Indices
from vfr.errors import NotFoundError
from vfr.gallery.cache import GalleryCache
from vfr.gallery.matcher import GalleryMatcher
from vfr.search import numbering
from vfr.store.gallery import GalleryStore
from vfr.store.groups import Member
from vfr.store.index import IndexStore, Revisions
from vfr.store.rows import clean_name

_TOGETHER = 2048  # rows that are decided in one go, which bounds memory
_GROUPED_TOGETHER = 2000  # The time grows with the square of this.


class ArchiveState:
    """An archive's faces, groups and names. One thread at a time may use it.

    Other programs may change both files. Each has a revision token, by which `refresh` notices that.
    """

    def __init__(
        self, gallery: GalleryCache, index: IndexStore, rate: float, *, covered: bool = False
    ) -> None:
        """`covered` is as for `IndexStore.everything`."""
        self.gallery, self.index, self.rate, self._covered = gallery, index, rate, covered
        models = gallery.models(like=index.spec())
        index.claim(models.spec)
        index.catalogue.fingerprint_earlier_files()
        # The gallery file is made by the first name.
        self._nobody = GalleryMatcher(models, GalleryStore(None).contents())
        self.version = 0
        # The index's revisions, as they were when each part was last read. None is before the first time.
        self._read: Revisions | None = None
        self._start(self._nobody)

    @property
    def table(self) -> FaceTable:
        return self.matches.table

    @property
    def matcher(self) -> GalleryMatcher:
        return self.matches.matcher

    @property
    def is_hidden(self) -> NDArray[np.bool_]:
        """Whether each row is left out, for having no name and a hidden group."""
        return np.asarray((self.matches.people < 0) & np.isin(self.groups, list(self.hidden)))

    def refresh(self, *, files: bool = True) -> None:
        """Read what has changed. Without `files`, scans that were added are left for later."""
        exists = self.gallery.store.database.exists() and self.gallery.store.spec() is not None
        matcher = self.gallery.matcher() if exists else self._nobody
        revisions = self.index.revisions()
        if matcher is not self.matcher and matcher.models.spec != self.matcher.models.spec:
            self.index.claim(matcher.models.spec)  # Raises, since the gallery was converted.
        recalibrated = matcher.models.calibration.digest != self.matcher.models.calibration.digest
        if recalibrated or self._read is None or self._read.erasure != revisions.erasure:
            self._start(matcher)
        before, table = self._read, self.table
        if before and not files:
            revisions = revisions._replace(files=before.files)
        if table_changed := before is None or before.files != revisions.files:
            table = table.updated(self.index, matcher.models, covered=self._covered)
        if before != revisions:
            stored = self.index.groups.everything()
            self.groups, self.hidden, self.distinct = table.groups(stored), stored.hidden, stored.distinct
            self.version += 1
        if table_changed or matcher is not self.matcher:
            self.matches.follow(table, matcher, self.labels.updated(table, matcher))
            self.version += 1
        self._read = revisions

    def catch_up(self, count: int | None = None) -> None:
        """Compare the `count` most urgent rows with the gallery, or all that are out of date."""
        while self.matches.pending:
            self.version += self.matches.catch_up(count or _TOGETHER)
            if count:
                return

    def settle(self, rows: Indices) -> None:
        """Compare these rows with the gallery, if they are out of date."""
        for first in range(0, len(rows), _TOGETHER):
            self.version += self.matches.settle(rows[first : first + _TOGETHER])

    def ungrouped(self) -> tuple[numbering.Faces, list[Member]] | None:
        """What `group` needs of the next few files in which a face has no group, if there are any."""
        table = self.table
        if not len(waiting := table.scans[self.groups < 0][:_GROUPED_TOGETHER]):
            return None
        rows = np.flatnonzero(np.isin(table.scans, waiting))
        return self.to_group(rows), table.members(rows)

    def group(self, faces: numbering.Faces, members: list[Member]) -> None:
        """Store groups for what `ungrouped` gave. Another thread may use the state meanwhile."""
        calibration, read = self.matcher.models.calibration, self._read
        numbers = numbering.stored_numbers(calibration, faces, self.rate, self.index.groups, members)
        # Only a face that another program has just erased can be left without a group.
        if (numbers < 0).any() and read and read.files == self.index.revisions().files:
            raise self.index.database.error("a damaged index (its tables disagree)")

    def group_all(self) -> None:
        while ungrouped := self.ungrouped():
            self.group(*ungrouped)
            self.refresh()

    def move(self, ids: Indices, members: list[Member], groups: Indices) -> list[int]:
        """Put appearances into other groups, as `GroupStore.move` does, and return those groups' numbers."""
        moved = self.index.groups.move(dict(zip(members, groups.tolist(), strict=True)))
        # Reading all groups again is a good part of a decision's time, and only needed after others' changes.
        if self._read and self._read.groups == moved.before:
            rows = lookup(self.table.ids, np.arange(len(self.table)), ids)
            self.groups = self.groups.copy()  # An export may still be reading the old ones.
            self.groups[rows[rows >= 0]] = np.array(moved.labels)[rows >= 0]
            self._read, self.version = self._read._replace(groups=moved.after), self.version + 1
        return moved.labels

    def to_group(self, rows: Indices) -> numbering.Faces:
        """These rows, given in ascending order, as grouping takes them."""
        table = self.table
        pairs = [(row, other) for row in rows.tolist() for other in table.companions(row) if other > row]
        apart = np.array(pairs, np.intp).reshape(-1, 2)
        apart = np.searchsorted(rows, apart[np.isin(apart[:, 1], rows)])
        return numbering.Faces(
            table.templates[rows], table.screen_time[rows], apart, self.matches.people[rows]
        )

    def person(self, name: str) -> int:
        """The gallery's row of the person with this name."""
        if (row := self.find(name)) is None:
            raise NotFoundError(f"{self.gallery.store.database.label}: nobody is called {name!r}")
        return row

    def find(self, name: str) -> int | None:
        """As `person`, or None. A name that is typed may differ in its spaces and capitals."""
        name, names = clean_name(name), self.matcher.names
        if name in names:
            return names.index(name)
        loose = name.casefold().split()
        return next((row for row, other in enumerate(names) if other.casefold().split() == loose), None)

    def unnamed_in(self, groups: list[int]) -> Indices:
        """The rows of these groups that have no name."""
        wanted = np.array([min(max(group, 0), 2**62) for group in groups], np.intp)
        rows = np.flatnonzero(np.isin(self.groups, wanted))
        if len(missing := np.setdiff1d(wanted, self.groups[rows])):
            raise NotFoundError(f"{self.index.database.label}: no group {missing[0]}")
        return rows[self.matches.people[rows] < 0]

    def _start(self, matcher: GalleryMatcher) -> None:
        self.matches = Matches(self.index, FaceTable.empty(matcher.models), matcher, self.rate)
        self.labels = TableLabels(self.gallery.store, self.index)
        self.groups, self.hidden, self.distinct = np.empty(0, np.intp), set[int](), set[tuple[int, int]]()
        self._read = None
