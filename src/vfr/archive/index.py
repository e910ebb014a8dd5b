"""`Index`: the public class through which an index is listed, pruned and made to forget."""

import os
from collections.abc import Iterable
from math import inf
from pathlib import Path

from vfr.archive import queries
from vfr.archive.records import IndexedFile
from vfr.archive.state import ArchiveState
from vfr.errors import NotFoundError
from vfr.gallery.gallery import Gallery, cache_of
from vfr.media.files import Source
from vfr.media.workers import Sources, as_list
from vfr.openset import FALSE_NAME_RATE
from vfr.openset.decision import check_rate
from vfr.store.catalogue import File, content_of
from vfr.store.index import IndexStore, Scan
from vfr.store.rows import clean_names


class Index:
    """The file in which `identify`, `cluster` and `Archive` keep what they have found.

    Parameters
    ----------
    path : path
        An index that exists.

    Attributes
    ----------
    path : pathlib.Path
        The index file.

    Examples
    --------
    >>> import vfr
    >>> _ = vfr.cluster(["talk.mp4", "hopper.jpg"], index="talk.index")
    >>> index = vfr.Index("talk.index")
    >>> len(index.forget("talk.mp4")), len(index.files())
    (1, 1)
    """

    def __init__(self, path: Source) -> None:
        self.path, self._store = Path(path), IndexStore(path)
        self._store.revisions()  # Raises if there is no such index.

    def files(self) -> list[IndexedFile]:
        """List the videos and photos.

        Returns
        -------
        list of IndexedFile
            In order of path. Copies of one file are one entry.
        """
        self._store.catalogue.fingerprint_earlier_files()
        sizes = self._store.sizes()
        return [described(copies, scan, sizes.get(scan.id, 0)) for copies, scan in self._store.everything()]

    def prune(self, *, dry_run: bool = False) -> list[str]:
        """Erase the files that are `gone`. Those on a disk that may just not be mounted stay.

        Parameters
        ----------
        dry_run : bool, default=False
            Only say which they are.

        Returns
        -------
        list of str
            Their paths.
        """
        catalogue = self._store.catalogue
        # The files that are there show which folders are still the same ones.
        catalogue.locate([file.name for file in catalogue.files() if file.state() == "online"])
        gone = [file for file in catalogue.files() if file.state() == "gone"]
        if not dry_run and (gone or self._store.has_unused()):
            self._store.erase(gone)
        return sorted(file.name for file in gone)

    def forget(self, sources: Sources) -> list[str]:
        """Erase files' faces, so that nothing of them stays in the index. The files are not touched.

        Parameters
        ----------
        sources : path or iterable of paths
            Videos, photos and folders, which need not exist any more. If one is not in the index, nothing is
            erased.

        Returns
        -------
        list of str
            The paths of the files, and of their copies.
        """
        files, contents = self._store.catalogue.files(), set[bytes]()
        for source in as_list(sources):
            path, content = os.path.realpath(source), content_of(source)
            below = path.rstrip(os.sep) + os.sep
            own = {
                one.content
                for one in files
                if one.content == content or (one.name + os.sep).startswith(below)
            }
            if not (own and source):
                raise NotFoundError(f"{self._store.database.label}: does not hold {source}")
            contents |= own
        self._store.erase(forgotten := [file for file in files if file.content in contents])
        return sorted(file.name for file in forgotten)

    def forget_groups(self, groups: Iterable[int]) -> int:
        """Erase every face of some groups.

        Parameters
        ----------
        groups : iterable of int
            Their numbers. If one is not in the index, nothing is erased.

        Returns
        -------
        int
            The number of appearances.
        """
        tracklets = {one for group in groups for one in self._store.groups.stored(group)}
        self._store.erase(tracklets=tracklets)
        return len(tracklets)

    def forget_people(
        self,
        gallery: Gallery | Source,
        names: str | Iterable[str],
        *,
        false_name_rate: float = FALSE_NAME_RATE,
    ) -> int:
        """Erase the faces that have a person's name, and the unnamed faces of groups that are mostly theirs.

        Parameters
        ----------
        gallery : Gallery or path
            A gallery, the path of one, or a folder of people. It is not changed.
        names : str or iterable of str
            Enrolled people. If one is not there, nothing is erased.
        false_name_rate : float, default=0.01
            As for `identify`. A higher one erases more of the person's poor faces, and more strangers'.

        Returns
        -------
        int
            The number of appearances.
        """
        cache = cache_of(gallery)
        cache.store.revision()  # Raises if there is no such gallery.
        state = ArchiveState(cache, self._store, check_rate(false_name_rate), covered=True)
        state.refresh()
        people = [state.person(name) for name in clean_names(names)]
        # Grouping finds faces of theirs that are too poor a match for a name.
        state.group_all()
        rows = {row for person in people for row in queries.faces_of(state, person).tolist()}
        self._store.erase(tracklets=state.table.stored(rows))
        return len(rows)


def described(copies: list[File], scan: Scan, appearances: int) -> IndexedFile:
    # A copy on a disk that is away keeps the file from being gone.
    states = [file.state() for file in copies]
    state = min(states, key=("online", "offline", "gone").index)
    path, (start, end) = copies[states.index(state)].name, scan.span
    others = tuple(file.name for file in copies if file.name != path)
    return IndexedFile(
        path,
        state,
        appearances,
        others,
        start,
        None if end == inf else end,
        scan.damaged,
        scan.has_boxes,
        scan.id,
    )
