"""A whole search as an application runs it: check the files to write, search, and write them."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import vfr
from vfr import reports
from vfr.errors import MediaError, UsageError, VfrError
from vfr.gallery.gallery import Gallery, cache_of, open_gallery
from vfr.media.files import Source
from vfr.media.folders import expand
from vfr.media.sources import is_live, open_source
from vfr.redaction.regions import Doubt
from vfr.reports import terminal
from vfr.reports.outputs import Outputs
from vfr.store.index import IndexStore
from vfr.types import Appearance, Event


class Observer(Protocol):
    """Whoever presents a run: the command line, or another front end."""

    def progress(self, source: str, share: float, total: int) -> None:
        """As the `progress` of `identify`."""

    def fail(self, error: VfrError) -> None:
        """A source has failed. The run goes on."""

    def found(self, result: Appearance | Event, *, live: bool) -> None:
        """An appearance or, from a lone camera or endless stream, an event."""

    def stage(self, doing: str) -> None:
        """The work that `progress` has reported so far is done, and this begins."""

    def say(self, notice: str) -> None:
        """Something for the user to read, such as that a file was written."""

    def review(self, doubts: list[Doubt]) -> None:
        """The times of a blurred copy that deserve a look."""

    def interruptible(self, results: Generator[Any]) -> Iterator[Any]:
        """A live search's results. To end it with its files, throw `KeyboardInterrupt` into the generator."""


class Summary(NamedTuple):
    """The counts of a run: appearances by status, groups and, with `only`, people in the gallery."""

    statuses: Counter[str]
    groups: int
    people: int


class _NothingRead(Exception):
    """Raised so that an earlier run's files do not give way to ones that say that nobody was seen."""


def run_search(
    gallery: Source | None,
    sources: Iterable[Source],
    outputs: Outputs,
    observer: Observer,
    *,
    face: Source | None = None,
    only: Sequence[str] = (),
    grouped: bool = False,
    boxes: bool = False,
    method: str = "auto",
    detector: str = "auto",
    device: str = "cpu",
    **settings: Any,
) -> Summary | None:
    """Search the sources and write the `outputs`. Returns None, and writes nothing, if only errors came.

    `gallery` is a file or a folder of people. `face`, in its place, is a photo or video of the one person to
    find. With `grouped` the search is `cluster`, and else `identify`; `settings` go to that function.
    Without sources, all that is in the `index` is searched.
    """
    sources = list(sources)
    files = expand(sources) if sources else _indexed(settings.get("index"))
    span: dict[str, Any] = {key: settings.get(key) for key in ("start", "end", "threads")}
    outputs.check(files, [gallery, face], settings.get("index"))
    # What would stop the blurring should do so now, and not after the search.
    if outputs.regions and outputs.has_regions():
        from vfr.reports.regions import check_fit, read_regions

        job = files[0], span["start"], span["end"], outputs.keep, outputs.hide
        check_fit(read_regions(outputs.regions), *job, outputs.regions)
    elif outputs.blur:
        from vfr.redaction.search import RegionSearch

        RegionSearch(detector, device)
    errors: list[VfrError] = []

    def fail(error: VfrError) -> None:
        errors.append(error)
        observer.fail(error)

    people = open_gallery(gallery, span["threads"], fail, method=method, detector=detector, device=device)
    if face:
        only = [people.enroll(Path(face).stem or os.fspath(face), face, threads=span["threads"]).name]
    outputs.check_against(people)
    settings |= {"boxes": boxes or bool(outputs.annotate), "progress": observer.progress, "on_error": fail}
    statuses, kept = Counter[str](), []

    def appearances() -> Iterator[Appearance]:
        live = not grouped and any(is_live(source) for source in files)
        results: Iterable[Appearance | Event]
        if live:
            results = _live_results(people, files, only, observer, settings)
        else:
            results = _results(people, files if sources else None, only, outputs, grouped, settings)
        for result in results:
            one = result.appearance if isinstance(result, Event) else result
            # Groups and boxes that only a report or video needed are no part of the results.
            plain = replace(one, group=one.group if grouped else None, boxes=one.boxes if boxes else ())
            observer.found(result if isinstance(result, Event) else plain, live=live)
            if not (isinstance(result, Event) and result.kind == "named"):
                statuses[one.status] += 1
                if grouped or outputs.report or outputs.annotate:
                    kept.append(one)
                yield plain
        observer.stage("Writing")
        if errors and not statuses:
            raise _NothingRead

    try:
        written = outputs.write_results(appearances(), people)
    except _NothingRead:
        return None
    for path in (*written, *outputs.draw(kept, people)):
        observer.say(f"wrote {path}")
    if outputs.blur:
        _blur(files[0], outputs, observer, kept, gallery=people, detector=detector, device=device, **span)
    elif outputs.annotate:
        observer.stage("Annotating")
        span |= {"progress": observer.progress, "overwrite": outputs.overwrite}
        reports.annotate(files[0], outputs.annotate, kept, font=outputs.font, **span)
        observer.say(f"wrote {outputs.annotate}")
    return Summary(statuses, len({one.group for one in kept}), len(people) if only else 0)


