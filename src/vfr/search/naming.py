"""From scanned tracklets to appearances: the gallery's model names them, unless its user has decided."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vfr.gallery.matcher import GalleryMatcher
from vfr.media.sources import is_live, shown
from vfr.openset.company import Span
from vfr.openset.templates import Templates
from vfr.search.scan import Batch, ScanJob
from vfr.store.catalogue import content_of
from vfr.store.gallery import GalleryStore
from vfr.store.groups import Member
from vfr.store.index import IndexStore, Scan, Wanted
from vfr.store.labels import Kind, Label
from vfr.store.tracklet_rows import number_of
from vfr.types import Appearance


def members_of(batch: Batch) -> list[Member]:
    """What the index knows each of a batch's tracklets by."""
    scan = batch.scan.id if batch.scan else 0
    return [Member(scan, number_of(one.stream, one.number)) for one in batch.tracklets]


class Naming:
    """Names the batches of one search, by a gallery's model and labels and an index's hidden groups."""

    def __init__(
        self, matcher: GalleryMatcher, gallery: GalleryStore, index: IndexStore | None, rate: float
    ) -> None:
        self._matcher, self._gallery, self._index, self._rate = matcher, gallery, index, rate
        self._hidden = index.groups.hidden() if index else set()
        # A long video comes in many batches.
        self._labels = lru_cache(1)(self._read_labels)

    def job(self, job: ScanJob) -> ScanJob:
        """The job, with the boxes by which labels find their faces."""
        return replace(job, boxes=True, boxes_optional=not job.boxes) if self._matcher.has_labels else job

    def appearances(
        self, batch: Batch, templates: Templates | None = None, *, boxes: bool
    ) -> list[Appearance]:
        """One for each tracklet."""
        labels = self._labels(batch.scan or batch.source)
        found = self._matcher.appearances(
            shown(batch.source), batch.tracklets, self._rate, templates, labels=labels
        )
        return [replace(one, boxes=()) if one.boxes and not boxes else one for one in found]

    def hides(self, appearance: Appearance, group: int | None) -> bool:
        """Whether a user has hidden this group's faces, which holds for those that have no name."""
        return appearance.name is None and group in self._hidden

    def shown(self, batch: Batch, appearances: Sequence[Appearance]) -> Iterator[Appearance]:
        """A batch's appearances, less the hidden ones."""
        groups = (
            self._index.groups.of_scans([batch.scan.id])
            if self._index and self._hidden and batch.scan
            else {}
        )
        for one, member in zip(appearances, members_of(batch), strict=True):
            if not self.hides(one, groups.get(member)):
                yield one

    def wanted(self, names: set[str]) -> Wanted:
        """A filter for an index: a video's tracklets that could get one of these names."""
        classifier, rate = self._matcher.classifier, self._rate
        sought = np.array([row for row, name in enumerate(self._matcher.names) if name in names], np.intp)
        ids, least = set(self._matcher.ids[sought].tolist()), classifier.strangers.lowest_threshold(rate)

        def wanted(scan: Scan, templates: Templates) -> tuple[NDArray[np.bool_], list[Span]]:
            centred = classifier.calibration.centred(templates)
            _, z_scores, _ = classifier.scores(centred, sought)
            likely: NDArray[np.bool_] = z_scores.max(axis=1) >= least
            # The ranking and companions can only withhold a name. The margin is for rounding.
            likely[likely] = [
                one.chance <= 1.01 * rate for one in classifier.decisions(centred[likely], rate)
            ]
            # A face that was rejected for someone else may pass to one of these people.
            labels = (one for one in self._labels(scan) if one.person in ids or one.kind == Kind.REJECTED)
            return likely, [(one.place.start, one.place.end) for one in labels]

        return wanted

    def _read_labels(self, file: Scan | str) -> list[Label]:
        if not self._matcher.has_labels or (isinstance(file, str) and is_live(file)):
            return []
        return self._gallery.labels(
            file.contents if isinstance(file, Scan) else filter(None, [content_of(file)])
        )
