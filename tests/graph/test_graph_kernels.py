"""Each kernel against its twin, at each CPU level."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vfr import _ext
from vfr._reference import grow, lbp, mesh, mixture, peaks
from vfr.graph import ModelSet, build_graph

seeds = st.integers(0, 999)
shapes = st.tuples(st.integers(1, 6), st.integers(1, 70))


@given(seed=seeds, shape=shapes, shades=st.sampled_from([(7,), (0, 255), (3, 4, 5), range(256)]))
def test_lbp_labels(level, seed, shape, shades):
    rng = np.random.default_rng(seed)
    padded = rng.choice(np.array(shades, np.uint8), np.add(shape, 4))
    bins = rng.permutation(256).astype(np.uint8)
    fast, slow = np.zeros((2, *shape), np.uint8)
    _ext.load("lbp", level).label(padded, bins, fast)
    lbp.label(padded, bins, slow)
    np.testing.assert_array_equal(fast, slow)


@given(
    seed=seeds,
    shape=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    n=st.integers(0, 30),
    half=st.integers(0, 20),
)
def test_lbp_counts(level, seed, shape, n, half):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, rng.choice([1, 59]), shape, np.uint8)
    points = rng.integers(-10, 50, (n, 2), np.int32)
    fast, slow = np.full((2, n, 59), np.nan, np.float32)
    _ext.load("lbp", level).count(labels, points, 2 * half + 1, fast)
    lbp.count(labels, points, 2 * half + 1, slow)
    np.testing.assert_array_equal(fast, slow)


@given(seed=seeds, shape=shapes, spacing=st.integers(1, 8), wanted=st.integers(0, 40))
def test_peaks(level, seed, shape, spacing, wanted):
    ranked = np.random.default_rng(seed).permutation(shape[0] * shape[1])
    fast, slow = np.zeros((2, wanted, 2), np.int32)
    taken = _ext.load("peaks", level).spread(ranked, spacing, np.zeros(shape, np.uint8), fast)
    assert taken == peaks.spread(ranked, spacing, np.zeros(shape, np.uint8), slow)
    np.testing.assert_array_equal(fast, slow)


@given(
    seed=seeds, n=st.integers(1, 50), side=st.sampled_from([1, 4, 60, 256]), edge_length=st.integers(0, 40)
)
def test_mesh(level, seed, n, side, edge_length):
    rng = np.random.default_rng(seed)
    points, descriptors = (
        rng.integers(0, side, (n, 2), np.int32),
        rng.integers(0, 2, (n, 3)).astype(np.float32),
    )
    orders, joined = np.zeros((2, n), np.int32), np.zeros((2, n * n), np.uint8)
    _ext.load("mesh", level).connect(points, descriptors, edge_length, orders[0], joined[0])
    mesh.connect(points, descriptors, edge_length, orders[1], joined[1])
    np.testing.assert_array_equal(*orders)
    np.testing.assert_array_equal(*joined)


@given(
    seed=seeds,
    sizes=st.lists(st.integers(1, 140), min_size=2, max_size=4),
    side=st.sampled_from([1, 20, 72, 256]),
    length=st.sampled_from([1, 7, 20]),
    reach=st.sampled_from([0, 3, 6, 256]),
    edge_length=st.sampled_from([0, 10, 30]),
)
def test_grow(level, seed, sizes, side, length, reach, edge_length):
    rng = np.random.default_rng(seed)
    # Sixteenths make the arithmetic exact, and ties common.
    probe, *graphs = (
        build_graph(rng.integers(0, side, (n, 2)), rng.integers(-2, 4, (n, length)) / 16, edge_length)
        for n in sizes
    )
    models = ModelSet(graphs)
    arguments = probe.points, probe.descriptors, probe.joined, models.points, models.descriptors
    fast, slow = np.full((2, len(graphs)), np.nan, np.float32)
    _ext.load("grow", level).match(*arguments, models._joined, models._starts, reach, 1 / 512, fast)
    grow.match(*arguments, models._joined, models._starts, reach, 1 / 512, slow)
    np.testing.assert_allclose(fast, slow, atol=1e-6)


@given(
    seed=seeds,
    shape=st.tuples(st.integers(0, 4), st.integers(1, 30), st.integers(1, 600)),
    spread=st.sampled_from([0, 1, 1000]),
)
def test_mixture(level, seed, shape, spread):
    logs = np.random.default_rng(seed).normal(-5, spread, shape).astype(np.float32)
    fast, slow = np.full((2, shape[0]), np.nan, np.float32)
    _ext.load("mixture", level).mean_log_sum(logs, fast)
    mixture.mean_log_sum(logs, slow)
    np.testing.assert_allclose(fast, slow, rtol=1e-6, atol=1e-5)
