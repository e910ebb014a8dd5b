"""`cluster`: grouping appearances by person, across sources."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from vfr.arrays import Indices
from vfr.gallery.gallery import Gallery, cache_of
from vfr.media.files import Source
from vfr.media.workers import OnError, Progress, Sources, failures
from vfr.openset import FALSE_NAME_RATE
from vfr.openset.company import overlapping
from vfr.openset.decision import check_rate
from vfr.openset.templates import Templates
from vfr.search import numbering
from vfr.search.naming import Naming, members_of
from vfr.search.scan import ScanJob, check_sources, scan
from vfr.store.groups import Member
from vfr.store.index import Checkpoint, IndexStore
from vfr.threads import limited_blas
from vfr.tracking.sampling import thorough
from vfr.types import Appearance


def cluster(
    sources: Sources | None = None,
    gallery: Gallery | Source | None = None,
    *,
    false_name_rate: float = FALSE_NAME_RATE,
    start: float | None = None,
    end: float | None = None,
    boxes: bool = False,
    index: Source | None = None,
    checkpoint: Source | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    on_error: OnError | None = None,
) -> list[Appearance]:
    """Group the appearances in videos and photos by person.

    Parameters
    ----------
    sources : path or iterable of paths, optional
        Videos, photos and folders. Without any, all that is in `index`, whose files need not be at hand.
    gallery : Gallery or path, optional
        People who keep their names: a gallery, the path of one, or a folder of people.
    false_name_rate : float, default=0.01
        The chance that a stranger's appearance gets a name, or joins a group.
    start, end : float, optional
        The part of each video to read, in seconds.
    boxes : bool, default=False
        Keep each face's path in `Appearance.boxes`.
    index : path, optional
        A file that keeps what was found, and the groups for `Gallery.enroll_group`. There a number
        stays with its person: new appearances join the groups that it holds, or take unused numbers.
    checkpoint : path, optional
        A file that lets an interrupted run go on. It is deleted when the run is through.
    threads : int, optional
        How many to keep busy. By default, one for each CPU that the process may use.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then read the files.
    progress : callable, optional
        Called, from any thread, with a source, the share of it that is done, and the number of
        sources.
    on_error : callable, optional
        Called with each source's error. Without it, the first is raised once the other sources are
        done.

    Returns
    -------
    list of Appearance
        Each with its `group`. Groups are numbered from 1, by falling screen time. A face that is
        too poor to compare is alone in its group.

    Examples
    --------
    >>> import vfr
    >>> sorted(one.group for one in vfr.cluster("talk.mp4"))
    [1, 1, 2, 2]
    """
    check_rate(false_name_rate)
    store = IndexStore(index) if index else None
    cache = cache_of(gallery, threads, on_error)
    matcher = cache.matcher(like=store.spec() if store else None)
    models = matcher.models
    job = ScanJob(models, thorough, start, end, boxes, threads, scheduler)
    found = check_sources(sources, store, job)
    if store:
        store.claim(models.spec)
    resumed = Checkpoint(checkpoint, models.spec, "thorough") if checkpoint and not store else None
    naming = Naming(matcher, cache.store, store, false_name_rate)

    appearances: list[Appearance] = []
    templates, members = [models.pooler.templates([])], list[Member]()
    with failures(on_error) as fail:
        for batch in scan(naming.job(job), found, fail, progress, store or resumed):
            templates.append(models.pooler.templates([tracklet.samples for tracklet in batch.tracklets]))
            appearances += naming.appearances(batch, templates[-1], boxes=boxes)
            members += members_of(batch)

        screen_time = np.array([0 if one.still else one.end - one.start for one in appearances])
        faces = numbering.Faces(
            Templates.join(templates), screen_time, _together(appearances), _named(appearances)
        )
        with limited_blas(threads):
            if store:
                numbers = numbering.stored_numbers(
                    models.calibration, faces, false_name_rate, store.groups, members
                )
            else:
                numbers = numbering.numbers(models.calibration, faces, false_name_rate)
        if resumed:
            resumed.delete()
    return [
        replace(one, group=number)
        for one, number in zip(appearances, numbers.tolist(), strict=True)
        # A face that another run has just erased has no group.
        if number > 0 and not naming.hides(one, number)
    ]


def _together(appearances: list[Appearance]) -> Indices:
    """The pairs of appearances that share the screen, and so are different people."""
    pairs, first = [np.empty((0, 2), np.intp)], 0
    for _, members in groupby(appearances, lambda one: (one.source, one.stream)):
        spans = [(one.start, one.end) for one in members]
        pairs.append(overlapping(spans) + first)
        first += len(spans)
    return np.concatenate(pairs)


def _named(appearances: list[Appearance]) -> Indices:
    """A number for each name, and -1 for an appearance without one."""
    numbers: dict[str | None, int] = {None: -1}
    return np.array([numbers.setdefault(one.name, len(numbers)) for one in appearances], np.intp)
