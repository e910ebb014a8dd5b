"""`Decisions`: a user's corrections to an archive, and taking them back.

Who a face is goes into the gallery, as labels and exemplars. How faces are grouped goes into the index.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vfr.archive.state import ArchiveState
from vfr.arrays import Indices, unit
from vfr.errors import EnrolmentError, UsageError, VfrError
from vfr.gallery.gallery import MOST_APPEARANCES
from vfr.search import numbering
from vfr.store.gallery import EnrolledSource
from vfr.store.labels import Kind
from vfr.store.rows import clean_name
from vfr.store.undo import Change
from vfr.types import TOO_POOR, Enrolment

_MOST_UNDONE = 200
_NEW = -1  # as `GroupStore.move` takes a new group


class _Decision(NamedTuple):
    """What the user is told of a decision, what it changed in the gallery, and how to restore the index."""

    description: str
    change: Change
    restorers: list[Callable[[], object]]


class Decisions:
    """Makes decisions about rows of an archive's table. Each is stored when its `making` block ends."""

    def __init__(self, state: ArchiveState) -> None:
        self._state, self._store, self._groups = state, state.gallery.store, state.index.groups
        self._made: deque[_Decision] = deque(maxlen=_MOST_UNDONE)
        self._restorers: list[Callable[[], object]] = []

    @property
    def latest(self) -> str | None:
        return self._made[-1].description if self._made else None

    @contextmanager
    def making(self, description: str) -> Iterator[None]:
        """All that is done within the block is one decision. If it fails, none of it stays."""
        self._restorers = []
        try:
            with self._store.undoable() as change:
                decision = _Decision(description, change, self._restorers)
                yield
        except BaseException:
            with suppress(VfrError):
                self._take_back(decision)
            raise
        self._made.append(decision)

    def undo(self) -> str | None:
        if not self._made:
            return None
        try:
            self._take_back(self._made[-1])
        except UsageError as error:
            self.forget()
            raise UsageError(f"{error}, so earlier decisions can no longer be undone") from None
        return self._made.pop().description

    def forget(self) -> None:
        """After an erasure, nothing may bring the faces back."""
        self._made.clear()

    def spelt(self, name: str) -> str:
        """A typed name as the gallery has it, or will."""
        person = self._state.find(name)
        return clean_name(" ".join(name.split())) if person is None else self._state.matcher.names[person]

    def name(self, rows: Indices, name: str, kind: Kind) -> None:
        """Give rows to a person, who is enrolled from the clearest of them."""
        state = self._state
        person, given = state.find(name), state.matches.labelled.person[rows]
        exemplars = self._exemplars(rows)
        if person is None and not exemplars:
            raise EnrolmentError(
                f"this face is too poor to tell from others; give the name {name!r} to a clearer one first"
            )
        for other in np.setdiff1d(given, [-1, -1 if person is None else person]).tolist():
            self._withdraw(rows[given == other], other)
        replaced = state.labels.naming(rows)
        if person is not None and (rejections := state.labels.rejecting(rows, state.matcher.ids[person])):
            replaced += rejections
            self._store.withdraw(name, self._digests(rows), refused=True)
        self._enrol(name, exemplars)
        self._store.relabel(name, (state.table.places[row] for row in rows.tolist()), kind, replaced)
        self.join(rows, person)

    def reject(self, rows: Indices, person: int, *, as_one: bool = False) -> None:
        """Take a person's name from rows, and from faces like them. With `as_one`, they are not regrouped."""
        state, name = self._state, self._state.matcher.names[person]
        if self._withdraw(rows, person):
            self._enrol(name, self._exemplars(rows), refused=True)
            id = state.matcher.ids[person]
            replaced = state.labels.naming(rows, id) + state.labels.rejecting(rows, id)
            self._store.relabel(
                name, (state.table.places[row] for row in rows.tolist()), Kind.REJECTED, replaced
            )
        if not as_one:
            staying = np.setdiff1d(np.flatnonzero(state.matches.people == person), rows)
            leaving = rows[np.isin(state.groups[rows], state.groups[staying])]
            faces = replace(state.to_group(leaving), people=np.full(len(leaving), -1))
            if len(leaving):
                self._move(leaving, -numbering.numbers(state.matcher.models.calibration, faces, state.rate))

    def split(self, rows: Indices) -> None:
        """Make rows an unnamed group of their own."""
        state = self._state
        people, former = state.matches.people[rows], np.unique(state.groups[rows]).tolist()
        for person in np.unique(people[people >= 0]).tolist():
            self.reject(rows[people == person], person, as_one=True)
        new, *_ = self._move(rows, np.full(len(rows), _NEW))
        self.keep_apart([(new, group) for group in former if group > 0])

    def join(self, rows: Indices, person: int | None) -> None:
        """Put rows into the group that holds most of a person, or else most of themselves."""
        state = self._state
        people, others = state.matches.people, np.ones(len(state.table), bool)
        others[rows] = False
        theirs = others & (people == person) if person is not None else np.zeros_like(others)
        for candidates in (state.groups[theirs], state.groups[rows]):
            numbers, counts = np.unique(candidates[candidates > 0], return_counts=True)
            if len(numbers):
                group = int(numbers[counts.argmax()])
                inside = state.groups == group
                # A group that is mostly someone else's stays theirs.
                if 2 * np.count_nonzero(inside & (theirs | ~others)) > np.count_nonzero(inside):
                    self.hide([group], hidden=False)
                    self._move(rows, np.full(len(rows), group))
                    return
        self._move(rows, np.full(len(rows), _NEW))

    def hide(self, groups: list[int], *, hidden: bool) -> None:
        if changed := [group for group in groups if (group in self._state.hidden) != hidden]:
            self._groups.set_hidden(changed, hidden)
            self._restorers.append(lambda: self._groups.set_hidden(changed, not hidden))

    def keep_apart(self, pairs: list[tuple[int, int]]) -> None:
        if new := [(a, b) for a, b in pairs if (min(a, b), max(a, b)) not in self._state.distinct]:
            self._groups.set_distinct(new, True)
            self._restorers.append(lambda: self._groups.set_distinct(new, False))

    def _move(self, rows: Indices, groups: Indices) -> list[int]:
        """Returns the new group of each row that was not in it already."""
        state = self._state
        # A face that had no group yet goes back to one of its own.
        before = np.where(state.groups[rows] < 0, -1 - np.arange(len(rows)), state.groups[rows])
        if not (moved := (before != groups) | (groups < 0)).any():
            return []
        ids, members = state.table.ids[rows[moved]], state.table.members(rows[moved])
        after = state.move(ids, members, groups[moved])
        self._restorers.append(lambda: state.move(ids, members, before[moved]))
        return after

    def _take_back(self, decision: _Decision) -> None:
        self._store.undo(decision.change)
        decision.change.steps.clear()
        self._state.gallery.changed(erased=True)
        while decision.restorers:
            decision.restorers[-1]()
            decision.restorers.pop()

    def _withdraw(self, rows: Indices, person: int) -> bool:
        """Take from a person the exemplars that these rows gave. Returns whether the person is left."""
        state, name = self._state, self._state.matcher.names[person]
        held = self._store.digests(name)
        if not (wrong := held.intersection(self._digests(rows))):
            return True
        if wrong == held:
            rest = np.setdiff1d(np.flatnonzero(state.matches.labelled.person == person), rows)
            self._enrol(name, self._exemplars(rest))
        self._store.withdraw(name, wrong)
        return bool(self._store.digests(name))

    def _digests(self, rows: Indices) -> list[str]:
        """What the gallery knows the exemplar of each row by."""
        places = (self._state.table.places[row] for row in rows.tolist())
        return [f"{place.content.hex()} {place.number} {place.start}" for place in places]

    def _exemplars(self, rows: Indices) -> list[EnrolledSource]:
        """The rows that best stand for these: clear, typical, and from many files."""
        table = self._state.table
        rows = rows[table.templates.quality[rows] >= TOO_POOR]
        faces = table.templates[rows]
        rows = rows[
            np.argsort(
                -faces.quality * (faces.signatures @ unit(faces.quality @ faces.signatures)), kind="stable"
            )
        ]
        # A stranger who slipped into a group is among its least typical faces.
        rows = rows[: max(len(rows) // 2, MOST_APPEARANCES)]
        firsts = np.sort(np.unique(table.scans[rows], return_index=True)[1])
        rows = np.append(rows[firsts], np.delete(rows, firsts))[:MOST_APPEARANCES]
        sources = []
        for row, digest, tracklet in zip(
            rows, self._digests(rows), self._state.index.tracklets(table.stored(rows)), strict=True
        ):
            sample = tracklet.best
            if self._state.matcher.models.method.has_embeddings:
                weighted = np.array([one.quality * one.vector for one in tracklet.samples], np.float32)
                sample = replace(sample, vector=unit(weighted.sum(axis=0)))
            sources.append(EnrolledSource(table.path(table.scans[row]), digest, [sample]))
        return sources

    def _enrol(self, name: str, sources: list[EnrolledSource], *, refused: bool = False) -> None:
        gallery = self._state.gallery
        gallery.enroller().add(Enrolment(name), sources, refused=refused)
        gallery.changed()
