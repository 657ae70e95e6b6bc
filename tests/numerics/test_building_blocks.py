import numpy as np
import pytest
from scipy.linalg import svd
from scipy.spatial.distance import cdist

import literal
from dasuite.numerics import graphs
from dasuite.numerics.folds import stratified_folds
from dasuite.numerics.mmd import joint_factor, times_factor
from dasuite.numerics.spectra import principal_components, scatter_factor


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.mark.parametrize("mu", [0, 0.3, 1])
def test_the_thin_factor_is_the_mmd_matrix(rng, mu):
    labels, pseudo = np.arange(20) % 4, rng.integers(3, size=11)
    factor = joint_factor(labels, pseudo, 11, 4, mu)
    np.testing.assert_allclose(factor @ factor.T, literal.mmd(labels, pseudo, 11, mu), atol=1e-14)
    x, groups = rng.normal(size=(31, 3)), np.r_[labels, 4 + pseudo]
    np.testing.assert_allclose(times_factor(x, factor, groups), x.T @ factor, atol=1e-14)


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


def test_every_fold_trains_on_every_class(rng):
    labels = rng.permutation([0] * 9 + [1] * 2 + [2])
    folds = stratified_folds(labels, 3, rng)
    assert all(set(labels[seen]) == {0, 1, 2} and not {*seen} & {*held} for seen, held in folds)
    assert sorted(np.concatenate([held for _, held in folds])) == list(np.flatnonzero(labels != 2))


@pytest.mark.parametrize("count", [2, 3, 5])
def test_folds_are_even_whatever_the_classes_are_called(rng, count):
    labels = rng.permutation(np.repeat(np.arange(12), [4] * 10 + [1, 7]))
    folds = stratified_folds(labels, count, np.random.default_rng(0))
    counts = np.array([np.bincount(labels[held], minlength=12) for _, held in folds])
    assert len(folds) == count
    assert np.ptp(counts.sum(axis=1)) <= 1
    assert np.ptp(counts, axis=0).max() <= 1
    renamed = stratified_folds(rng.permutation(12)[labels], count, np.random.default_rng(0))
    assert all(np.array_equal(a[1], b[1]) for a, b in zip(folds, renamed, strict=True))
