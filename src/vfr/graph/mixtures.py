"""The appearance models (eq. 3): one diagonal Gaussian mixture a person, fitted and scored in batches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vfr._ext import mixture
from vfr.arrays import Floats
from vfr.errors import UsageError
from vfr.exemplar.selection import thin
from vfr.graph.points import Points

KMEANS_STEPS = 4
EM_STEPS = 8
VARIANCE_FLOOR = 0.015
PIXELS_PER_UNIT = 30
_BLOCK = 2**16  # numbers in a working array that stays in the CPU's cache


def vertex_features(points: Points, descriptors: Floats) -> Floats:
    """What a mixture models: each vertex's descriptor and its place."""
    return np.concatenate([descriptors, (points - 32) / PIXELS_PER_UNIT], axis=1, dtype=np.float32)


def _powers(features: Floats) -> Floats:
    """Rows of (1, x, x²), in which both a log density and EM's statistics are linear."""
    return np.concatenate([np.ones_like(features[..., :1]), features, features * features], axis=-1)


class Mixtures(NamedTuple):
    """Each person's mixture, as the sums of (1, x, x²) over the vertices that each component explains."""

    sums: Floats
    """`(people, components, 1 + 2 * features)`."""

    @property
    def weights(self) -> Floats:
        counts = self.sums[..., 0] + 1e-6
        weights: Floats = counts / counts.sum(axis=-1, keepdims=True)
        return weights

    @property
    def means(self) -> Floats:
        return self._moments()[0]

    @property
    def variances(self) -> Floats:
        means, squares = self._moments()
        return np.asarray(np.maximum(squares - means * means, 0) + VARIANCE_FLOOR, np.float32)

    def _moments(self) -> list[Floats]:
        return np.split(self.sums[..., 1:] / (self.sums[..., :1] + 1e-6), 2, axis=-1)

    def coefficients(self) -> Floats:
        """Each component's log of weight times density, as factors of (1, x, x²)."""
        means, variances = self.means, self.variances
        constant = np.log(self.weights) - 0.5 * np.sum(
            means * means / variances + np.log(2 * np.pi * variances), -1
        )
        return np.concatenate([constant[..., None], means / variances, -0.5 / variances], axis=-1)

    def adapted(self, features: Floats) -> "Mixtures":
        """One step of incremental EM: the mixtures after they have also seen these vertices."""
        return Mixtures(self.sums + _expected_sums(self.coefficients(), _powers(features)[None]))


def _expected_sums(coefficients: Floats, powers: Floats) -> Floats:
    shares = coefficients @ powers.mT
    shares -= shares.max(axis=1, keepdims=True)
    np.exp(np.maximum(shares, -30, out=shares), out=shares)  # the bound avoids slow subnormal numbers
    shares /= shares.sum(axis=1, keepdims=True)
    sums: Floats = shares @ powers
    return sums


def log_likelihoods(coefficients: Floats, features: Floats) -> Floats:
    """The mean log density of one graph's vertices under each person's mixture (eq. 7)."""
    people, components, terms = coefficients.shape
    if features.shape[1:] != (terms // 2,) or not len(features):
        raise UsageError(f"these mixtures score rows of {terms // 2} features, not shape {features.shape}")
    powers, scores = np.ascontiguousarray(_powers(features).T, np.float32), np.empty(people, np.float32)
    step = max(_BLOCK // (components * len(features)), 1)
    for start in range(0, people, step):
        logs = np.matmul(coefficients[start : start + step].reshape(-1, terms), powers, dtype=np.float32)
        mixture.mean_log_sum(logs.reshape(-1, components, len(features)), scores[start : start + step])
    return scores


def _batches(people: Iterable[Floats]) -> Iterator[list[Floats]]:
    batch: list[Floats] = []
    longest = 0
    for features in people:
        if batch and (len(batch) + 1) * max(longest, len(features)) * 10 > _BLOCK:
            yield batch
            batch, longest = [], 0
        batch.append(features)
        longest = max(longest, len(features))
    yield batch


def _fit_batch(batch: list[Floats], n_components: int) -> Floats:
    # Rows of zeros pad the shorter people, and add nothing to any sum.
    width = batch[0].shape[1]
    powers = np.zeros((len(batch), max(map(len, batch)), 1 + 2 * width), np.float32)
    for padded, features in zip(powers, batch, strict=True):
        padded[: len(features)] = _powers(features)
    centres = np.stack([own[np.resize(thin(len(own), n_components), n_components)] for own in batch])
    for _ in range(KMEANS_STEPS):
        closeness = (
            powers[..., 1 : 1 + width] @ centres.mT - 0.5 * np.sum(centres * centres, axis=-1)[:, None]
        )
        members = closeness.argmax(axis=-1)[:, None] == np.arange(n_components)[:, None]
        sums: Floats = members.astype(np.float32) @ powers
        centres = Mixtures(sums).means
    for _ in range(EM_STEPS):
        sums = _expected_sums(Mixtures(sums).coefficients(), powers)
    return sums


def fit_mixtures(people: Iterable[Floats], n_components: int = 10) -> Mixtures:
    """Fit a mixture to each person's `vertex_features`: k-means from evenly spaced vertices, then EM."""
    return Mixtures(np.concatenate([_fit_batch(batch, n_components) for batch in _batches(people)]))
