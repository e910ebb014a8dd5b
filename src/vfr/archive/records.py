"""The records that `Index` and `Archive` return."""

from typing import Literal, NamedTuple

from vfr.types import Status


class IndexedFile(NamedTuple):
    """A video or photo in an index.

    Attributes
    ----------
    path : str
        Where it was last seen. Of several copies, one that is there now.
    state : {"online", "offline", "gone"}
        `gone` was deleted or replaced in a folder that is still there. Any other missing file is `offline`.
    appearances : int
        How many the index holds.
    copies : tuple of str
        The other paths at which it has been seen.
    start : float
        The second from which it was read.
    end : float or None
        The second up to which it was read, or None for its end.
    damaged : bool
        Whether reading it ended early. It is read again whenever it is given as a source.
    has_boxes : bool
        False for a file that an earlier vfr indexed without the positions of its faces.
    id : int
        What `Archive` knows it by. It changes when the file is read again.

    Examples
    --------
    >>> import vfr
    >>> _ = vfr.cluster("talk.mp4", index="talk.index")
    >>> [(one.state, one.appearances) for one in vfr.Index("talk.index").files()]
    [('online', 4)]
    """

    path: str
    state: Literal["online", "offline", "gone"]
    appearances: int
    copies: tuple[str, ...]
    start: float
    end: float | None
    damaged: bool
    has_boxes: bool
    id: int


class Entry(NamedTuple):
    """One appearance in an archive, without its pictures and boxes.

    Attributes
    ----------
    id : int
        What `Archive` knows it by.
    file : int
        The `id` of its `IndexedFile`.
    source, stream, start, end, still, status, name, by_user : object
        As those of an `Appearance`.
    confirmed : bool
        Whether the user named this very appearance, and not just its group.
    candidate : str or None
        Who it is most like, if it is a near miss.
    group : int or None
        None until it has been grouped.

    Examples
    --------
    >>> import vfr
    >>> archive = vfr.Archive("people.vfr", "talk.index")
    >>> archive.scan("talk.mp4")
    >>> [(one.name, one.by_user) for one in archive.entries(archive.search("Grace Hopper"))]
    [('Grace Hopper', False), ('Grace Hopper', False)]
    """

    id: int
    file: int
    source: str
    stream: int
    start: float
    end: float
    still: bool
    status: Status
    name: str | None
    by_user: bool
    confirmed: bool
    candidate: str | None
    group: int | None


class GroupSummary(NamedTuple):
    """A named person, or a group's faces that have no name, and how much of an archive shows them.

    Attributes
    ----------
    name : str or None
        A person's.
    group : int or None
        An unnamed group's number.
    appearances, files : int
        How many there are, and in how many files.
    screen_time : float
        In seconds. Photos and pictures within a video have none.
    faces : tuple of int
        The ids of up to four of the appearances, the clearest first.
    minor : bool
        Whether it is an unnamed group that is only seen briefly or poorly.

    Examples
    --------
    >>> import vfr
    >>> archive = vfr.Archive("new.vfr", "talk.index")
    >>> archive.scan("talk.mp4")
    >>> [(one.appearances, round(one.screen_time)) for one in archive.groups()]
    [(2, 4), (2, 4)]
    """

    name: str | None
    group: int | None
    appearances: int
    files: int
    screen_time: float
    faces: tuple[int, ...]
    minor: bool


class ArchiveStatus(NamedTuple):
    """How large an archive is, and what it is still working on.

    Attributes
    ----------
    files, appearances, named, suggestions : int
        How many it holds, and how many of those appearances have a name, or nearly.
    scanning : str or None
        The source that is being read.
    scanned, to_scan : float
        How many of the sources are done, counting shares of those under way, and how many there are.
    pending : int
        The appearances that have yet to be grouped, or compared with the gallery as it is now.
    errors : tuple of str
        What has gone wrong in the background.
    undoable : str or None
        The decision that `Archive.undo` would take back.
    version : int
        It rises whenever what the archive answers may have changed.

    Examples
    --------
    >>> import vfr
    >>> archive = vfr.Archive("people.vfr", "talk.index")
    >>> archive.scan("talk.mp4")
    >>> archive.status()[:3]
    (1, 4, 4)
    """

    files: int
    appearances: int
    named: int
    suggestions: int
    scanning: str | None
    scanned: float
    to_scan: float
    pending: int
    errors: tuple[str, ...]
    undoable: str | None
    version: int
