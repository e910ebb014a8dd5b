"""Spatio-temporal hierarchical agglomerative clustering, STHAC (eq. 4 to 11), and cutting its tree."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from vfr._ext import ward
from vfr.arrays import Doubles, Indices
from vfr.errors import UsageError
from vfr.exemplar.neighbours import Matrix, square_distances, square_norms

Fusion = Literal["global", "local"]
ALPHA = 0.5  # the weight of time in global fusion (eq. 5)
PERTURBATION = 0.2  # λ in local fusion (eq. 9)
WINDOW = 5  # frames on each side that local fusion perturbs

# Past this many dimensions BLAS finds the distances sooner than the kernel does.
_FEW_DIMENSIONS = 32
_MAX_AUTO_CLUSTERS = 30  # the elbow is sought among no more clusters than this


@dataclass(frozen=True)
class Tree:
    """A dendrogram: the merges of a hierarchical clustering, cheapest first.

    Each row of `pairs` names the two merged clusters by their last frames. `costs` is the rise in the sum of
    squares.
    """

    pairs: Indices
    costs: Doubles

    @classmethod
    def from_merges(cls, pairs: Indices, costs: Doubles) -> Tree:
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
        # Each pass halves every frame's path to the root of its cluster.
        for _ in range(len(parents).bit_length()):
            parents = parents[parents]
        return renumber(parents)


def renumber(labels: Indices) -> Indices:
    """Number the labels 0, 1, 2... in order of first appearance."""
    _, firsts, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[numbers]


def elbow(residuals: Doubles) -> int:
    """The number of clusters at which the residual curve lies farthest below the line between its ends."""
    curve = residuals[:_MAX_AUTO_CLUSTERS]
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
    """Build the dendrogram of `points`, which come grouped by video and in time order.

    `fusion=None` ignores time, which gives plain HAC. With `precomputed`, `points` is a matrix of distances.
    Frames of different videos have no temporal distance, so their spatial distance stands in for it.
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
    # The weights of space, of time, and of space where it stands in for time.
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
    """The greatest distance between two frames, found without computing every pair."""
    radii = np.sqrt(square_norms(columns.T - columns.mean(axis=1)), dtype=float)
    if not np.isfinite(radii[0]):  # one bad number spoils the mean, and so every radius
        return np.nan
    order = np.argsort(-radii)
    return ward.diameter(columns.take(order, axis=1), radii[order], np.empty(len(radii)))


def _perturbations(
    distances: Doubles, videos: Indices, strength: float, window: int, neighbours: int
) -> Doubles:
    """Local fusion's factors (eq. 9), `[frame, offset in the window]`.

    Two frames are neighbours if either is among the other's nearest.
    """
    count = len(distances)
    window, neighbours = min(window, count - 1), min(neighbours, count - 1)
    radius = np.partition(distances, neighbours, axis=1)[:, neighbours]
    frames = np.arange(count)[:, None]
    others = (frames + np.arange(-window, window + 1)).clip(0, count - 1)
    common = (distances[frames, others] <= radius[frames]) | (distances[others, frames] <= radius[others])
    return np.where(videos[frames] == videos[others], np.where(common, 1 - strength, 1 + strength), 1.0)
