import numpy as np
import pytest

from vfr.exemplar import ExemplarMethod, pixel_method
from vfr.features.pixels import PixelFeatures

METHODS = [pixel_method(), ExemplarMethod("plain", PixelFeatures(), projection=None)]
each_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)


def looks_of(method, person, count, seed=0):
    face = np.random.default_rng(person).integers(40, 216, (14, 14, 3)).repeat(8, 0).repeat(8, 1)
    noise = np.random.default_rng([person, seed]).integers(-40, 40, (count, 112, 112, 3))
    return method.describe((face + noise).astype(np.uint8))


@each_method
@pytest.mark.parametrize("sizes", [[1], [5], [1, 1], [1, 1, 1, 1], [7, 1, 3, 7]])
def test_ranks_the_right_person_first(method, sizes):
    vectors = np.concatenate([looks_of(method, person, size) for person, size in enumerate(sizes)])
    people = np.repeat(np.arange(len(sizes)), sizes)
    ranker = method.ranker(vectors, people, method.fit(vectors, people))
    for among in (np.arange(len(sizes)), np.arange(len(sizes))[1::2]):
        for place, person in enumerate(among):
            scores = ranker.rank(looks_of(method, person, 3, seed=1), np.ones(3, np.float32), among)
            assert scores.argmax() == place
            assert np.exp(scores).sum() == pytest.approx(1)


@each_method
def test_selects_one_exemplar_from_each_scene(method):
    vectors = np.concatenate([looks_of(method, scene, 20) for scene in range(7)])
    assert list(method.select(vectors, np.arange(140) / 25) // 20) == list(range(7))
    assert list(method.select(vectors[:3], np.arange(3.0))) == [0, 1, 2]
    assert len(method.select(vectors[[0] * 30], np.zeros(30))) == 7
