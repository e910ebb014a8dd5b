"""The open-set protocol: right names against false names, decided by the code that `vfr identify` runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from vfr.arrays import Doubles, Floats, Indices
from vfr.errors import UsageError
from vfr.evaluation.datasets import Dataset, Item
from vfr.evaluation.extraction import NO_DETECTOR, Extractor
from vfr.evaluation.galleries import enrol
from vfr.evaluation.metrics import Decisions
from vfr.evaluation.protocols import divide, fitting_protocol
from vfr.evaluation.results import Result
from vfr.gallery.guided_sampling import GalleryGuidedSampling
from vfr.gallery.matcher import GalleryMatcher
from vfr.method import Ranker
from vfr.openset import FALSE_NAME_RATE
from vfr.openset.decision import check_rate
from vfr.threads import single_threaded_libraries
from vfr.tracking.sampling import replay
from vfr.types import FaceSample

RATES = (0.1, FALSE_NAME_RATE, 0.001)
_GALLERIES_A_STRANGER = 3  # Each person is tried as a stranger against at most this many galleries.


@dataclass(frozen=True)
class Round:
    """One gallery's people, those of them who are tested, and the strangers who are tried against it."""

    gallery: list[str]
    tested: list[str]
    strangers: list[str]


def make_rounds(people: Sequence[str], size: int, seed: int = 0) -> list[Round]:
    """Plan the galleries of an open-set run.

    Everyone is tested once while enrolled, and one to three times as a stranger.

    Parameters
    ----------
    people : sequence of str
        Everyone's name.
    size : int
        The number of people in each gallery.
    seed : int, default=0
        Fixes who is enrolled with whom.

    Returns
    -------
    list of Round
        Each has three lists of names: the `gallery`, those of it who are `tested`, and the `strangers`.

    Raises
    ------
    UsageError
        If `size` leaves nobody to be a stranger.

    Examples
    --------
    >>> from vfr.evaluation import make_rounds
    >>> rounds = make_rounds(["Ada", "Ben", "Cy", "Di"], size=2)
    >>> len(rounds), rounds[0].strangers == rounds[1].gallery
    (2, True)
    """
    if not 0 < size < len(people):
        raise UsageError(f"a gallery of {size} out of {len(people)} people leaves nobody to be a stranger")
    order = [people[i] for i in np.random.default_rng(seed).permutation(len(people)).tolist()]
    step = min(size, len(people) - size)
    rounds = []
    for start in range(0, len(order), step):
        turned = order[start:] + order[:start]
        strangers = turned[size : size + _GALLERIES_A_STRANGER * step]
        rounds.append(Round(turned[:size], order[start : start + step], strangers))
    return rounds


