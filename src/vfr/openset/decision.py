"""The open-set decision: name a track only when a stranger like it would rarely match the gallery as well."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vfr.arrays import Floats, Indices
from vfr.errors import UsageError
from vfr.openset.calibration import Calibration
from vfr.openset.strangers import ALIKE, COHORT, OVERWHELMING, Strangers, offset_within
from vfr.openset.templates import Templates
from vfr.types import TOO_POOR, Status

CANDIDATES = 5
"""How many of the best-matching people a decision lists."""
SHORTLIST = 20
"""How many of them the method's own classifier ranks."""
POOR = 0.25
"""The quality below which a track that gets no name is unclear, and not unknown."""
NEAR_MISS = 0.25
"""The chance below which it is, too."""
SAME_FOOTAGE = 0.75
"""A similarity that shows one face in one recording.

Under every method, a track and a sample of it reach 0.8 or more, and different people in one room under 0.7.
"""

_CONSIDERED = 100  # the people, most similar to a track, for whom z-scores are worked out
_BLOCK = 2**22  # similarities in one matrix product, to bound its memory

Rank = Callable[[int, Indices], int]
"""Given a track's row and some people, returns the one whom the method's own classifier prefers."""
Companions = Sequence[Sequence[int]]
"""For each track, the rows of others that are on screen with it."""


def check_rate(false_name_rate: float) -> float:
    """Return a false name rate, or raise `UsageError` if it is not between 0 and 1."""
    if not 0 < false_name_rate < 1:
        raise UsageError(f"false_name_rate must lie between 0 and 1, not {false_name_rate}")
    return false_name_rate


@dataclass(frozen=True, eq=False)
class Decision:
    """The status of one track, and its candidates in the gallery."""

    status: Status
    chance: float
    """The probability that a stranger would match the gallery as well."""
    people: Indices
    """The candidates' rows in the gallery, best first. A named track is the first of them."""
    similarity: Floats
    """The cosine with each candidate."""


class _Matches(NamedTuple):
    """One track's closest people, best first."""

    people: Indices
    similarity: Floats
    z_score: Floats
    """With the person's template or one of their sources', whichever is higher."""
    cohort: Floats
    """With the person's template alone."""


