"""Reads and writes regions files, and checks that a redaction fits the job at hand."""

from collections.abc import Iterable
from math import inf
from pathlib import Path

from vfr.errors import UsageError
from vfr.media.files import Source
from vfr.media.fingerprint import fingerprint
from vfr.media.reader import time_range
from vfr.media.sources import kind, open_source
from vfr.output import check_target
from vfr.redaction import regions_file
from vfr.redaction.regions import Redaction as Redaction
from vfr.redaction.regions import Region as Region
from vfr.reports.targets import REGIONS, suffix_of, writing
from vfr.store.rows import clean_names


def write_regions(redaction: Redaction, target: Source, *, overwrite: bool = False) -> None:
    """Write the regions to hide as a file that a person can edit.

    Parameters
    ----------
    redaction : Redaction
        From `find_regions`.
    target : str or path-like
        The `.json` file to write.
    overwrite : bool, default=False
        Whether to replace `target` if it exists.

    Raises
    ------
    UsageError
        If `target` may not be written.
    MediaError
        If writing fails.

    Examples
    --------
    >>> import json
    >>> from pathlib import Path
    >>> from vfr.reports import find_regions, write_regions
    >>> write_regions(find_regions("hopper.jpg"), "regions.json")
    >>> json.loads(Path("regions.json").read_text())["source"]
    'hopper.jpg'
    """
    suffix_of(target, REGIONS)
    with writing(target, [], overwrite=overwrite) as temporary:
        # A file's name need not be Unicode. Such a letter is written as JSON's own escape.
        temporary.write_text(regions_file.dump(redaction), "utf-8", "backslashreplace")


def read_regions(path: Source) -> Redaction:
    """Read a regions file.

    Parameters
    ----------
    path : str or path-like
        A file from `write_regions` or `--regions`, edited or not.

    Returns
    -------
    redaction : Redaction
        For `hide_regions`.

    Raises
    ------
    UsageError
        If the file is unreadable or holds a mistake. The message names the line or the region.

    Examples
    --------
    >>> from vfr.reports import find_regions, read_regions, write_regions
    >>> write_regions(find_regions("hopper.jpg"), "hopper.json")
    >>> [region.label for region in read_regions("hopper.json").regions]
    ['face 1']
    """
    return regions_file.load(path)


def has_regions(path: Source) -> bool:
    """Whether there is a regions file to read. If not, this checks that one can be written."""
    suffix_of(path, REGIONS)
    if Path(path).is_file() and Path(path).stat().st_size:
        return True
    check_target(path)
    return False


def cleaned(names: str | Iterable[str]) -> tuple[str, ...]:
    """One name or many, as a gallery spells them."""
    return tuple(sorted(set(clean_names(names))))


def check_fit(
    redaction: Redaction,
    source: Source,
    start: float | None,
    end: float | None,
    keep: str | Iterable[str] = (),
    hide: str | Iterable[str] = (),
    file: str | None = None,
) -> None:
    """Refuse a redaction that would leave something visible which this job asks to hide."""
    these, remedy = (
        (f"{file}: these regions", "name a new file") if file else ("the regions", "find them anew")
    )
    if redaction.fingerprint != fingerprint(source):
        cause = f"were found in {redaction.source}, and {source} has other content"
        raise UsageError(f"{these} {cause}; {remedy}")
    duration = _duration(source)
    first, last = time_range(start, end)
    if duration and (first < redaction.start or min(last, duration) > time_range(0, redaction.end)[1]):
        until = "its end" if redaction.end is None else f"{redaction.end:g} s"
        cause = f"cover the video only from {redaction.start:g} s to {until}"
        raise UsageError(f"{these} {cause}; give that start and end, or {remedy}")
    for number, region in enumerate(redaction.regions, 1):
        if region.keys and min(time for time, _ in region.keys) > duration + 1:
            cause = f"region {number} begins after the end of {source}, which lasts {duration:g} s"
            raise UsageError(f"{file}: {cause}" if file else cause)
    names = cleaned(keep), cleaned(hide)
    if any(names) and names != (redaction.keep, redaction.hide):
        raise UsageError(f"{these} were made {purpose(redaction)}; name the same people, or {remedy}")


def _duration(source: Source) -> float:
    if kind(source) == "photo":
        return 0  # Opening it would decode all of it.
    with open_source(source) as reader:
        return inf if reader.duration is None else reader.duration


def purpose(redaction: Redaction) -> str:
    """Whom a redaction hides, in words."""
    if redaction.hide:
        return f"to hide only {', '.join(redaction.hide)}"
    return "to hide everyone" + f" but {', '.join(redaction.keep)}" * bool(redaction.keep)
