"""The `vfr evaluate` command, which measures accuracy on a labelled data set."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click
from click import UsageError

from vfr.cli import options
from vfr.cli.run import Run, print_json, say
from vfr.gallery.registry import DETECTORS, METHODS
from vfr.output import check_target

if TYPE_CHECKING:
    from vfr.evaluation import Evaluation, Result

_PROTOCOLS = ("auto", "videos", "photos-to-videos", "photos", "open-set", "timeline")
_EXPERIMENTS = ("selectors", "projections", "classifiers", "stages", "lengths", "degradations")


@click.command()
@click.argument("datasets", metavar="DATASET...", nargs=-1, required=True)
@click.option(
    "--method",
    "methods",
    type=click.Choice(["auto", *METHODS]),
    multiple=True,
    default=["auto"],
    help="May be repeated.",
)
@click.option(
    "--detector",
    type=click.Choice(["auto", *DETECTORS, "none"]),
    default="auto",
    help="With none, each picture is a face.",
)
@click.option("--protocol", type=click.Choice(_PROTOCOLS), default="auto")
@click.option(
    "--experiment",
    "experiments",
    type=click.Choice([*_EXPERIMENTS, "all"]),
    multiple=True,
    help="Run one of the papers' experiments; may be repeated.",
)
@options.once("--video", metavar="FILE", help="Score the timeline of this video.")
@options.once("--truth", metavar="CSV", help="Its name, start, end.  [default: the video's name with .csv]")
@click.option(
    "--by-company", "company", is_flag=True, help="Also score it by the number of people on screen."
)
@click.option(
    "--false-name-rate",
    "rates",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    multiple=True,
    help="For open-set (0.1, 0.01 and 0.001) and timeline (0.01); may be repeated.",
)
@click.option(
    "--gallery-size",
    "sizes",
    type=click.IntRange(1),
    multiple=True,
    help="For open-set (half of the people); may be repeated.",
)
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option(
    "--repeats", type=click.IntRange(1, 1000), default=1, help="Splits; those after the first are random."
)
@options.as_json
@options.once("--csv", metavar="FILE", help="Also write the results here.")
@options.once("--figures", metavar="FOLDER", help="Write the figures here. Some show faces.")
@options.overwrite
@click.option("--cache", metavar="FILE", help="Keep the faces here.  [default: in the user's cache folder]")
@click.option("--no-cache", is_flag=True, help="Keep no face on disk.")
@options.threads
def evaluate(
    datasets: tuple[str, ...],
    methods: tuple[str, ...],
    detector: str,
    seed: int,
    repeats: int,
    as_json: bool,
    csv: str | None,
    figures: str | None,
    overwrite: bool,
    cache: str | None,
    no_cache: bool,
    threads: int | None,
    **selection: Any,
) -> None:
    """Measure how well people are recognised in DATASET.

    DATASET is a folder with one subfolder of videos, photos or folders of frames for each person, or a CSV
    manifest of path, person and role. Several are joined by name.
    """
    from vfr import evaluation as ev
    from vfr.evaluation.figure_files import check_figures
    from vfr.evaluation.results import is_results_table

    if cache and no_cache:
        raise UsageError("Give --cache or --no-cache, not both.")
    dataset = ev.load_dataset(*datasets)
    job = _Job(**selection)
    protocol = job.checked_protocol(any(item.role == "stranger" for item in dataset.items))
    if csv:
        video = job.video or ""
        truth = job.truth or (Path(video).with_suffix(".csv") if Path(video).name else "")
        inputs = [*datasets, video, truth, cache or "", *(item.path for item in dataset.items)]
        check_target(csv, inputs, overwrite=overwrite or is_results_table(csv))
    if figures:
        check_figures(figures, protocol, overwrite)
    path = None if no_cache or protocol == "timeline" else cache or ev.default_cache()
    if path and not Path(path).exists():
        say(f"note: keeping the faces in {path}; delete it to erase them, or use --no-cache")

    with Run("Evaluating") as run:
        evaluation = ev.Evaluation(
            dataset,
            methods,
            detector=detector,
            protocol="auto" if protocol in ("open-set", "timeline") else protocol,
            seed=seed,
            repeats=repeats,
            extractor=ev.Extractor(path, threads=threads, progress=run.progress, on_error=run.fail),
        )
        everything: list[Result] = []
        for results in job.tables(evaluation, protocol):
            run.hide()
            if as_json:
                for result in results:
                    print_json(result.to_dict())
            else:
                print("\n" * bool(everything) + ev.table(results), flush=True)
            everything += results
        if csv:
            ev.write_csv(everything, csv, overwrite=overwrite)
        if figures:
            ev.write_figures(evaluation, everything, figures, overwrite=overwrite)


class _Job(NamedTuple):
    """The options that say which protocol or experiments to run."""

    protocol: str
    experiments: tuple[str, ...]
    video: str | None
    truth: str | None
    rates: tuple[float, ...]
    sizes: tuple[int, ...]
    company: bool

    def checked_protocol(self, has_strangers: bool) -> str:
        """The protocol that the options imply. It stays `auto` for a closed set, which the data decides."""
        protocol, experiments, video, truth, rates, sizes, company = self
        if protocol == "auto" and not experiments:
            protocol = "timeline" if video else "open-set" if has_strangers or rates or sizes else protocol
        if (protocol == "timeline") != bool(video) or ((truth or company) and not video):
            raise UsageError("The timeline protocol needs --video; --truth and --by-company go with it.")
        is_open = protocol in ("open-set", "timeline")
        if (sizes and protocol != "open-set") or (rates and not is_open):
            raise UsageError("--gallery-size is for open-set, and --false-name-rate for that and timeline.")
        if experiments and is_open:
            raise UsageError("The experiments run under videos, photos-to-videos or photos.")
        return protocol

    def tables(self, evaluation: Evaluation, protocol: str) -> Iterator[list[Result]]:
        """The results, in one list for each table to print."""
        rates: dict[str, Any] = {"rates": self.rates} if self.rates else {}
        if self.video:
            from vfr.evaluation import by_company

            results = list(evaluation.timeline(self.video, self.truth, **rates))
            yield results
            if self.company:
                yield [part for result in results for part in by_company(result)]
        elif protocol == "open-set":
            yield list(evaluation.open_set(self.sizes, **rates))
        elif not self.experiments:
            yield list(evaluation.closed_set())
        names = evaluation.experiments() if "all" in self.experiments else dict.fromkeys(self.experiments)
        for name in names:
            yield list(evaluation.experiment(name))
