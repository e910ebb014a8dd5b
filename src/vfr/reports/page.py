"""`write_report`: one self-contained web page of who is on screen, and when."""

import base64
import hashlib
import json
import os
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

from vfr.gallery.gallery import Gallery
from vfr.media.files import Source
from vfr.media.sources import kind
from vfr.output import beginning
from vfr.reports.people import PersonSeen, by_person, hue, portrait_jpeg
from vfr.reports.targets import PAGES, suffix_of, writing
from vfr.reports.terminal import by_chance, plain
from vfr.types import Appearance, FaceSample

_MOST_THUMBNAILS = 4000
_THUMBNAIL = 96  # pixels a side
# Text near the top of page.html, by which an earlier report is recognised.
_MARKS = "<title>Who is on screen</title>", "content=\"default-src 'none'; "


def write_report(
    appearances: Iterable[Appearance],
    target: Source,
    gallery: Gallery | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Write a web page with each person's timeline, screen time and faces.

    A click on a face or a timeline plays the video from there. The page links to its sources by relative
    paths and fetches nothing else. It holds faces, so a new file can be read by its owner alone.

    Parameters
    ----------
    appearances : iterable of Appearance
        From `vfr.cluster`, or from `vfr.identify`, whose unknown faces then share one row.
    target : str or path-like
        The file to write, ending in `.html` or `.htm`.
    gallery : Gallery, optional
        The gallery that gave the names. With it, the page shows the exemplar that each name matched.
    overwrite : bool, default=False
        Whether to replace `target` whatever it holds. An earlier report is replaced without this.

    Raises
    ------
    UsageError
        If `target` has another extension, or may not be written.

    Examples
    --------
    >>> from pathlib import Path
    >>> import vfr
    >>> from vfr.reports import write_report
    >>> gallery = vfr.Gallery("people.vfr")
    >>> write_report(vfr.identify(gallery, "hopper.jpg"), "report.html", gallery)
    >>> "Grace Hopper" in Path("report.html").read_text("utf-8")
    True
    """
    suffix_of(target, PAGES)
    appearances = list(appearances)
    sources = {source: number for number, source in enumerate(dict.fromkeys(a.source for a in appearances))}
    inputs: list[Source] = [*sources, *([gallery.path] if gallery is not None and gallery.path else [])]
    with writing(target, inputs, overwrite=overwrite or is_report(target), private=True) as temporary:
        content = _Content(sources, gallery)
        links = [_source(source, Path(target).parent) for source in sources]
        data = {"sources": links, "people": content.people(appearances)}
        page = _page({**data, "pictures": content.pictures, "exemplars": content.exemplars})
        temporary.write_bytes(page.encode())


def is_report(path: Source) -> bool:
    """Whether this file is a page that `write_report` wrote."""
    start = beginning(path)
    return start.startswith("<!doctype html>") and all(mark in start for mark in _MARKS)


class _Content:
    """Builds the data that page.js draws: a row for each person, and the pictures that the rows refer to."""

    def __init__(self, sources: dict[str, int], gallery: Gallery | None) -> None:
        self.pictures: list[str] = []
        self.exemplars: dict[int, dict[str, Any]] = {}
        self._sources, self._gallery = sources, gallery

    def people(self, appearances: list[Appearance]) -> list[dict[str, Any]]:
        """The rows of the page. Adds their thumbnails to `pictures` and `exemplars`."""
        groups = by_person(appearances, lambda one: one.group)
        names = {group.appearances[0].group: group.name for group in groups}
        sizes = {group.appearances[0].group: len(group.appearances) for group in groups}

        def row(one: Appearance) -> tuple[str, str | int | None]:
            if one.name:
                return "named", one.name
            # An unclear face that is alone in its group goes into the row of all unclear faces.
            lone = one.group is None or (one.status == "unclear" and sizes[one.group] == 1)
            return (one.status, None) if lone else ("group", one.group)

        persons = sorted(by_person(appearances, row), key=_rank)
        people = []
        for person, share in zip(persons, _shares(persons), strict=True):
            section, label = row(person.appearances[0])
            # The name, if any, that other appearances of this unnamed group were given.
            like = names[label] if isinstance(label, int) else None
            people.append(
                {
                    "kind": section,
                    "label": plain(label) if isinstance(label, str) else label,
                    "hue": hue(person.name) if person.name else None,
                    "like": like and plain(like),
                    "seconds": round(person.screen_time, 2),
                    **self._appearances(person, share),
                }
            )
        return people

    def _appearances(self, person: PersonSeen, share: int) -> dict[str, Any]:
        pictured = {id(one): self._pictures(one) for one in person.sampled(share)}
        ordered = sorted(person.appearances, key=lambda one: (self._sources[one.source], one.start))
        return {
            "best": next(iter(pictured.values()), ()),
            "appearances": [
                (
                    self._sources[one.source],
                    one.start,
                    one.end,
                    None if one.by_user else by_chance(one.confidence),
                    int(one.still),
                    *pictured.get(id(one), ()),
                )
                for one in ordered
            ],
        }

    def _pictures(self, appearance: Appearance) -> tuple[int, int | None]:
        """The number of its thumbnail, and the id of the exemplar that it matched."""
        assert appearance.best
        exemplar = None if self._gallery is None else self._gallery.matched_exemplar(appearance)
        if exemplar and exemplar.id not in self.exemplars:
            # The folders that a gallery was made from are not the reader's business.
            source = plain(Path(exemplar.source).name)
            self.exemplars[exemplar.id] = {"picture": self._picture(exemplar.sample), "source": source}
        return self._picture(appearance.best), exemplar.id if exemplar else None

    def _picture(self, sample: FaceSample) -> int:
        self.pictures.append(base64.b64encode(portrait_jpeg(sample, _THUMBNAIL)).decode())
        return len(self.pictures) - 1


def _rank(person: PersonSeen) -> tuple[bool, int]:
    """Sort key: named people first, in their existing order (by screen time), then the groups by number."""
    return (False, 0) if person.name else (True, person.appearances[0].group or 0)


def _shares(persons: list[PersonSeen]) -> list[int]:
    """How many thumbnails each person gets: one for everyone, then a second, and so on up to the limit."""
    shares, left = [0] * len(persons), _MOST_THUMBNAILS
    wanting = list(range(len(persons)))
    while wanting := [at for at in wanting if shares[at] < len(persons[at].appearances)][:left]:
        for at in wanting:
            shares[at] += 1
        left -= len(wanting)
    return shares


def _source(source: str, folder: Path) -> dict[str, Any]:
    """A source's entry in the page's data, with a link relative to `folder` unless it is live."""
    found = kind(source)
    link = None
    if found != "live":
        try:
            link = "./" + quote(os.fsencode(os.path.relpath(source, folder).replace(os.sep, "/")))
        except ValueError:  # on another Windows drive
            link = Path(source).absolute().as_uri()
    return {"name": plain(source), "link": link, "photo": found == "photo"}


def _page(data: dict[str, Any]) -> str:
    """The HTML, with its style, script and data inline. Its security policy lists the first two's hashes."""
    frame, style, script = (
        "".join(files("vfr.reports").joinpath(name).read_text("utf-8") for name in names)
        for names in (["page.html"], ["shared.css", "page.css"], ["shared.js", "page.js"])
    )
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (style, script)
    )
    # With no "<" in it, nothing in the data can end its element.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return Template(frame).substitute(
        style=style, script=script, style_hash=style_hash, script_hash=script_hash, data=text
    )
