"""The framework as the pipeline runs it. `neural` and `exemplar` differ only in the parts given here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from vfr.arrays import Doubles, Floats, Indices, Pixels
from vfr.exemplar import evidence, selection
from vfr.exemplar.neighbours import Matrix
from vfr.features.pixels import PixelFeatures
from vfr.method import Fitted


class Features(Protocol):
    def describe(self, crops: Pixels) -> Floats: ...

    def signatures(self, vectors: Floats) -> Floats: ...


Projection = Callable[[Floats, Indices], Fitted]
"""Learns a `mean` and `axes` from a gallery's exemplars and their people."""


@dataclass(frozen=True)
class ExemplarMethod:
    """STHAC exemplars, an optional projection, and EDBN: a `vfr.method.Method`."""

    name: str
    features: Features
    projection: Projection | None = None
    embedding: Callable[[Matrix], Matrix] | None = None

    def describe(self, crops: Pixels) -> Floats:
        return self.features.describe(crops)

    def signatures(self, vectors: Floats) -> Floats:
        return self.features.signatures(vectors)

    def select(self, vectors: Floats, times: Doubles) -> Indices:
        return selection.select(vectors, times, embed=self.embedding)

    def fit(self, vectors: Floats, people: Indices) -> Fitted:
        return self.projection(vectors, people) if self.projection and len(vectors) else {}

    def ranker(self, vectors: Floats, people: Indices, fitted: Fitted) -> "ExemplarRanker":
        return ExemplarRanker(vectors, people, fitted)


@dataclass(frozen=True)
class ExemplarRanker:
    vectors: Floats
    people: Indices
    fitted: Fitted

    def rank(self, vectors: Floats, weights: Floats, among: Indices) -> Doubles:
        """EDBN's log-posterior over the people in `among`."""
        if not len(among):
            return np.empty(0)
        firsts = np.searchsorted(self.people, among)
        sizes = np.searchsorted(self.people, among, side="right") - firsts
        rows = np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        exemplars = evidence.Exemplars.of(self._project(self.vectors[rows]), sizes)
        _, totals = evidence.gather(exemplars, self._project(vectors), weights, power=8)
        return evidence.log_posterior(totals)

    def _project(self, vectors: Floats) -> Floats:
        return (vectors - self.fitted["mean"]) @ self.fitted["axes"] if self.fitted else vectors


def _pca(vectors: Floats, people: Indices) -> Fitted:
    sample = vectors[selection.thin(len(vectors), 1000)]
    mean = sample.mean(axis=0)
    return {"mean": mean, "axes": np.linalg.svd(sample - mean, full_matrices=False)[2][:150].T.copy()}


def pixel_method() -> ExemplarMethod:
    """The `exemplar` method."""
    return ExemplarMethod("exemplar", PixelFeatures(), _pca)
