import pickle

import cv2
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from exemplar_accuracy import orl_errors
from vfr.errors import UsageError
from vfr.exemplar import CLASSIFIERS, NDMP, PROJECTIONS, SELECTORS, ExemplarRecognizer


def video(person, seed, frames=15):
    face = np.random.default_rng(person).integers(60, 196, (8, 8)).repeat(5, 0).repeat(5, 1)
    return (face + np.random.default_rng([person, seed]).integers(-60, 60, (frames, 40, 40))).astype(np.uint8)


NAMES = ["a", "b", "c"]
TRAIN, TEST = ([video(person, seed, 15 + person) for person in range(3)] for seed in (1, 2))
PARTS = [
    {role: name}
    for role, names in [
        ("features", ["gradients"]),
        ("selector", SELECTORS),
        ("projection", [*PROJECTIONS, None]),
        ("classifier", CLASSIFIERS),
    ]
    for name in names
]
each_part = pytest.mark.parametrize("part", PARTS, ids=str)


@each_part
def test_every_part_recognises(part):
    fitted = pickle.loads(pickle.dumps(ExemplarRecognizer(**part).fit(TRAIN, NAMES)))
    assert list(fitted.predict(TEST)) == NAMES
    np.testing.assert_allclose(fitted.posteriors(TEST[0])[-1], fitted.predict_proba(TEST)[0])


@each_part
@pytest.mark.parametrize("frames", [[0], [0] * 12], ids=["one frame", "identical frames"])
@pytest.mark.parametrize("people", [1, 2, 3])
def test_the_least_that_can_be_enrolled(part, frames, people):
    fitted = ExemplarRecognizer(**part).fit([each[frames] for each in TRAIN[:people]], NAMES[:people])
    assert list(fitted.predict([each[:1] for each in TEST[:people]])) == NAMES[:people]


@pytest.mark.parametrize("classifier", ["edbn", "canonical-correlation"])
def test_enrolling_later_equals_enrolling_at_once(classifier):
    later = (
        ExemplarRecognizer(classifier=classifier).fit(TRAIN[1:], ["b", "c"]).partial_fit(TRAIN[:1], ["aa"])
    )
    at_once = ExemplarRecognizer(classifier=classifier).fit(TRAIN, ["aa", "b", "c"])
    assert list(later.classes_) == ["aa", "b", "c"]
    np.testing.assert_allclose(later.predict_log_proba(TEST), at_once.predict_log_proba(TEST), rtol=1e-3)


def test_a_failed_enrolment_changes_nothing():
    fitted = ExemplarRecognizer().fit(TRAIN, NAMES)
    with pytest.raises(UsageError, match=r"sequence 1.*NaN"):
        fitted.partial_fit([video(3, 1), video(4, 1) * np.nan], ["d", "e"])
    assert list(fitted.classes_) == list(fitted.predict(TEST)) == NAMES


def test_several_videos_share_one_set_of_exemplars():
    videos = [np.random.default_rng(seed).normal(seed * 5, 1, (20, 6)) for seed in range(3)]
    fitted = ExemplarRecognizer("precomputed").fit(videos, ["a", "b", "a"])
    assert set(fitted.exemplar_sources_[fitted.exemplar_names_ == "a", 0]) == {0, 2}
    np.testing.assert_allclose(
        fitted.exemplars_, [videos[v][f] for v, f in fitted.exemplar_sources_], rtol=1e-6
    )
    assert len(fitted.exemplars_) == 14
    with pytest.raises(UsageError, match="5 dimensions"):
        fitted.predict([videos[0][:, :5]])


def test_grid_search_reaches_into_the_parts():
    grid = {"projection__ridge": [0.1, 1], "selector": ["random", "hac"]}
    search = GridSearchCV(ExemplarRecognizer(projection=NDMP()), grid, cv=2).fit(TRAIN + TEST, NAMES * 2)
    assert search.best_score_ == 1
    assert search.best_estimator_.projection_.ridge == search.best_params_["projection__ridge"]


def test_misuse_is_explained():
    with pytest.raises(NotFittedError):
        ExemplarRecognizer().predict(TEST)
    with pytest.raises(UsageError, match="projection must be one of ndmp"):
        ExemplarRecognizer(projection="ica").fit(TRAIN, NAMES)
    with pytest.raises(UsageError, match="3 names"):
        ExemplarRecognizer().fit(TRAIN, NAMES[:2])


def test_beats_eigenfaces_and_fisherfaces_on_orl(data):
    errors = orl_errors(data / "orl")
    assert errors["vfr"] < min(errors["Eigenfaces"], errors["Fisherfaces"])


def test_neural_features_take_grey_crops_of_any_size(data, networks):
    photos = np.array(
        [
            [cv2.imread(str(path), 0) for path in sorted((data / "orl" / name).iterdir())[:3]]
            for name in ("s1", "s2", "s3")
        ]
    )
    fitted = ExemplarRecognizer("neural").fit(photos[:, :2], NAMES)
    assert fitted.projection_ is None
    assert list(fitted.predict(photos[:, 2:])) == NAMES
