"""What every reader does before it decodes a local file."""

import os
import stat
from pathlib import Path

from vfr.errors import MediaError

Source = str | os.PathLike[str]


def check_file(name: str) -> None:
    """Raise the plain reason, if there is one, why this path cannot hold a video or photo."""
    try:
        status = Path(name).stat()
    except FileNotFoundError:
        raise MediaError(f"{name}: no such file or folder") from None
    except (OSError, ValueError) as error:
        raise MediaError(f"{name}: {reason(error)}") from None
    if stat.S_ISDIR(status.st_mode):
        readable = os.access(name, os.R_OK | os.X_OK)
        raise MediaError(
            f"{name}: {'no videos or photos in this folder' if readable else 'permission denied'}"
        )
    if not stat.S_ISREG(status.st_mode):
        raise MediaError(f"{name}: not a regular file; save it to one first")
    if not status.st_size:
        raise MediaError(f"{name}: the file is empty")
    if not os.access(name, os.R_OK):
        raise MediaError(f"{name}: permission denied")


def reason(error: BaseException) -> str:
    """An error's cause in a few words, without the path or URL that it carries."""
    text = str(getattr(error, "strerror", None) or error).strip().partition("\n")[0]
    return text[:1].lower() + text[1:] if text[1:2].islower() else text
