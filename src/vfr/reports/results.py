"""Appearances as a file, in the format that its name gives."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from vfr.media.files import Source
from vfr.output import check_target
from vfr.reports import subtitles, tables
from vfr.reports.targets import RESULTS, suffix_of, write_errors, writing

if TYPE_CHECKING:
    from vfr.pipeline.results import Appearance

_WRITERS = {
    ".csv": tables.write_csv,
    ".jsonl": tables.write_json_lines,
    ".ndjson": tables.write_json_lines,
    ".srt": subtitles.write_srt,
    ".vtt": subtitles.write_vtt,
}


def write_results(appearances: Iterable["Appearance"], target: Source) -> None:
    """Write CSV, JSON Lines, SRT or WebVTT, by the extension of `target`. Memory stays flat.

    Subtitles take the appearances of one video. On any failure `target` is left as it was.
    """
    write = _WRITERS[suffix_of(target, RESULTS)]
    check_target(target)

    def checked() -> Iterator["Appearance"]:
        source = None
        for appearance in appearances:
            if appearance.source != source:
                source = appearance.source
                check_target(target, [source])
            yield appearance

    # A search may take days. Its results wait in a file without a name, which even a kill cannot leave.
    with (
        write_errors(target),
        tempfile.TemporaryFile(
            "w+", encoding="utf-8", errors="backslashreplace", newline="", dir=Path(target).resolve().parent
        ) as spool,
    ):
        write(checked(), spool)
        spool.seek(0)
        with writing(target, ()) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
            shutil.copyfileobj(spool, file)
