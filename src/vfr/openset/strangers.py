"""The chance that a stranger who is like this face would match a gallery as well.

A z-score compares a pair with strangers at large. But the strangers who are really met share something with
the enrolled: age, sex, origin, camera, light, sunglasses. That raises their z-scores by an unknown *offset*,
with an unknown *share* of the gallery. Bayes' rule estimates both from a cohort of the face's other scores.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from vfr.arrays import Doubles, Floats, Indices
from vfr.openset.calibration import Calibration
from vfr.openset.templates import Templates

COHORT = 20
"""How many of a face's highest other z-scores are taken one by one. The rest are known to be lower."""
ALIKE = 4.0
"""A z-score from which two faces may well be one person's, and so say nothing about strangers."""
OVERWHELMING = 6.0
"""A z-score that shows one person, whatever else is known, such as that both faces are on screen at once."""

# The prior. The offset is most likely the gallery's own, and its odds fall by e for each of these steps above
# and below that. So, with no cohort to rule out a high offset, a name needs a high z-score.
_ABOVE, _BELOW = 0.27, 0.1
_SHARES, _PRIOR_OF_SHARES = (1, 0.2, 0.02), (0.4, 0.3, 0.3)
# Faces that share something differ in fewer ways, so their scores also spread by this much more an offset.
_WIDENING = 0.35
# A smaller gallery counts as this many people, since the few whom one enrols tend to be of one kind.
_FEWEST_PEOPLE = 10
_PAIRS_AT_ZERO = 60  # A gallery's own offset is a mean of pairs, drawn towards 0 as if by this many more.
# With no pairs to go by it is taken to be at least this, and with this many pairs at least half of that.
_UNMEASURED, _FEW_PAIRS = 0.25, 10
_MOST_COMPARED = 200  # people, for the pairs

# The hypotheses are every offset with every share. Functions of the z-score are tabulated for each.
_OFFSET, _SHARE = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 2.8, 40) ** 2, _SHARES))
_STEP = 0.05
_Z_SCORES = np.arange(-4, 16, _STEP)


def offset_within(calibration: Calibration, people: Templates, same_from: float = ALIKE) -> float:
    """The offset that these different people have with each other: about their mean z-score.

    A pair that reaches `same_from` may be one person, and is left out.
    """
    some = people[:: len(people) // _MOST_COMPARED + 1]
    pairs = calibration.compare(some, some)[np.triu_indices(len(some), 1)]
    pairs = pairs[pairs < same_from]
    return max(
        float(pairs.sum()) / (len(pairs) + _PAIRS_AT_ZERO), _UNMEASURED / (1 + len(pairs) / _FEW_PAIRS)
    )


class Strangers:
    """How high the best z-score of a stranger is, among `people` who have this `offset` with each other."""

    def __init__(self, people: int, offset: float = 0) -> None:
        # The grid of offsets is denser near 0, so each counts by the width that it stands for.
        widths = np.sqrt(_OFFSET).clip(0.018)
        shares = np.repeat(_PRIOR_OF_SHARES, len(_SHARE) // len(_SHARES))
        self._prior = np.log(widths * shares) - np.maximum(
            (_OFFSET - offset) / _ABOVE, (offset - _OFFSET) / _BELOW
        )
        # The best match is of the face's kind in any case, and so is that share of the others.
        others, tables = max(people, _FEWEST_PEOPLE) - 1, _tables()
        alike, unlike = np.log1p(-tables.alike_above), np.log1p(-tables.unlike_above)
        self._chances = -np.expm1((1 + _SHARE * others) * alike + (1 - _SHARE) * others * unlike)

    def posterior(self, others: Floats, count: int, companions: ArrayLike = ()) -> Doubles:
        """The probability of each hypothesis, given one face's cohort.

        `others` holds its highest z-scores with `count` people who are not its best match. `companions` holds
        the z-scores of that match with faces that are known to be strangers to this one.
        """
        tables = _tables()
        highest = np.sort(np.partition(others, -COHORT)[-COHORT:] if len(others) > COHORT else others)
        rows = _rows(np.sort(np.concatenate([highest, np.asarray(companions)])))
        odds = self._prior + tables.log_density[rows[:-1]].sum(axis=0)
        if len(rows) > 1:
            # The highest may be the same person, under a second name. It counts only as beating the next.
            odds += tables.log_above[rows[-2]]
        if len(highest):
            odds += (count - len(highest)) * tables.log_below[_rows(highest[0])]
        weights = np.exp(odds - odds.max())
        return np.asarray(weights / weights.sum())

    def chance(self, z_score: float, posterior: Doubles) -> float:
        """The probability that a stranger's best z-score is at least this."""
        row = int(_rows(z_score))
        near = slice(max(row - 1, 0), row + 2)
        return min(math.exp(np.interp(z_score, _Z_SCORES[near], np.log(self._chances[near] @ posterior))), 1)

    def threshold(self, rate: float, posterior: Doubles | None = None) -> float:
        """The z-score whose `chance` is `rate`. Without a posterior, it is that for a face with no cohort."""
        chances = self._chances @ (self.posterior(np.empty(0, "f4"), 0) if posterior is None else posterior)
        return float(np.interp(-math.log(rate), -np.log(chances), _Z_SCORES, right=np.inf))

    def lowest_threshold(self, rate: float) -> float:
        """A z-score under which no cohort, however favourable, brings the chance down to `rate`."""
        return float(_Z_SCORES[0] + _STEP * (np.count_nonzero(self._chances.min(axis=1) > rate) - 1))


class _Tables:
    """The distribution of one stranger's z-score: a row for each of `_Z_SCORES`, a column a hypothesis."""

    def __init__(self) -> None:
        spread, unlike = 1 + _WIDENING * _OFFSET, _Z_SCORES[:, None]
        alike = (unlike - _OFFSET) / spread
        self.alike_above, self.unlike_above = _normal_tail(alike), _normal_tail(unlike)
        above = _SHARE * self.alike_above + (1 - _SHARE) * self.unlike_above
        self.log_above, self.log_below = np.log(above), np.log1p(-above)
        self.log_density = np.log(
            _SHARE * np.exp(-(alike**2) / 2) / spread + (1 - _SHARE) * np.exp(-(unlike**2) / 2)
        )


_tables = cache(_Tables)


def _rows(z_scores: ArrayLike) -> Indices:
    rows = np.rint((np.asarray(z_scores) - _Z_SCORES[0]) / _STEP)
    return np.asarray(rows.clip(0, len(_Z_SCORES) - 1), np.intp)


def _normal_tail(z_scores: Doubles) -> Doubles:
    """The standard normal's survival function, without the cost of importing SciPy."""
    logs = [math.log(math.erfc(z_score / math.sqrt(2)) / 2) for z_score in _Z_SCORES.tolist()]
    return np.exp(np.interp(z_scores, _Z_SCORES, logs))
