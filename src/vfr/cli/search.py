"""`vfr identify`, `vfr find` and `vfr cluster`."""

import json
import sys
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from vfr.cli import options
from vfr.cli.run import Run, say, show
from vfr.cli.signals import interruptible
from vfr.reports import terminal
from vfr.reports.terminal import counted, summary

if TYPE_CHECKING:
    from vfr.redaction.regions import Doubt
    from vfr.types import Appearance, Event
    from vfr.workflow import Summary

_sources = click.argument("sources", metavar="[SOURCE]...", nargs=-1)


@click.command()
@click.argument("gallery")
@_sources
@click.option(
    "--only", metavar="NAME", multiple=True, help="Give only this person's appearances; may be repeated."
)
@options.false_name_rate
@options.as_json
@options.writing
@options.blurring
@options.scanning
@options.method
@options.detector
@options.device
def identify(gallery: str, only: tuple[str, ...], **arguments: Any) -> None:
    """Say who is in each SOURCE, and when.

    GALLERY is a gallery file or a folder of people. A SOURCE is a video, a photo, a folder, a camera's number
    or a stream's URL. Cameras and live streams print an event when someone is named and when they leave.
    With --index and no SOURCE, all that is in the index is searched.
    """
    if only and arguments["blur"]:
        raise click.UsageError("--blur does not take --only. To choose who shows, use --keep or --hide NAME.")
    with _Search("Identifying", arguments) as search:
        if search.rendered():
            return
        found = search.run(gallery, only=only)
        say(_found(found, search.rate * len(set(only))) if only else summary(found.statuses, search.rate))


@click.command()
@click.argument("face")
@_sources
@options.false_name_rate
@options.as_json
@options.writing
@options.scanning
@options.method
@options.detector
@options.device
def find(face: str, **arguments: Any) -> None:
    """Find the person in the photo or video FACE, without a gallery."""
    with _Search("Searching", arguments) as search:
        say(_found(search.run(None, face=face), search.rate))


@click.command()
@_sources
@options.once("--gallery", metavar="GALLERY", help="People who keep their names.")
@options.false_name_rate
@options.as_json
@options.sheet
@options.writing
@options.blurring
@options.scanning
@options.method
@options.detector
@options.device
def cluster(gallery: str | None, **arguments: Any) -> None:
    """Group the appearances in all the sources by person."""
    with _Search("Scanning", arguments) as search:
        if search.rendered():
            return
        statuses, groups, _ = search.run(gallery, grouped=True)
        say(summary(statuses, search.rate) if gallery else counted(statuses.total(), "appearance"))
        say(counted(groups, "group"))
        if groups and (index := arguments["index"]):
            say(f"to name one: vfr enroll GALLERY --index {index} --group NUMBER --name NAME")
            say(f"to name them in your browser: vfr review GALLERY --index {index}")


class _Search(Run):
    """Presents `run_search` on a terminal, as its `Observer`."""

    say, interruptible = staticmethod(say), staticmethod(interruptible)

    def __init__(self, doing: str, arguments: dict[str, Any]) -> None:
        from vfr.reports.outputs import Outputs

        if not (arguments["sources"] or arguments["index"]):
            raise click.UsageError("Missing argument 'SOURCE...'. To search all of an index, give --index.")
        super().__init__(doing)
        self.rate, self._as_json, self._headed = arguments["false_name_rate"], arguments.pop("as_json"), False
        self._outputs = Outputs(
            **{f.name: arguments.pop(f.name) for f in fields(Outputs) if f.name in arguments}
        )
        self._arguments = arguments
        self._review: list[str] = []

    def __exit__(self, error: object, *details: object) -> None:
        self.hide()
        # This comes last, so that it is not scrolled away.
        for line in self._review:
            say(line)
        super().__exit__(error, *details)

    def rendered(self) -> bool:
        """Write the blurred copy from its regions file, if there is one and no results are asked for."""
        outputs, arguments = self._outputs, self._arguments
        results = self._as_json, outputs.output, outputs.report, outputs.sheet, arguments["index"]
        if any(results) or not outputs.has_regions():
            return False
        from vfr.workflow import run_rendering

        span = {key: arguments[key] for key in ("start", "end", "threads")}
        run_rendering(arguments["sources"], outputs, self, **span)
        return True

    def review(self, doubts: list[Doubt]) -> None:
        self._review = terminal.review(doubts, self._outputs.regions)

    def run(self, gallery: str | None, **job: Any) -> Summary:
        from vfr.workflow import run_search

        return run_search(
            gallery, outputs=self._outputs, observer=self, **job, **self._arguments
        ) or sys.exit(1)

    def found(self, result: Appearance | Event, *, live: bool) -> None:
        from vfr.types import Event

        if self._as_json:
            line = json.dumps(result.to_dict())
        elif isinstance(result, Event):
            line = terminal.event(result)
        elif self._outputs.output:
            return
        else:
            line = ("" if self._headed else terminal.heading(result) + "\n") + terminal.row(result)
            self._headed = True
        show(line) if live else print(line, flush=True)


def _found(found: Summary, rate: float) -> str:
    # The rate is for the whole gallery, and a stranger is as likely to get any of its names.
    count, false = counted(found.statuses.total(), "appearance"), 1000 * rate / max(found.people, 1)
    return f"{count}; expect up to {false:.2g} false ones for each 1,000 faces searched"
