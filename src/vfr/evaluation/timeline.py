"""The timeline protocol: precision and recall of who is named when in a video, in person-seconds."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from vfr.errors import UsageError
from vfr.evaluation.datasets import name_key
from vfr.evaluation.intervals import share
from vfr.evaluation.results import Result
from vfr.evaluation.truth import Span, read_truth
from vfr.gallery.gallery import Gallery
from vfr.media.files import Source
from vfr.media.sources import open_source
from vfr.openset import FALSE_NAME_RATE
from vfr.search.identify import identify

Spans = Iterable[tuple[str | None, float, float]]


@dataclass(frozen=True)
class Timeline:
    """The outcomes of a timeline run, as seconds by person and by the number of people on screen.

    Each attribute is a `Counter` of seconds, whose keys are (name, number of people on screen).

    Attributes
    ----------
    true : collections.Counter
        When the truth has the person on screen.
    said : collections.Counter
        When the person was named.
    right : collections.Counter
        When both hold.
    first : collections.Counter
        When the person was on screen and was some face's first candidate, named or not.

    Examples
    --------
    >>> from vfr.evaluation import score_timeline
    >>> timeline = score_timeline([("Ada", 0, 5)], [("Ada", 0, 10), ("Ben", 5, 10)], ["Ada"])
    >>> timeline.true["Ada", 2], timeline.with_company([1]).measures()["recall"]
    (5, 1.0)
    """

    true: Counter[tuple[str, int]]
    said: Counter[tuple[str, int]]
    right: Counter[tuple[str, int]]
    first: Counter[tuple[str, int]]

    def with_company(self, on_screen: Collection[int]) -> Timeline:
        """Select the times with certain numbers of people on screen.

        Parameters
        ----------
        on_screen : collection of int
            The numbers of people, as the truth has them, strangers included.

        Returns
        -------
        Timeline
            The seconds at those times.
        """
        parts = self.true, self.said, self.right, self.first
        return Timeline(*(Counter({key: part[key] for key in part if key[1] in on_screen}) for part in parts))

    def measures(self) -> dict[str, Any]:
        """Compute the timeline's metrics.

        Returns
        -------
        dict
            `rank1`, `precision` and `recall` with their intervals, `people` and `person_seconds`.
        """
        keys = sorted({*self.true, *self.said})
        people = [person for person, _ in keys]
        parts = self.true, self.said, self.right, self.first
        true, said, right, first = (np.array([part[key] for key in keys], float) for part in parts)
        return {
            **share(first, people, true).named("rank1"),
            **share(right, people, said).named("precision"),
            **share(right, people, true).named("recall"),
            "people": len({person for person, _ in self.true}),
            "person_seconds": round(float(true.sum()), 1),
        }


def score_timeline(
    said: Spans, truth: Spans, enrolled: Collection[str], candidates: Spans | None = None
) -> Timeline:
    """Compare the times at which people were named with the truth.

    Overlapping spans of one name count once, and spans without a name are ignored.

    Parameters
    ----------
    said : iterable of (str or None, float, float)
        The name, start and end of each appearance, in seconds.
    truth : iterable of (str, float, float)
        Who was on screen when.
    enrolled : collection of str
        The people who should be named. Others in the truth only add to the number on screen.
    candidates : iterable of (str, float, float), optional
        Each appearance's first candidate, for `rank1`. The default is `said`.

    Returns
    -------
    Timeline
        Its `measures` gives the precision and recall.

    Examples
    --------
    >>> from vfr.evaluation import score_timeline
    >>> measures = score_timeline([("Ada", 6, 11)], [("Ada", 0, 10)], enrolled=["Ada"]).measures()
    >>> measures["precision"], measures["recall"]
    (0.8, 0.4)
    """
    said = list(said)
    events = sorted(
        (time, change, layer, name)
        for layer, spans in enumerate((truth, said, said if candidates is None else candidates))
        for name, start, end in spans
        if name and end > start
        for time, change in ((start, 1), (end, -1))
    )
    timeline, known = Timeline(Counter(), Counter(), Counter(), Counter()), set(enrolled)
    # For each layer (truth, names, first candidates): how many spans of each name are open.
    present: list[Counter[str]] = [Counter(), Counter(), Counter()]
    before = 0.0
    for time, change, layer, name in events:
        if time > before:
            true, named = present[0].keys() & known, present[1].keys()
            parts: list[Any] = [timeline.true, timeline.said, timeline.right, timeline.first]
            for part, names in zip(parts, (true, named, true & named, true & present[2].keys()), strict=True):
                for one in names:
                    part[one, len(present[0])] += time - before
        present[layer][name] += change
        present[layer], before = +present[layer], time
    return timeline


def run_timeline(
    gallery: Gallery,
    video: Source,
    truth: Source | None = None,
    *,
    people: Sequence[str] | None = None,
    false_name_rate: float = FALSE_NAME_RATE,
    **options: Any,
) -> Result:
    r"""Identify the people in a video, and score the result against the truth.

    Parameters
    ----------
    gallery : Gallery
        The enrolled people.
    video : str or path
        The video to search.
    truth : str or path, optional
        A CSV file for `read_truth`. The default is the video's name with `.csv`.
    people : sequence of str, optional
        Those who should be named, if some of them could not be enrolled. The default is the gallery's.
    false_name_rate : float, default=0.01
        As for `vfr.identify`.
    **options
        Passed to `vfr.identify`.

    Returns
    -------
    Result
        Its `outcomes` are a `Timeline`.

    Raises
    ------
    UsageError
        If the truth names none of the people, or runs past the end of the video.

    Examples
    --------
    >>> from pathlib import Path
    >>> import vfr
    >>> from vfr.evaluation import run_timeline
    >>> _ = Path("talk.csv").write_text("name,start,end\nGrace Hopper,0,2\nEileen Collins,2,4")
    >>> round(run_timeline(vfr.Gallery("people.vfr"), "talk.mp4")["recall"], 1)
    1.0
    """
    with open_source(video) as reader:
        duration = reader.duration
    truth = Path(video).with_suffix(".csv") if truth is None else truth
    enrolled = people or list(gallery)
    spans = _spelled_as(enrolled, read_truth(truth))
    if not any(span.name in enrolled for span in spans):
        raise UsageError(f"{truth}: none of its names is one of the data set's people")
    if duration and (last := max(spans, key=lambda span: span.end)).end > duration + 1:
        raise UsageError(
            f"{truth}: {last.name} is on screen until {last.end:g} s, but {video} lasts {duration:.1f} s; "
            "times are seconds, M:SS or H:MM:SS"
        )
    began = perf_counter()
    found = list(identify(gallery, video, false_name_rate=false_name_rate, **options))
    timeline = score_timeline(
        [(one.name, one.start, one.end) for one in found],
        spans,
        enrolled,
        [(one.candidates[0].name, one.start, one.end) for one in found if one.candidates],
    )
    settings = {"protocol": "timeline", "method": gallery.method, "video": Path(video).name}
    return Result(settings | {"false_name_rate": false_name_rate}, timeline, perf_counter() - began)


def by_company(result: Result) -> list[Result]:
    """Split a timeline's result by the number of people on screen.

    Parameters
    ----------
    result : Result
        From `run_timeline` or `Evaluation.timeline`.

    Returns
    -------
    list of Result
        One for each number, in rising order, with that number under `on_screen`.

    Examples
    --------
    >>> from vfr.evaluation import Result, by_company, score_timeline
    >>> timeline = score_timeline([("Ada", 0, 5)], [("Ada", 0, 10), ("Ben", 5, 10)], ["Ada"])
    >>> [(part["on_screen"], part["recall"]) for part in by_company(Result({}, timeline))]
    [(1, 1.0), (2, 0.0)]
    """
    timeline = result.outcomes
    parts = {count: timeline.with_company([count]) for count in sorted({n for _, n in timeline.true})}
    return [replace(result, settings=result.settings | {"on_screen": n}, outcomes=parts[n]) for n in parts]


def _spelled_as(names: Sequence[str], spans: list[Span]) -> list[Span]:
    """The spans, with each name that matches one of `names` by `name_key` spelled as it is there."""
    spellings = {name_key(name): name for name in names}
    return [
        span if span.name in names else span._replace(name=spellings.get(name_key(span.name), span.name))
        for span in spans
    ]
