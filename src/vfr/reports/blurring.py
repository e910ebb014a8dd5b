"""Writes a copy of a video or photo with its faces hidden: at once by `blur`, or in two steps."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from vfr.errors import MediaError, UsageError
from vfr.gallery.gallery import Gallery
from vfr.media.files import Source
from vfr.media.fingerprint import fingerprint
from vfr.media.sources import open_source
from vfr.media.workers import Progress
from vfr.redaction import regions_file
from vfr.redaction.hiding import Hider, check_style
from vfr.redaction.regions import Redaction
from vfr.reports.regions import check_fit, cleaned, has_regions, read_regions, write_regions
from vfr.reports.repaint import check_pair, check_source, meter, repaint
from vfr.types import Appearance

_SEARCH_SHARE = 0.6  # of the reported progress goes to finding the faces, and the rest to writing


def blur(
    source: Source,
    target: Source,
    appearances: Iterable[Appearance] | None = None,
    *,
    keep: str | Iterable[str] = (),
    hide: str | Iterable[str] = (),
    gallery: Gallery | None = None,
    style: str = "blur",
    regions: Source | None = None,
    detector: str = "auto",
    device: str = "cpu",
    start: float | None = None,
    end: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Redaction:
    """Write a copy of a video or photo with its faces hidden. This is `find_regions`, then `hide_regions`.

    Sound and timing are preserved, and metadata is dropped. A face that the detector never finds stays
    visible, so watch the result, above all at the times of its `doubts`.

    Parameters
    ----------
    source : str or path-like
        A video or photo file.
    target : str or path-like
        The file to write: a video for a video, and a picture for a photo. Its extension gives the format.
    appearances : iterable of Appearance, optional
        As for `find_regions`.
    keep, hide : str or iterable of str, default=()
        The names of the only people who stay visible, or of the only ones to hide. By default all are hidden.
    gallery : Gallery, optional
        The gallery that holds these people.
    style : {"blur", "mosaic", "solid"}, default="blur"
        What takes a face's place. None of them can be undone.
    regions : str or path-like, optional
        A `.json` file. If it exists, its regions are hidden and nothing is searched. Otherwise the regions
        that are found are written to it, for you to edit.
    detector : {"auto", "yunet", "viola-jones"}, default="auto"
        "auto" is YuNet. "viola-jones" needs no download, but misses turned and small faces.
    device : {"cpu", "cuda"}, default="cpu"
        Where the networks run.
    start, end : float, optional
        The part of the video to write, in seconds. By default all of it.
    threads : int, optional
        The most threads to use. By default one for each available CPU.
    progress : callable, optional
        Called as `progress(source, fraction_done, 1)`.
    overwrite : bool, default=False
        Whether to replace `target` if it exists. A `regions` file is never replaced.

    Returns
    -------
    redaction : Redaction
        What was hidden, and the times that deserve a look.

    Raises
    ------
    UsageError
        As `find_regions`, `read_regions` and `hide_regions` do, and if the `regions` file was made with other
        names in `keep` or `hide`.
    NotFoundError
        If a name is not in the gallery.
    MediaError
        If `source` is unreadable or damaged, or writing fails. `target` is then left as it was.
    MissingModelError
        If a network is not available.

    Examples
    --------
    >>> import vfr
    >>> from vfr.reports import blur
    >>> redaction = blur("hopper.jpg", "hidden.jpg")
    >>> [one.name for one in vfr.identify(vfr.Gallery("people.vfr"), "hidden.jpg") if one.name]
    []
    """
    check_pair(source, target, overwrite)
    check_style(style)
    searched = 0.0

    def share(least: float, most: float) -> Progress | None:
        return progress and (lambda name, done, total: progress(name, least + (most - least) * done, total))

    if regions is not None and has_regions(regions):
        redaction = read_regions(regions)
        check_fit(redaction, source, start, end, keep, hide, os.fspath(regions))
    else:
        searched = _SEARCH_SHARE
        redaction = find_regions(
            source,
            appearances,
            keep=keep,
            hide=hide,
            gallery=gallery,
            detector=detector,
            device=device,
            start=start,
            end=end,
            threads=threads,
            progress=share(0, searched),
        )
        if regions is not None:
            write_regions(redaction, regions)
    hide_regions(
        source,
        target,
        redaction,
        style=style,
        start=start,
        end=end,
        threads=threads,
        progress=share(searched, 1),
        overwrite=overwrite,
    )
    return redaction


def find_regions(
    source: Source,
    appearances: Iterable[Appearance] | None = None,
    *,
    keep: str | Iterable[str] = (),
    hide: str | Iterable[str] = (),
    gallery: Gallery | None = None,
    detector: str = "auto",
    device: str = "cpu",
    start: float | None = None,
    end: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Redaction:
    """Search every frame of a video, or a photo, for the faces to hide.

    Parameters
    ----------
    source : str or path-like
        A video or photo file.
    appearances : iterable of Appearance, optional
        From `vfr.identify` with `boxes=True`. They say who is where, and add their boxes to those that are
        found. If `keep` or `hide` comes without them, `vfr.identify` is run.
    keep : str or iterable of str, default=()
        The names of the people who stay visible. Everyone else is hidden.
    hide : str or iterable of str, default=()
        The names of the people to hide. Only faces that are clearly someone else's stay visible.
    gallery : Gallery, optional
        The gallery that holds these people. Visible faces are checked against it again and again.
    detector : {"auto", "yunet", "viola-jones"}, default="auto"
        "auto" is YuNet. "viola-jones" needs no download, but misses turned and small faces.
    device : {"cpu", "cuda"}, default="cpu"
        Where the networks run.
    start, end : float, optional
        The part of the video to search, in seconds. By default all of it.
    threads : int, optional
        The most threads to use. By default one for each available CPU.
    progress : callable, optional
        Called as `progress(source, fraction_done, 1)`.

    Returns
    -------
    redaction : Redaction
        The regions to hide, and the times that deserve a look.

    Raises
    ------
    UsageError
        If `source` is a camera or a URL, or `keep` and `hide` come together or without `gallery`.
    NotFoundError
        If a name is not in the gallery.
    MediaError
        If `source` is unreadable or damaged.
    MissingModelError
        If a network is not available.

    Examples
    --------
    >>> import vfr
    >>> from vfr.reports import find_regions
    >>> find_regions("hopper.jpg", keep="Grace Hopper", gallery=vfr.Gallery("people.vfr")).regions
    []
    """
    from vfr.redaction.allowed_faces import AllowedFaces
    from vfr.redaction.search import RegionSearch
    from vfr.search.identify import identify

    check_source(source)
    keep, hide, content = cleaned(keep), cleaned(hide), fingerprint(source)
    if keep and hide:
        raise UsageError("name either the people to keep visible or the people to hide, not both")
    search = RegionSearch(detector, device)
    if search.detector.frontal_only:
        logging.getLogger("vfr").warning(
            "blurring with the %s detector, which misses turned and small faces; watch the result",
            detector.title(),
        )
    found, allowed = list(appearances or ()), None
    if keep or hide:
        if gallery is None:
            raise UsageError("to keep or hide people by name, also pass the gallery that they are in")
        allowed = AllowedFaces(gallery, keep, hide)
        if appearances is None:
            found = list(identify(gallery, source, boxes=True, start=start, end=end, threads=threads))
    with open_source(source, start=start, end=end) as reader:
        regions, doubts, size = search.run(
            reader, found, allowed, threads, meter(source, start, end, progress)
        )
    if fingerprint(source) != content:
        raise MediaError(f"{source}: changed while it was being read; try again")
    return Redaction(Path(source).name, content, size, start or 0.0, end, keep, hide, regions, doubts)


def hide_regions(
    source: Source,
    target: Source,
    redaction: Redaction,
    *,
    style: str = "blur",
    start: float | None = None,
    end: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> None:
    """Write a copy of a video or photo with the given regions hidden. This runs no network.

    Parameters
    ----------
    source : str or path-like
        A video or photo file.
    target : str or path-like
        The file to write: a video for a video, and a picture for a photo. Its extension gives the format.
    redaction : Redaction
        From `find_regions` or `read_regions`, for this source.
    style : {"blur", "mosaic", "solid"}, default="blur"
        What takes a region's place. None of them can be undone.
    start, end : float, optional
        The part of the video to write, in seconds. By default all of it.
    threads : int, optional
        The most threads to use. By default one for each available CPU.
    progress : callable, optional
        Called as `progress(source, fraction_done, 1)`.
    overwrite : bool, default=False
        Whether to replace `target` if it exists.

    Raises
    ------
    UsageError
        If `target` may not be written, a region makes no sense, or the redaction is of another file or of a
        shorter part of this one.
    MediaError
        If `source` is unreadable or damaged, or writing fails. `target` is then left as it was.

    Examples
    --------
    >>> from PIL import Image
    >>> from vfr.reports import Region, find_regions, hide_regions
    >>> redaction = find_regions("hopper.jpg")
    >>> redaction.regions.append(Region(((0, (10, 10, 90, 40)),), "a badge"))
    >>> hide_regions("hopper.jpg", "solid.png", redaction, style="solid")
    >>> with Image.open("solid.png") as picture:
    ...     print(picture.getpixel((50, 25)))
    (32, 32, 32)
    """
    check_pair(source, target, overwrite)
    check_style(style)
    check_fit(redaction, source, start, end)
    try:
        hider = Hider(regions_file.checked(redaction.regions, redaction.size), style)
    except ValueError as error:
        raise UsageError(str(error)) from None
    repaint(source, target, hider, start, end, threads, progress, overwrite)
