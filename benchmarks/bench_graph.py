"""The graph method's kernels and its whole `predict`, each beside other libraries doing the same job."""

from itertools import cycle

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order
from scipy.spatial.distance import cdist
from skimage.feature import local_binary_pattern
from sklearn.mixture import GaussianMixture

from graph_accuracy import LBPH, orl_splits
from support import SHARED
from vfr import graph
from vfr.graph import GraphRecognizer


@pytest.fixture(scope="module")
def orl():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the test data in ../shared/data")
    return next(orl_splits(SHARED / "data"))


@pytest.fixture(scope="module")
def fitted(orl):
    return GraphRecognizer().fit(*orl[:2])


@pytest.fixture(scope="module")
def probe(orl, fitted):
    return fitted.graph(orl[2][0, 0])


def histograms_with_scikit_image(face, points, window):
    labels = local_binary_pattern(face, 8, 2, "nri_uniform").astype(np.uint8)
    windows = sliding_window_view(np.pad(labels, window // 2, constant_values=59), (window, window))
    bins = windows[points[:, 1], points[:, 0]] + 60 * np.arange(len(points))[:, None, None]
    return np.bincount(bins.ravel(), minlength=60 * len(points)).reshape(-1, 60)[:, :59]


@pytest.mark.parametrize("window", [5, 11])
@pytest.mark.parametrize(
    "describe", [graph.lbp_histograms, histograms_with_scikit_image], ids=["vfr", "scikit-image"]
)
def test_descriptors(benchmark, orl, probe, describe, window):
    benchmark.group = f"LBP histograms, {window}x{window}"
    benchmark(describe, cv2.resize(orl[2][0, 0], (60, 72)), probe.points, window)


def graph_with_scipy(points, descriptors):
    joined = cdist(points, points, "sqeuclidean") <= 900
    order = breadth_first_order(csr_array(joined), 0, return_predecessors=False)
    return points[order], descriptors[order], joined


@pytest.mark.parametrize("n", [150, 1500])
@pytest.mark.parametrize("build", [graph.build_graph, graph_with_scipy], ids=["vfr", "scipy"])
def test_graph(benchmark, build, n):
    rng = np.random.default_rng(0)
    benchmark.group = f"Graph, {n} points"
    benchmark(build, rng.integers(0, (60, 72), (n, 2), np.int32), rng.random((n, 20), np.float32))


def match_with_numpy(models, probe):
    """Less than the kernel does: each vertex's best cosine within reach, with no growth along edges."""
    (x, y), (other_x, other_y) = probe.points.T.astype(np.int8), models.points.T.astype(np.int8, order="C")
    near = (np.abs(x[:, None] - other_x) <= 6) & (np.abs(y[:, None] - other_y) <= 6)
    cosines = probe.descriptors @ models.descriptors.T
    cosines *= near
    return np.maximum.reduceat(cosines, models._starts[:-1, 0], axis=1).mean(axis=0)


@pytest.mark.parametrize("people", [1, 39])
@pytest.mark.parametrize("match", [graph.ModelSet.match, match_with_numpy], ids=["vfr", "numpy"])
def test_matching(benchmark, fitted, probe, match, people):
    benchmark.group = f"Matching, {people} model sets"
    benchmark(match, graph.ModelSet([each for own in fitted.model_sets_[:people] for each in own]), probe)


@pytest.mark.parametrize("people", [39, 315])
@pytest.mark.parametrize("library", ["vfr", "scikit-learn"])
def test_mixtures(benchmark, fitted, probe, library, people):
    mixtures = graph.Mixtures(fitted.mixtures_.sums[np.arange(people) % len(fitted.classes_)])
    features = graph.vertex_features(probe.points, probe.descriptors)
    benchmark.group = f"GMM scoring, {people} people"
    if library == "vfr":
        benchmark(graph.log_likelihoods, mixtures.coefficients(), features)
        return
    peers = [GaussianMixture(10, covariance_type="diag") for _ in range(people)]
    for peer, *own in zip(peers, mixtures.weights, mixtures.means, mixtures.variances**-0.5, strict=True):
        peer.weights_, peer.means_, peer.precisions_cholesky_ = own
    benchmark(lambda: [peer.score(features) for peer in peers])


@pytest.mark.parametrize("people", [39, 312])
@pytest.mark.parametrize("kind", [GraphRecognizer, LBPH], ids=["vfr", "lbph"])
def test_predict(benchmark, orl, kind, people):
    """Past ORL's 39, the people are copies. Each call gets another face, so that no cache flatters it."""
    model = kind().fit(np.tile(orl[0], (people // 39, 1, 1, 1)), np.arange(people).repeat(5))
    probes = cycle(orl[2][::7])
    benchmark.group = f"Predict one face, {people} people with five photos each"
    benchmark(lambda: model.predict([next(probes)]))
