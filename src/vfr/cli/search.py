"""`vfr identify`, `vfr find` and `vfr cluster`."""

import signal
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import vfr
from vfr.cli import options
from vfr.cli.run import Run, print_json, say
from vfr.reports import terminal
from vfr.reports.terminal import counted

_sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
# One face against a whole archive meets far more strangers than a gallery against one video.
_FIND_RATE = 0.0001


@click.command()
@click.argument("gallery")
@_sources
@click.option(
    "--only", metavar="NAME", multiple=True, help="Give only this person's appearances; may be repeated."
)
@options.false_name_rate()
@options.as_json
@options.scanning
@options.method
@options.detector
@options.device
def identify(
    gallery: str, only: tuple[str, ...], method: str, detector: str, device: str, **job: Any
) -> None:
    """Say who is in each SOURCE, and when.

    GALLERY is a gallery file or a folder of people. A SOURCE is a video, a photo, a folder, a camera's number
    or a stream's URL. Cameras and live streams print an event when someone is named and when they leave.
    """
    with Run("Identifying") as run:
        _search(
            _open(gallery, run, job["threads"], method=method, detector=detector, device=device),
            only,
            run,
            **job,
        )


@click.command()
@click.argument("face")
@_sources
@options.false_name_rate(_FIND_RATE)
@options.as_json
@options.scanning
@options.device
def find(face: str, device: str, **job: Any) -> None:
    """Find the person in the photo or video FACE, without a gallery."""
    with Run("Searching") as run:
        person, name = vfr.Gallery(device=device), Path(face).stem or face
        person.enroll(name, face, threads=job["threads"])
        _search(person, (name,), run, **job)


@click.command()
@_sources
@click.option("--gallery", metavar="GALLERY", help="People who keep their names.")
@options.false_name_rate()
@options.as_json
@options.scanning
@options.method
@options.detector
@options.device
def cluster(
    sources: tuple[str, ...],
    gallery: str | None,
    as_json: bool,
    method: str,
    detector: str,
    device: str,
    **job: Any,
) -> None:
    """Group the appearances in all the sources by person."""
    with Run("Scanning") as run:
        people = _open(gallery, run, job["threads"], method=method, detector=detector, device=device)
        found = vfr.cluster(sources, people, progress=run.progress, on_error=run.fail, **job)
        run.hide()
        by_group = sorted(found, key=lambda one: one.group or 0)
        statuses: Counter[str] = Counter(one.status for one in _printed(by_group, as_json))
        say(
            terminal.summary(statuses, job["false_name_rate"])
            if gallery
            else counted(len(found), "appearance")
        )
        say(counted(len({one.group for one in found}), "group"))
        if found and job["index"]:
            say(f"to name one: vfr enroll GALLERY --index {job['index']} --group NUMBER --name NAME")


def _open(gallery: str | None, run: Run, threads: int | None, **settings: str) -> "vfr.Gallery":
    if gallery is None or not Path(gallery).is_dir():
        return vfr.Gallery(gallery, **settings)
    people = vfr.Gallery(**settings)
    for enrolment in people.enroll_people(gallery, threads=threads, on_error=run.fail):
        for note in enrolment.notes:
            say(f"note: {note}")
    return people


def _search(
    people: "vfr.Gallery",
    only: tuple[str, ...],
    run: Run,
    sources: tuple[str, ...],
    as_json: bool,
    **job: Any,
) -> None:
    from vfr.media.sources import kind

    rate = job["false_name_rate"]
    if (
        len(sources) == 1
        and kind(sources[0]) == "live"
        and not any(job[key] for key in ("start", "end", "index", "boxes"))
    ):
        found = _watched(
            vfr.watch(people, sources[0], false_name_rate=rate, threads=job["threads"]), only, as_json
        )
    else:
        found = _printed(
            vfr.identify(people, sources, only=only or None, progress=run.progress, on_error=run.fail, **job),
            as_json,
        )
    statuses: Counter[str] = Counter(one.status for one in found)
    run.hide()
    if only:
        share = 10_000 * rate * len(set(only)) / len(people)
        found_count = counted(statuses.total(), "appearance")
        say(f"{found_count}; expect up to {share:.2g} false ones for each 10,000 faces searched")
    elif statuses or not run.failed:
        say(terminal.summary(statuses, rate))


def _printed(appearances: Iterable["vfr.Appearance"], as_json: bool) -> Iterator["vfr.Appearance"]:
    source = None
    for appearance in appearances:
        if as_json:
            print_json(appearance.to_dict())
        else:
            if source is None:
                print(terminal.heading(appearance))
            print(terminal.row(appearance))
        source = appearance.source
        sys.stdout.flush()
        yield appearance


def _watched(
    events: Iterable["vfr.Event"], only: tuple[str, ...], as_json: bool
) -> Iterator["vfr.Appearance"]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        for event in events:
            one = event.appearance
            if only and one.name not in only:
                continue
            if as_json:
                print_json(event.to_dict())
            else:
                time = one.end if event.kind == "left" else one.start
                print(
                    f"{terminal.clock(time)}  {event.kind:5}  {terminal.plain(one.name or f'({one.status})')}"
                )
            sys.stdout.flush()
            if event.kind == "left":
                yield one
