import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dasuite.numerics import neighbours
from dasuite.numerics.neighbours import nearest


def k_nearest(queries, references, count):
    found, squares = neighbours.k_nearest(queries, references, count)
    ends = (queries if references is None else references)[found]
    np.testing.assert_allclose(squares, np.sum((queries[:, None] - ends) ** 2, axis=2))
    return found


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


def test_the_first_of_tied_neighbours_wins():
    assert nearest(np.array([[0.0, 0]]), np.array([[5.0, 5], [1, 0], [0, 1], [1, 0]])) == [1]


AWKWARD = {
    "offset": lambda X: X + 1e9,
    "far clusters": lambda X: X + 1e9 * (np.arange(len(X)) % 2)[:, None],
    "ties": lambda X: np.round(X),
    "duplicates": lambda X: X[np.arange(len(X)) % 7],
    "all alike": lambda X: 0 * X,
    "tiny": lambda X: X * 1e-100,
    "outlier": lambda X: X * np.where(np.arange(len(X)) == 1, 1e60, 1)[:, None],
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_rows_have_exact_neighbours_and_the_earlier_wins_a_tie(kind):
    rows = AWKWARD[kind](np.random.default_rng(0).normal(size=(400, 3)))
    distances = cdist(rows, rows, "sqeuclidean")
    assert np.array_equal(nearest(rows[300:], rows[:300]), distances[300:, :300].argmin(axis=1))
    np.fill_diagonal(distances, np.inf)
    found, expected = k_nearest(rows, None, 4), np.argsort(distances, kind="stable")[:, :4]
    assert np.array_equal(found, expected)
    assert all(len({row, *others}) == 5 for row, others in enumerate(found))


def test_a_few_near_ties_are_settled_among_many_clear_neighbours(rng):
    references = rng.normal(size=(600, 8))
    references[300:] = references[:300] + 1e-8 * rng.normal(size=(300, 8))
    queries = rng.normal(size=(100, 8))
    assert np.array_equal(
        k_nearest(queries, references, 3), np.argsort(cdist(queries, references))[:, :3]
    )


def test_there_are_no_more_neighbours_than_references():
    rows = np.array([[0.0], [3], [1]])
    assert k_nearest(rows, None, 5).tolist() == [[2, 1], [2, 0], [0, 1]]
    assert k_nearest(rows[:1], None, 5).shape == (1, 0)
    assert nearest(rows[:0], rows).shape == (0,)
