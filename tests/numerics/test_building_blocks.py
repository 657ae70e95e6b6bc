import numpy as np
import pytest
from scipy.linalg import svd
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.linear_model import Lasso, Ridge

import literal
from dasuite.numerics import graphs
from dasuite.numerics.adam import Adam
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.neighbours import DirectionSearch, k_nearest, nearest
from dasuite.numerics.ridge import WeightedRidge, ridge
from dasuite.numerics.sparse_coding import CodePenalty, improve_codes
from dasuite.numerics.spectra import principal_components, scatter_factor


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_neighbours_are_exact_across_blocks(rng):
    queries, references = rng.normal(size=(700, 5)), rng.normal(size=(600, 5))
    assert np.array_equal(nearest(queries, references), cdist(queries, references).argmin(axis=1))
    others = np.argsort(cdist(queries, queries), axis=1)[:, 1:4]
    assert np.array_equal(k_nearest(queries, None, 3), others)


def test_neighbours_too_close_for_single_precision_are_told_apart(rng):
    references = 1 + 1e-5 * rng.normal(size=(400, 30))
    queries = 1 + 1e-5 * rng.normal(size=(300, 30))
    assert np.array_equal(nearest(queries, references), cdist(queries, references).argmin(axis=1))


@pytest.mark.parametrize("spread", [1, 1e-3, 1e-5])
def test_directions_are_searched_exactly_however_close(rng, spread):
    queries, references = (1 + spread * rng.normal(size=(n, 40)) for n in (300, 200))
    projection = rng.normal(size=(40, 6))
    distances = cdist(literal.unit(queries @ projection), literal.unit(references @ projection))
    found = DirectionSearch(queries, references)(projection)
    np.testing.assert_allclose(
        distances[range(300), found] ** 2, distances.min(axis=1) ** 2, atol=1e-15, rtol=0
    )


def test_a_zero_row_is_at_distance_one_from_every_direction():
    references = np.array([[0.0, 0], [1, 0]])
    assert DirectionSearch(np.array([[1.0, 1], [1, 2]]), references)(np.eye(2)).tolist() == [1, 0]


def test_the_first_of_tied_neighbours_wins():
    assert nearest(np.array([[0.0, 0]]), np.array([[5.0, 5], [1, 0], [0, 1], [1, 0]])) == [1]


@pytest.mark.parametrize("mu", [0, 0.3, 1])
def test_the_thin_factor_is_the_mmd_matrix(rng, mu):
    labels, pseudo = np.arange(20) % 4, rng.integers(3, size=11)
    factor = joint_factor(labels, pseudo, 11, 4, mu)
    np.testing.assert_allclose(factor @ factor.T, literal.mmd(labels, pseudo, 11, mu), atol=1e-14)


@pytest.mark.parametrize(
    ("shape", "count"), [((30, 8), 5), ((8, 30), 5), ((500, 450), 5), ((500, 450), 60)]
)
def test_principal_axes_are_the_singular_vectors(rng, shape, count):
    rows = rng.normal(size=shape)
    _, singular, axes = svd(rows - rows.mean(axis=0), full_matrices=False)
    found = principal_components(count, rows[:3], rows[3:])
    np.testing.assert_allclose(found.scatter, singular[:count] ** 2)
    np.testing.assert_allclose(np.abs(axes[:count] @ found.axes), np.eye(count), atol=1e-8)


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_rank_deficient_rows(rng, shape):
    rows = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    assert len(principal_components(6, rows).scatter) == 3
    factor = scatter_factor(rows)
    np.testing.assert_allclose(factor @ factor.T, np.cov(rows.T) * (len(rows) - 1), atol=1e-9)


@pytest.mark.parametrize("shape", [(25, 4), (10, 30)])
def test_held_out_fits_equal_refitting_without_the_row(rng, shape):
    rows, targets = rng.normal(size=shape), rng.normal(size=(shape[0], 2))
    weights = rng.uniform(0.1, 3, shape[0])
    reference = Ridge(0.7, fit_intercept=False)
    np.testing.assert_allclose(ridge(rows, targets, 0.7), reference.fit(rows, targets).coef_.T)
    fit = WeightedRidge(rows, 0.7).fit(targets, weights)
    np.testing.assert_allclose(fit.coefficients, reference.fit(rows, targets, weights).coef_.T)
    for left_out in range(len(rows)):
        rest = np.arange(len(rows)) != left_out
        reference.fit(rows[rest], targets[rest], weights[rest])
        np.testing.assert_allclose(fit.held_out[left_out], reference.predict(rows)[left_out])


def test_graphs_and_their_laplacians(rng):
    rows = rng.normal(size=(25, 4)) + 1
    graph, weights = graphs.neighbour_graph(rows, 3), literal.graph(rows, 3)
    np.testing.assert_allclose(graph.toarray(), weights)
    degrees = weights.sum(axis=1)
    expected = {
        "plain": np.diag(degrees) - weights,
        "symmetric": np.eye(25) - weights / np.sqrt(np.outer(degrees, degrees)),
        "random-walk": np.eye(25) - weights / degrees[:, None],
    }
    for kind, matrix in expected.items():
        np.testing.assert_allclose(graphs.laplacian(graph, kind).toarray(), matrix, atol=1e-12)


def test_edge_weights_and_mutual_neighbours(rng):
    rows = literal.unit(rng.normal(size=(25, 4)))
    directed = graphs.links(rows, None, 3, "binary").toarray()
    mutual = graphs.neighbour_graph(rows, 3, "heat", "mutual", sigma=0.5).toarray()
    heat = np.exp(-cdist(rows, rows, "sqeuclidean") / (2 * 0.5**2))
    assert np.all(directed.sum(axis=1) == 3)
    np.testing.assert_allclose(mutual, directed * directed.T * heat)


def test_uncoupled_sparse_codes_are_the_lasso(rng):
    atoms, data = rng.normal(size=(6, 9)), rng.normal(size=(4, 9))
    penalty = CodePenalty(csr_array((4, 4)), np.zeros(4), beta=1.5)
    lasso = Lasso(1.5 / (2 * 9), fit_intercept=False, tol=1e-12).fit(atoms.T, data.T)
    codes = improve_codes(np.zeros((4, 6)), atoms, data, penalty, 2000)
    np.testing.assert_allclose(codes, lasso.coef_, atol=1e-6)


def test_every_fold_trains_on_every_class(rng):
    labels = rng.permutation([0] * 9 + [1] * 2 + [2])
    folds = stratified_folds(labels, 3, rng)
    assert all(set(labels[seen]) == {0, 1, 2} and not {*seen} & {*held} for seen, held in folds)
    assert sorted(np.concatenate([held for _, held in folds])) == list(np.flatnonzero(labels != 2))


def test_adam_starts_with_a_full_step_and_converges():
    optimiser, weights = Adam(0.1), [np.array([[3.0, -2.0]])]
    weights = optimiser.step(weights, [2 * weights[0]])
    np.testing.assert_allclose(weights[0], [[2.9, -1.9]])
    for _ in range(300):
        weights = optimiser.step(weights, [2 * weights[0]])
    assert np.abs(weights[0]).max() < 1e-4
