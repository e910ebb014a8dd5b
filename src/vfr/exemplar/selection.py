"""From one person's frames to their exemplars."""

import numpy as np

from vfr.arrays import Doubles, Indices
from vfr.exemplar import sthac
from vfr.exemplar.neighbours import Matrix, square_norms

EXEMPLARS = 7
MAX_FRAMES = 2000


def thin(count: int, most: int) -> Indices:
    """At most `most` of `count` frames, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def nearest_to_means(points: Matrix, labels: Indices) -> Indices:
    """For each cluster in turn, the frame nearest its mean."""
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    return np.array([own[square_norms(points[own] - points[own].mean(axis=0)).argmin()] for own in members])


def select(
    vectors: Matrix,
    times: Doubles | None = None,
    *,
    count: int = EXEMPLARS,
    max_frames: int = MAX_FRAMES,
) -> Indices:
    """The ascending indices of `count` exemplars of one video, by STHAC's global fusion; all, if fewer."""
    if len(vectors) <= count:
        return np.arange(len(vectors))
    kept = thin(len(vectors), max_frames)
    points = vectors[kept]
    labels = sthac.link(points, kept.astype(float) if times is None else times[kept]).cut(count)
    return kept[np.sort(nearest_to_means(points, labels))]
