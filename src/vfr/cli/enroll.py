"""`vfr enroll`: adding people to a gallery."""

from dataclasses import asdict
from pathlib import Path

import click

import vfr
from vfr.cli import options
from vfr.cli.run import Run, print_json, say
from vfr.reports.terminal import counted, plain


@click.command()
@click.argument("gallery")
@click.argument("sources", metavar="SOURCE...", nargs=-1)
@options.once("--name", help="The one person whom all the sources show.")
@options.method
@options.detector
@options.moment
@click.option(
    "--group",
    "groups",
    type=int,
    multiple=True,
    help="Enrol this group of `vfr cluster --index`, in place of sources; may be repeated.",
)
@options.once("--index", metavar="FILE", help="The index that holds the group.")
@click.option("--force", is_flag=True, help="Enrol a face even if it is too poor to tell from others.")
@options.threads
@options.device
@options.as_json
def enroll(
    gallery: str,
    sources: tuple[str, ...],
    name: str | None,
    at: float | None,
    face: int | None,
    groups: tuple[int, ...],
    index: str | None,
    force: bool,
    threads: int | None,
    as_json: bool,
    **settings: str,
) -> None:
    """Add people to GALLERY, which is created if need be.

    Without --name, a SOURCE is a folder with one subfolder of videos and photos for each person, or one file
    for each person. The name is that of the subfolder or file.
    """
    from_group, from_moment = bool(groups) or index is not None, at is not None or face is not None
    if from_group and (sources or from_moment or not groups or None in (name, index)):
        raise click.UsageError("A group is enrolled with --group, --index and --name, and no SOURCE.")
    if from_moment and (name is None or len(sources) != 1):
        raise click.UsageError("--at and --face take one SOURCE and a --name.")
    if not (sources or from_group):
        raise click.UsageError("Missing argument 'SOURCE...'.")

    with Run("Enrolling") as run, vfr.Gallery(gallery, **settings) as people:
        if name is not None and index is not None:
            enrolments = [people.enroll_group(name, index, groups, force=force)]
        elif name is not None and from_moment:
            enrolments = [people.enroll_moment(name, sources[0], at or 0, face, force=force)]
        else:
            files = _by_name(sources, run) if name is None else {name: list(sources)}
            enrolments = people.enroll_people(
                files, threads=threads, progress=run.progress, on_error=run.fail, force=force
            )
        run.hide()
        for enrolment in enrolments:
            _report(enrolment, as_json)


def _by_name(sources: tuple[str, ...], run: Run) -> dict[str, list[str]]:
    from vfr.media.folders import people_in

    files: dict[str, list[str]] = {}
    for source in sources:
        try:
            people = people_in(source) if Path(source).is_dir() else {Path(source).stem: [source]}
        except vfr.MediaError as error:
            run.fail(error)
        else:
            for name, paths in people.items():
                files.setdefault(name, []).extend(paths)
    return files


def _report(enrolment: vfr.Enrolment, as_json: bool) -> None:
    parts = []
    if enrolment.added:
        exemplars = counted(sum(enrolment.added.values()), "exemplar")
        parts.append(f"{exemplars} from {counted(len(enrolment.added), 'source')}")
    if enrolment.unchanged:
        parts.append(f"{counted(len(enrolment.unchanged), 'source')} enrolled already")
    if as_json:
        print_json(asdict(enrolment))
    elif parts:
        print(f"{plain(enrolment.name)}: {'; '.join(parts)}")
    for note in enrolment.notes:
        say(f"note: {note}")