def run_rendering(sources: Iterable[Source], outputs: Outputs, observer: Observer, **span: Any) -> None:
    """Write the blurred copy from a regions file that exists, without a search or a gallery."""
    files = expand(sources)
    outputs.check(files, [], None)
    _blur(files[0], outputs, observer, [], **span)


def _indexed(index: Source | None) -> list[str]:
    if index is None:
        raise UsageError("give a source to search, or an index to search all of")
    store = IndexStore(index)
    if not (files := list(dict.fromkeys(copies[0].name for copies, _ in store.everything()))):
        raise store.database.error("holds no file yet; give a source to scan")
    return files


def _blur(
    source: str, outputs: Outputs, observer: Observer, found: list[Appearance], **settings: Any
) -> None:
    from vfr.reports.regions import purpose

    assert outputs.annotate
    observer.stage("Blurring")
    from_file = outputs.has_regions()
    redaction = reports.blur(
        source,
        outputs.annotate,
        found,
        keep=outputs.keep,
        hide=outputs.hide,
        style=outputs.style or "blur",
        regions=outputs.regions,
        progress=observer.progress,
        overwrite=outputs.overwrite,
        **settings,
    )
    if from_file:
        regions = terminal.counted(len(redaction.regions), "region")
        observer.say(f"hid the {regions} of {outputs.regions}, which was made {purpose(redaction)}")
    else:
        outcome = "may still show" if redaction.hide else "is hidden like everyone else"
        for name in sorted({*redaction.keep, *redaction.hide} - {one.name for one in found}):
            observer.say(f"note: {name} was not recognised here, so {outcome}")
        if outputs.regions:
            observer.say(f"wrote {outputs.regions}")
    observer.say(f"wrote {outputs.annotate}")
    observer.review(redaction.doubts)


def _results(
    people: Gallery,
    files: list[str] | None,
    only: Sequence[str],
    outputs: Outputs,
    grouped: bool,
    settings: dict[str, Any],
) -> Iterable[Appearance]:
    checkpoint = outputs.checkpoint(files or [])
    # A report has a row for each unknown person, so it needs the groups too.
    if grouped or (outputs.report and not only):
        found = vfr.cluster(files, people, checkpoint=checkpoint, **settings)
        return sorted(found, key=lambda one: one.group or 0) if grouped else found
    return vfr.identify(people, files, only=only or None, checkpoint=checkpoint, **settings)


def _live_results(
    people: Gallery, files: list[str], only: Sequence[str], observer: Observer, settings: dict[str, Any]
) -> Iterator[Appearance | Event]:
    """Ctrl-C or a lost connection is how a stream ends, so what was seen until then is a result."""
    names = cache_of(people).store.known(only) if only else None
    try:
        with suppress(KeyboardInterrupt):
            if _gives_events(files, settings):
                shared = {key: settings[key] for key in ("false_name_rate", "threads") if key in settings}
                events = observer.interruptible(vfr.watch(people, files[0], **shared))
                yield from (event for event in events if not names or event.appearance.name in names)
            else:
                yield from observer.interruptible(vfr.identify(people, files, only=names, **settings))
    except MediaError as error:
        settings["on_error"](error)


def _gives_events(files: list[str], settings: dict[str, Any]) -> bool:
    """Whether this is a lone camera or endless stream, and no option asks for what only a file gives."""
    if len(files) > 1 or any(settings.get(key) for key in ("start", "end", "index", "boxes")):
        return False
    if not files[0].lower().startswith("http"):
        return True
    with open_source(files[0]) as reader:
        return reader.endless
