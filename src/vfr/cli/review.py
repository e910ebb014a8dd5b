"""`vfr review`: naming everyone in an archive from the browser."""

import sys
from contextlib import suppress
from pathlib import Path

import click

import vfr
from vfr.cli import options
from vfr.cli.run import say, show


@click.command()
@click.argument("gallery")
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@options.once(
    "--index", metavar="FILE", help="Keep what is found here.  [default: GALLERY's name, with .index]"
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="On this machine. 0 takes a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@options.false_name_rate
@options.threads
@options.method
@options.detector
@options.device
def review(
    gallery: str,
    sources: tuple[str, ...],
    index: str | None,
    port: int,
    no_browser: bool,
    false_name_rate: float,
    threads: int | None,
    **choices: str,
) -> None:
    """Scan what is new in each SOURCE, and name the people in it from your browser.

    GALLERY is created by the first name. Without a SOURCE, the page shows all that is in the index. Only this
    machine can reach it. Ctrl-C ends it, and every decision is saved as it is made.
    """
    from vfr.archive.archive import index_beside
    from vfr.review.server import Server

    for source in sources:
        if not Path(source).exists():
            raise vfr.MediaError(f"{source}: no such file or folder")
    people = vfr.Gallery(gallery, **choices)
    if not (sources or Path(index or index_beside(gallery)).exists()):
        raise click.UsageError(f"{index or index_beside(gallery)}: no such index yet. Give a SOURCE to scan.")
    # A request passes the GIL on many times, and each time waits this long for the threads that scan.
    sys.setswitchinterval(0.0005)
    with (
        Server(port) as server,
        vfr.Archive(people, index, false_name_rate=false_name_rate, background=True) as archive,
        suppress(KeyboardInterrupt),
    ):
        archive.scan(sources, threads=threads)
        say("Review at this address, and end with Ctrl-C:")
        show(server.url)
        server.run(archive, browser=not no_browser)
