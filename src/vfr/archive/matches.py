"""`Matches`: what a gallery's model makes of each row of a `FaceTable`."""

from typing import get_args

import numpy as np

from vfr.archive.table import FaceTable, lookup
from vfr.arrays import Floats, Indices
from vfr.gallery.labelling import Labelled
from vfr.gallery.matcher import GalleryMatcher
from vfr.openset.decision import NEAR_MISS, Decision
from vfr.store.index import IndexStore
from vfr.types import FaceSample, Status

STATUSES: tuple[Status, ...] = get_args(Status)
NAMED, UNKNOWN, UNCLEAR = range(3)
_BLOCK = 2**22  # similarities in one matrix product, to bound its memory
_AT_ONCE = 2.0  # an urgency above every similarity


def decide(
    index: IndexStore,
    table: FaceTable,
    matcher: GalleryMatcher,
    labelled: Labelled,
    rows: Indices,
    rate: float,
) -> list[Decision]:
    """The decisions that `identify` makes on these rows."""
    together = [table.companions(row) for row in rows.tolist()]
    needed = np.unique(np.concatenate([rows, *together]).astype(np.intp))
    own = np.searchsorted(needed, rows).tolist()
    company: list[list[int]] = [[] for _ in needed]
    for at, others in zip(own, together, strict=True):
        company[at] = np.searchsorted(needed, others).tolist() if others else []
    with index.reader() as read:

        def samples_of(at: int) -> list[FaceSample]:
            return read(*table.stored(needed[at : at + 1])[0]).samples

        return matcher.decisions(table.templates[needed], rate, samples_of, company, labelled[needed], own)


class Matches:
    """Each row's status and likeliest person, which are brought up to date a few rows at a time.

    Any change of the gallery changes every face's cohort, so all rows are decided again. But few decisions
    change, and those are of faces like the people who changed. They are the most urgent.
    """

    def __init__(self, index: IndexStore, table: FaceTable, matcher: GalleryMatcher, rate: float) -> None:
        """Start from a table without rows."""
        self._index, self._rate, self.table, self.matcher = index, rate, table, matcher
        none = np.empty(0, np.intp)
        self.labelled = Labelled.of(0, none, none, none)
        self._status, self._best, self.chance, self._urgency = none, none, np.empty(0), np.empty(0)

    @property
    def people(self) -> Indices:
        """Each row's person, as a row of the gallery, or -1."""
        return np.where(self._status == NAMED, self._best, self.labelled.person)

    @property
    def statuses(self) -> Indices:
        """Each row's place in `STATUSES`."""
        return np.where(self.labelled.person >= 0, NAMED, self._status)

    @property
    def candidates(self) -> Indices:
        """The person whom each row has nearly matched, or -1."""
        return np.where(
            (self._status == UNCLEAR) & (self.chance <= max(NEAR_MISS, self._rate)), self._best, -1
        )

    @property
    def pending(self) -> int:
        return int(np.count_nonzero(self._urgency > -np.inf))

    def follow(self, table: FaceTable, matcher: GalleryMatcher, labelled: Labelled) -> None:
        """Move on to a later table, gallery and labels, and note which rows to decide again."""
        old = lookup(self.table.ids, np.arange(len(self.table)), table.ids)
        # Index -1 takes the last entry of each of these, which is for a row or a person that is new or gone.
        person = np.append(lookup(matcher.ids, np.arange(len(matcher.ids)), self.matcher.ids), -1)
        status, best, chance, urgency, given = (
            np.append(column, default)[old]
            for column, default in (
                (self._status, UNCLEAR),
                (self._best, -1),
                (self.chance, 1),
                (self._urgency, -np.inf),
                (self.labelled.person, -1),
            )
        )
        void = ((best >= 0) & (person[best] < 0)) | ((given >= 0) != (labelled.person >= 0))
        void |= np.isin(table.ids, self._rejections_changed(table, matcher, labelled))
        best = person[best]
        void |= labelled.person >= 0
        status[void], best[void], chance[void], urgency[void] = UNCLEAR, -1, 1, _AT_ONCE

        everyone = matcher.classifier.people.signatures
        urgency[old < 0] = _likeness(table.templates.signatures[old < 0], everyone)
        if (changed := self._changed(matcher)) is not None:
            likeness = _likeness(table.templates.signatures, changed)
            # A face that has its name beyond doubt will keep it.
            urgency = np.maximum(
                urgency, np.where((status == NAMED) & (likeness > 0.5), 1 - likeness, likeness)
            )
        urgency[labelled.person >= 0] = -np.inf
        self.table, self.matcher, self.labelled = table, matcher, labelled
        self._status, self._best, self.chance, self._urgency = status, best, chance, urgency

    def catch_up(self, count: int) -> bool:
        """Decide the `count` most urgent rows. Returns whether that changed a status or a person."""
        rows = np.flatnonzero(self._urgency > -np.inf)
        if len(rows) > count:
            rows = rows[np.argpartition(-self._urgency[rows], count)[:count]]
        return self.settle(rows)

    def settle(self, rows: Indices) -> bool:
        """As `catch_up`, for those of these rows that are out of date."""
        if not len(rows := rows[self._urgency[rows] > -np.inf]):
            return False
        before = self.people[rows], self.candidates[rows]
        decisions = decide(self._index, self.table, self.matcher, self.labelled, rows, self._rate)
        self._status[rows] = [STATUSES.index(one.status) for one in decisions]
        self._best[rows] = [one.people[0] if len(one.people) else -1 for one in decisions]
        self.chance[rows], self._urgency[rows] = [one.chance for one in decisions], -np.inf
        return not np.array_equal(before, (self.people[rows], self.candidates[rows]))

    def _rejections_changed(self, table: FaceTable, matcher: GalleryMatcher, labelled: Labelled) -> list[int]:
        """The ids of the appearances that have gained or lost a rejection."""
        before, after = (
            set(zip(faces.ids[pairs[:, 0]].tolist(), gallery.ids[pairs[:, 1]].tolist(), strict=True))
            for faces, gallery, pairs in (
                (self.table, self.matcher, self.labelled.rejected),
                (table, matcher, labelled.rejected),
            )
        )
        return [face for face, _ in before ^ after]

    def _changed(self, matcher: GalleryMatcher) -> Floats | None:
        """The signatures of the people and refusals that have come, gone or changed. None if none has."""
        if matcher is self.matcher:
            return None
        before, after = (
            {row.tobytes() for part in (one.people, one.refusals) for row in part.signatures}
            for one in (self.matcher.classifier, matcher.classifier)
        )
        if before == after and np.array_equal(self.matcher.ids, matcher.ids):
            return None
        return np.frombuffer(b"".join(before ^ after), np.float32).reshape(
            -1, self.table.templates.signatures.shape[1]
        )


def _likeness(faces: Floats, others: Floats) -> Floats:
    """Each face's highest similarity with one of the others."""
    step = max(_BLOCK // max(len(others), 1), 1)
    blocks = ((faces[at : at + step] @ others.T).max(axis=1, initial=-1) for at in range(0, len(faces), step))
    return np.concatenate([np.empty(0, np.float32), *blocks])
