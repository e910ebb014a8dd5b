"""The `neural` and `exemplar` methods of the pipeline, which differ only in features and projection."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from vfr.arrays import Doubles, Floats, Indices, Pixels
from vfr.errors import UsageError
from vfr.exemplar import evidence, selection
from vfr.exemplar.neighbours import Matrix
from vfr.exemplar.projection import learn, ndmp, project
from vfr.features.neural import NeuralFeatures
from vfr.features.pixels import INNER_FACE, PixelFeatures
from vfr.method import Fitted, has_shapes
from vfr.models.files import Network

_MAX_TRAINING_EXEMPLARS = 2000  # the projection learns from no more than these


class Features(Protocol):
    """A feature extractor, such as `PixelFeatures` or `NeuralFeatures`."""

    def describe(self, crops: Pixels) -> Floats: ...

    def signatures(self, vectors: Floats) -> Floats: ...


Projection = Callable[[Matrix, Indices], tuple[Doubles, Doubles]]
"""Learns a mean and axes from rows and their people."""


@dataclass(frozen=True)
class ExemplarMethod:
    """The exemplar framework as a method of the pipeline: STHAC, an optional projection, and EDBN.

    This is what a `vfr.Gallery` runs. It imports neither scikit-learn nor SciPy. For experiments, use
    `ExemplarRecognizer`.

    Parameters
    ----------
    name : str
        The name that a gallery file records.
    features : object
        A feature extractor with `describe(crops)` and `signatures(vectors)`.
    projection : callable, default=None
        Takes the exemplars' signatures and their people, and returns a mean and a matrix with an axis in each
        column. With None, the vectors are compared as they are.

    References
    ----------
    - See, Eswaran and Fauzi, "Video-Based Face Recognition Using Spatio-Temporal Representations", in
      *Reviews, Refinements and New Ideas in Face Recognition*, InTech, 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.exemplar import ExemplarMethod, pixel_method
    >>> method = ExemplarMethod("unprojected", pixel_method().features)
    >>> crops = np.random.default_rng(0).integers(0, 256, (3, 112, 112, 3), np.uint8)
    >>> vectors, people = method.describe(crops), np.arange(3)
    >>> ranker = method.ranker(vectors, people, method.fit(vectors, people))
    >>> int(ranker.rank(vectors[2:], np.ones(1), among=people).argmax())
    2
    """

    name: str
    features: Features
    projection: Projection | None = None

    @property
    def has_embeddings(self) -> bool:
        """Whether the vectors are a network's identity embeddings."""
        return isinstance(self.features, NeuralFeatures)

    @property
    def learns(self) -> bool:
        """Whether `fit` returns a model, which is so if there is a projection."""
        return self.projection is not None

    def describe(self, crops: Pixels) -> Floats:
        """Compute a feature vector for each face crop.

        Parameters
        ----------
        crops : ndarray of shape (n_samples, 112, 112, 3)
            Aligned RGB crops, uint8.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The vectors of `features`, float32.
        """
        return self.features.describe(crops)

    def signatures(self, vectors: Floats) -> Floats:
        """Compute the unit vectors that the open-set decision compares.

        Parameters
        ----------
        vectors : ndarray of shape (n_samples, n_features)
            The result of `describe`.

        Returns
        -------
        ndarray of shape (n_samples, n_dimensions)
            Rows whose dot product says how alike two faces are.
        """
        return self.features.signatures(vectors)

    def select(self, vectors: Floats, times: Doubles) -> Indices:
        """Choose the exemplars among one person's samples from one video, by STHAC.

        Parameters
        ----------
        vectors : ndarray of shape (n_samples, n_features)
            The result of `describe`, in time order.
        times : ndarray of shape (n_samples,)
            Each sample's time in seconds.

        Returns
        -------
        ndarray of shape (n_exemplars,)
            Row numbers, ascending.
        """
        return selection.select(vectors, times)

    def fit(self, vectors: Floats, people: Indices) -> Fitted:
        """Learn the model of a whole gallery.

        Parameters
        ----------
        vectors : ndarray of shape (n_samples, n_features)
            Everyone's exemplars.
        people : ndarray of shape (n_samples,)
            Each exemplar's person, numbered from 0, in ascending order.

        Returns
        -------
        dict of str to ndarray
            The projection's `mean` and `axes`, and the projected `exemplars`. Empty without a projection.
        """
        if self.projection is None or not len(vectors):
            return {}
        signatures = self.signatures(vectors)
        # People with several exemplars come first, because only they show how a face varies.
        train = np.argsort(-np.bincount(people)[people], kind="stable")[:_MAX_TRAINING_EXEMPLARS]
        mean, axes = (part.astype(np.float32) for part in self.projection(signatures[train], people[train]))
        return {"mean": mean, "axes": axes, "exemplars": project(signatures, mean, axes)}

    def accepts(self, fitted: Fitted, vectors: Floats, people: Indices) -> bool:
        """Check that a model read from a file fits these exemplars.

        Parameters
        ----------
        fitted : dict of str to ndarray
            A stored result of `fit`.
        vectors : ndarray of shape (n_samples, n_features)
            Everyone's exemplars.
        people : ndarray of shape (n_samples,)
            Each exemplar's person, numbered from 0, in ascending order.

        Returns
        -------
        bool
            Whether it is safe to pass to `ranker`.
        """
        shapes, length = {"mean": "s", "axes": "sk", "exemplars": "nk"}, self.signatures(vectors[:1]).shape[1]
        return self.learns and has_shapes(fitted, shapes, n=len(vectors), s=length)

    def ranker(self, vectors: Floats, people: Indices, fitted: Fitted) -> ExemplarRanker:
        """Prepare to rank the gallery's people for tracks.

        Parameters
        ----------
        vectors : ndarray of shape (n_samples, n_features)
            Everyone's exemplars.
        people : ndarray of shape (n_samples,)
            Each exemplar's person, numbered from 0, in ascending order.
        fitted : dict of str to ndarray
            The result of `fit`.

        Returns
        -------
        object
            Its `rank(vectors, weights, among)` takes one track's vectors and their qualities, and gives a
            log-posterior for each person in `among`.
        """
        return ExemplarRanker(self.features, fitted["exemplars"] if fitted else vectors, people, fitted)


