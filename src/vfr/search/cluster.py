"""`cluster`: grouping appearances by person, across sources."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from vfr.arrays import Indices
from vfr.gallery.gallery import Gallery, cache_of
from vfr.media.files import Source
from vfr.media.sources import shown
from vfr.media.workers import OnError, Progress, Sources, failures, listed
from vfr.openset import FALSE_NAME_RATE, grouping
from vfr.openset.calibration import Calibration
from vfr.openset.company import overlapping
from vfr.openset.decision import check_rate
from vfr.openset.templates import Templates
from vfr.search.scan import ScanJob, scan
from vfr.store.index import Checkpoint, Groups, IndexStore, Key, Member
from vfr.threads import limited_blas
from vfr.tracking.sampling import thorough
from vfr.types import Appearance


def cluster(
    sources: Sources,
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
    sources : path or iterable of paths
        Videos, photos and folders.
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
    matcher = cache_of(gallery, threads, on_error).matcher(like=store.spec() if store else None)
    models = matcher.models
    if store:
        store.claim(models.spec)
    resumed = Checkpoint(checkpoint, models.spec, "thorough") if checkpoint and not store else None

    appearances: list[Appearance] = []
    templates, members = [models.pooler.templates([])], list[Member | None]()
    with failures(on_error) as fail:
        job = ScanJob(models, thorough, start, end, boxes, threads, scheduler)
        for source, tracklets in scan(job, listed(sources), fail, progress, store or resumed):
            templates.append(models.pooler.templates([tracklet.samples for tracklet in tracklets]))
            appearances += matcher.appearances(shown(source), tracklets, false_name_rate, templates[-1])
            key = Key.of(source, start, end) if store else None
            members += [Member.of(key, tracklet) if key else None for tracklet in tracklets]

        before = store.groups(templates[0]) if store else Groups([], [], templates[0], 0)
        with limited_blas(threads):
            numbers = _numbers(
                models.calibration, appearances, Templates.join(templates), members, before, false_name_rate
            )
        grouped = set(before.members)
        added = {
            one: number for one, number in zip(members, numbers, strict=True) if one and one not in grouped
        }
        if store and added:
            store.add_to_groups(before, added, max(before.last, *numbers))
        if resumed:
            resumed.delete()
    return [replace(one, group=number) for one, number in zip(appearances, numbers, strict=True)]


def _numbers(
    calibration: Calibration,
    appearances: list[Appearance],
    templates: Templates,
    members: list[Member | None],
    before: Groups,
    rate: float,
) -> list[int]:
    """Each appearance's group. Those that the index has grouped `before` keep theirs."""
    stored = dict(zip(before.members, before.labels, strict=True))
    own = [stored.get(member, -1) if member else -1 for member in members]
    if -1 not in own:
        return own
    # A person may so far have been seen only in videos that are not part of this run.
    present = set(members)
    absent = [row for row, member in enumerate(before.members) if member not in present]
    if absent:
        templates = Templates.join([templates, calibration.centred(before.templates[absent])])
    settled = np.array(own + [before.labels[row] for row in absent], np.intp)
    named = np.pad(_named(appearances), (0, len(absent)), constant_values=-1)
    labels = grouping.group(calibration, templates, rate, _together(appearances), named, settled)

    numbers = np.full(labels.max() + 1, -1)
    numbers[labels[settled >= 0]] = settled[settled >= 0]
    seconds = [max(0 if one.still else one.end - one.start, 1e-3) for one in appearances]
    screen_time = np.bincount(labels[: len(own)], seconds, len(numbers))
    new = np.flatnonzero(numbers < 0)
    numbers[new[np.argsort(-screen_time[new], kind="stable")]] = before.last + 1 + np.arange(len(new))
    return list(numbers[labels[: len(own)]].tolist())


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
