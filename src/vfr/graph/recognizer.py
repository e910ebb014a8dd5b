"""The whole method as a scikit-learn estimator."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from vfr.arrays import Doubles, Pixels
from vfr.errors import UsageError
from vfr.graph.encoder import fit_encoder
from vfr.graph.graphs import Graph
from vfr.graph.hmm import AdaptiveHMMs
from vfr.graph.matching import Matcher
from vfr.graph.mixtures import fit_mixtures
from vfr.graph.model_set import build_model_set, select_exemplars
from vfr.graph.settings import FACE_SHAPE, Settings
from vfr.graph.voting import vote
from vfr.sequences import as_crops, as_list, as_names, to_grey


class GraphRecognizer(ClassifierMixin, BaseEstimator):
    """Name sequences of face crops with Mahalingam and Kambhamettu's adaptive graph appearance models.

    A sequence is uint8 `(n, h, w)` or RGB `(n, h, w, 3)`, of any size; a photo is a sequence of one.
    Flat frames are skipped. The answer is closed-set: it is always one of the fitted names.

    Parameters
    ----------
    stages : "both" (AGMM shortlist, then graphs), "agmm" or "graphs" alone, or the "hmm" baseline.
    n_exemplars : frames that STHAC keeps of each training sequence.
    n_points : feature points in a face, if that many fit.
    spacing : least distance between them, in pixels of the 72×60 face. The paper's is 1.
    window : side of the square that an LBP histogram counts. The paper's is 5.
    n_dimensions : length of a descriptor after PCA.
    edge_length : longest edge.
    reach : how far from its expected place a vertex is sought.
    n_components : Gaussians in a person's mixture.
    shortlist : share of the people that reaches the second stage.
    min_shortlist : least number of people that does.
    max_faces : most faces in a person's model set.
    mirror : whether each of them also adds the graph of its mirror image. The paper has none.
    max_pairs : most pairs of faces that add a sub-graph and a super-graph; 0 for none.
    common_cosine : least cosine at which vertices of two graphs are the same one.
    adapt : whether clear frames adapt a working copy, for the rest of their sequence.
    margin : a clear frame's winner leads by this many times the mean difference between the runners-up.
    max_adapted : most graphs that adaptation keeps for a person.

    Attributes
    ----------
    classes_ : the names, sorted.
    encoder_ : the LFA kernels, Fisher scores and descriptor PCA.
    model_sets_ : each person's `ModelSet`.
    mixtures_ : everyone's `Mixtures`.
    hmms_ : with `stages="hmm"`, the models, in place of the three above.
    """

    def __init__(
        self,
        stages: str = Settings.stages,
        *,
        n_exemplars: int = Settings.n_exemplars,
        n_points: int = Settings.n_points,
        spacing: int = Settings.spacing,
        window: int = Settings.window,
        n_dimensions: int = Settings.n_dimensions,
        edge_length: int = Settings.edge_length,
        reach: int = Settings.reach,
        n_components: int = Settings.n_components,
        shortlist: float = Settings.shortlist,
        min_shortlist: int = Settings.min_shortlist,
        max_faces: int = Settings.max_faces,
        mirror: bool = Settings.mirror,
        max_pairs: int = Settings.max_pairs,
        common_cosine: float = Settings.common_cosine,
        adapt: bool = Settings.adapt,
        margin: float = Settings.margin,
        max_adapted: int = Settings.max_adapted,
    ) -> None:
        self.stages = stages
        self.n_exemplars = n_exemplars
        self.n_points = n_points
        self.spacing = spacing
        self.window = window
        self.n_dimensions = n_dimensions
        self.edge_length = edge_length
        self.reach = reach
        self.n_components = n_components
        self.shortlist = shortlist
        self.min_shortlist = min_shortlist
        self.max_faces = max_faces
        self.mirror = mirror
        self.max_pairs = max_pairs
        self.common_cosine = common_cosine
        self.adapt = adapt
        self.margin = margin
        self.max_adapted = max_adapted

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike) -> Self:
        """Learn from sequences `X` and their names `y`. Several sequences may share a name."""
        settings, sequences = Settings(**self.get_params()), _sequences(X)
        classes, people = np.unique(as_names(y, len(sequences)), return_inverse=True)
        if settings.stages == "hmm":
            self.hmms_ = AdaptiveHMMs(sequences, people, settings)
        else:
            exemplars = [faces[select_exemplars(faces, None, settings)] for faces in sequences]
            faces, owners = np.concatenate(exemplars), np.repeat(people, [len(kept) for kept in exemplars])
            self.encoder_ = fit_encoder(faces, owners, settings)
            self.model_sets_ = [
                build_model_set(faces[owners == person], self.encoder_, settings)
                for person in range(len(classes))
            ]
            self.mixtures_ = fit_mixtures((own.features() for own in self.model_sets_), settings.n_components)
            self._matcher = Matcher(self.mixtures_, self.model_sets_.__getitem__, settings)
        self.classes_, self._settings = classes, settings
        return self

    def decision_function(self, X: Iterable[ArrayLike]) -> Doubles:
        """`(sequences, people)`: each person's share of the frames' votes; mean scores break ties."""
        check_is_fitted(self, "classes_")
        return np.array([self._vote(faces) for faces in _sequences(X)])

    def predict(self, X: Iterable[ArrayLike]) -> NDArray[Any]:
        """Each sequence's name. No sequence affects another's answer, or the fitted model."""
        winners = self.decision_function(X).argmax(axis=1)
        names: NDArray[Any] = self.classes_[winners]
        return names

    def graph(self, crop: ArrayLike) -> Graph:
        """One crop's graph. Its `points` are (x, y) in the face as resized to 72 rows and 60 columns."""
        check_is_fitted(self, "encoder_")
        return self.encoder_.graph(_faces(np.asarray(crop)[None], "the crop")[0], self._settings)

    def _vote(self, faces: Pixels) -> Doubles:
        if self._settings.stages == "hmm":
            scores = self.hmms_.frame_scores(faces)
        else:
            scores = self._matcher.frame_scores(self.encoder_.graph(face, self._settings) for face in faces)
        return vote(scores, np.ones(len(faces), np.float32))


def _faces(sequence: ArrayLike, label: str) -> Pixels:
    faces = to_grey(as_crops(sequence, label), FACE_SHAPE)
    textured = faces.min(axis=(1, 2)) < faces.max(axis=(1, 2))
    if not textured.any():
        raise UsageError(
            f"{label} is one flat shade, so it has no feature points: pass crops that show a face"
        )
    return faces.compress(textured, axis=0)


def _sequences(sequences: Iterable[ArrayLike]) -> list[Pixels]:
    return [_faces(sequence, f"sequence {index}") for index, sequence in enumerate(as_list(sequences))]