@dataclass(frozen=True)
class ExemplarRanker:
    """Ranks the people of one gallery for a track, by EDBN."""

    features: Features
    exemplars: Floats
    people: Indices
    fitted: Fitted

    def rank(self, vectors: Floats, weights: Floats, among: Indices) -> Doubles:
        """EDBN's log-posterior over the people in `among`."""
        if not len(among):
            return np.empty(0)
        firsts = np.searchsorted(self.people, among)
        sizes = np.searchsorted(self.people, among, side="right") - firsts
        if not sizes.all() or np.shape(weights) != (len(vectors),):
            raise UsageError("ranking needs people who have exemplars, and one weight for each sample")
        # The row numbers of these people's exemplars, one person after another.
        rows = np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        samples: Matrix = vectors
        if self.fitted:
            samples = project(self.features.signatures(vectors), self.fitted["mean"], self.fitted["axes"])
        _, totals = evidence.gather(evidence.Exemplars.of(self.exemplars[rows], sizes), samples, weights)
        return evidence.log_posterior(totals)


def neural_method(network: Network, device: str) -> ExemplarMethod:
    """Build the `neural` method. It has no projection, which would make embeddings less accurate."""
    return ExemplarMethod("neural", NeuralFeatures(network, device))


def pixel_method() -> ExemplarMethod:
    """Build the method that `--method exemplar` runs.

    Returns
    -------
    ExemplarMethod
        It chooses exemplars by the pixels of the inner face, and ranks people by an NDMP projection of their
        gradient histograms.

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.exemplar import pixel_method
    >>> pixel_method().describe(np.zeros((2, 112, 112, 3), np.uint8)).shape
    (2, 1024)
    """
    return ExemplarMethod("exemplar", PixelFeatures(INNER_FACE), partial(learn, graph=ndmp))
