"""`vfr index`: listing an index, and erasing from it."""

import click

import vfr
from vfr.cli import options
from vfr.cli.run import print_json, say
from vfr.reports.terminal import clock, counted, plain

_path = click.argument("path", metavar="FILE")


@click.group()
def index() -> None:
    """Look into an index, and erase from it."""


@index.command("list")
@_path
@options.as_json
def list_files(path: str, as_json: bool) -> None:
    """List the videos and photos, and whether each is there now."""
    files = vfr.Index(path).files()
    if not as_json:
        print("STATE    APPEARANCES  FILE")
    for one in files:
        if as_json:
            print_json(one._asdict())
            continue
        notes = [
            f"from {clock(one.start)}" * (one.start > 0),
            f"up to {clock(one.end)}" if one.end else "",
            "damaged" * one.damaged,
            f"also at {counted(len(one.copies), 'other path')}" * bool(one.copies),
        ]
        about = f" ({', '.join(filter(None, notes))})" * any(notes)
        print(f"{one.state:7}  {one.appearances:<11}  {plain(one.path)}{about}")
    say(f"{counted(len(files), 'file')}, {counted(sum(one.appearances for one in files), 'appearance')}")


@index.command()
@_path
@click.option("--dry-run", is_flag=True, help="Only list them.")
def prune(path: str, dry_run: bool) -> None:
    """Erase the files that were deleted. Those whose disk may just be away stay."""
    catalogue = vfr.Index(path)
    gone = catalogue.prune(dry_run=dry_run)
    for file in gone:
        print(plain(file))
    say(f"{'would prune' if dry_run else 'pruned'} {counted(len(gone), 'file')}")
    if offline := sum(one.state == "offline" for one in catalogue.files()):
        say(
            f"kept {counted(offline, 'file')} whose folder is missing or empty, as on a disk that is not "
            f"mounted; to erase a folder that is gone for good: vfr index forget {path} FOLDER"
        )


@index.command()
@_path
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option(
    "--name", "names", metavar="NAME", multiple=True, help="Erase this person's faces; may be repeated."
)
@options.once("--gallery", metavar="GALLERY", help="With --name: the gallery that knows the person.")
@click.option("--group", "groups", type=int, multiple=True, help="Erase this group's faces; may be repeated.")
@options.false_name_rate
def forget(
    path: str,
    sources: tuple[str, ...],
    names: tuple[str, ...],
    gallery: str | None,
    groups: tuple[int, ...],
    false_name_rate: float,
) -> None:
    """Erase the faces of files, folders, people or groups, with all their vectors and pictures.

    The videos themselves, and the gallery, are not touched.
    """
    if sum(map(bool, (sources, names, groups))) != 1:
        raise click.UsageError("Say what to forget: SOURCE..., or --name, or --group.")
    if bool(names) != bool(gallery):
        raise click.UsageError("--name and --gallery go together.")
    catalogue = vfr.Index(path)
    if sources:
        say(f"forgot {counted(len(catalogue.forget(sources)), 'file')}")
    elif gallery:
        count = catalogue.forget_people(gallery, names, false_name_rate=false_name_rate)
        say(f"forgot {counted(count, 'appearance')} of {', '.join(names)}")
    else:
        say(f"forgot {counted(catalogue.forget_groups(groups), 'appearance')}")