@dataclass(frozen=True, eq=False)
class OpenSetClassifier:
    """Classifies tracks as named, unknown or unclear, against one gallery's centred templates."""

    calibration: Calibration
    people: Templates
    """One template for each person."""
    sources: Templates
    """One for each source of the people who have several."""
    source_of: Indices
    """That person's row in `people`, for each source, in ascending order."""
    refusals: Templates
    """Faces that a user has marked as not being some person."""
    refused_by: Indices
    """That person's row in `people`, for each refusal."""
    rules_out: bool = True
    """Whether a low score shows that a face is someone else's, and not just that it is lit differently."""

    @cached_property
    def strangers(self) -> Strangers:
        return Strangers(len(self.people), offset_within(self.calibration, self.people))

    def only(self, people: Indices) -> OpenSetClassifier:
        """The classifier of a gallery of these people, in ascending order, without refusals."""
        own = np.isin(self.source_of, people)
        return replace(
            self,
            people=self.people[people],
            sources=self.sources[own],
            source_of=np.searchsorted(people, self.source_of[own]),
            refusals=self.refusals[:0],
            refused_by=self.refused_by[:0],
        )

    def decisions(
        self,
        tracks: Templates,
        rate: float,
        rank: Rank | None = None,
        companions: Companions | None = None,
        rejected: Indices | None = None,
        rows: Sequence[int] | None = None,
    ) -> list[Decision]:
        """Classify centred templates at the false name rate `rate`.

        A track's status depends on no other track but its `companions`, and they can only withhold a name.
        `rejected` is pairs of a track and a person whom it is known not to be. With `rows`, only those are
        classified, and the other tracks are there as their companions.
        """
        rejected = np.empty((0, 2), np.intp) if rejected is None else rejected
        decisions, matches = [], list(self._matches(tracks, rejected))
        for row in range(len(tracks)) if rows is None else rows:
            own = matches[row]
            quality, chance = tracks.quality[row], self._chance(own)
            named = chance <= rate and quality >= TOO_POOR
            if named and companions and (others := self._other_people(tracks, row, companions[row])):
                theirs = self._companion_scores(tracks[others[:COHORT]], own.people[0])
                chance = max(chance, self._chance(own, theirs))
                named = chance <= rate and not any(_has_better_claim(matches[other], own) for other in others)
            far = not len(own.people) or (self.rules_out and chance > max(NEAR_MISS, rate))
            status: Status = "unclear"
            if named and (rank is None or self._agrees(rank, row, own)):
                status = "named"
            elif far and quality >= POOR:
                status = "unknown"
            decisions.append(Decision(status, chance, own.people[:CANDIDATES], own.similarity[:CANDIDATES]))
        return decisions

    def given(self, decision: Decision, track: Templates, person: int) -> Decision:
        """The decision on one track, once a user has said who it is."""
        others = np.flatnonzero(decision.people != person)[: CANDIDATES - 1]
        similarity = np.append(self.scores(track, np.array([person]))[0], decision.similarity[others])
        return Decision("named", 0, np.append(person, decision.people[others]), similarity)

    def scores(self, tracks: Templates, people: Indices) -> tuple[Floats, Floats, Floats]:
        """The three scores of `_Matches`, for each track (rows) and these people, in ascending order.

        A mean of unlike sources can match a face worse than one of them does, so each source counts too.
        """
        similarity = tracks.signatures @ self.people.signatures[people].T
        overall = self.calibration.z_score(similarity, tracks[:, None], self.people[people])
        z_score, rows = overall.copy(), np.flatnonzero(np.isin(self.source_of, people))
        if len(rows):
            owners, firsts, counts = np.unique(self.source_of[rows], return_index=True, return_counts=True)
            columns, sources = np.searchsorted(people, owners), self.sources[rows]
            each = tracks.signatures @ sources.signatures.T
            best = np.maximum.reduceat(self.calibration.z_score(each, tracks[:, None], sources), firsts, 1)
            # Each source is another try for a stranger. Near the threshold, this much makes up for them.
            z_score[:, columns] = np.maximum(overall[:, columns], best - np.log(counts / 2) / ALIKE)
            similarity[:, columns] = np.maximum(similarity[:, columns], np.maximum.reduceat(each, firsts, 1))
        return similarity, z_score, overall

    def _matches(self, tracks: Templates, rejected: Indices) -> Iterator[_Matches]:
        step = max(_BLOCK // max(len(self.people) + len(self.sources), 1), 1)
        for first in range(0, len(tracks), step):
            block = tracks[first : first + step]
            closest = self._closest(block, rejected[rejected[:, 0] // step == first // step] - (first, 0))
            people = np.unique(np.concatenate(closest))
            for own, *scores in zip(closest, *self.scores(block, people), strict=True):
                columns = np.searchsorted(people, own)
                columns = columns[np.lexsort((own, -scores[0][columns]))]
                yield _Matches(people[columns], *(row[columns] for row in scores))

    def _closest(self, tracks: Templates, rejected: Indices) -> list[Indices]:
        """For each track, the people who are most like it, less those who are ruled out."""
        similarity = tracks.signatures @ self.people.signatures.T
        similarity[rejected[:, 0], rejected[:, 1]] = -np.inf
        if len(self.refusals):
            # A track loses a person if it is more like a face that they refused than like them. The cap
            # makes the refused footage itself lose, even if the person was enrolled from it.
            to_beat = np.minimum(similarity[:, self.refused_by], SAME_FOOTAGE)
            rows, refusals = np.nonzero(tracks.signatures @ self.refusals.signatures.T > to_beat)
            similarity[rows, self.refused_by[refusals]] = -np.inf
        if len(self.people) > _CONSIDERED:
            tops = np.argpartition(similarity, -_CONSIDERED)[:, -_CONSIDERED:]
            return [top[np.isfinite(row[top])] for row, top in zip(similarity, tops, strict=True)]
        return [np.flatnonzero(np.isfinite(row)) for row in similarity]

    def _chance(self, matches: _Matches, companions: ArrayLike = ()) -> float:
        """The probability that a stranger with this cohort would match as well as the best match."""
        if not len(matches.people):
            return 1
        # People whom a refusal rules out are no cohort. In a large gallery they are too few to matter.
        others = (len(self.people) if len(self.people) > _CONSIDERED else len(matches.people)) - 1
        posterior = self.strangers.posterior(matches.cohort[1:], others, companions)
        return self.strangers.chance(float(matches.z_score[0]), posterior)

    def _other_people(self, tracks: Templates, row: int, companions: Sequence[int]) -> list[int]:
        """Those of a track's companions that are clear enough to go by, and are not its mirror image."""
        clear = [other for other in companions if tracks.quality[other] >= TOO_POOR]
        if not clear:
            return clear
        likeness = self.calibration.compare(tracks[row : row + 1], tracks[clear])[0]
        return [other for other, z_score in zip(clear, likeness, strict=True) if z_score < OVERWHELMING]

    def _companion_scores(self, companions: Templates, person: int) -> Floats:
        """The z-scores of a track's companions with this person. One who leaves and returns counts once."""
        again = np.tril(self.calibration.compare(companions, companions) >= ALIKE, -1).any(axis=1)
        return self.calibration.compare(companions[~again], self.people[person : person + 1])[:, 0]

    def _agrees(self, rank: Rank, row: int, matches: _Matches) -> bool:
        """Whether the method's own classifier prefers the best match too.

        Someone who may be the same person under a second name is no rival.
        """
        best, rivals = matches.people[0], matches.people[1:SHORTLIST]
        likeness = self.calibration.compare(self.people[best : best + 1], self.people[rivals])[0]
        rivals = rivals[np.maximum(likeness, matches.z_score[1:SHORTLIST]) < ALIKE]
        return not len(rivals) or rank(row, np.sort(np.append(rivals, best))) == best


def _has_better_claim(companion: _Matches, own: _Matches) -> bool:
    """Whether a companion takes a track's name from it, since one person is in only one place at a time."""
    same_person = len(companion.people) > 0 and companion.people[0] == own.people[0]
    return bool(same_person and own.z_score[0] < min(companion.z_score[0], OVERWHELMING))
