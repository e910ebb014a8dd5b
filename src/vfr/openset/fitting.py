"""Fitting a `Calibration` to the faces of people who are all strangers to each other."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_ndtr

from vfr.arrays import Doubles, Floats, Indices, unit
from vfr.openset.calibration import MOST_AXES, TERMS, Calibration, evidence, membership
from vfr.openset.templates import Templates

CLEAN, UNRECOGNISABLE = 0, -1
"""Two of the `conditions` of `fit`: a face as it is, and one of whose identity nothing is left."""

# The people that it takes to estimate one axis, and one centre of a mixture.
_PEOPLE_AN_AXIS, _PEOPLE_A_CENTRE, _MOST_CENTRES = 15, 45, 24
# Mixtures from several random starts are pooled, since each finds other clusters.
_MIXTURES, _ITERATIONS = 3, 40
# Each centre is drawn towards the origin as if by this many more people, so none can be one person's face.
_PEOPLE_AT_ORIGIN = 3
_BROADENING = 1.4  # of the Gaussians' variance; with less, the centres follow noise
_FEWEST_UNRECOGNISABLE, _MOST_GOOD_FACES_LOST = 5, 0.005
_PAIRS, _BLOCK = 1_200_000, 20_000
_TAIL = 0.003  # the share of the pairs to which the spread is fitted; it is widened for few people
_SAME_PERSON = 5.5  # standard deviations between two people's clean faces, from which they are taken for one


def fit(signatures: Floats, quality: Floats, people: Indices, conditions: Indices) -> Calibration:
    """Fit the statistics of faces, and the upper tail of the scores between different people.

    Each row is one sample, and `people` numbers their owners from 0, in order. `conditions` numbers the ways
    in which the samples were degraded.
    """
    rng, usable = np.random.default_rng(0), conditions != UNRECOGNISABLE
    samples = Templates.pool(signatures, quality, np.arange(len(people)))
    axes, kept = _nuisance_axes(signatures[usable], people[usable])
    # It takes shape step by step, since each part is fitted to the templates that the earlier ones give.
    calibration = replace(Calibration.of_axes(axes), kept=kept)
    centred = calibration.centred(samples).signatures
    calibration = replace(calibration, **_mixture(centred, people, rng))
    if np.count_nonzero(~usable) >= _FEWEST_UNRECOGNISABLE:
        guarded = replace(calibration, collapse=centred[~usable].mean(axis=0))
        clean = samples[conditions == CLEAN]
        # Features that cannot tell such faces from good ones do without.
        if np.mean(guarded.centred(clean).quality < clean.quality) < _MOST_GOOD_FACES_LOST:
            calibration = guarded

    templates, owners, kinds = _with_averages(samples[usable], people[usable], conditions[usable])
    templates = calibration.centred(templates)
    a, b = _pairs(kinds, rng)
    strangers = ~_one_person(centred[conditions == CLEAN], people[conditions == CLEAN])[owners[a], owners[b]]
    mean, log_spread = _scores_model(templates, a[strangers], b[strangers], int(owners.max()) + 1)
    return replace(calibration, mean=mean, log_spread=log_spread)


def _means(signatures: Floats, people: Indices) -> Floats:
    return Templates.pool(signatures, np.ones(len(people), np.float32), people).signatures


def _nuisance_axes(signatures: Floats, people: Indices) -> tuple[Floats, Floats]:
    """The mean face, which is removed, and the directions in which one person's samples vary most.

    Those are shrunk until they vary no more than the rest (within-class covariance normalisation).
    """
    mean_face = unit(signatures.mean(axis=0))
    changes = signatures - _means(signatures, people)[people]
    changes -= np.outer(changes @ mean_face, mean_face)
    variances, directions = (part[..., ::-1] for part in np.linalg.eigh(changes.T @ changes))
    count = min(MOST_AXES - 1, (people[-1] + 1) // _PEOPLE_AN_AXIS, len(mean_face) // 2)
    kept = np.sqrt(variances[count] / variances[:count])
    return np.vstack([mean_face, directions.T[:count]]), np.r_[0, kept].astype(np.float32)


def _mixture(signatures: Floats, people: Indices, rng: np.random.Generator) -> dict[str, Floats]:
    """The fields of a `Calibration` that say where signatures are dense, by expectation-maximisation."""
    count = min(max((people[-1] + 1) // _PEOPLE_A_CENTRE, 1), _MOST_CENTRES)
    at_origin = _PEOPLE_AT_ORIGIN * len(people) / (people[-1] + 1)
    # The variance of the similarity of two random signatures, which is the variance along one of them.
    variance = np.square(signatures.T @ signatures / len(signatures)).sum()
    precision = np.array([1 / (_BROADENING * variance)], np.float32)
    mixtures = []
    for _ in range(_MIXTURES):
        centres, log_shares = rng.choice(signatures, count, replace=False) / 10, np.zeros(count, np.float32)
        for _ in range(_ITERATIONS):
            members = membership(signatures, centres, log_shares, precision)
            sizes = members.sum(axis=0)
            centres = (members.T @ signatures / (sizes + at_origin)[:, None]).astype(np.float32)
            log_shares = np.log((sizes + 1) / len(signatures))
        mixtures.append((centres, log_shares))
    centres, log_shares = map(np.concatenate, zip(*mixtures, strict=True))
    return {"centres": centres, "log_shares": log_shares, "precision": precision}


def _with_averages(
    samples: Templates, people: Indices, conditions: Indices
) -> tuple[Templates, Indices, Indices]:
    """The samples, and averages of several as tracks and people have; with their people and conditions."""
    parts, owners, kinds = [samples], [people], [conditions]
    for rows, kind in ((conditions == CLEAN, CLEAN), (conditions >= CLEAN, conditions.max() + 1)):
        pooled = Templates.pool(samples.signatures[rows], samples.quality[rows], people[rows])
        parts.append(pooled[pooled.count > 1])
        owners.append(np.unique(people[rows])[pooled.count > 1])
        kinds.append(np.full(len(parts[-1]), kind))
    return Templates.join(parts), np.concatenate(owners), np.concatenate(kinds)


def _pairs(conditions: Indices, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Random pairs of rows, as they meet in use: two thirds in one condition, and the rest with one clean."""
    a, order = rng.integers(len(conditions), size=_PAIRS), np.argsort(conditions, kind="stable")
    wanted = np.where(rng.random(_PAIRS) < 2 / 3, conditions[a], CLEAN)
    first, last = np.searchsorted(conditions[order], [wanted, wanted + 1])
    return a, order[rng.integers(first, last)]


