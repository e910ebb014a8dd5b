"""The extensions that each kind of output accepts, and the checks and errors common to writing them."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vfr.errors import MediaError, UsageError
from vfr.media.files import Source, reason
from vfr.output import replacing

RESULTS = (".csv", ".jsonl", ".ndjson", ".srt", ".vtt")
SUBTITLES = (".srt", ".vtt")
REGIONS = (".json",)
PAGES = (".html", ".htm")
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp")


def suffix_of(target: Source, allowed: Collection[str]) -> str:
    """The target's extension in lower case. Raises `UsageError` unless it is one of `allowed`."""
    suffix = Path(target).suffix.lower()
    if suffix not in allowed:
        raise UsageError(f"{target}: this file's name must end in one of {', '.join(allowed)}")
    return suffix


def check_distinct(targets: Iterable[Source]) -> None:
    """Refuse files of one run that would replace each other."""
    taken = set()
    for target in targets:
        path = os.path.realpath(target).casefold()
        if path in taken:
            raise UsageError(f"{target}: two files of this run have this name; give each its own")
        taken.add(path)


@contextmanager
def write_errors(target: Source) -> Iterator[None]:
    """Turn a system error, such as a full disk, into a `MediaError` that names `target`."""
    try:
        yield
    except OSError as error:
        # vfr's own errors have no errno, and a closed pipe has nothing to do with the target.
        if error.errno is None or isinstance(error, BrokenPipeError):
            raise
        raise MediaError(f"{target}: cannot be written ({reason(error)})") from None


@contextmanager
def writing(
    target: Source, inputs: Iterable[Source], *, overwrite: bool, private: bool = False
) -> Iterator[Path]:
    """Write a file atomically, as `replacing` does, with its errors reported as `write_errors` does."""
    with write_errors(target), replacing(target, inputs, overwrite=overwrite, private=private) as temporary:
        yield temporary
