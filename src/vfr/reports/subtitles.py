"""Writes appearances as SRT and WebVTT subtitles.

Cues never overlap: each lists everyone who is then on screen.
"""

import html
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO

from vfr.errors import UsageError
from vfr.media.files import Source
from vfr.reports.terminal import plain
from vfr.types import Appearance

# SRT has no escapes, and players take these for markup. Their full-width forms read the same.
_SRT_MARKUP = {ord(mark): ord(mark) + 0xFEE0 for mark in "<>{}\\"}
_MOST_LINES = 3  # with more names than this, a cue joins them on one line
_SEPARATOR = " · "
# Every kind of line that these writers make, apart from people's names.
_BOILERPLATE = re.compile(r"|WEBVTT|\d+|Group \d+|[\d:]+[,.]\d{3} --> [\d:]+[,.]\d{3}")
_LARGEST_FILE = 2**26  # bytes; a larger file is not read to see whether vfr wrote it


def has_only_names(path: Source, names: Iterable[str]) -> bool:
    """Whether this file is subtitles as these writers make them, with no text but `names` and groups.

    Subtitle formats have no header that says who wrote them, but a user's own subtitles hold speech.
    """
    try:
        if not Path(path).is_file() or Path(path).stat().st_size > _LARGEST_FILE:
            return False
        text = Path(path).read_text("utf-8")
    except OSError, ValueError:
        return False
    escape = _srt_text if Path(path).suffix.lower() == ".srt" else _vtt_text
    labels = {part for name in names for part in escape(plain(name)).split(_SEPARATOR)}
    parts = text.replace(_SEPARATOR, "\n").split("\n")
    return text.startswith(("1\n", "WEBVTT\n\n")) and all(
        part in labels or _BOILERPLATE.fullmatch(part) for part in parts
    )


def write_srt(appearances: Iterable[Appearance], file: IO[str]) -> str:
    for number, (start, end, text) in enumerate(_cues(appearances), 1):
        file.write(f"{number}\n{_stamp(start, ',')} --> {_stamp(end, ',')}\n")
        file.write(f"{_srt_text(text)}\n\n")
    return ""


def write_vtt(appearances: Iterable[Appearance], file: IO[str]) -> str:
    for start, end, text in _cues(appearances):
        file.write(f"{_stamp(start, '.')} --> {_stamp(end, '.')}\n{_vtt_text(text)}\n\n")
    return "WEBVTT\n\n"


def _srt_text(text: str) -> str:
    return text.translate(_SRT_MARKUP)


def _vtt_text(text: str) -> str:
    return html.escape(text, quote=False)


def _cues(appearances: Iterable[Appearance]) -> Iterator[tuple[int, int, str]]:
    """Each cue's start and end, in milliseconds, and its text."""
    # Appearances come as they end, not as they start. A temporary database sorts them without holding them.
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE changes (time, step, label)")
        database.executemany("INSERT INTO changes VALUES (?, ?, ?)", _changes(appearances))
        changes = database.execute("SELECT * FROM changes ORDER BY time, rowid")
        on_screen: Counter[str] = Counter()
        since, shown = 0, ""
        for time, together in groupby(changes, itemgetter(0)):
            for _, step, label in together:
                on_screen[label] += step
            on_screen = +on_screen
            text = ("\n" if len(on_screen) <= _MOST_LINES else _SEPARATOR).join(on_screen)
            if text != shown:
                if shown:
                    yield since, time, shown
                since, shown = time, text


def _changes(appearances: Iterable[Appearance]) -> Iterator[tuple[int, int, str]]:
    """For each labelled appearance, (millisecond, +1, label) at its start and the same with -1 at its end."""
    source = None
    for one in appearances:
        if source not in (None, one.source):
            raise UsageError(f"subtitles belong to one video, not to both {source} and {one.source}")
        source = one.source
        if one.stream == 1 and (one.name or one.group is not None):
            label = plain(one.name or f"Group {one.group}")
            yield round(one.start * 1000), 1, label
            yield round(one.end * 1000), -1, label


def _stamp(milliseconds: int, point: str) -> str:
    seconds, rest = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{rest:03}"
