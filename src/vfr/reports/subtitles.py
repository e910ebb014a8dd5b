"""Appearances as SRT and WebVTT. Cues never overlap: each lists everyone who is then on screen."""

import html
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import IO, TYPE_CHECKING

from vfr.errors import UsageError
from vfr.reports.terminal import plain

if TYPE_CHECKING:
    from vfr.pipeline.results import Appearance

# SRT has no escapes, and players take these for markup. Their full-width forms read the same.
_SRT_MARKUP = {ord(mark): ord(mark) + 0xFEE0 for mark in "<>{}\\"}
_MOST_LINES = 3


def write_srt(appearances: Iterable["Appearance"], file: IO[str]) -> None:
    for number, (start, end, text) in enumerate(_cues(appearances), 1):
        file.write(f"{number}\n{_stamp(start, ',')} --> {_stamp(end, ',')}\n")
        file.write(f"{text.translate(_SRT_MARKUP)}\n\n")


def write_vtt(appearances: Iterable["Appearance"], file: IO[str]) -> None:
    file.write("WEBVTT\n\n")
    for start, end, text in _cues(appearances):
        file.write(f"{_stamp(start, '.')} --> {_stamp(end, '.')}\n{html.escape(text, quote=False)}\n\n")


def _cues(appearances: Iterable["Appearance"]) -> Iterator[tuple[int, int, str]]:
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
            text = ("\n" if len(on_screen) <= _MOST_LINES else " · ").join(on_screen)
            if text != shown:
                if shown:
                    yield since, time, shown
                since, shown = time, text


def _changes(appearances: Iterable["Appearance"]) -> Iterator[tuple[int, int, str]]:
    source = None
    for one in appearances:
        if source not in (None, one.source):
            raise UsageError(f"subtitles belong to one video, not to both {source} and {one.source}")
        source = one.source
        if one.name or one.group is not None:
            label = plain(one.name or f"Group {one.group}")
            yield round(one.start * 1000), 1, label
            yield round(one.end * 1000), -1, label


def _stamp(milliseconds: int, point: str) -> str:
    seconds, rest = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{rest:03}"
