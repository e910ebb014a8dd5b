"""`Archive`: the public class through which the people in an index are browsed, named and corrected."""

import os
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from vfr.archive import queries
from vfr.archive.background import Background
from vfr.archive.decisions import Decisions
from vfr.archive.index import Index, described
from vfr.archive.matches import decide
from vfr.archive.merges import likely_merges
from vfr.archive.records import ArchiveStatus, Entry, GroupSummary, IndexedFile
from vfr.archive.state import ArchiveState
from vfr.arrays import Indices
from vfr.errors import NotFoundError, UsageError
from vfr.gallery.gallery import Gallery, cache_of
from vfr.gallery.matcher import GalleryMatcher
from vfr.media.files import Source
from vfr.media.workers import OnError, Progress, Sources, as_list, failures
from vfr.openset import FALSE_NAME_RATE
from vfr.openset.decision import check_rate
from vfr.search.scan import ScanJob, fill
from vfr.store.index import IndexStore
from vfr.store.labels import Kind
from vfr.threads import single_threaded_libraries
from vfr.tracking.sampling import thorough
from vfr.types import Appearance, Box, Tracklet

_AT_A_TIME = 64  # faces that are compared with the gallery while others may be waiting for an answer
_EXPORTED_TOGETHER = 512
# New faces group better the more of them there are. So, while a scan runs, each wait for them is this share
# of the time that it has taken so far, within these bounds in seconds.
_GROUPING_WAIT, _SOONEST, _LATEST = 0.5, 1.0, 30.0


