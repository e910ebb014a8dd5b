"""The output files of one command: checking them before the search, and writing them after it."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vfr import reports
from vfr.errors import UsageError
from vfr.gallery.gallery import Gallery, cache_of
from vfr.media.files import Source
from vfr.media.folders import expand
from vfr.media.sources import is_live, kind
from vfr.output import check_target
from vfr.reports import targets
from vfr.types import Appearance


@dataclass(frozen=True)
class Outputs:
    """The files to write. The fields are the command line's options of the same names."""

    output: str | None = None
    report: str | None = None
    sheet: str | None = None
    annotate: str | None = None
    blur: bool = False
    keep: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    style: str | None = None
    regions: str | None = None
    font: str | None = None
    overwrite: bool = False

    def check(self, sources: Sequence[str], other_inputs: Iterable[Source | None], index: str | None) -> None:
        """Refuse now whatever would be refused after the search."""
        for option, given, needs, needed in (
            *(
                (f"--{name}", getattr(self, name), "--blur and --annotate FILE", self.blur)
                for name in ("keep", "hide", "style", "regions")
            ),
            ("--blur", self.blur, "--annotate FILE", self.annotate),
            ("--font", self.font, "a picture or video to write", self.annotate or self.sheet),
        ):
            if given and not needed:
                raise UsageError(f"{option} needs {needs}")
        if self.keep and self.hide:
            raise UsageError("give --keep or --hide, not both: each says what becomes of everyone else")
        paths = [path for path in (self.output, self.report, self.sheet, self.annotate) if path is not None]
        if not paths:
            return
        from vfr.reports.page import is_report

        for path, suffixes in (
            (self.output, targets.RESULTS),
            (self.report, targets.PAGES),
            (self.sheet, targets.PICTURES),
        ):
            if path is not None:
                targets.suffix_of(path, suffixes)
        targets.check_distinct([*paths, *filter(None, [index, self.regions])])
        inputs = [*sources, *expand(filter(None, [*other_inputs, self.font, index]), quiet=True)]
        for path in paths:
            # Whether `output` may be replaced is left to `check_against`: earlier subtitles are recognised
            # by the gallery's names.
            own = path == self.output or (path == self.report and is_report(path))
            check_target(path, inputs, overwrite=self.overwrite or own)
        subtitles = self.output and Path(self.output).suffix.lower() in targets.SUBTITLES
        if subtitles and (len(sources) > 1 or kind(sources[0]) == "photo"):
            raise UsageError("subtitles belong to one video; for several, or photos, write .csv or .jsonl")
        if self.annotate is not None:
            from vfr.reports.repaint import check_pair

            if len(sources) > 1:
                raise UsageError(f"--annotate takes one video or photo, not {len(sources):,}")
            check_pair(sources[0], self.annotate, self.overwrite)
        if self.font:
            from vfr.reports.lettering import load_font

            load_font(self.font)

    def has_regions(self) -> bool:
        """Whether the regions to hide are in a file already."""
        if self.regions is None:
            return False
        from vfr.reports.regions import has_regions

        return has_regions(self.regions)

    def check_against(self, people: Gallery) -> None:
        """The rest of `check`, which needs the gallery."""
        if self.output:
            check_target(self.output, overwrite=self._may_replace_output(people))
        if names := self.keep + self.hide:
            cache_of(people).store.known(names)

    def _may_replace_output(self, people: Gallery) -> bool:
        from vfr.reports.results import is_results

        return self.overwrite or is_results(str(self.output), people)

    def checkpoint(self, sources: Sequence[str]) -> Path | None:
        """The path of the checkpoint from which a run over several files can resume, if it needs one."""
        if not self.output or len(sources) < 2 or any(is_live(source) for source in sources):
            return None
        return Path(self.output).with_name(f".{Path(self.output).name}.checkpoint")

    def write_results(self, appearances: Iterable[Appearance], people: Gallery) -> list[str]:
        """Consume the appearances, which drives the search, and write them to `output`. Returns its file."""
        if not self.output:
            deque(appearances, 0)
            return []
        reports.write_results(appearances, self.output, overwrite=self._may_replace_output(people))
        return [self.output]

    def draw(self, appearances: list[Appearance], people: Gallery) -> list[str]:
        """Write the report and the contact sheet. Returns their files."""
        if self.report:
            reports.write_report(appearances, self.report, people, overwrite=self.overwrite)
        if self.sheet:
            reports.contact_sheet(appearances, self.sheet, font=self.font, overwrite=self.overwrite)
        return [path for path in (self.report, self.sheet) if path]
