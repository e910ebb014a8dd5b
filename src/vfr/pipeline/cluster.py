"""Group appearances by person, across videos."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from vfr.arrays import Indices
from vfr.choices import FALSE_NAME_RATE
from vfr.media.sources import shown
from vfr.openset import grouping
from vfr.openset.decision import check_rate
from vfr.openset.profiles import Profiles
from vfr.pipeline.batch import OnError, PathLike, Progress, Sources, failures, listed
from vfr.pipeline.gallery import Gallery, state_of
from vfr.pipeline.results import Appearance
from vfr.pipeline.scan import scan
from vfr.pipeline.scanner import Scanner, thorough
from vfr.store.index import IndexStore, Key
from vfr.threads import limited_blas


def cluster(
    sources: Sources,
    gallery: Gallery | PathLike | None = None,
    *,
    false_name_rate: float = FALSE_NAME_RATE,
    start: float | None = None,
    end: float | None = None,
    boxes: bool = False,
    index: PathLike | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    on_error: OnError | None = None,
) -> list[Appearance]:
    """Every appearance, with its `group`. Groups are numbered from 1, by falling screen time.

    People in `gallery` keep their names. `index` also keeps the groups, for `Gallery.enroll_group`.
    `false_name_rate` is also the chance that a stranger joins a group. The rest is as for `identify`.
    """
    check_rate(false_name_rate)
    store = IndexStore(index) if index else None
    known = state_of(Gallery() if gallery is None else gallery, threads, on_error)
    recogniser = known.recogniser(like=store.recipe() if store else None)
    toolkit = recogniser.toolkit
    if store:
        store.claim(toolkit.recipe)

    appearances: list[Appearance] = []
    profiles, keys = [toolkit.profiles([])], []
    with failures(on_error) as fail:
        scanner = Scanner(toolkit, thorough, start, end, boxes)
        for source, traces in scan(
            scanner,
            listed(sources),
            fail,
            index=store,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
        ):
            profiles.append(toolkit.profiles([trace.samples for trace in traces]))
            appearances += recogniser.appearances(shown(source), traces, false_name_rate, profiles[-1])
            keys += [Key.of(source, start, end)] * len(traces)

        with limited_blas(threads):
            labels = grouping.group(
                toolkit.calibration,
                Profiles.join(profiles),
                false_name_rate,
                _together(appearances),
                _named(appearances),
            )
        screen_time = np.bincount(labels, [max(one.end - one.start, 1e-3) for one in appearances])
        groups = (np.argsort(np.argsort(-screen_time, kind="stable")) + 1)[labels].tolist()
        appearances = [replace(one, group=group) for one, group in zip(appearances, groups, strict=True)]
        if store:
            store.set_groups(
                (key, one.track, group)
                for key, one, group in zip(keys, appearances, groups, strict=True)
                if key
            )
    return appearances


def _together(appearances: list[Appearance]) -> Indices:
    pairs, first = [np.empty((0, 2), np.intp)], 0
    for _, members in groupby(appearances, lambda one: one.source):
        spans = [(one.start, one.end) for one in members]
        pairs.append(grouping.overlapping(spans) + first)
        first += len(spans)
    return np.concatenate(pairs)


def _named(appearances: list[Appearance]) -> Indices:
    numbers: dict[str | None, int] = {None: -1}
    return np.array([numbers.setdefault(one.name, len(numbers)) for one in appearances], np.intp)