class Archive:
    """A gallery and an index together: everyone in some footage, to be named and corrected.

    This is all that `vfr review` does. Each decision is stored before its method returns, outranks the model
    in every later search, and can be undone. Threads may share an archive, and other programs may use its
    files meanwhile. `with` calls `close`.

    Parameters
    ----------
    gallery : Gallery or path
        The people. The file is made by the first name that is given.
    index : path, optional
        By default, the gallery's path with the extension `.index`. It is made if need be.
    false_name_rate : float, default=0.01
        The chance that a stranger's appearance gets a name, or joins a group.
    background : bool, default=False
        Answer at once from what is known, while threads scan and catch up with the decisions. `status` says
        how far they are. Without this, each call finishes all such work first.

    Attributes
    ----------
    gallery : Gallery
        The people.
    index : Index
        The files.

    Examples
    --------
    >>> import vfr
    >>> with vfr.Archive("new.vfr") as archive:
    ...     archive.scan("talk.mp4")
    ...     archive.name_groups([archive.groups()[0].group], "Ada")
    ...     [(one.name, one.appearances) for one in archive.people()]
    [('Ada', 2)]
    >>> [one.by_user for one in vfr.identify("new.vfr", "talk.mp4", only="Ada")]
    [True, True]
    """

    def __init__(
        self,
        gallery: Gallery | Source,
        index: Source | None = None,
        *,
        false_name_rate: float = FALSE_NAME_RATE,
        background: bool = False,
    ) -> None:
        self.gallery = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
        if index is None and self.gallery.path is None:
            raise UsageError("a gallery in memory has no place for an index beside it; name one")
        index = index or index_beside(self.gallery.path or "")
        if self.gallery.path and os.path.realpath(index) == os.path.realpath(self.gallery.path):
            raise UsageError(f"{index}: the gallery and the index are two files; name another index")
        self._state = ArchiveState(cache_of(self.gallery), IndexStore(index), check_rate(false_name_rate))
        self.index, self._decisions, self._lock = Index(index), Decisions(self._state), threading.RLock()
        self._scan_began = self._grouped_at = 0.0
        self._background = Background(self._keep_up) if background else None
        if self._background:
            self._background.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the work in the background, and clear the gallery file of traces of dropped faces."""
        if self._background:
            self._background.close()
            self._background = None
        self.gallery.close()
        if (database := self._state.gallery.store.database).exists():
            database.sweep()

    def scan(
        self,
        sources: Sources,
        *,
        boxes: bool = False,
        threads: int | None = None,
        progress: Progress | None = None,
        on_error: OnError | None = None,
    ) -> None:
        """Read the sources that the index does not hold.

        Parameters
        ----------
        sources : path or iterable of paths
            Videos, photos and folders.
        boxes : bool, default=False
            Also read again those that an earlier vfr indexed without their boxes.
        threads, progress, on_error : optional
            As for `identify`. In the background, `status` takes the place of the last two.
        """
        job = ScanJob(self._state.matcher.models, thorough, boxes=boxes, threads=threads)
        given = as_list(sources)
        if not (background := self._background):
            with failures(on_error) as fail:
                fill(self._state.index, job, given, fail, progress)
        elif given:
            self._scan_began = time.monotonic()
            background.scan(
                given[0],
                lambda: fill(self._state.index, job, given, background.fail, background.progress),
            )

    def status(self) -> ArchiveStatus:
        """Count what the archive holds, and what it is working on.

        Returns
        -------
        ArchiveStatus
        """
        work = self._background
        # Read first, so that a scan is not reported as over before its last file has been counted.
        scanning, scanned, to_scan = (work.scanning, work.scanned, work.to_scan) if work else (None, 0, 0)
        with self._lock, single_threaded_libraries():
            self._refresh(files=not scanning)
            state = self._state
            return ArchiveStatus(
                files=len(state.table.files),
                appearances=len(state.table),
                named=int(np.count_nonzero(state.matches.people >= 0)),
                suggestions=len(queries.suggestions(state)),
                scanning=scanning,
                scanned=scanned,
                to_scan=to_scan,
                pending=max(state.matches.pending, int(np.count_nonzero(state.groups < 0))),
                errors=tuple(work.errors.copy()) if work else (),
                undoable=self._decisions.latest,
                version=state.version,
            )

    def people(self) -> list[GroupSummary]:
        """List everyone in the gallery.

        Returns
        -------
        list of GroupSummary
            By falling screen time.
        """
        with self._current() as state:
            return queries.people(state)

    def groups(self, *, hidden: bool = False) -> list[GroupSummary]:
        """List the groups that have faces without a name.

        Parameters
        ----------
        hidden : bool, default=False
            List the hidden groups, and not the others.

        Returns
        -------
        list of GroupSummary
            By falling screen time, with the minor ones last. Each counts only its unnamed faces.
        """
        with self._current() as state:
            return queries.groups(state, hidden=hidden)

    def likely_merges(self, count: int = 6) -> list[tuple[GroupSummary, GroupSummary]]:
        """Find unnamed groups that may be more of a person, or of another group.

        Parameters
        ----------
        count : int, default=6
            The most to give.

        Returns
        -------
        list of (GroupSummary, GroupSummary)
            Each group and whom it is like, the likeliest first.
        """
        with self._current() as state:
            return likely_merges(state, count)

    def suggestions(self) -> list[int]:
        """List the `unclear` appearances that nearly got a name, which is their entries' `candidate`.

        Returns
        -------
        list of int
            Their ids, the nearest miss first.
        """
        with self._current() as state:
            return list(state.table.ids[queries.suggestions(state)].tolist())

    def search(
        self,
        *names: str,
        group: int | None = None,
        file: int | None = None,
        face: Source | None = None,
        doubtful_first: bool = False,
    ) -> list[int]:
        """Find appearances by one of `names`, `group`, `file` and `face`. With none, give all.

        Parameters
        ----------
        *names : str
            A person, or several who must be on screen together.
        group : int, optional
            A group, whose unnamed faces are wanted.
        file : int, optional
            The `id` of an `IndexedFile`.
        face : path, optional
            A photo or video of someone, who need not be in the gallery.
        doubtful_first : bool, default=False
            Put first those that are least like the rest, and last those that the user has confirmed.

        Returns
        -------
        list of int
            Their ids: by path and time or, for a `face`, the best match first.
        """
        if sum([bool(names), group is not None, file is not None, face is not None]) > 1:
            raise UsageError("search by only one of names, group, file and face")
        sought = None if face is None else self._matcher_of(face)
        with self._current() as state:
            if sought:
                rows = queries.named_by(state, sought)
            elif names:
                rows = queries.together(state, [state.person(name) for name in names])
            elif group is not None:
                rows = state.unnamed_in([group])
            else:
                rows = np.flatnonzero(
                    ~state.is_hidden & (file is None or state.table.scans == self._file(file))
                )
            if doubtful_first:
                rows = queries.doubtful_first(state, rows)
            elif not sought:
                rows = state.table.in_order(rows)
            return list(state.table.ids[rows].tolist())

    def summary(self, ids: Iterable[int]) -> GroupSummary:
        """Sum up any appearances.

        Parameters
        ----------
        ids : iterable of int
            The appearances.

        Returns
        -------
        GroupSummary
            Without a name or a number.
        """
        with self._current() as state:
            return queries.summary(state, state.table.rows(ids), None, None)

    def entries(self, ids: Iterable[int]) -> list[Entry]:
        """Say who, where and when some appearances are.

        Parameters
        ----------
        ids : iterable of int
            The appearances.

        Returns
        -------
        list of Entry
            In the same order.
        """
        with self._current() as state:
            return queries.entries(state, state.table.rows(ids))

    def appearances(self, ids: Iterable[int], *, boxes: bool = False) -> Iterator[Appearance]:
        """Give some appearances in full, as `cluster` does, for the writers of `vfr.reports`.

        Parameters
        ----------
        ids : iterable of int
            The appearances.
        boxes : bool, default=False
            Keep each face's path in `Appearance.boxes`.

        Yields
        ------
        Appearance
            In the same order.
        """
        with self._current() as state:
            table, matcher, labelled, groups = (
                state.table,
                state.matcher,
                state.matches.labelled,
                state.groups,
            )
            wanted = table.rows(ids)
        for first in range(0, len(wanted), _EXPORTED_TOGETHER):
            rows = wanted[first : first + _EXPORTED_TOGETHER]
            with single_threaded_libraries():
                decisions = decide(state.index, table, matcher, labelled, rows, state.rate)
            tracklets = state.index.tracklets(table.stored(rows), boxes=boxes)
            for row, tracklet, decision in zip(rows.tolist(), tracklets, decisions, strict=True):
                path, by_user = table.path(table.scans[row]), bool(labelled.person[row] >= 0)
                one = matcher.appearance(path, tracklet, decision, by_user=by_user)
                yield replace(one, group=int(groups[row]) if groups[row] > 0 else None)

    def thumbnails(self, ids: Iterable[int]) -> list[bytes]:
        """Fetch the faces of some appearances.

        Parameters
        ----------
        ids : iterable of int
            The appearances.

        Returns
        -------
        list of bytes
            Each one's `Appearance.thumbnail`.
        """
        return [tracklet.best.jpeg for tracklet in self._tracklets(ids, boxes=False)]

    def boxes(self, ids: Iterable[int]) -> list[list[tuple[float, Box]]]:
        """Fetch the paths of some appearances.

        Parameters
        ----------
        ids : iterable of int
            The appearances.

        Returns
        -------
        list of list
            Each one's `Appearance.boxes`.
        """
        return [tracklet.boxes for tracklet in self._tracklets(ids, boxes=True)]

    def files(self, containing: str = "") -> dict[int, str]:
        """List the videos and photos.

        Parameters
        ----------
        containing : str, default=""
            Text that their paths must hold, in any letter case.

        Returns
        -------
        dict of int to str
            Their ids and paths, in order of path.
        """
        with self._current() as state:
            paths, wanted = ((id, state.table.path(id)) for id in state.table.files), _folded(containing)
            return {id: path for id, path in paths if wanted in _folded(path)}

    def file(self, id: int) -> IndexedFile:
        """Describe one file, and see whether it is there now.

        Parameters
        ----------
        id : int
            The file's.

        Returns
        -------
        IndexedFile
        """
        with self._current() as state:
            copies, scan = state.table.files[self._file(id)]
            count = len(state.table.of_scan(id))
        return described(copies, scan, count)

    def name(self, ids: Iterable[int], name: str) -> None:
        """Confirm or reassign appearances. The clearest are enrolled, so the model learns from them.

        Parameters
        ----------
        ids : iterable of int
            The appearances.
        name : str
            A person in the gallery, in any letter case, or a new one.
        """
        with self._current():
            rows, name = self._rows(ids), self._decisions.spelt(name)
            with self._deciding(f"Named {_faces(rows)} {name}"):
                self._decisions.name(rows, name, Kind.CONFIRMED)

    def name_groups(self, groups: Iterable[int], name: str) -> None:
        """Name the unnamed faces of some groups, which become one.

        Parameters
        ----------
        groups : iterable of int
            Their numbers.
        name : str
            As for `name`.
        """
        with self._current():
            rows, name = self._unnamed(groups), self._decisions.spelt(name)
            with self._deciding(f"Named {_faces(rows)} {name}"):
                self._decisions.name(rows, name, Kind.GROUPED)

    def reject(self, ids: Iterable[int], name: str) -> None:
        """Say that appearances are not this person. Faces that are more like them lose the name too.

        Parameters
        ----------
        ids : iterable of int
            The appearances.
        name : str
            An enrolled person. Someone who was enrolled from these alone leaves the gallery.
        """
        with self._current() as state:
            rows, person = self._rows(ids), state.person(name)
            with self._deciding(f"Marked {_faces(rows)} as not {state.matcher.names[person]}"):
                self._decisions.reject(rows, person)

    def split(self, ids: Iterable[int]) -> None:
        """Take appearances from their person or group, and make them an unnamed group.

        Parameters
        ----------
        ids : iterable of int
            The appearances, which show one person.
        """
        with self._current():
            rows = self._rows(ids)
            with self._deciding(f"Split {_faces(rows)} off into a new group"):
                self._decisions.split(rows)

    def merge(
        self, into: str | None = None, *, people: Iterable[str] = (), groups: Iterable[int] = ()
    ) -> None:
        """Join people and groups.

        Parameters
        ----------
        into : str, optional
            The enrolled person whom they all become. Without one, the groups become the largest of them.
        people : iterable of str
            People whose names are dropped.
        groups : iterable of int
            Groups' numbers.
        """
        people, groups = list(people), list(groups)
        with self._current() as state:
            if into is None:
                if people or len(set(groups)) < 2:
                    raise UsageError("merge two groups or more, or say who to merge them into")
                rows = self._unnamed(groups)
                with self._deciding(f"Merged {len(set(groups))} groups"):
                    self._decisions.join(rows, None)
                return
            into, people = (
                state.matcher.names[state.person(into)],
                [state.matcher.names[state.person(one)] for one in people],
            )
            rows = state.unnamed_in(groups)
            with self._deciding(f"Merged {', '.join(people) or _faces(rows)} into {into}"):
                if len(rows):
                    self._decisions.name(rows, into, Kind.GROUPED)
                for name in people:
                    state.refresh(files=False)
                    self._decisions.join(
                        np.flatnonzero(state.matches.people == state.person(name)), state.person(into)
                    )
                    self.gallery.merge(name, into)

    def keep_apart(self, group: int, other: int | str) -> None:
        """Say that one of the `likely_merges` is two people, so that it is not offered again.

        Parameters
        ----------
        group : int
            An unnamed group.
        other : int or str
            Another group, or a person.
        """
        with self._current():
            rows = self._unnamed([group])
            if isinstance(other, str):
                return self.reject(self._state.table.ids[rows], other)
            self._unnamed([other])
            with self._deciding(f"Kept groups {group} and {other} apart"):
                return self._decisions.keep_apart([(group, other)])

    def hide(self, groups: Iterable[int], hidden: bool = True) -> None:
        """Leave groups' unnamed faces, and those that join them later, out of all results from this index.

        Parameters
        ----------
        groups : iterable of int
            Their numbers.
        hidden : bool, default=True
            False shows them again.
        """
        groups = list(groups)
        with self._current():
            rows = self._unnamed(groups)
            with self._deciding(f"{'Hid' if hidden else 'Brought back'} {_faces(rows)}"):
                self._decisions.hide(groups, hidden=hidden)

    def rename(self, old: str, new: str) -> None:
        """As `Gallery.rename`, but it can be undone.

        Parameters
        ----------
        old, new : str
            An enrolled person, and a name that nobody else has.
        """
        with self._current() as state:
            person = state.person(old)
            old = state.matcher.names[person]
            new = " ".join(new.split()) if state.find(new) == person else self._decisions.spelt(new)
            with self._deciding(f"Renamed {old} to {new}"):
                self.gallery.rename(old, new)

    def drop(self, exemplar: int) -> None:
        """As `Gallery.drop`, but it can be undone.

        Parameters
        ----------
        exemplar : int
            Its `id`.
        """
        with self._current(), self._deciding("Dropped a stored face"):
            self.gallery.drop(exemplar)

    def erase(self, name: str) -> None:
        """Erase a person from the index and the gallery. Neither this nor anything before it can be undone.

        Parameters
        ----------
        name : str
            An enrolled person.
        """
        with self._current() as state:
            name = state.matcher.names[state.person(name)]
            self._decisions.forget()
            # The index comes first, since only the gallery knows which faces are theirs.
            self.index.forget_people(self.gallery, name, false_name_rate=state.rate)
            self.gallery.remove(name)

    def undo(self) -> str | None:
        """Take back the latest decision that this object made and has not taken back.

        Returns
        -------
        str or None
            What it was, or None if there was none.
        """
        with self._current():
            undone = self._decisions.undo()
            self._show_effect()
            return undone

    @contextmanager
    def _current(self) -> Iterator[ArchiveState]:
        """The state, up to date and for this thread alone."""
        work = self._background
        if work:
            work.give_way()
        with self._lock, single_threaded_libraries():
            self._refresh(files=not (work and work.scanning))
            yield self._state
            if work:
                work.give_way()

    def _refresh(self, *, files: bool) -> None:
        state = self._state
        state.refresh(files=files)
        if not self._background:
            state.catch_up()
            state.group_all()

    def _keep_up(self) -> bool:
        """One step of the work in the background. Returns whether there is more."""
        now, state = time.monotonic(), self._state
        wait = min(max(_GROUPING_WAIT * (now - self._scan_began), _SOONEST), _LATEST)
        due = now > self._grouped_at + wait or not (self._background and self._background.scanning)
        with single_threaded_libraries():
            with self._lock:
                state.refresh(files=due)
                state.catch_up(_AT_A_TIME)
                ungrouped = state.ungrouped() if due else None
            if ungrouped:  # This can take long, and needs nothing that another thread changes.
                state.group(*ungrouped)
                self._grouped_at = now
        return bool(ungrouped or state.matches.pending)

    @contextmanager
    def _deciding(self, description: str) -> Iterator[None]:
        with self._decisions.making(description):
            yield
        self._show_effect()

    def _show_effect(self) -> None:
        self._state.refresh(files=False)
        self._state.catch_up(_AT_A_TIME)

    def _tracklets(self, ids: Iterable[int], *, boxes: bool) -> list[Tracklet]:
        with self._current() as state:
            return state.index.tracklets(state.table.stored(state.table.rows(ids)), boxes=boxes)

    def _rows(self, ids: Iterable[int]) -> Indices:
        if not len(rows := np.unique(self._state.table.rows(ids))):
            raise UsageError("no appearance was given")
        return rows

    def _unnamed(self, groups: Iterable[int]) -> Indices:
        if not len(rows := self._state.unnamed_in(list(groups))):
            raise UsageError("no group with a face that has no name was given")
        return rows

    def _file(self, id: int) -> int:
        if id not in self._state.table.files:
            raise NotFoundError(f"{self._state.index.database.label}: no longer holds this file")
        return id

    def _matcher_of(self, face: Source) -> GalleryMatcher:
        """That of a gallery of just this face, with this archive's models."""
        models = self._state.matcher.models
        with closing(Gallery(device=models.device)) as gallery:
            cache_of(gallery).use(models)
            gallery.enroll("sought", face)
            return GalleryMatcher(models, cache_of(gallery).store.contents())


def index_beside(gallery: Source) -> Path:
    """Where a gallery's index is, unless the user names another."""
    return Path(gallery).with_suffix(".index")


def _faces(rows: Indices) -> str:
    return f"{len(rows):,} {'face' if len(rows) == 1 else 'faces'}"


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
