import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist
from sklearn import decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from vfr.exemplar import EDBN, LDA, LPP, MFA, NDMP, NPE, PCA, PROJECTIONS, KernelNDMP

RANDOM = np.random.default_rng(0)
PEOPLE = RANDOM.permutation(np.repeat(np.arange(5), [12, 9, 3, 10, 6]))
ROWS = RANDOM.normal(size=(5, 8))[PEOPLE] + RANDOM.normal(size=(40, 8))
CENTRED = ROWS - ROWS.mean(axis=0)


@pytest.mark.parametrize("count", [6, 40])
def test_pca_agrees_with_scikit_learn(count):
    expected = decomposition.PCA(4).fit(ROWS[:count]).transform(ROWS)
    np.testing.assert_allclose(PCA(4).fit(ROWS[:count]).transform(ROWS), expected, atol=1e-9)


def test_lda_agrees_with_scikit_learn():
    ours = LDA(ridge=0, normalize=False).fit_transform(ROWS, PEOPLE)
    ratios = np.abs(ours / LinearDiscriminantAnalysis().fit_transform(ROWS, PEOPLE))
    np.testing.assert_allclose(ratios, ratios[0, 0], rtol=1e-6)


def adjacency(same, count):
    allowed = ((PEOPLE[:, None] == PEOPLE) == same) & ~np.eye(40, dtype=bool)
    return allowed & (np.where(allowed, cdist(ROWS, ROWS), np.inf).argsort().argsort() < count)


def reconstruction(linked):
    error = np.eye(40)
    for row, near in enumerate(linked):
        gram = (ROWS[near] - ROWS[row]) @ (ROWS[near] - ROWS[row]).T
        weights = np.linalg.inv(gram + 1e-3 * gram.trace() * np.eye(len(gram))).sum(axis=1)
        error[row, near] -= weights / weights.sum()
    return error.T @ error


def laplacian(weights):
    return np.diag((weights + weights.T).sum(axis=1)) - weights - weights.T


OWN, OTHERS, SQUARES = adjacency(True, 6), adjacency(False, 10), cdist(ROWS, ROWS) ** 2
HEAT = OWN * np.exp(-SQUARES / SQUARES[OWN].mean())


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        (NDMP, reconstruction(OWN), reconstruction(OTHERS) + np.eye(40)),
        (NPE, reconstruction(OWN), np.eye(40)),
        (MFA, laplacian(1.0 * OWN), laplacian(1.0 * OTHERS)),
        (LPP, laplacian(HEAT), np.diag(1 + (HEAT + HEAT.T).sum(axis=1))),
    ],
)
def test_axes_solve_the_published_eigenproblem(kind, left, right):
    _, expected = eigh(CENTRED.T @ left @ CENTRED, CENTRED.T @ right @ CENTRED)
    for axis, vector in zip(kind(ridge=0).fit(ROWS, PEOPLE).components_, expected.T, strict=True):
        assert subspace_angles(axis[:, None], vector[:, None])[0] < 1e-6


@pytest.mark.parametrize("name", PROJECTIONS)
@pytest.mark.parametrize(
    ("rows", "people"),
    [(ROWS[:1], [0]), (ROWS, [0] * 40), (ROWS[[0] * 6], [0, 0, 0, 1, 1, 1]), (ROWS, np.arange(40))],
    ids=["one exemplar", "one person", "copies", "one each"],
)
def test_degenerate_galleries_give_finite_vectors(name, rows, people):
    projected = PROJECTIONS[name]().fit(rows, people).transform(ROWS)
    assert projected.shape[1] >= 1
    assert np.isfinite(projected).all()


@pytest.mark.parametrize(
    ("kernel", "gram"), [("linear", ROWS @ ROWS.T), ("rbf", np.exp(-0.5 * SQUARES / SQUARES.mean()))]
)
def test_kernel_ndmp_is_ndmp_in_the_feature_space(kernel, gram):
    values, vectors = np.linalg.eigh(gram)
    plain = NDMP().fit_transform(vectors * np.sqrt(values.clip(0)), PEOPLE)
    lifted = KernelNDMP(kernel=kernel).fit(ROWS, PEOPLE).transform(ROWS)
    np.testing.assert_allclose(lifted @ lifted.T, plain @ plain.T, atol=1e-5)


def test_grid_search_over_a_pipeline_finds_that_ndmp_sees_past_lighting():
    random, people = np.random.default_rng(0), np.arange(90) % 6
    rows = random.normal(size=(6, 30))[people] + random.normal(0, 0.3, (90, 30))
    rows[:, :10] += random.normal(0, 20, (90, 10))
    search = GridSearchCV(make_pipeline(PCA(), EDBN()), {"pca": [PCA(), NDMP(ridge=0.01)]}, cv=3)
    pca, ndmp = search.fit(rows, people).cv_results_["mean_test_score"]
    assert pca < 0.5 < 0.9 < ndmp
