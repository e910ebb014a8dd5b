"""Writes appearances as CSV and JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable
from itertools import chain
from typing import IO

from vfr.media.files import Source
from vfr.output import beginning
from vfr.types import Appearance

_COLUMNS = ("source", "track", "status", "name", "start", "end", "confidence")
_BOX_COLUMNS = ("time", "x0", "y0", "x1", "y1")
# Where a spreadsheet would see the start of a formula. In many countries it splits at semicolons, so a cell
# can also begin inside a field.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])""")
_BEGINNING = re.compile(
    rf"\ufeff{','.join(_COLUMNS)}(,group)?(,{','.join(_BOX_COLUMNS)})?(,stream(,still)?)?\r\n"
    r'|\{"source": "(\\.|[^"\\])*", "track": \d+, "status": "'
)


def is_table(path: Source) -> bool:
    """Whether this file begins as these writers begin one. A table to which a user added columns does not."""
    return bool(_BEGINNING.match(beginning(path)))


def write_json_lines(appearances: Iterable[Appearance], file: IO[str]) -> str:
    file.writelines(json.dumps(appearance.to_dict()) + "\n" for appearance in appearances)
    return ""


def write_csv(appearances: Iterable[Appearance], file: IO[str]) -> str:
    """Write a row for each appearance or, if they have boxes, for each box. Returns the header.

    Rows from a second or later picture stream end in a `stream` cell, and those of a picture within a video
    in that and `still`. The header has these columns only if some row does, so it is returned afterwards.
    """
    records = (appearance.to_dict() for appearance in appearances)
    first = next(records, {})
    columns = (*_COLUMNS, "group") if "group" in first else _COLUMNS
    box_columns, rare_columns = _BOX_COLUMNS * ("boxes" in first), 0
    writer = csv.writer(file)
    for record in chain([first] if first else [], records):
        row = [_cell(record.get(column)) for column in columns]
        rare = [record.get("stream", 1), "true"][: 2 if "still" in record else "stream" in record]
        boxes = record.get("boxes", [[""] * len(box_columns)]) if box_columns else [[]]
        writer.writerows(row + box + rare for box in boxes)
        rare_columns = max(rare_columns, len(rare))
    # Without the byte order mark, Excel does not read the file as UTF-8.
    return "\ufeff" + ",".join(columns + box_columns + ("stream", "still")[:rare_columns]) + "\r\n"


def _cell(value: object) -> object:
    """The value, with an apostrophe before any text that a spreadsheet would run as a formula."""
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
