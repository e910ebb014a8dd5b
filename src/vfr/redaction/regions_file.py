"""The regions file: a `Redaction` as JSON that a person can edit."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from math import isfinite
from pathlib import Path
from typing import Any

from vfr.errors import UsageError
from vfr.media.files import Source, reason
from vfr.redaction.regions import Doubt, Redaction, Region
from vfr.times import parse_time
from vfr.types import Box

_FORMAT = 1
_MOST_BYTES = 256 << 20  # An hour of ten moving faces takes about 10 MB.
_FARTHEST = 100_000  # pixels from the picture's corner
_KEY = "[time, x0, y0, x1, y1]"
_FIELDS = "format", "source", "fingerprint", "size", "start", "end", "keep", "hide", "doubts", "regions"


def dump(redaction: Redaction) -> str:
    """The file's text, with a line for each key frame."""

    def line(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    def lines(items: Iterable[str], indent: str) -> str:
        body = ",\n".join(f"{indent}  {item}" for item in items)
        return f"[\n{body}\n{indent}]" if body else "[]"

    def region(one: Region) -> str:
        keys = lines((line([float(time), *map(_plain, box)]) for time, box in one.keys), "    ")
        return f'{{"label": {line(one.label)}, "keys": {keys}}}'

    fields = {
        name: line(value)
        for name, value in ({"format": _FORMAT} | vars(redaction)).items()
        if name != "regions"
    }
    fields["doubts"] = lines(map(line, redaction.doubts), "  ")
    fields["regions"] = lines(map(region, redaction.regions), "  ")
    return "{\n" + ",\n".join(f'  "{name}": {fields[name]}' for name in _FIELDS) + "\n}\n"


def load(path: Source) -> Redaction:
    """Read a regions file. Whatever could leave an area visible by mistake is a `UsageError`."""
    try:
        if not Path(path).is_file():
            raise ValueError("no such file")
        if Path(path).stat().st_size > _MOST_BYTES:
            raise ValueError(f"over the limit of {_MOST_BYTES >> 20} MB for a regions file")
        return _redaction(json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: not valid JSON ({reason(ValueError(error.msg))})"
        cause += "; look for a missing or extra comma, quote or bracket, or a comment"
    except UnicodeError:
        cause = "not Unicode text; save it as UTF-8"
    except (OSError, ValueError, RecursionError, OverflowError) as error:
        cause = reason(error)
    raise UsageError(f"{os.fspath(path)}: {cause}")


def checked(regions: Iterable[Region], size: tuple[int, int]) -> list[Region]:
    """The regions, each with its key frames in order. Raises `ValueError` for one that makes no sense."""
    return [
        _region({"label": one.label, "keys": [[time, *box] for time, box in one.keys]}, number, size)
        for number, one in enumerate(regions, 1)
    ]


def _plain(edge: float) -> float:
    return int(edge) if edge == int(edge) else float(edge)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f'"{name}" stands twice between one pair of braces; give each region its own')
    return dict(pairs)


def _check_fields(fields: dict[str, Any], known: tuple[str, ...], needed: Iterable[str], where: str) -> None:
    for name in fields.keys() - set(known):
        raise ValueError(f'{where}"{name}" is not one of {", ".join(known)}')
    for name in set(needed) - fields.keys():
        raise ValueError(f'{where}"{name}" is missing')


def _redaction(fields: Any) -> Redaction:
    if not isinstance(fields, dict) or "fingerprint" not in fields:
        raise ValueError("not a regions file; name a new file to have one written")
    _check_fields(fields, _FIELDS, set(_FIELDS) - {"doubts"}, "")
    if str(fields["format"]) != str(_FORMAT):
        raise ValueError(f"its format is {fields['format']}, and this version of vfr reads {_FORMAT}")
    try:
        width, height = map(int, fields["size"])
        span = _time(fields["start"]), None if fields["end"] is None else _time(fields["end"])
        keep, hide = (tuple(map(str, fields[name])) for name in ("keep", "hide"))
        doubts = [Doubt(_time(start), _time(end), str(why)) for start, end, why in fields.get("doubts", ())]
    except TypeError, ValueError:
        raise ValueError(
            'something outside "regions" was changed; only those are meant for editing'
        ) from None
    if not isinstance(fields["regions"], list):
        raise ValueError('"regions" must be a list, in square brackets')
    regions = [_region(one, number, (width, height)) for number, one in enumerate(fields["regions"], 1)]
    return Redaction(
        str(fields["source"]), str(fields["fingerprint"]), (width, height), *span, keep, hide, regions, doubts
    )


def _region(fields: Any, number: int, size: tuple[int, int]) -> Region:
    if not isinstance(fields, dict):
        raise ValueError(f'region {number}: must be written as {{"label": "...", "keys": [{_KEY}, ...]}}')
    label = str(fields.get("label") or "")
    where = f"region {number}" + f" ({label})" * bool(label) + ": "
    _check_fields(fields, ("label", "keys"), ["keys"], where)
    if not isinstance(fields["keys"], list):
        raise ValueError(f'{where}"keys" must be a list of {_KEY}')
    keys: dict[float, Box] = {}
    for key in fields["keys"]:
        try:
            time, box = _key(key)
            if keys.setdefault(time, box) != box:
                raise ValueError("another key frame has this time; give each area a region of its own")
        except ValueError as error:
            raise ValueError(f"{where}{json.dumps(key, default=str):.80}: {error}") from None
    if keys:
        x0, y0, x1, y1 = zip(*keys.values(), strict=True)
        if max(x1) <= 0 or max(y1) <= 0 or min(x0) >= size[0] or min(y0) >= size[1]:
            raise ValueError(f"{where}it lies outside the picture, which is {size[0]}×{size[1]}")
    return Region(tuple(sorted(keys.items())), label)


def _key(key: Any) -> tuple[float, Box]:
    if not isinstance(key, list) or len(key) != 5:
        raise ValueError(f"a key frame is {_KEY}")
    x0, y0, x1, y1 = box = tuple(map(_number, key[1:]))
    if x1 - x0 < 1 or y1 - y0 < 1:
        raise ValueError("x1 and y1 are the right and bottom edges in pixels, and must exceed x0 and y0")
    if max(map(abs, box)) > _FARTHEST:
        raise ValueError("it lies far outside the picture")
    return _time(key[0]), (x0, y0, x1, y1)


def _time(value: Any) -> float:
    if (time := parse_time(value.strip()) if isinstance(value, str) else _number(value)) < 0:
        raise ValueError("a time cannot be negative")
    return time


def _number(value: Any) -> float:
    try:
        if not isinstance(value, bool) and isfinite(number := float(value)):
            return number
    except TypeError, ValueError:
        pass
    raise ValueError(f"{json.dumps(value, default=str):.40} is not a number")
