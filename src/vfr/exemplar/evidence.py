"""Likelihoods and posteriors of the exemplar-driven Bayesian network, EDBN (eq. 14 to 22)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from vfr._ext import edbn
from vfr.arrays import Doubles, Floats, Indices
from vfr.exemplar.neighbours import Matrix, square_distances, square_norms

Prominence = Literal["inverse", "distance", "uniform"]
POWERS = (1, 2, 4, 8)  # the exponents that the kernel implements
POWER = 8  # a likelihood is 1 / distance ** POWER; eq. 18 has 1


@dataclass(frozen=True)
class Exemplars:
    """Everyone's exemplars, packed for the scoring kernel.

    Person p owns the rows from `starts[p]` to `starts[p + 1]`.
    """

    vectors: Floats
    norms: Floats  # squared
    starts: Indices
    prominence: Floats  # each exemplar's weight; a person's sum to 1
    largest_norm: float  # squared; it sets the floor on distances

    @classmethod
    def of(cls, vectors: Floats, sizes: Indices, prominence: Prominence = "uniform") -> Exemplars:
        """Pack rows that are grouped by person; `sizes` says how many each person has."""
        vectors = np.ascontiguousarray(vectors, np.float32)
        starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)
        shares = np.repeat(1 / sizes, sizes).astype(np.float32)
        if prominence != "uniform":
            for person in np.flatnonzero(sizes > 2):  # one or two exemplars always weigh the same
                own = slice(starts[person], starts[person + 1])
                shares[own] = _prominence(vectors[own], prominence)
        norms = np.asarray(square_norms(vectors), np.float32)
        return cls(vectors, norms, starts, shares, max(float(norms.max()), 1e-30))


def _prominence(own: Floats, rule: Prominence) -> Doubles:
    """Weigh one person's exemplars by the distance from each to its nearest other (eq. 20 to 22)."""
    squares = square_distances(own.astype(float))
    np.fill_diagonal(squares, np.inf)
    gaps = np.sqrt(squares.min(axis=1))
    # The floor keeps near-copies from taking all of the prior, or none.
    gaps = np.maximum(gaps, gaps.mean() / 4 or 1)
    scores = 1 / gaps if rule == "inverse" else gaps
    return np.asarray(scores / scores.sum(), float)


def gather(
    exemplars: Exemplars, frames: Matrix, weights: Floats | None = None, power: int = POWER
) -> tuple[Floats, Doubles]:
    """EDBN's log-likelihood `[person, frame]`, up to a constant for each frame, and each row's sum."""
    frames = np.ascontiguousarray(frames, np.float32)
    people = len(exemplars.starts) - 1
    evidence, totals = np.empty((people, len(frames)), np.float32), np.zeros(people)
    edbn.gather(
        exemplars.vectors @ frames.T,
        exemplars.norms,
        exemplars.prominence,
        exemplars.starts,
        np.vecdot(frames, frames),
        exemplars.largest_norm,
        np.ones(len(frames), np.float32) if weights is None else np.ascontiguousarray(weights, np.float32),
        power,
        evidence,
        totals,
    )
    return evidence, totals


def log_likelihoods(exemplars: Exemplars, frames: Floats, power: int = POWER) -> Doubles:
    """Eq. 18 and 19, `[frame, exemplar]`, with the same floor on distances as `gather`."""
    squares = square_distances(frames.astype(float), exemplars.vectors.astype(float))
    floor = 1e-6 * (square_norms(frames).astype(float) + exemplars.largest_norm)
    return log_posterior(np.log(np.maximum(squares, floor[:, None]), dtype=float) * (-power / 2))


def log_posterior(evidence: Doubles) -> Doubles:
    """Normalise log-likelihoods over the last axis, under a uniform prior."""
    shifted = evidence - evidence.max(axis=-1, keepdims=True)
    normalised: Doubles = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return normalised
