"""Agglomerative clustering of faces by person, in memory that grows only with their number."""

from collections import Counter

import numpy as np

from vfr.arrays import Doubles, Floats, Indices, unit
from vfr.openset.calibration import Calibration
from vfr.openset.strangers import OVERWHELMING, Strangers, offset_within
from vfr.openset.templates import Templates
from vfr.types import TOO_POOR

_BLOCK = 2**24  # similarities in one matrix product, to bound its memory
_NAMED, _SETTLED = 1, 2  # bits: a group holds a known person, or a group of an earlier run
# Averaging removes noise and leaves what lookalikes share, so two large groups of them can score very high.
# Their members must therefore also reach this z-score on average, pair by pair.
_MEMBERS_ALIKE = 3.5
# A group that reaches this z-score with another may be more of the same person, so it is left out of cohorts.
_MAYBE_THE_SAME = 3.0

_Links = dict[int, set[int]]


def group(
    calibration: Calibration,
    faces: Templates,
    rate: float,
    apart: Indices | None = None,
    known: Indices | None = None,
    settled: Indices | None = None,
) -> Indices:
    """Label each centred template with its group, from 0. `rate` is the chance that a stranger joins one.

    A face that is too poor stays alone. Three optional arrays constrain the result:

    - `apart`, of shape `(n, 2)`, is pairs of rows that are different people, unless their likeness is
      overwhelming.
    - `known` numbers the people who are named already, with -1 for the other rows. Equal numbers start as one
      group, and different ones never join.
    - `settled` numbers the groups of an earlier run in the same way. They stay as they are, whatever the
      names.
    """
    apart = np.empty((0, 2), np.intp) if apart is None else apart
    known, settled = (np.full(len(faces), -1) if given is None else given for given in (known, settled))
    apart = apart[calibration.compare_rows(faces[apart[:, 0]], faces[apart[:, 1]]) < OVERWHELMING]
    groups = _Groups(calibration, faces, apart, known, settled)
    # The other groups are a cohort of strangers only once most people are one group each. So the first pass
    # joins what is beyond doubt. Each later one has fewer groups, and so fewer chances to match by luck.
    groups.merge(rate, with_cohort=False)
    while groups.merge(rate, with_cohort=True):
        pass
    return np.unique(groups.labels, return_inverse=True)[1]


