"""Agglomerative clustering of faces by person, in memory that grows only with their number."""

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

# The columns of `totals`. All but the count are weighted by each face's quality.
_WEIGHT, _COUNT, _QUALITY, _DENSITY, _SIGNATURE = range(5)

_Links = dict[int, set[int]]


def totals(faces: Templates, labels: Indices) -> tuple[Indices, Floats]:
    """The distinct labels, and for each a row that sums up its centred templates.

    A row is all that `group` needs of a group. That of two groups together is the sum of theirs.
    """
    order = np.argsort(labels, kind="stable")
    numbers, firsts = np.unique(labels[order], return_index=True)
    return numbers, np.add.reduceat(_as_totals(faces[order]), firsts)


def width(calibration: Calibration) -> int:
    """The length of a row of `totals`."""
    return _SIGNATURE + int(calibration.axes.shape[1])


def check(totals: Floats) -> None:
    """Raise `ValueError` unless these rows, which come from a file, could be `totals`."""
    if not (totals[:, [_WEIGHT, _COUNT, _QUALITY]] > 1e-12).all():
        raise ValueError("a group has no members")


def pooled(totals: Floats) -> Templates:
    """The template of each group."""
    quality, density = totals[:, _QUALITY] / totals[:, _WEIGHT], totals[:, _DENSITY] / totals[:, _WEIGHT]
    return Templates(unit(totals[:, _SIGNATURE:]), quality, totals[:, _COUNT].copy(), density)


def _as_totals(faces: Templates) -> Floats:
    weight = faces.quality
    weighted = weight[:, None] * np.column_stack([faces.quality, faces.density, faces.signatures])
    return np.column_stack([weight, faces.count, weighted])


def group(
    calibration: Calibration,
    faces: Templates,
    rate: float,
    apart: Indices | None = None,
    known: Indices | None = None,
    settled: Floats | None = None,
) -> Indices:
    """Label each centred template with its group, from 0. `rate` is the chance that a stranger joins one.

    A face that is too poor stays alone. Three optional arrays constrain the result:

    - `settled` is the `totals` of the groups of an earlier run. Faces may join them, but no two of them join.
      They count as further rows, after the faces, in the result and in the other two arrays.
    - `apart`, of shape `(n, 2)`, is pairs of rows that are different people, unless their likeness is
      overwhelming.
    - `known` numbers the people who are named already, with -1 for the other rows. Equal numbers start as one
      group, and different ones never join. No two settled groups may have the same.
    """
    rows = _as_totals(faces) if settled is None else np.concatenate([_as_totals(faces), settled])
    apart = np.empty((0, 2), np.intp) if apart is None else apart
    groups = _Groups(calibration, rows, len(faces), apart, np.full(len(rows), -1) if known is None else known)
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
        self, calibration: Calibration, totals: Floats, faces: int, apart: Indices, known: Indices
    ) -> None:
        self._calibration, self._totals, self._pooled = calibration, totals, pooled(totals)
        settled = np.arange(len(totals)) >= faces
        # Groups that share one of these bits never join.
        self._known = _NAMED * (known >= 0) | _SETTLED * settled
        self._usable = (self._pooled.quality >= TOO_POOR) | (known >= 0)
        likeness = calibration.compare_rows(self._pooled[apart[:, 0]], self._pooled[apart[:, 1]])
        self._apart = apart[(likeness < OVERWHELMING) & self._usable[apart].all(axis=1)]
        # Each group's z-score with its nearest neighbour; infinite until that has been sought. A settled
        # group waits to be found, so that the work grows with the faces.
        self._best = np.where(settled, -np.inf, np.inf)
        self._parents = np.arange(len(totals))
        people: dict[int, int] = {}
        for row in np.flatnonzero(known >= 0).tolist():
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
            nearest, similarity = self._nearest(queries, alive, self._cannot_link(queries))
            self._best[queries] = z_scores = self._z_score(queries, nearest, similarity)
            rows = np.argsort(-z_scores, kind="stable")[: np.count_nonzero(z_scores >= least)]
            queries, nearest, bounds = queries[rows], nearest[rows], np.full(len(rows), least)
            if with_cohort:
                bounds = self._thresholds(strangers, rate, queries, nearest, alive)
            apart = self._cannot_link(np.append(queries, nearest))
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
        step = max(_BLOCK // 2 // len(alive), 1)
        for first in range(0, len(queries), step):
            some, partners = queries[first : first + step], nearest[first : first + step]
            similarities = self._pooled.signatures[np.append(some, partners)] @ everyone.signatures.T
            for at, pair in enumerate(np.column_stack([some, partners])):
                own, theirs = self._calibration.z_score(
                    similarities[at :: len(some)], self._pooled[pair, None], everyone
                )
                cohort = own[(theirs < _MAYBE_THE_SAME) & (alive != pair[0])]
                thresholds.append(strangers.threshold(rate, strangers.posterior(cohort, len(cohort))))
        return np.array(thresholds)

    def _cannot_link(self, groups: Indices) -> _Links:
        """For each of these groups, those that hold a face which must stay apart from one of its own."""
        pairs, apart = self.labels[self._apart], _Links()
        for a, b in pairs[np.isin(pairs, groups, kind="table").any(axis=1)].tolist():
            apart.setdefault(a, set()).add(b)
            apart.setdefault(b, set()).add(a)
        return apart

    def _nearest(self, queries: Indices, alive: Indices, apart: _Links) -> tuple[Indices, Floats]:
        """For each of the `queries`, the most similar group that it may join, and that similarity."""
        signatures = self._pooled.signatures[alive]
        forbidden = [np.flatnonzero(self._known[alive] & bits) for bits in range((_NAMED | _SETTLED) + 1)]
        nearest, similarity = np.empty(len(queries), np.intp), np.empty(len(queries), np.float32)
        step = max(_BLOCK // len(alive), 1)
        for first in range(0, len(queries), step):
            some = queries[first : first + step]
            block = self._pooled.signatures[some] @ signatures.T
            for scores, label in zip(block, some.tolist(), strict=True):
                scores[np.searchsorted(alive, [label, *apart.get(label, ())])] = -np.inf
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
        own, theirs = self._totals[a], self._totals[b]
        of_members = own[_SIGNATURE:] @ theirs[_SIGNATURE:] / (own[_WEIGHT] * theirs[_WEIGHT])
        if (self._z_score(a, b, np.array([of_templates, of_members])) < (bound, _MEMBERS_ALIKE)).any():
            return False
        self._join(a, b)
        apart.setdefault(a, set()).update(apart.pop(b, ()))
        return True

    def _join(self, a: int, b: int) -> None:
        """Merge group `b` into group `a`."""
        self._totals[a] += self._totals[b]
        for column, (value,) in zip(
            vars(self._pooled).values(), vars(pooled(self._totals[a : a + 1])).values(), strict=True
        ):
            column[a] = value
        self._known[a] |= self._known[b]
        self._parents[b], self._best[a] = a, np.inf

    def _root(self, row: int) -> int:
        while (parent := self._parents[row]) != row:
            self._parents[row] = row = int(self._parents[parent])
        return int(row)
