"""A face's graph (section 3.1), and the common sub-graph and super-graph of two (section 3.2)."""

from dataclasses import dataclass

import numpy as np

from vfr._ext import mesh
from vfr.arrays import Floats, Indices, Pixels, unit
from vfr.errors import UsageError
from vfr.graph.points import Points
from vfr.graph.settings import Settings

MAX_VERTICES = 4096
MIN_COMMON = 1 / 3
"""A sub-graph with less than this share of its smaller parent's vertices would match anybody."""


@dataclass(frozen=True, eq=False)
class Graph:
    """Vertices in breadth-first order, and their edges. Make one with `build_graph`."""

    points: Points
    descriptors: Floats
    joined: Pixels
    """The adjacency matrix below its diagonal, row by row, then 32 zeros for the kernel to overrun."""

    def __len__(self) -> int:
        return len(self.points)

    @property
    def edges(self) -> Indices:
        """Rows of two vertex numbers, the earlier first."""
        later, earlier = np.tril_indices(len(self), -1)
        return np.column_stack([earlier, later])[self.joined[: len(later)] > 0]


def build_graph(points: Points, descriptors: Floats, edge_length: int = 30) -> Graph:
    """Join the points within `edge_length` of each other, breadth first from the one nearest their centroid.

    The result does not depend on the order of the points (Theorem 1). Descriptors should be unit rows.
    """
    points, descriptors = (
        np.ascontiguousarray(points, np.int32),
        np.ascontiguousarray(descriptors, np.float32),
    )
    n = len(points)
    if not 0 < n <= MAX_VERTICES or points.shape[1:] != (2,) or points.view(np.uint32).max() > 255:
        raise UsageError(f"a graph needs 1 to {MAX_VERTICES} points (x, y), with coordinates from 0 to 255")
    if descriptors.ndim != 2 or len(descriptors) != n or descriptors.size == 0:
        raise UsageError(f"{n} points need {n} rows of descriptors, not shape {descriptors.shape}")
    if not edge_length >= 0:
        raise UsageError(f"edge_length={edge_length}: give a distance in pixels")
    order, joined = np.empty(n, np.int32), np.zeros(n * (n - 1) // 2 + 32, np.uint8)
    mesh.connect(points, descriptors, min(edge_length, 512), order, joined)
    return Graph(points.take(order, axis=0), descriptors.take(order, axis=0), joined)


def common_graphs(a: Graph, b: Graph, settings: Settings) -> tuple[Graph | None, Graph]:
    """The sub-graph (eq. 5; None if they share too little) and the super-graph (eq. 6) of two graphs.

    Two vertices are the same one if they are within `reach`, each is the other's best match there, and their
    cosine is at least `common_cosine`. It then appears once in both results, as their mean.
    """
    near = np.abs(a.points[:, 0, None] - b.points[:, 0]) <= settings.reach
    near &= np.abs(a.points[:, 1, None] - b.points[:, 1]) <= settings.reach
    cosines = np.where(near, a.descriptors @ b.descriptors.T, -2)
    partners, own = cosines.argmax(axis=1), np.arange(len(a))
    shared = (cosines.argmax(axis=0)[partners] == own) & (cosines[own, partners] >= settings.common_cosine)
    partners = partners[shared]
    points = (a.points[shared] + b.points[partners]) // 2
    descriptors = unit(a.descriptors[shared] + b.descriptors[partners])
    union = build_graph(
        np.concatenate([points, a.points[~shared], np.delete(b.points, partners, axis=0)]),
        np.concatenate([descriptors, a.descriptors[~shared], np.delete(b.descriptors, partners, axis=0)]),
        settings.edge_length,
    )
    enough = len(points) >= MIN_COMMON * min(len(a), len(b))
    return build_graph(points, descriptors, settings.edge_length) if enough else None, union