def _one_person(signatures: Floats, people: Indices) -> NDArray[np.bool_]:
    """Which pairs of people are the same. Someone who is listed twice would make strangers seem alike."""
    means = unit(_means(signatures, people))
    similarity = means @ means.T
    same = np.eye(len(means), dtype=bool)
    return np.asarray(same | (similarity > similarity[~same].mean() + _SAME_PERSON * similarity[~same].std()))


def _scores_model(templates: Templates, a: Indices, b: Indices, people: int) -> tuple[Floats, Floats]:
    """The coefficients of the mean of these pairs' similarities, and of their log spread.

    Only high scores can cause a false name, so the spread is that of a normal which fits the upper tail: its
    likelihood sees the tail's scores, and of the other pairs only that they lie below it.
    """
    rows, values = [], []
    for first in range(0, len(a), _BLOCK):
        one, other = (templates[side[first : first + _BLOCK]] for side in (a, b))
        rows.append(np.column_stack([np.ones(len(one)), *evidence(one, other)]))
        similarity = np.einsum("ij,ij->i", one.signatures, other.signatures)
        values.append(similarity - (one.density + other.density) / 2)
    terms, scores = np.concatenate(rows), np.concatenate(values)
    # A term that hardly varies in the data should get no large coefficient, so both fits have a ridge.
    ridge = np.r_[0, np.ones(TERMS - 1)]
    mean = np.linalg.solve(
        terms.T @ terms / len(terms) + np.diag(ridge) * 1e-4, terms.T @ scores / len(terms)
    )
    scores = scores - terms @ mean
    level = np.quantile(scores, 1 - min(max(_TAIL, 1000 / people**2), 0.1))
    top = scores > level
    tail, tail_terms, rest = scores[top], terms[top], terms[:_BLOCK]

    def cost(log_spread: Doubles) -> float:
        above = np.mean((tail * np.exp(-tail_terms @ log_spread)) ** 2 / 2 + tail_terms @ log_spread)
        below = log_ndtr(level * np.exp(-rest @ log_spread)).mean() * (len(scores) / len(tail) - 1)
        return float(above - below + 0.01 * ridge @ log_spread**2)

    log_spread = minimize(cost, np.r_[np.log(scores.std()), np.zeros(TERMS - 1)]).x
    return mean.astype(np.float32), log_spread.astype(np.float32)
