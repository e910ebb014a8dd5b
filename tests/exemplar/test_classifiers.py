import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist

from vfr.exemplar import (
    CLASSIFIERS,
    EDBN,
    CanonicalCorrelation,
    MajorityVote,
    NaiveBayes,
    ProbabilisticVote,
    subspaces,
)

RANDOM = np.random.default_rng(0)
EXEMPLARS, FRAMES = RANDOM.normal(size=(12, 20)), RANDOM.normal(size=(6, 20))
NAMES = np.repeat(["a", "b", "c"], 4)
each_classifier = pytest.mark.parametrize("make", CLASSIFIERS.values(), ids=CLASSIFIERS)


def normalised(scores):
    return scores / scores.sum(axis=-1, keepdims=True)


LIKELIHOOD = normalised(1 / cdist(FRAMES, EXEMPLARS)).reshape(6, 3, 4)  # eq. 19
GAPS = np.array([np.sort(cdist(own, own))[:, 1] for own in EXEMPLARS.reshape(3, 4, -1)])  # eq. 20
PRIOR = normalised(1 / GAPS)  # eq. 22


@pytest.mark.parametrize(
    ("classifier", "scores"),
    [
        (EDBN(power=1, prominence="inverse", rule="printed"), (LIKELIHOOD * PRIOR).cumprod(0).sum(2)),
        (EDBN(power=1, prominence="inverse", rule="sequence"), (LIKELIHOOD.cumprod(0) * PRIOR).sum(2)),
        (EDBN(power=1, prominence="inverse"), (LIKELIHOOD * PRIOR).sum(2).cumprod(0)),
        (EDBN(power=4, prominence="distance"), (LIKELIHOOD**4 * normalised(GAPS)).sum(2).cumprod(0)),
        (NaiveBayes(power=1), LIKELIHOOD.max(2).cumprod(0)),
        (ProbabilisticVote(power=1), LIKELIHOOD.sum(2).cumsum(0)),
        (MajorityVote(), np.eye(3)[LIKELIHOOD.max(2).argmax(1)].cumsum(0)),
    ],
)
def test_posteriors_follow_the_equations(classifier, scores):
    order = np.random.default_rng(0).permutation(12)
    posteriors = classifier.fit(EXEMPLARS[order], NAMES[order]).posteriors(FRAMES)
    np.testing.assert_allclose(posteriors, normalised(scores), atol=1e-5)


@each_classifier
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-20, 0), (1e25, 0), (1, 1e6)])
def test_later_frames_overturn_wrong_ones_at_any_scale(make, scale, offset):
    exemplars = EXEMPLARS * scale + offset
    fitted, sequence = make().fit(exemplars, NAMES), exemplars[[0] * 3 + [11] * 3000]
    posteriors = fitted.posteriors(sequence)
    assert list(posteriors[[0, -1]].argmax(axis=1)) == [0, 2]
    assert fitted.rank(sequence)[0] == "c"


def test_near_copies_do_not_take_the_whole_prior():
    exemplars = np.vstack([EXEMPLARS[:6], EXEMPLARS[5] + 1e-4, EXEMPLARS[7]])
    shares = EDBN(prominence="inverse").fit(exemplars, ["a"] * 7 + ["b"]).exemplars_.prominence
    assert 2 / 7 < shares[5:7].sum() < 0.75
    assert shares[7] == 1


def test_subspace_distance_is_that_of_the_principal_angles():
    first, second = EXEMPLARS[:4], FRAMES[:2]
    found = subspaces.square_sines(subspaces.bases(first[None], 4), subspaces.bases(second[None], 4))
    assert found[0, 0] == pytest.approx(np.mean(np.sin(subspace_angles(first.T, second.T)) ** 2))


def test_subspaces_tell_apart_people_whose_exemplars_coincide():
    axes = np.eye(5)
    exemplars = np.array([axes[0], axes[0], -axes[0]])
    fitted = CanonicalCorrelation().fit(exemplars, ["a", "b", "c"], (exemplars + axes[1:4])[:, None])
    for name, motion in zip("ab", axes[1:3], strict=True):
        assert fitted.rank(axes[0] + np.linspace(-1, 1, 8)[:, None] * motion)[0] == name