class _Groups:
    """The state of the clustering: a union-find forest of rows, with a pooled template for each group.

    A group is numbered by its root row, and is compared as a person is: by its pooled template.
    """

    def __init__(
        self, calibration: Calibration, faces: Templates, apart: Indices, known: Indices, settled: Indices
    ) -> None:
        self._calibration = calibration
        # Groups that share one of these bits never join.
        self._known = _NAMED * (known >= 0) | _SETTLED * (settled >= 0)
        self._weights, self._sums = faces.quality.copy(), faces.signatures * faces.quality[:, None]
        self._pooled = faces[np.arange(len(faces))]  # a copy, since joins change it
        self._usable = (faces.quality >= TOO_POOR) | (self._known > 0)
        self._apart = apart[self._usable[apart].all(axis=1)]
        # Each group's z-score with its nearest neighbour; infinite until that has been sought.
        self._best = np.full(len(faces), np.inf)
        self._parents = np.arange(len(faces))
        groups: dict[int, int] = {}
        for row in np.flatnonzero(settled >= 0).tolist():
            if (root := groups.setdefault(int(settled[row]), row)) != row:
                self._join(root, row)
        # A name belongs to the settled group in which it is most frequent, and a group has one name.
        people, taken = dict[int, int](), set()
        both = np.column_stack([known, settled])[(known >= 0) & (settled >= 0)].tolist()
        for (person, number), _ in Counter(map(tuple, both)).most_common():
            if person not in people and number not in taken:
                people[person] = groups[number]
                taken.add(number)
        for row in np.flatnonzero((known >= 0) & (settled < 0)).tolist():
            if (root := people.setdefault(int(known[row]), row)) != row:
                self._join(root, row)
        self.labels = self._parents.copy()

    def alive(self) -> Indices:
        """The root row of each group that others may join."""
        return np.flatnonzero((self.labels == np.arange(len(self.labels))) & self._usable)

    def merge(self, rate: float, *, with_cohort: bool) -> bool:
        """Join groups until no nearest pair is too alike for strangers, and tell whether any were joined.

        Each round finds every group's nearest neighbour, and joins those pairs from the closest down.
        """
        alive = self.alive()
        if with_cohort:
            offset = offset_within(self._calibration, self._pooled[alive], _MAYBE_THE_SAME)
            strangers = Strangers(len(alive) - 1, offset)
            least = strangers.lowest_threshold(rate)
        else:
            least = max(Strangers(len(alive) - 1).threshold(rate), OVERWHELMING)
        any_joined, turned_down = False, np.zeros(len(self.labels), bool)
        # A group without a match stops searching, but a group that grows can still find it.
        while len(queries := alive[(self._best[alive] >= least) & ~turned_down[alive]]):
            apart = self._cannot_link()
            nearest, similarity = self._nearest(queries, alive, apart)
            self._best[queries] = z_scores = self._z_score(queries, nearest, similarity)
            rows = np.argsort(-z_scores, kind="stable")[: np.count_nonzero(z_scores >= least)]
            queries, nearest, bounds = queries[rows], nearest[rows], np.full(len(rows), least)
            if with_cohort:
                bounds = self._thresholds(strangers, rate, queries, nearest, alive)
            joins = [
                self._try_join(self._root(a), self._root(b), bound, apart)
                for a, b, bound in zip(queries, nearest, bounds, strict=True)
            ]
            if not any(joins):
                break
            while ((roots := self._parents[self._parents]) != self._parents).any():
                self._parents = roots
            self.labels, any_joined = self._parents.copy(), True
            alive = self.alive()
            # A group that was turned down tries again once it has grown, or in the next pass.
            turned_down[queries] = True
            turned_down[self._best == np.inf] = False
        return any_joined

    def _thresholds(
        self, strangers: Strangers, rate: float, queries: Indices, nearest: Indices, alive: Indices
    ) -> Doubles:
        """The z-score at which each of the `queries` joins its `nearest`, given its scores with the rest."""
        everyone, thresholds = self._pooled[alive], []
        for pair in np.column_stack([queries, nearest]):
            own, theirs = self._calibration.compare(self._pooled[pair], everyone)
            cohort = own[(theirs < _MAYBE_THE_SAME) & (alive != pair[0])]
            thresholds.append(strangers.threshold(rate, strangers.posterior(cohort, len(cohort))))
        return np.array(thresholds)

    def _cannot_link(self) -> _Links:
        """For each group, the groups that hold a face which must stay apart from one of its own."""
        apart: _Links = {}
        for a, b in self.labels[self._apart].tolist():
            apart.setdefault(a, set()).add(b)
            apart.setdefault(b, set()).add(a)
        return apart

    def _nearest(self, queries: Indices, alive: Indices, apart: _Links) -> tuple[Indices, Floats]:
        """For each of the `queries`, the most similar group that it may join, and that similarity."""
        signatures = self._pooled.signatures[alive]
        forbidden = [np.flatnonzero(self._known[alive] & bits) for bits in range((_NAMED | _SETTLED) + 1)]
        column = dict(zip(alive.tolist(), range(len(alive)), strict=True))
        nearest, similarity = np.empty(len(queries), np.intp), np.empty(len(queries), np.float32)
        step = max(_BLOCK // len(alive), 1)
        for first in range(0, len(queries), step):
            some = queries[first : first + step]
            block = self._pooled.signatures[some] @ signatures.T
            for scores, label in zip(block, some.tolist(), strict=True):
                scores[[column[other] for other in (label, *apart.get(label, ()))]] = -np.inf
                scores[forbidden[self._known[label]]] = -np.inf
            nearest[first : first + step] = best = block.argmax(axis=1)
            similarity[first : first + step] = block[np.arange(len(block)), best]
        return alive[nearest], similarity

    def _z_score(self, a: Indices | int, b: Indices | int, similarity: Floats) -> Floats:
        return self._calibration.z_score(similarity, self._pooled[a], self._pooled[b])

    def _try_join(self, a: int, b: int, bound: float, apart: _Links) -> bool:
        """Join two groups if they may be and, as earlier joins have left them, still reach the bound."""
        if a == b or self._known[a] & self._known[b]:
            return False
        if len(apart.get(a, ())) < len(apart.get(b, ())):
            a, b = b, a
        if any(self._root(other) == a for other in apart.get(b, ())):
            return False
        of_templates = self._pooled.signatures[a] @ self._pooled.signatures[b]
        of_members = self._sums[a] @ self._sums[b] / (self._weights[a] * self._weights[b])
        if (self._z_score(a, b, np.array([of_templates, of_members])) < (bound, _MEMBERS_ALIKE)).any():
            return False
        self._join(a, b)
        apart.setdefault(a, set()).update(apart.pop(b, ()))
        return True

    def _join(self, a: int, b: int) -> None:
        """Merge group `b` into group `a`."""
        pooled, weights = self._pooled, self._weights
        weights[a] += weights[b]
        self._sums[a] += self._sums[b]
        pooled.signatures[a] = unit(self._sums[a])
        for column in (pooled.quality, pooled.density):
            column[a] += (column[b] - column[a]) * weights[b] / weights[a]
        pooled.count[a] += pooled.count[b]
        self._known[a] |= self._known[b]
        self._parents[b], self._best[a] = a, np.inf

    def _root(self, row: int) -> int:
        while (parent := self._parents[row]) != row:
            self._parents[row] = row = int(self._parents[parent])
        return int(row)
