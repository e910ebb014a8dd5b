"""What happened to each probe, and the figures that follow from it."""

from collections import Counter
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vfr.arrays import Doubles
from vfr.evaluation.intervals import false_name_bound, share

Flags = NDArray[np.bool_]
Text = NDArray[np.str_]
_LAST_RANK = 100


def ranks(scores: ArrayLike, truth: ArrayLike) -> Doubles:
    """The place, from 1, of column `truth` in each row of `scores`. A tie counts against it."""
    table = np.asarray(scores, float)
    own = np.take_along_axis(table, np.asarray(truth)[:, None], axis=1)
    return np.asarray(np.count_nonzero(~(table < own), axis=1), float)


def cmc(places: ArrayLike, last: int) -> Doubles:
    """The cumulative match curve: the share of probes within rank 1, 2... `last`. A miss ranks infinity."""
    ordered = np.sort(places)
    return np.searchsorted(ordered, np.arange(1, last + 1), side="right") / len(ordered)


def confusions(truth: ArrayLike, answers: ArrayLike) -> list[tuple[str, str, int]]:
    """Each person, another that they were taken for, and how often; commonest first."""
    pairs = Counter(zip(np.asarray(truth).tolist(), np.asarray(answers).tolist(), strict=True))
    return [(name, other, count) for (name, other), count in pairs.most_common() if other not in (name, "")]


@dataclass(frozen=True, eq=False)
class _Columns:
    person: Text
    path: Text
    answer: Text
    """Empty where there was none."""
    found: Flags
    """Whether the probe showed a face."""

    @classmethod
    def from_rows(cls, rows: list[tuple[Any, ...]]) -> Self:
        return cls(*map(np.array, zip(*rows, strict=True)))

    def where(self, kept: Flags) -> Self:
        return type(self)(*(getattr(self, column.name)[kept] for column in fields(self)))

    def _confusions(self) -> list[dict[str, Any]]:
        return [{"person": a, "taken_for": b, "count": n} for a, b, n in confusions(self.person, self.answer)]


@dataclass(frozen=True, eq=False)
class Rankings(_Columns):
    """Closed-set outcomes, one row a probe."""

    rank: Doubles
    gallery: NDArray[np.intp]

    def cmc(self) -> Doubles:
        return cmc(self.rank, min(int(self.gallery.max()), _LAST_RANK))

    def measures(self) -> dict[str, Any]:
        return {
            **share(self.rank == 1, self.person).named("rank1"),
            "rank5": float(np.mean(self.rank <= 5)),
            "gallery": int(self.gallery.max()),
            "people": len(set(self.person)),
            "probes": len(self.rank),
            "no_face": int(np.count_nonzero(~self.found)),
            "cmc": self.cmc().round(4).tolist(),
            "confusions": self._confusions(),
        }


@dataclass(frozen=True, eq=False)
class Decisions(_Columns):
    """Open-set outcomes, one row for each probe against each gallery. `answer` is the name that was given."""

    enrolled: Flags
    first: Flags
    """Whether the right person was the first candidate."""
    is_photo: Flags

    def measures(self) -> dict[str, Any]:
        # A stranger in whom no face is found would only flatter the false-name rate.
        known, strangers = self.where(self.enrolled), self.where(~self.enrolled & self.found)
        right, wrong = known.answer == known.person, strangers.answer != ""
        return {
            **share(known.first, known.person).named("rank1"),
            **share(right, known.person).named("right_names"),
            "wrong_names": float(np.mean(~right & (known.answer != ""))) if len(right) else np.nan,
            "false_names": float(wrong.mean()) if len(wrong) else np.nan,
            "false_names_bound": false_name_bound(strangers.person, strangers.answer) if len(wrong) else 1.0,
            "people": len(set(known.person)),
            "probes": len(right),
            "no_face": int(np.count_nonzero(~known.found)),
            "strangers": len(set(strangers.person)),
            "stranger_trials": len(wrong),
            "confusions": self._confusions(),
        }
