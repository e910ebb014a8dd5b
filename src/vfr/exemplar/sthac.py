"""Spatio-temporal hierarchical agglomerative clustering (eq. 4 to 11), and what is read from its tree."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from vfr._ext import ward
from vfr.arrays import Doubles, Indices
from vfr.errors import UsageError
from vfr.exemplar.neighbours import Matrix, square_distances, square_norms

Fusion = Literal["global", "local"]
ALPHA = 0.5
PERTURBATION = 0.2
WINDOW = 5

# Past this many dimensions BLAS finds the distances sooner than the kernel does.
_FEW_DIMENSIONS = 32


@dataclass(frozen=True)
class Tree:
    """The merges, cheapest first. A pair names each of its clusters by that cluster's last frame."""

    pairs: Indices
    costs: Doubles

    @classmethod
    def from_merges(cls, pairs: Indices, costs: Doubles) -> "Tree":
        order = np.argsort(costs, kind="stable")
        return cls(pairs[order], np.maximum(costs[order], 0))

    def residuals(self) -> Doubles:
        """The residual curve: entry m - 1 is the sum of squares left within m clusters."""
        return np.concatenate([np.cumsum(self.costs)[::-1], [0.0]])

    def cut(self, clusters: int) -> Indices:
        """Each frame's cluster, numbered in order of first appearance."""
        parents = np.arange(len(self.pairs) + 1)
        merged = self.pairs[: max(len(parents) - clusters, 0)]
        parents[merged[:, 0]] = merged[:, 1]
        for _ in range(len(parents).bit_length()):
            parents = parents[parents]
        return renumber(parents)


def renumber(labels: Indices) -> Indices:
    """Number the labels 0, 1, 2... in order of first appearance."""
    _, firsts, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[numbers]


def elbow(residuals: Doubles, most: int = 30) -> int:
    """The number of clusters at which the curve, up to `most`, lies farthest below its chord."""
    curve = residuals[:most]
    return int(np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)) + 1


def link(
    points: Matrix,
    times: Doubles | None = None,
    videos: Indices | None = None,
    *,
    precomputed: bool = False,
    fusion: Fusion | None = "global",
    alpha: float = ALPHA,
    perturbation: float = PERTURBATION,
    window: int = WINDOW,
    neighbours: int = 10,
) -> Tree:
    """Merge `points`, each video's together and in time order. No `fusion` gives plain HAC.

    With `precomputed`, `points` are distances. Frames of different videos have no temporal
    distance, so their spatial distance stands in for it.
    """
    count = len(points)
    times = np.arange(count, dtype=float) if times is None else np.ascontiguousarray(times, float)
    videos = np.zeros(count, np.intp) if videos is None else videos
    spatial = np.asarray(points, float)
    if not precomputed and (fusion == "local" or spatial.shape[1] > _FEW_DIMENSIONS):
        spatial, precomputed = np.sqrt(square_distances(spatial), dtype=float), True
    spatial = np.ascontiguousarray(spatial) if precomputed else _columns(spatial)
    widest = float(spatial.max()) if precomputed else _diameter(spatial)
    starts = np.flatnonzero(np.concatenate([[True], videos[1:] != videos[:-1]]))
    longest = float((np.maximum.reduceat(times, starts) - np.minimum.reduceat(times, starts)).max())

    in_space, in_time = {"global": (1 - alpha, alpha), "local": (1, 1), None: (1, 0)}[fusion]
    weights = in_space / (widest or 1), in_time / (longest or 1), in_time / (widest or 1)
    # The kernel would find no nearest neighbour among such distances.
    if not np.isfinite([widest, longest, *weights]).all():
        raise UsageError("cannot cluster: the frames or their times hold NaN, infinity or numbers too large")
    factors = np.ones((count, 1))
    if fusion == "local":
        factors = _perturbations(spatial, videos, perturbation, window, neighbours)
    pairs, costs = np.empty((count - 1, 2), np.intp), np.empty(count - 1)
    ward.link(
        spatial,
        precomputed,
        times,
        videos.astype(float),
        factors,
        *weights,
        np.empty((count, count)),
        pairs,
        costs,
    )
    return Tree.from_merges(pairs, costs)


def _columns(points: Doubles) -> Doubles:
    """A frame in each column, padded with zeros because the kernel reads five axes at a time."""
    count, dimensions = points.shape
    columns = np.zeros((dimensions + -dimensions % 5, count))
    columns[:dimensions] = points.T
    return columns


def _diameter(columns: Doubles) -> float:
    radii = np.sqrt(square_norms(columns.T - columns.mean(axis=1)), dtype=float)
    if not np.isfinite(radii[0]):  # one bad number spoils the mean, and so every radius
        return np.nan
    order = np.argsort(-radii)
    return ward.diameter(columns.take(order, axis=1), radii[order], np.empty(len(radii)))


def _perturbations(apart: Doubles, videos: Indices, strength: float, window: int, neighbours: int) -> Doubles:
    """Eq. 9 for the window around each frame. Two frames are neighbours if either counts the other as one."""
    count = len(apart)
    window, neighbours = min(window, count - 1), min(neighbours, count - 1)
    reach = np.partition(apart, neighbours, axis=1)[:, neighbours]
    frames = np.arange(count)[:, None]
    others = (frames + np.arange(-window, window + 1)).clip(0, count - 1)
    common = (apart[frames, others] <= reach[frames]) | (apart[others, frames] <= reach[others])
    return np.where(videos[frames] == videos[others], np.where(common, 1 - strength, 1 + strength), 1.0)
