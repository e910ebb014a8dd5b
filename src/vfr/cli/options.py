"""Options that several commands take."""

from collections.abc import Callable
from typing import Any

import click

from vfr.gallery.registry import DETECTORS, DEVICES, METHODS
from vfr.openset import FALSE_NAME_RATE
from vfr.redaction import STYLES
from vfr.times import parse_time


class _Time(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A time in seconds, `M:SS` or `H:MM:SS`."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return parse_time(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


TIME = _Time()


def together[Command: Callable[..., Any]](*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def once[Command: Callable[..., Any]](*names: str, **settings: Any) -> Callable[[Command], Command]:
    """An option that names one file, person or moment. Given twice, click would drop the first unsaid."""

    def only(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(set(values)) > 1:
            raise click.UsageError(f"{option.opts[0]} can be given only once.", context)
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=only, **settings)


overwrite = click.option("--overwrite", is_flag=True, help="Let the files to write replace existing ones.")
false_name_rate = click.option(
    "--false-name-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=FALSE_NAME_RATE,
    help="The chance that a stranger's appearance gets a name.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
method = click.option(
    "--method",
    type=click.Choice(["auto", *METHODS]),
    default="auto",
    help="auto is a gallery's own, else neural. The others need no download, and are far weaker.",
)
detector = click.option("--detector", type=click.Choice(["auto", *DETECTORS]), default="auto")
device = click.option("--device", type=click.Choice(DEVICES), default="cpu", help="Where the networks run.")
threads = click.option(
    "--threads", type=click.IntRange(1), help="How many to keep busy.  [default: one for each usable CPU]"
)
moment = together(
    once("--at", type=TIME, help="Take the face that is on screen at this time."),
    once("--face", type=click.IntRange(1), help="Which of several faces, counting from 1 at the left."),
)
scanning = together(
    once("--start", type=TIME, help="Read each video from this time (seconds or H:MM:SS)."),
    once("--end", type=TIME, help="Read each video up to this time."),
    click.option("--boxes", is_flag=True, help="Add each face's boxes, about twelve a second."),
    once(
        "--index",
        metavar="FILE",
        help="Keep what is found here, and skip the videos that it holds. Without SOURCE, search all of it.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Read the files on this Dask cluster."),
    threads,
)
writing = together(
    once("--output", "-o", metavar="FILE", help="Write the results to .csv, .jsonl, .srt or .vtt."),
    once("--report", metavar="HTML", help="Write a page with each person's timeline and faces."),
    once("--annotate", metavar="FILE", help="Write the video or photo again, with boxes and names."),
    click.option("--font", metavar="FILE", help="A TrueType or OpenType font for names in pictures."),
    overwrite,
)
blurring = together(
    click.option("--blur", is_flag=True, help="With --annotate: hide every face instead."),
    click.option("--keep", metavar="NAME", multiple=True, help="With --blur: leave this person visible."),
    click.option(
        "--hide", metavar="NAME", multiple=True, help="With --blur: hide only this person, and unclear faces."
    ),
    once(
        "--style", type=click.Choice(STYLES), help="With --blur: what takes a face's place.  [default: blur]"
    ),
    once(
        "--regions",
        metavar="JSON",
        help="With --blur: write what is hidden here or, if the file exists, hide that.",
    ),
)
sheet = once("--sheet", metavar="FILE", help="Draw the groups on a contact sheet, .png or .jpg.")
