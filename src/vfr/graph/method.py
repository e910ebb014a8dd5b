"""The `graph` method of the pipeline."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from vfr.arrays import Doubles, Floats, Indices, Pixels
from vfr.graph.encoder import Encoder, fit_encoder
from vfr.graph.lbp import BINS
from vfr.graph.matching import Matcher
from vfr.graph.mixtures import Mixtures, fit_mixtures
from vfr.graph.model_set import ModelSet, build_model_set, select_exemplars
from vfr.graph.points import LocalFeatures
from vfr.graph.settings import FACE_SHAPE, Settings
from vfr.graph.signature import signatures
from vfr.graph.voting import vote
from vfr.method import Fitted, has_shapes
from vfr.sequences import to_grey

FACE_REGION = np.s_[:, 8:112, 13:99]
"""The part of an aligned 112×112 crop that becomes the 72×60 face."""
CACHED_PEOPLE = 256  # model sets that a ranker keeps in memory


def _faces(vectors: Floats) -> Pixels:
    return vectors.reshape(-1, *FACE_SHAPE).astype(np.uint8)


def _own_faces(vectors: Floats, people: Indices, person: int) -> Pixels:
    return _faces(vectors[slice(*np.searchsorted(people, [person, person + 1]))])


@dataclass(frozen=True)
class GraphMethod:
    """The graph method as a method of the pipeline.

    This is what a `vfr.Gallery` runs for `--method graph`. Its feature vectors are the 72×60 grey faces
    themselves, since a face's graph depends on the gallery's encoder. For experiments, use `GraphRecognizer`.

    Parameters
    ----------
    name : str, default="graph"
        The name that a gallery file records.
    settings : Settings, default=Settings()
        The method's settings.

    References
    ----------
    - Mahalingam and Kambhamettu, "Face Recognition in Videos Using Adaptive Graph Appearance Models".

    Examples
    --------
    >>> import numpy as np
    >>> from vfr.graph import GraphMethod
    >>> method = GraphMethod()
    >>> crops = np.random.default_rng(0).integers(0, 256, (3, 112, 112, 3), np.uint8)
    >>> vectors, people = method.describe(crops), np.arange(3)
    >>> ranker = method.ranker(vectors, people, method.fit(vectors, people))
    >>> int(ranker.rank(vectors[2:], np.ones(1), among=people).argmax())
    2
    """

    name: str = "graph"
    settings: Settings = field(default_factory=Settings)
    has_embeddings, learns = False, True

    def describe(self, crops: Pixels) -> Floats:
        """Compute a feature vector for each face crop.

        Parameters
        ----------
        crops : ndarray of shape (n_samples, 112, 112, 3)
            Aligned RGB crops, uint8.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The grey levels of each 72×60 face, row by row, as float32.
        """
        faces = to_grey(np.ascontiguousarray(crops[FACE_REGION]), FACE_SHAPE)
        return faces.reshape(len(crops), FACE_SHAPE[0] * FACE_SHAPE[1]).astype(np.float32)

    def signatures(self, vectors: Floats) -> Floats:
        """Compute the unit vectors that the open-set decision compares.

        Parameters
        ----------
        vectors : ndarray of shape (n_samples, n_features)
            The result of `describe`.

        Returns
        -------
        ndarray of shape (n_samples, n_dimensions)
            Histograms of gradient direction, whose dot product says how alike two faces are.
        """
        return signatures(_faces(vectors))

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
        return select_exemplars(_faces(vectors), times, self.settings)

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
            The arrays of the `Encoder`, and everyone's `mixtures`.
        """
        if not len(vectors):
            return {}
        encoder = fit_encoder(_faces(vectors), people, self.settings)
        owned = (_own_faces(vectors, people, person) for person in range(people[-1] + 1))
        features = (build_model_set(faces, encoder, self.settings).features() for faces in owned)
        return {
            **encoder.features._asdict(),
            "projection": encoder.projection,
            "mixtures": fit_mixtures(features, self.settings.n_components).sums,
        }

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
        shapes = {"mean": "v", "eigenfaces": "kv", "deviations": "k", "fisher": "v"}
        shapes |= {"projection": "bd", "mixtures": "pct"}
        d, c = self.settings.n_dimensions, self.settings.n_components
        # Each of a mixture's components has a count, then the sums and squares of a descriptor and (x, y).
        sizes = {"v": vectors.shape[1], "b": BINS, "d": d, "p": people[-1] + 1, "c": c, "t": 1 + 2 * (d + 2)}
        return has_shapes(fitted, shapes, **sizes) and bool(
            (fitted["deviations"] > 1e-6).all() and (fitted["mixtures"][..., 0] >= 0).all()
        )

    def ranker(self, vectors: Floats, people: Indices, fitted: Fitted) -> GraphRanker:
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
            share of the votes for each person in `among`.
        """
        return GraphRanker(vectors, people, fitted, self.settings)


class GraphRanker:
    """Ranks the people of one gallery for a track, by graph matching and a vote.

    A person's model set is built when they first reach a shortlist, so a large gallery opens at once.
    """

    def __init__(self, vectors: Floats, people: Indices, fitted: Fitted, settings: Settings) -> None:
        self._vectors, self._people, self._fitted, self._settings = vectors, people, fitted, settings
        self._model_set = lru_cache(CACHED_PEOPLE)(self._build_model_set)

    @property
    def _encoder(self) -> Encoder:
        features = LocalFeatures(*(self._fitted[name] for name in LocalFeatures._fields))
        return Encoder(features, self._fitted["projection"])

    def _build_model_set(self, person: int) -> ModelSet:
        return build_model_set(_own_faces(self._vectors, self._people, person), self._encoder, self._settings)

    def rank(self, vectors: Floats, weights: Floats, among: Indices) -> Doubles:
        """Each person's share of the samples' votes."""
        if not len(among):
            return np.empty(0)
        mixtures, encoder = Mixtures(self._fitted["mixtures"][among]), self._encoder
        matcher = Matcher(mixtures, lambda place: self._model_set(int(among[place])), self._settings)
        graphs = (encoder.graph(face, self._settings) for face in _faces(vectors))
        return vote(matcher.frame_scores(graphs), weights)
