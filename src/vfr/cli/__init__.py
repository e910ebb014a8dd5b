"""The command line: arguments in, reports out. Commands import the library only when they run."""

import atexit
import gc
import io
import logging
import os
import sys

import click

from vfr.cli import enroll, evaluate, gallery, index, review, search
from vfr.cli.run import say
from vfr.cli.signals import stop_on_signals
from vfr.errors import UsageError, VfrError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="vfr")
def vfr() -> None:
    """Enrol people from videos or photos, then learn who is in any video, and when."""


for command in (
    enroll.enroll,
    search.identify,
    search.find,
    search.cluster,
    review.review,
    evaluate.evaluate,
    gallery.gallery,
    index.index,
):
    vfr.add_command(command)


class _Notices(logging.Handler):
    """Says the library's warnings as they come, and keeps the files that were passed over for the end."""

    def __init__(self) -> None:
        super().__init__()
        self._skipped: dict[str, str] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if skipped := getattr(record, "skipped", None):
            self._skipped |= skipped
        else:
            say(record.getMessage())

    def finish(self) -> None:
        if self._skipped:
            from vfr.media.folders import not_read

            say(not_read(self._skipped))


def main() -> None:
    # vfr spreads its work itself. Idle BLAS threads would spin, from the moment that NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting among the libraries' objects, as they are imported and at exit, is a tenth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logging.getLogger("vfr").addHandler(notices := _Notices())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    stop_on_signals()
    try:
        vfr.main(prog_name="vfr")
    except VfrError as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        notices.finish()
