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
VARIANCE_FLOOR = 0.015  # added to every variance, so that no component collapses to a point
PIXELS_PER_UNIT = 30  # scales a vertex's position to about the range of its descriptor
_BLOCK = 2**16  # numbers in a working array that stays in the CPU's cache


def vertex_features(points: Points, descriptors: Floats) -> Floats:
    """Combine vertices' descriptors and positions into the rows that a mixture models.

    Parameters
    ----------
    points : ndarray of shape (n_vertices, 2)
        Each vertex's (x, y), in pixels.
    descriptors : ndarray of shape (n_vertices, n_dimensions)
        Each vertex's descriptor.

    Returns
    -------
    ndarray of shape (n_vertices, n_dimensions + 2)
        Each descriptor, followed by its offset from (32, 32) in units of 30 pixels.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.graph import vertex_features
    >>> vertex_features(np.array([[32, 62]]), np.array([[1.0, 0.0]])).tolist()
    [[1.0, 0.0, 0.0, 1.0]]
    """
    return np.concatenate([descriptors, (points - 32) / PIXELS_PER_UNIT], axis=1, dtype=np.float32)


def _powers(features: Floats) -> Floats:
    """Rows of (1, x, x²), in which both a log density and EM's statistics are linear."""
    return np.concatenate([np.ones_like(features[..., :1]), features, features * features], axis=-1)


class Mixtures(NamedTuple):
    """Everyone's appearance model: a diagonal Gaussian mixture each. Make them with `fit_mixtures`.

    Attributes
    ----------
    sums : ndarray of shape (n_people, n_components, 1 + 2 * n_features)
        The sufficient statistics: the sums of 1, x and x² over the vertices that each component explains. The
        weights, means and variances are computed from them.

    References
    ----------
    - Mahalingam and Kambhamettu, "Face Recognition in Videos Using Adaptive Graph Appearance Models", eq. 3.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.graph import fit_mixtures
    >>> features = np.array([[0, 0], [2, 4]], np.float32)
    >>> mixtures = fit_mixtures([features, features + 10], n_components=1)
    >>> mixtures.variances.round().tolist()
    [[[1.0, 4.0]], [[1.0, 4.0]]]
    """

    sums: Floats

    @property
    def weights(self) -> Floats:
        """The components' weights, of shape (n_people, n_components)."""
        counts = self.sums[..., 0] + 1e-6
        weights: Floats = counts / counts.sum(axis=-1, keepdims=True)
        return weights

    @property
    def means(self) -> Floats:
        """The components' means, of shape (n_people, n_components, n_features)."""
        return self._moments()[0]

    @property
    def variances(self) -> Floats:
        """The components' variances, of shape (n_people, n_components, n_features)."""
        means, squares = self._moments()
        return np.asarray(np.maximum(squares - means * means, 0) + VARIANCE_FLOOR, np.float32)

    def _moments(self) -> list[Floats]:
        return np.split(self.sums[..., 1:] / (self.sums[..., :1] + 1e-6), 2, axis=-1)

    def coefficients(self) -> Floats:
        """Put the mixtures in the form that `log_likelihoods` takes.

        Returns
        -------
        ndarray of shape (n_people, n_components, 1 + 2 * n_features)
            Each component's log of weight times density, as the coefficients of 1, x and x².
        """
        means, variances = self.means, self.variances
        spread = np.sum(means * means / variances + np.log(2 * np.pi * variances), -1)
        constant = np.log(self.weights) - 0.5 * spread
        return np.concatenate([constant[..., None], means / variances, -0.5 / variances], axis=-1)

    def adapted(self, features: Floats) -> Mixtures:
        """Take one step of incremental EM on new vertices.

        Parameters
        ----------
        features : ndarray of shape (n_vertices, n_features)
            The result of `vertex_features`.

        Returns
        -------
        Mixtures
            New mixtures, each of which has also seen these vertices.
        """
        return Mixtures(self.sums + _expected_sums(self.coefficients(), _powers(features)[None]))


def _expected_sums(coefficients: Floats, powers: Floats) -> Floats:
    """One EM step: share each vertex among the components, and sum its (1, x, x²) for each."""
    shares = coefficients @ powers.mT
    shares -= shares.max(axis=1, keepdims=True)
    np.exp(np.maximum(shares, -30, out=shares), out=shares)  # the bound avoids slow subnormal numbers
    shares /= shares.sum(axis=1, keepdims=True)
    sums: Floats = shares @ powers
    return sums


def log_likelihoods(coefficients: Floats, features: Floats) -> Floats:
    """Score one graph's vertices under each person's mixture.

    Parameters
    ----------
    coefficients : ndarray of shape (n_people, n_components, 1 + 2 * n_features)
        The result of `Mixtures.coefficients`.
    features : ndarray of shape (n_vertices, n_features)
        The result of `vertex_features`.

    Returns
    -------
    ndarray of shape (n_people,)
        The mean log density of the vertices.

    References
    ----------
    - Mahalingam and Kambhamettu, "Face Recognition in Videos Using Adaptive Graph Appearance Models", eq. 7.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.graph import fit_mixtures, log_likelihoods
    >>> features = np.array([[0, 0], [2, 4]], np.float32)
    >>> mixtures = fit_mixtures([features, features + 10], n_components=1)
    >>> int(log_likelihoods(mixtures.coefficients(), features + 9).argmax())
    1
    """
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
    """Group people so that a batch, padded to its longest, stays in the CPU's cache."""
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
    # Rows of zeros pad the people with fewer vertices, and add nothing to any sum.
    width = batch[0].shape[1]
    powers = np.zeros((len(batch), max(map(len, batch)), 1 + 2 * width), np.float32)
    for padded, features in zip(powers, batch, strict=True):
        padded[: len(features)] = _powers(features)
    centres = np.stack([own[np.resize(thin(len(own), n_components), n_components)] for own in batch])
    for _ in range(KMEANS_STEPS):
        # The nearest centre c to x is the one with the largest x·c − |c|² / 2.
        half_norms = 0.5 * np.sum(centres * centres, axis=-1)[:, None]
        closeness = powers[..., 1 : 1 + width] @ centres.mT - half_norms
        members = closeness.argmax(axis=-1)[:, None] == np.arange(n_components)[:, None]
        sums: Floats = members.astype(np.float32) @ powers
        centres = Mixtures(sums).means
    for _ in range(EM_STEPS):
        sums = _expected_sums(Mixtures(sums).coefficients(), powers)
    return sums


def fit_mixtures(people: Iterable[Floats], n_components: int = 10) -> Mixtures:
    """Fit a diagonal Gaussian mixture to each person's vertices.

    It runs 4 steps of k-means from evenly spaced vertices, then 8 of EM. Nothing is random.

    Parameters
    ----------
    people : iterable of ndarray of shape (n_vertices, n_features)
        Each person's `vertex_features`.
    n_components : int, default=10
        Gaussians in each mixture.

    Returns
    -------
    Mixtures
        The mixtures, in the order of `people`.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.graph import fit_mixtures
    >>> features = np.array([[0, 0], [2, 4]], np.float32)
    >>> mixtures = fit_mixtures([features, features + 10], n_components=1)
    >>> mixtures.means.round().tolist()
    [[[1.0, 2.0]], [[11.0, 12.0]]]
    """
    return Mixtures(np.concatenate([_fit_batch(batch, n_components) for batch in _batches(people)]))
