"""Writing a file whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vfr.errors import UsageError


def check_target(target: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse a target that cannot be written, or is one of `inputs` under any name."""
    path = Path(os.path.realpath(target))
    if not path.parent.is_dir():
        raise UsageError(f"{target}: its folder does not exist")
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise UsageError(f"{target}: its folder cannot be written to")
    if not path.exists():
        return
    if not path.is_file():
        raise UsageError(f"{target}: not a regular file; name a file to write")
    for source in inputs:
        with suppress(OSError):  # a URL, a camera or a missing file
            if path.samefile(source):
                raise UsageError(f"{target}: this is also an input; name another file to write")


@contextmanager
def replacing(
    target: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()
) -> Iterator[Path]:
    """Give an empty file beside `target`, with its suffix, which becomes `target` if the block succeeds."""
    check_target(target, inputs)
    path = Path(os.path.realpath(target))
    # Hidden, so that a search of the folder does not take it for an input.
    temporary = path.with_name(f".vfr-{secrets.token_hex(8)}{Path(target).suffix}")
    temporary.touch(exist_ok=False)
    try:
        if path.exists():
            shutil.copymode(path, temporary)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
