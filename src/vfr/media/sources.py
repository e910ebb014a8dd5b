"""From what a user names (files, folders, cameras, URLs) to readers."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from vfr.errors import MediaError
from vfr.media.files import Source, photo_format, reason
from vfr.media.reader import Reader
from vfr.media.urls import is_stream, shown

__all__ = ["expand", "kind", "natural_key", "open_source", "people_in", "shown"]

_PHOTO_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|png|webp|tiff?|bmp|p[gpbn]m|hei[cf]|hif|avif|jp2)", re.IGNORECASE
)
_VIDEO_SUFFIX = re.compile(
    r"\.(mp4|m[24]v|mov|qt|mkv|webm|avi|m?ts|m2ts?|mxf|gif|mpe?g|vob|wmv|asf|f[l4]v|3g[p2]|ogv|dv|rm|rmvb|"
    r"wtv|y4m|mjpe?g|h?26[45]|hevc|ivf|nut)",
    re.IGNORECASE,
)
_CAMERA = re.compile(r"[0-9]{1,3}")
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


def kind(source: Source) -> Literal["photo", "video", "live"]:
    """What a source is. A file's first bytes count for more than its name."""
    name = os.fspath(source)
    path = Path(name)
    if is_stream(name) or re.match(r"/dev/(video\d|v4l/)", name):
        return "live"
    if _CAMERA.fullmatch(name) and not os.path.lexists(name):
        return "live"
    suffix = path.suffix.lower()
    try:
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(32)
            found = photo_format(start)
            if found == "GIF":
                from vfr.media.photo import is_still

                return "photo" if is_still(name) else "video"
            if found and suffix not in (".mjpeg", ".mjpg"):
                return "photo"
            if start[4:8] == b"ftyp":
                return "video"
    except OSError:
        pass  # opening it will say why
    return "photo" if _PHOTO_SUFFIX.fullmatch(suffix) else "video"


def open_source(
    source: Source, *, threads: int = 1, start: float | None = None, end: float | None = None
) -> Reader:
    """Open a photo, video, camera or stream. `start` and `end`, in seconds, mean nothing to a photo."""
    found = kind(source)
    if found == "live":
        from vfr.media.live import Live

        return Live(source, threads=threads, start=start, end=end)
    if found == "photo":
        from vfr.media.photo import Photo

        return Photo(source)
    from vfr.media.video import Video

    return Video(source, threads=threads, start=start, end=end)


def natural_key(name: Source) -> tuple[list[str | int], str]:
    """Sorts 2.jpg before 10.jpg, whatever the letter case or the encoding of accents."""
    text = os.fspath(name)
    parts = re.split(r"([0-9]{1,100})", unicodedata.normalize("NFC", text).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], text


def expand(sources: Iterable[Source]) -> list[str]:
    """Replace each folder by the videos and photos under it. Each file comes once.

    A missing path or a folder without media stays in the list, so that opening it says what is wrong.
    """
    found: dict[str, str] = {}
    for source in sources:
        name = os.fspath(source)
        paths = list(_media_under(name, set())) if os.path.isdir(name) else []  # noqa: PTH112
        for path in paths or [name]:
            found.setdefault(os.path.realpath(path) if os.path.lexists(path) else path, path)
    return list(found.values())


def people_in(folder: Source) -> dict[str, list[str]]:
    """Each person's files, from one subfolder or one file a person. An empty subfolder stands for itself."""
    name = os.fspath(folder)
    try:
        entries = _entries(name)
    except OSError as error:
        raise MediaError(f"{name}: {reason(error)}") from None
    people: dict[str, list[str]] = {}
    for path, is_folder in entries:
        person = unicodedata.normalize("NFC", Path(path).name if is_folder else Path(path).stem)
        # A link back to the top must not give one person everyone's files.
        paths = list(_media_under(path, {os.path.realpath(name)})) if is_folder else []
        people.setdefault(person, []).extend(paths or [path])
    if not people:
        raise MediaError(f"{name}: no people in this folder; give each a subfolder, a video or a photo")
    return people


def _entries(folder: str) -> list[tuple[str, bool]]:
    """The visible subfolders and media files, in natural order, each with whether it is a folder."""
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: natural_key(entry.name))
    visible = (
        (entry.path, os.path.isdir(entry))  # noqa: PTH112
        for entry in entries
        if not entry.name.startswith(".") and entry.name not in _SYSTEM_FOLDERS
    )
    return [(path, is_folder) for path, is_folder in visible if is_folder or _is_media(Path(path).suffix)]


def _is_media(suffix: str) -> bool:
    return bool(_PHOTO_SUFFIX.fullmatch(suffix) or _VIDEO_SUFFIX.fullmatch(suffix))


def _media_under(folder: str, visited: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    try:
        entries = _entries(folder)
    except OSError:
        yield folder  # opening it will say why
        return
    for path, is_folder in entries:
        yield from _media_under(path, visited) if is_folder else [path]
