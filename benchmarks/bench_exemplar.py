"""The exemplar framework's kernels, each beside the fastest way to do its job with other libraries."""

import fastcluster
import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from sklearn.manifold import LocallyLinearEmbedding

from vfr.exemplar import STHAC, evidence, sthac


def fused(points):
    space, time = pdist(points), pdist(np.arange(len(points), dtype=float)[:, None], "cityblock")
    space *= (1 - sthac.ALPHA) / space.max()
    time *= sthac.ALPHA / (len(points) - 1)
    space += time
    return space


def link_with_fastcluster(points):
    return fastcluster.linkage(fused(points), "ward", preserve_input=False)


@pytest.mark.parametrize("frames", [500, 5000])
@pytest.mark.parametrize("link", [sthac.link, link_with_fastcluster], ids=["vfr", "fastcluster"])
def test_sthac(benchmark, link, frames):
    benchmark.group = f"STHAC, {frames} frames"
    benchmark(link, np.random.default_rng(0).normal(size=(frames, 10)))


def select_with_vfr(frames):
    return STHAC(embedding="lle").fit(frames).exemplar_indices_


def select_with_scikit_learn(frames):
    points = LocallyLinearEmbedding(n_neighbors=12, n_components=10, random_state=0).fit_transform(frames)
    labels = fcluster(linkage(fused(points), "ward"), 7, "maxclust")
    clusters = [np.flatnonzero(labels == label) for label in range(1, 8)]
    return [own[((points[own] - points[own].mean(axis=0)) ** 2).sum(axis=1).argmin()] for own in clusters]


@pytest.mark.parametrize("count", [500, 2000])
@pytest.mark.parametrize("select", [select_with_vfr, select_with_scikit_learn], ids=["vfr", "scikit-learn"])
def test_selection(benchmark, select, count):
    """The frames swing along a few smooth directions, as a turning head does, under noise."""
    random = np.random.default_rng(0)
    poses = np.sin(np.arange(count)[:, None] * random.uniform(0.01, 0.1, 6))
    frames = poses @ random.normal(size=(6, 1024)) + random.normal(size=(count, 1024))
    benchmark.group = f"Selection, {count} raw frames"
    benchmark(select, frames.astype(np.float32))


def score_with_vfr(exemplars, frames):
    return evidence.gather(exemplars, frames, power=1)[1]


def distances(exemplars, frames):
    """In float32 and in place. Like the kernel, the peers skip eq. 19's denominator."""
    scores = exemplars.vectors @ (-2 * frames.T)
    scores += exemplars.norms[:, None]
    scores += np.einsum("ij,ij->i", frames, frames)
    return np.sqrt(np.maximum(scores, 1e-6, out=scores), out=scores)


def score_with_numpy(exemplars, frames):
    scores = distances(exemplars, frames)
    np.divide(exemplars.prominence[:, None], scores, out=scores)
    return np.log(np.add.reduceat(scores, exemplars.starts[:-1])).sum(axis=1, dtype=float)


def score_with_numpy_in_sevens(exemplars, frames):
    """Faster, but only for a gallery in which everyone has seven exemplars."""
    scores = distances(exemplars, frames)
    mixtures = exemplars.prominence.reshape(-1, 1, 7) @ np.reciprocal(scores, out=scores).reshape(
        -1, 7, len(frames)
    )
    return np.log(mixtures, out=mixtures)[:, 0].sum(axis=1, dtype=float)


@pytest.mark.parametrize("dimensions", [40, 128])
@pytest.mark.parametrize("people", [20, 2000])
@pytest.mark.parametrize(
    "score", [score_with_vfr, score_with_numpy, score_with_numpy_in_sevens], ids=["vfr", "numpy", "sevens"]
)
def test_edbn(benchmark, score, people, dimensions):
    random = np.random.default_rng(0)
    exemplars = evidence.Exemplars.of(random.normal(size=(people * 7, dimensions)), np.full(people, 7))
    frames = random.normal(size=(100, dimensions)).astype(np.float32)
    benchmark.group = f"EDBN, {people} people, {dimensions} dimensions"
    found, expected = benchmark(score, exemplars, frames), score_with_numpy(exemplars, frames)
    np.testing.assert_allclose(found - found[0], expected - expected[0], atol=1e-3)
