"""The files that reports go to."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vfr.errors import MediaError, UsageError
from vfr.media.files import Source, reason
from vfr.output import check_target, replacing

RESULTS = (".csv", ".jsonl", ".ndjson", ".srt", ".vtt")
SUBTITLES = (".srt", ".vtt")
PAGES = (".html", ".htm")
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp")


def suffix_of(target: Source, allowed: Collection[str]) -> str:
    suffix = Path(target).suffix.lower()
    if suffix not in allowed:
        raise UsageError(f"{target}: this file's name must end in one of {', '.join(allowed)}")
    return suffix


def check_targets(targets: Iterable[Source], inputs: Sequence[Source], index: Source | None = None) -> None:
    """`check_target` for files that are written together, so that none replaces another or a new index."""
    taken = {os.path.realpath(index).casefold()} if index else set()
    for target in targets:
        check_target(target, [*inputs, index] if index else inputs)
        path = os.path.realpath(target).casefold()
        if path in taken:
            raise UsageError(f"{target}: two files of this run have this name; give each its own")
        taken.add(path)


@contextmanager
def write_errors(target: Source) -> Iterator[None]:
    """Name the file that a full disk, or the like, kept from being written."""
    try:
        yield
    except OSError as error:
        # vfr's own errors have no number, and a closed pipe is the fault of no file.
        if error.errno is None or isinstance(error, BrokenPipeError):
            raise
        raise MediaError(f"{target}: cannot be written ({reason(error)})") from None


@contextmanager
def writing(target: Source, inputs: Iterable[Source], *, private: bool = False) -> Iterator[Path]:
    """As `replacing`. A `private` file that is new can be read by its owner alone."""
    with write_errors(target), replacing(target, inputs) as temporary:
        if private and not os.path.exists(target):  # noqa: PTH110
            temporary.chmod(0o600)
        yield temporary
