"""The calls that the page may make, and their results as JSON. None of them takes a path."""

import base64
from collections.abc import Callable
from typing import Any

from vfr.archive.archive import Archive
from vfr.errors import MediaError
from vfr.media import previews
from vfr.reports.people import hue


def calls(archive: Archive) -> dict[str, Callable[..., object]]:
    """Each by its name. The page passes keyword arguments."""

    def people(count: int) -> object:
        everyone = archive.people()
        return {"first": everyone[:count], "total": len(everyone), "names": [one.name for one in everyone]}

    def groups(counts: dict[str, int]) -> object:
        shown = archive.groups()
        kinds = {
            "major": [one for one in shown if not one.minor],
            "minor": [one for one in shown if one.minor],
            "hidden": archive.groups(hidden=True),
        }
        return {kind: {"first": found[: counts[kind]], "total": len(found)} for kind, found in kinds.items()}

    def search(
        names: tuple[str, ...] = (),
        group: int | None = None,
        file: int | None = None,
        doubtful_first: bool = False,
    ) -> list[int]:
        return archive.search(*names, group=group, file=file, doubtful_first=doubtful_first)

    def files(containing: str, count: int) -> object:
        ids = list(archive.files(containing))
        return {"first": [archive.file(id) for id in ids[:count]], "total": len(ids)}

    def exemplars(name: str) -> object:
        return [
            {"id": one.id, "refused": one.refused, "source": one.source, "jpeg": one.sample.jpeg}
            for one in archive.gallery.exemplars(name)
        ]

    def picture(id: int, stream: int) -> object:
        return {**previews.describe(online(archive, id), stream)._asdict(), "piece": previews.PIECE}

    def find_boxes(id: int) -> None:
        archive.scan(online(archive, id), boxes=True)

    as_they_are = (
        *("status", "likely_merges", "suggestions", "summary", "entries", "thumbnails", "boxes", "file"),
        *(
            "name",
            "name_groups",
            "reject",
            "split",
            "merge",
            "keep_apart",
            "hide",
            "rename",
            "drop",
            "erase",
            "undo",
        ),
    )
    own = people, groups, search, files, exemplars, picture, find_boxes
    return {name: getattr(archive, name) for name in as_they_are} | {call.__name__: call for call in own}


def online(archive: Archive, id: int) -> str:
    """The path of an indexed file, provided that the file which is there now is the one that was indexed."""
    if (file := archive.file(id)).state != "online":
        raise MediaError(
            f"{file.path}: not there now; connect its disk, or scan the folder that it was moved to"
        )
    return file.path


def as_json(result: Any) -> Any:
    """A result as plain values. A record with a person's name gains their colour, as in the report."""
    if hasattr(result, "_asdict"):
        result = result._asdict()
        if result.get("name"):
            result["hue"] = hue(result["name"])
    if isinstance(result, dict):
        return {key: as_json(value) for key, value in result.items()}
    if isinstance(result, list | tuple) and result and not isinstance(result[0], int | str):
        return [as_json(value) for value in result]
    return base64.b64encode(result).decode() if isinstance(result, bytes) else result
