"""Group faces by person: average linkage, in memory that grows only with their number."""

import numpy as np

from vfr.arrays import Floats, Indices
from vfr.openset.calibration import Calibration, threshold
from vfr.openset.profiles import Profiles

_BLOCK = 2**24


def group(
    calibration: Calibration,
    faces: Profiles,
    rate: float,
    apart: Indices | None = None,
    known: Indices | None = None,
) -> Indices:
    """A label for each centred profile. `rate` is the chance that a stranger joins some group.

    `apart` is pairs of rows, `(n, 2)`, that are different people. `known` numbers the people who are named
    already, with -1 for the rest: equal numbers start as one group, and different ones never join.
    """
    apart = np.empty((0, 2), np.intp) if apart is None else apart
    known = np.full(len(faces), -1) if known is None else known
    groups = _Groups(calibration, faces, apart, known)
    # Fewer groups mean fewer chances to match by luck, so the bound falls as they merge.
    bound = np.inf
    while (lower := threshold(rate, len(groups.alive()) - 1)) < bound - 0.05:
        bound = lower
        groups.merge(bound)
    return np.unique(groups.labels, return_inverse=True)[1]


def overlapping(spans: list[tuple[float, float]]) -> Indices:
    """The pairs of (start, end) that share time. Those of a photo all do."""
    pairs: list[tuple[int, int]] = []
    showing: list[int] = []
    for row in sorted(range(len(spans)), key=spans.__getitem__):
        # Both ends are known only to a tenth of a second.
        showing = [other for other in showing if spans[other][1] > spans[row][0] + 0.1 or not spans[other][1]]
        pairs += [(other, row) for other in showing]
        showing.append(row)
    return np.array(pairs, np.intp).reshape(-1, 2)


class _Groups:
    """A group bears the number of one of its rows. The mean of its signatures gives its average linkage."""

    def __init__(self, calibration: Calibration, faces: Profiles, apart: Indices, known: Indices) -> None:
        self._calibration, self._apart, self._known = calibration, apart, known >= 0
        self._means = np.column_stack([faces.quality, faces.looks, faces.signatures]).astype(np.float32)
        self._weights = faces.quality.astype(np.float64)
        self._best = np.full(len(faces), np.inf)
        self._parents = np.arange(len(faces))
        self.labels = np.arange(len(faces))
        first: dict[int, int] = {}
        for row in np.flatnonzero(self._known).tolist():
            if (keeper := first.setdefault(int(known[row]), row)) != row:
                self._join(keeper, row)
        self.labels = self._parents.copy()

    def alive(self) -> Indices:
        return np.flatnonzero(self.labels == np.arange(len(self.labels)))

    def merge(self, bound: float) -> None:
        """Each round finds every group's nearest, and joins the pairs from the closest down."""
        while True:
            # A merger is never nearer than the nearer of its parts, so a group without a match stays so.
            active = self.alive()
            active = active[self._best[active] >= bound]
            if len(active) < 2:
                return
            enemies = self._enemies()
            nearest, similarity = self._nearest(active, enemies)
            self._best[active] = self._surprise(active, nearest, similarity)
            joined = False
            for row in np.argsort(-similarity, kind="stable").tolist():
                if self._best[active[row]] >= bound:
                    joined |= self._try(self._root(active[row]), self._root(nearest[row]), bound, enemies)
            if not joined:
                return
            while ((roots := self._parents[self._parents]) != self._parents).any():
                self._parents = roots
            self.labels = self._parents.copy()

    def _enemies(self) -> dict[int, set[int]]:
        enemies: dict[int, set[int]] = {}
        for a, b in self.labels[self._apart].tolist():
            enemies.setdefault(a, set()).add(b)
            enemies.setdefault(b, set()).add(a)
        return enemies

    def _nearest(self, active: Indices, enemies: dict[int, set[int]]) -> tuple[Indices, Floats]:
        signatures, known = np.ascontiguousarray(self._means[active, 2:]), np.flatnonzero(self._known[active])
        column = dict(zip(active.tolist(), range(len(active)), strict=True))
        nearest, similarity = np.empty(len(active), np.intp), np.empty(len(active), np.float32)
        step = max(_BLOCK // len(active), 1)
        for first in range(0, len(active), step):
            block = signatures[first : first + step] @ signatures.T
            for scores, label in zip(block, active[first : first + step].tolist(), strict=True):
                scores[
                    [column[other] for other in (label, *enemies.get(label, ())) if other in column]
                ] = -np.inf
                if self._known[label]:
                    scores[known] = -np.inf
            nearest[first : first + step] = best = block.argmax(axis=1)
            similarity[first : first + step] = block[np.arange(len(block)), best]
        return active[nearest], similarity

    def _surprise(self, a: Indices | int, b: Indices | int, similarity: Floats) -> Floats:
        means = self._means
        return self._calibration.surprise(similarity, means[a, 0], means[a, 1], means[b, 0], means[b, 1])

    def _try(self, a: int, b: int, bound: float, enemies: dict[int, set[int]]) -> bool:
        if a == b or (self._known[a] and self._known[b]):
            return False
        if len(enemies.get(a, ())) < len(enemies.get(b, ())):
            a, b = b, a
        if any(self._root(other) == a for other in enemies.get(b, ())):
            return False
        if self._surprise(a, b, self._means[a, 2:] @ self._means[b, 2:]) < bound:
            return False
        self._join(a, b)
        enemies.setdefault(a, set()).update(enemies.pop(b, ()))
        return True

    def _join(self, a: int, b: int) -> None:
        self._weights[a] += self._weights[b]
        self._means[a] += (self._means[b] - self._means[a]) * (self._weights[b] / self._weights[a])
        self._known[a] |= self._known[b]
        self._parents[b], self._best[a] = a, np.inf

    def _root(self, row: int) -> int:
        while (parent := self._parents[row]) != row:
            self._parents[row] = row = self._parents[parent]
        return int(row)
