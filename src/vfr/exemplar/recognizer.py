"""The whole framework as one estimator over sequences of face crops."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from vfr.arrays import Doubles, Floats, Indices
from vfr.errors import UsageError
from vfr.exemplar import classifiers, selectors, subspaces, transformers
from vfr.exemplar.selection import MAX_FRAMES, thin
from vfr.features.neural import NeuralFeatures
from vfr.features.pixels import GradientFeatures, PixelFeatures
from vfr.sequences import as_crops, as_list, as_names, resized

Parts = Mapping[str, Callable[[], Any]]
FEATURES: Parts = {
    "pixels": PixelFeatures,
    "gradients": GradientFeatures,
    "neural": NeuralFeatures,
    "precomputed": lambda: None,
}
SELECTORS: Parts = {
    "sthac-global": partial(selectors.STHAC, embedding="lle"),
    "sthac-local": partial(selectors.STHAC, embedding="lle", fusion="local"),
    "hac": partial(selectors.HAC, embedding="lle"),
    "geodesic-hac": partial(selectors.HAC, metric="geodesic"),
    "kmeans": partial(selectors.KMeansSelector, embedding="lle"),
    "random": selectors.RandomSelector,
}
PROJECTIONS: Parts = {
    "ndmp": transformers.NDMP,
    "kernel-ndmp": transformers.KernelNDMP,
    "pca": transformers.PCA,
    "lda": transformers.LDA,
    "lpp": transformers.LPP,
    "mfa": transformers.MFA,
    "npe": transformers.NPE,
}
CLASSIFIERS: Parts = {
    "edbn": classifiers.EDBN,
    "naive-bayes": classifiers.NaiveBayes,
    "probabilistic-vote": classifiers.ProbabilisticVote,
    "majority-vote": classifiers.MajorityVote,
    "canonical-correlation": classifiers.CanonicalCorrelation,
}


class ExemplarRecognizer(ClassifierMixin, BaseEstimator):
    """Closed-set recognition of sequences: uint8 crops, `(frames, height, width[, 3])`, in time order.

    Each part is a name from `FEATURES`, `SELECTORS`, `PROJECTIONS` or `CLASSIFIERS`, or an instance. "auto"
    is LLE with STHAC and then NDMP; for neural features, STHAC alone and no projection. With
    `features="precomputed"` a sequence is a matrix, `(frames, dimensions)`.

    Fitting sets `classes_`, `exemplars_`, their `exemplar_names_`, and `exemplar_sources_`: the sequence and
    the frame that each came from.
    """

    features_: Any
    classes_: NDArray[Any]
    exemplars_: Floats
    exemplar_names_: NDArray[Any]
    exemplar_sources_: Indices
    spokes_: Floats
    n_sequences_: int

    def __init__(
        self,
        features: Any = "pixels",
        selector: Any = "auto",
        projection: Any = "auto",
        classifier: Any = "edbn",
    ) -> None:
        self.features = features
        self.selector = selector
        self.projection = projection
        self.classifier = classifier

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike) -> Self:
        """Enrol the sequences `X` under the names `y`. Sequences of one name are clustered together."""
        return self._enrol(X, y, afresh=True)

    def partial_fit(self, X: Iterable[ArrayLike], y: ArrayLike, classes: Any = None) -> Self:
        """Enrol more, without the earlier sequences. A known person gains exemplars. `classes` is unused."""
        return self._enrol(X, y, afresh=not hasattr(self, "exemplars_"))

    def log_posteriors(self, sequence: ArrayLike) -> Doubles:
        """The logarithm of `posteriors`."""
        return self._log_posteriors(sequence, "the sequence")

    def posteriors(self, sequence: ArrayLike) -> Doubles:
        """The posterior after every frame of one sequence, `[frame, person]`, people as in `classes_`."""
        return np.exp(self.log_posteriors(sequence))

    def predict_log_proba(self, X: Iterable[ArrayLike]) -> Doubles:
        """Scores `[sequence, person]` that order everyone, even where the posterior rounds to zero."""
        check_is_fitted(self)
        return np.array([self._log_posteriors(one, f"sequence {i}")[-1] for i, one in enumerate(as_list(X))])

    def predict_proba(self, X: Iterable[ArrayLike]) -> Doubles:
        return np.exp(self.predict_log_proba(X))

    def rank(self, X: Iterable[ArrayLike]) -> NDArray[Any]:
        """For each sequence, everyone's name, the likeliest first."""
        order = np.argsort(-self.predict_log_proba(X), axis=1, kind="stable")
        return np.asarray(self.classes_[order])

    def predict(self, X: Iterable[ArrayLike]) -> NDArray[Any]:
        return self.rank(X)[:, 0]

    def _enrol(self, X: Iterable[ArrayLike], y: ArrayLike, afresh: bool) -> Self:
        sequences = as_list(X)
        names = as_names(y, len(sequences))
        features = _part("features", self.features, FEATURES, "describe") if afresh else self.features_
        selector, projection, classifier = self._parts(features)
        seen, width = (0, None) if afresh else (self.n_sequences_, self.exemplars_.shape[1])
        if not afresh and (names.dtype.kind in "iuf") != (self.classes_.dtype.kind in "iuf"):
            raise UsageError("the names must be all text or all numbers, like those enrolled before")

        enrolled: list[tuple[NDArray[Any], ...]] = []
        if not afresh:
            enrolled.append((self.exemplars_, self.exemplar_names_, self.exemplar_sources_, self.spokes_))
        spoke_count = subspaces.SPOKES if has_fit_parameter(classifier, "spokes") else 0
        for name in np.unique(names):
            own = np.flatnonzero(names == name)
            described = []
            for index in own:
                most = max(MAX_FRAMES // len(own), 1)
                described.append(_describe(features, sequences[index], f"sequence {index}", width, most))
                width = described[-1][0].shape[1]
            vectors, frames = map(np.concatenate, zip(*described, strict=True))
            videos = np.repeat(own + seen, [len(kept) for _, kept in described])
            chosen = selector.fit(vectors, times=frames, videos=videos).exemplar_indices_
            spokes = np.empty((len(chosen), spoke_count, vectors.shape[1]), np.float32)
            for cluster, frame in enumerate(chosen if spoke_count else []):
                spokes[cluster] = subspaces.spokes(vectors[selector.labels_ == cluster], vectors[frame])
            sources = np.column_stack([videos, frames])[chosen]
            enrolled.append((vectors[chosen], names[own[:1]].repeat(len(chosen)), sources, spokes))
        exemplars, owners, sources, spokes = map(np.concatenate, zip(*enrolled, strict=True))

        classes, people = np.unique(owners, return_inverse=True)
        project = projection.fit(exemplars, people).transform if projection is not None else np.asarray
        extra = {}
        if spoke_count:
            extra["spokes"] = np.stack([project(spoke) for spoke in spokes.swapaxes(0, 1)], axis=1)
        classifier.fit(project(exemplars), people, **extra)

        self.features_, self.projection_, self.classifier_ = features, projection, classifier
        self.exemplars_, self.exemplar_names_, self.exemplar_sources_ = exemplars, owners, sources
        self.spokes_, self.classes_, self.n_sequences_ = spokes, classes, seen + len(sequences)
        return self

    def _parts(self, features: Any) -> tuple[Any, Any, Any]:
        neural = isinstance(features, NeuralFeatures)
        selector, projection = self.selector, self.projection
        if selector == "auto":
            selector = selectors.STHAC() if neural else "sthac-global"
        if projection == "auto":
            projection = None if neural else "ndmp"
        return (
            clone(_part("selector", selector, SELECTORS, "fit")),
            None if projection is None else clone(_part("projection", projection, PROJECTIONS, "transform")),
            clone(_part("classifier", self.classifier, CLASSIFIERS, "log_posteriors")),
        )

    def _log_posteriors(self, sequence: ArrayLike, label: str) -> Doubles:
        check_is_fitted(self)
        vectors, _ = _describe(self.features_, sequence, label, self.exemplars_.shape[1])
        frames = vectors if self.projection_ is None else self.projection_.transform(vectors)
        return np.asarray(self.classifier_.log_posteriors(frames))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


def _part(role: str, part: Any, named: Parts, needs: str) -> Any:
    if isinstance(part, str) and part in named:
        return named[part]()
    if isinstance(part, type) or not hasattr(part, needs):
        raise UsageError(
            f"{role} must be one of {', '.join(named)}, or an instance with {needs}(); not {part!r}"
        )
    return part


def _describe(
    features: Any, sequence: ArrayLike, label: str, width: int | None, most: int | None = None
) -> tuple[Floats, NDArray[Any]]:
    """The vectors of at most `most` of a sequence's frames, and those frames' numbers."""
    frames = _as_vectors(sequence, label) if features is None else as_crops(sequence, label)
    kept = thin(len(frames), most or len(frames))
    if features is None:
        vectors = frames[kept]
    else:
        batches = (frames[kept[start : start + 64]] for start in range(0, len(kept), 64))
        if isinstance(features, NeuralFeatures):
            batches = (_as_network_input(batch) for batch in batches)
        vectors = np.concatenate([features.describe(batch) for batch in batches])
    if width not in (None, vectors.shape[1]):
        raise UsageError(f"{label} has {vectors.shape[1]} dimensions, but the others have {width}")
    return np.asarray(vectors, np.float32), kept


def _as_network_input(crops: NDArray[Any]) -> NDArray[Any]:
    crops = resized(crops, (112, 112))
    return crops if crops.ndim == 4 else crops[..., None].repeat(3, axis=3)


def _as_vectors(sequence: ArrayLike, label: str) -> NDArray[Any]:
    vectors = np.asarray(sequence)
    if vectors.ndim != 2 or not vectors.size or vectors.dtype.kind not in "iuf":
        raise UsageError(f"{label} has shape {vectors.shape}, but should be numbers, (frames, dimensions)")
    if not np.isfinite(vectors).all():
        raise UsageError(f"{label} holds NaN or infinity")
    return vectors