def run_open_set(
    extractor: Extractor,
    dataset: Dataset,
    method: str = "auto",
    *,
    detector: str = "auto",
    size: int | None = None,
    rates: Sequence[float] = RATES,
    seed: int = 0,
) -> list[Result]:
    """Measure right names against false names, with some of the people left out as strangers.

    People with the role `stranger`, or with only test files, are strangers to every gallery. The files of
    someone with nothing to test are probes only when that person is a stranger.

    Parameters
    ----------
    extractor : Extractor
        Finds and caches the faces.
    dataset : Dataset
        The people.
    method : {"auto", "neural", "exemplar", "graph"}, default="auto"
        The method.
    detector : {"auto", "yunet", "viola-jones"}, default="auto"
        `auto` is the method's own.
    size : int, optional
        The number of people in each gallery. The default is half of them or, if the data set has strangers
        of its own, everyone else.
    rates : sequence of float, default=(0.1, 0.01, 0.001)
        The false-name rates to request.
    seed : int, default=0
        Fixes who is enrolled with whom.

    Returns
    -------
    list of Result
        One for each rate. Their `outcomes` are `Decisions`.

    Examples
    --------
    >>> from vfr.evaluation import Extractor, load_dataset, run_open_set
    >>> (result,) = run_open_set(Extractor(), load_dataset("dataset"), rates=[0.01])
    >>> result["right_names"], result["false_names"]
    (1.0, 0.0)
    """
    if detector == NO_DETECTOR:
        raise UsageError("the open-set protocol decides as `vfr identify` does, so it needs a detector")
    rates, began = [check_rate(rate) for rate in rates], perf_counter()
    train, test = _divided(dataset)
    people = list(train)
    outsiders = [person for person in dataset.people if person not in train]
    if outsiders and people and size in (None, len(people)):
        rounds = [Round(people, people, [])]
    else:
        rounds = make_rounds(people, max(len(people) // 2, 1) if size is None else size, seed)
    models = extractor.models(method, detector)
    samples = extractor.samples(dataset.items, models)
    extracted = perf_counter()

    def matcher_of(names: Sequence[str]) -> GalleryMatcher:
        theirs = {i: samples[i][:1] if i.is_photo else samples[i] for name in names for i in train[name]}
        return GalleryMatcher(models, enrol(models, theirs))

    rows: dict[float, list[tuple[Any, ...]]] = {rate: [] for rate in rates}
    size = len(rounds[0].gallery)
    with single_threaded_libraries():
        # Galleries of nearly everyone are many and alike, so the method is fitted once, on everyone.
        everyone = matcher_of(people) if len(rounds) * size > 4 * len(people) else None
        for one in rounds:
            matcher = _SubsetMatcher(everyone, one.gallery) if everyone else matcher_of(one.gallery)
            known = [item for person in one.tested for item in test.get(person, ())]
            unknown = [item for person in (*one.strangers, *outsiders) for item in dataset.people[person]]
            for rate, theirs in rows.items():
                theirs += _rows(matcher, samples, known, rate, enrolled=True)
                theirs += _rows(matcher, samples, unknown, rate, enrolled=False)
    spec, seconds = models.spec, (perf_counter() - extracted) / len(rates)
    settings = {"protocol": "open-set", "method": spec.method, "detector": spec.detector, "gallery": size}
    return [
        Result(settings | {"false_name_rate": rate}, Decisions.from_rows(theirs), seconds, extracted - began)
        for rate, theirs in rows.items()
    ]


def _divided(dataset: Dataset) -> tuple[dict[str, list[Item]], dict[str, list[Item]]]:
    """Each person's items to enrol and to test, by the protocol that fits that person."""
    train, test = {}, {}
    for person, own in dataset.people.items():
        alone = Dataset(own)
        protocol = fitting_protocol(alone) if len(own) > 1 else "photos" if own[0].is_photo else "videos"
        theirs, test[person] = divide(alone, protocol)
        if theirs:
            train[person] = theirs
    return train, test


def _rows(
    matcher: GalleryMatcher,
    samples: Mapping[Item, list[FaceSample]],
    items: Sequence[Item],
    rate: float,
    *,
    enrolled: bool,
) -> Iterator[tuple[Any, ...]]:
    """A row of `Decisions` for each item, from only those samples that `vfr identify` would take."""
    policy = GalleryGuidedSampling(matcher, rate)
    for item in items:
        one = matcher.appearances("", [replay(policy, samples[item])], rate)[0] if samples[item] else None
        first = bool(one and one.candidates and one.candidates[0].name == item.person)
        yield item.person, item.path, (one and one.name) or "", bool(one), enrolled, first, item.is_photo


class _SubsetMatcher(GalleryMatcher):
    """A matcher restricted to some of another matcher's people, without fitting the method again."""

    def __init__(self, whole: GalleryMatcher, names: Sequence[str]) -> None:
        self.models, self._whole = whole.models, whole
        self._rows = np.flatnonzero(np.isin(whole.names, names))
        self.names, self.ids = [whole.names[row] for row in self._rows], whole.ids[self._rows]
        self.classifier = whole.classifier.only(self._rows)

    @cached_property
    def ranker(self) -> Ranker:
        return self

    def rank(self, vectors: Floats, weights: Floats, among: Indices) -> Doubles:
        return self._whole.ranker.rank(vectors, weights, self._rows[among])
