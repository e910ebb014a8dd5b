"""`identify`: naming the faces in sources."""

from collections.abc import Generator, Iterable
from contextlib import closing

from vfr.gallery.gallery import Gallery, cache_of
from vfr.gallery.guided_sampling import GalleryGuidedSampling
from vfr.media.files import Source
from vfr.media.workers import OnError, Progress, Sources, failures
from vfr.openset import FALSE_NAME_RATE
from vfr.openset.decision import check_rate
from vfr.search.naming import Naming
from vfr.search.scan import ScanJob, check_sources, scan
from vfr.store.index import Checkpoint, IndexStore
from vfr.tracking.sampling import thorough
from vfr.types import Appearance


def identify(
    gallery: Gallery | Source,
    sources: Sources | int | None = None,
    *,
    false_name_rate: float = FALSE_NAME_RATE,
    only: str | Iterable[str] | None = None,
    start: float | None = None,
    end: float | None = None,
    boxes: bool = False,
    index: Source | None = None,
    checkpoint: Source | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    on_error: OnError | None = None,
) -> Generator[Appearance]:
    """Say who is in videos, photos, cameras and streams, and when.

    Parameters
    ----------
    gallery : Gallery or path
        A gallery, the path of one, or a folder of people.
    sources : path, int or iterable of paths, optional
        Videos, photos, folders, stream URLs, or a camera's number. Without any, all that is in `index`,
        whose files need not be at hand.
    false_name_rate : float, default=0.01
        The chance that a stranger's appearance gets a name.
    only : str or iterable of str, optional
        Yield only the appearances of these people.
    start, end : float, optional
        The part of each video to read, in seconds.
    boxes : bool, default=False
        Keep each face's path in `Appearance.boxes`.
    index : path, optional
        A file that keeps what was found, so that a video is never read again, even if it is moved or copied.
    checkpoint : path, optional
        A file that lets an interrupted run go on, if the gallery and the rate are the same. It is
        deleted when the run is through, so no other kind of file is accepted.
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

    Yields
    ------
    Appearance
        Source by source, and in order of `start` within each ten minutes. Closing the iterator, or
        dropping it, frees its threads and files.

    Examples
    --------
    >>> import vfr
    >>> for one in vfr.identify("people.vfr", "talk.mp4", only="Grace Hopper"):
    ...     print(one.name, round(one.start), round(one.end))
    Grace Hopper 0 2
    Grace Hopper 4 6
    """
    check_rate(false_name_rate)
    cache = cache_of(gallery, threads, on_error)
    matcher, names = cache.matcher(), None if only is None else cache.store.known(only)
    guided, store = GalleryGuidedSampling(matcher, false_name_rate), IndexStore(index) if index else None
    job = ScanJob(matcher.models, thorough if index else guided, start, end, boxes, threads, scheduler)
    found = check_sources(sources, store, job)
    if store:
        store.claim(matcher.models.spec)
    elif checkpoint:
        store = Checkpoint(checkpoint, matcher.models.spec, guided.fingerprint())
    naming = Naming(matcher, cache.store, store, false_name_rate)
    wanted = naming.wanted(names) if names else None

    def appearances() -> Generator[Appearance]:
        with failures(on_error) as fail:
            with closing(scan(naming.job(job), found, fail, progress, store, wanted)) as batches:
                for batch in batches:
                    for one in naming.shown(batch, naming.appearances(batch, boxes=boxes)):
                        if names is None or one.name in names:
                            yield one
            if isinstance(store, Checkpoint):
                store.delete()

    return appearances()
