"""The pieces that hold, multiply and precondition a large kernel, and share out its blocks."""

import threading

import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array, random_array
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from dasuite.numerics import kernels, rows, symmetric_kernel
from dasuite.numerics.low_rank_kernel import Preconditioner, low_rank_kernel, taylor_terms
from dasuite.numerics.neighbours import k_nearest, squared_distances_to
from dasuite.numerics.parallel import in_parallel, spare_cores, without_blas_threads
from dasuite.numerics.quadratic_forms import ChangingForm
from dasuite.numerics.symmetric_kernel import SymmetricKernel


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_CELLS", 1)
    monkeypatch.setattr(rows, "MAX_BLOCK_CELLS", 3000)
    monkeypatch.setattr(symmetric_kernel, "TILE_COLUMNS", 32)
    monkeypatch.setattr(kernels, "TILE_ROWS", 32)


def gaussian(left, right, gamma):
    return np.exp(-gamma * cdist(left, right, "sqeuclidean"))


def test_half_a_kernel_gives_its_products_and_its_rows(rng, small_blocks):
    x, v = rng.normal(size=(205, 4)), rng.normal(size=(205, 3))
    kernel, expected = SymmetricKernel.of(x, 0.3), gaussian(x, x, 0.3)
    assert len(kernel.strips) > symmetric_kernel.BATCHES
    np.testing.assert_allclose(kernel @ v, expected @ v, atol=1e-12)
    np.testing.assert_allclose(kernel.in_single_precision() @ v, expected @ v, atol=1e-4)
    np.testing.assert_allclose(kernels.rbf_times(x[:150], x, 0.3, v), expected[:150] @ v)
    for block in slice(0, 1), slice(9, 100), slice(190, 205):
        np.testing.assert_allclose(kernel.whole_rows(block), expected[block])


@pytest.mark.parametrize(
    ("offset", "spread"), [(0, 1), (1, 1e-7), (0, 100)], ids=["plain", "all near 1", "all near 0"]
)
def test_a_kernel_as_the_screen_changes_no_neighbour(rng, small_blocks, offset, spread):
    x = offset + spread * rng.normal(size=(200, 3))
    found = k_nearest(x, None, 5, SymmetricKernel.of(x, 0.5).screen)
    distances = cdist(x, x, "sqeuclidean")
    assert np.array_equal(found, np.argsort(distances)[:, 1:6])
    np.testing.assert_allclose(squared_distances_to(x, x, found), np.sort(distances)[:, 1:6])


@pytest.mark.parametrize(("most", "degree"), [(4, 0), (5, 1), (14, 1), (15, 2)])
def test_taylor_terms_give_the_series_as_far_as_they_fit(rng, most, degree):
    data = 7 + rng.normal(size=(30, 4))
    terms, x = taylor_terms(data, 0.2, most), data - data.mean(axis=0)
    t, decay = 0.4 * x @ x.T, np.exp(-0.2 * np.sum(x**2, axis=1))
    series = sum([np.ones_like(t), t, t**2 / 2][: degree + 1])
    assert terms.shape[1] <= most
    np.testing.assert_allclose(terms @ terms.T, np.outer(decay, decay) * series, atol=1e-6)


@pytest.mark.parametrize(("dimensions", "columns"), [(100, 101), (3, 150)])
def test_either_kind_of_preconditioner_narrows_the_spectrum(rng, dimensions, columns):
    x = rows.unit_rows(rng.normal(size=(900, dimensions)) @ rng.normal(size=(dimensions, 100)))
    assert low_rank_kernel(x, 0.5).N.shape[1] == columns
    weights = csr_array(eye_array(900))
    system = gaussian(x, x, 0.5) + 0.1 * np.eye(900)
    assert np.linalg.cond(system) > 1000
    assert np.linalg.cond(Preconditioner(x, 0.5, weights, 0.1)(system)) < 5


@pytest.mark.parametrize("change", [0.02, 1])
def test_a_changing_form_stays_accurate(rng, change):
    x, matrix = rng.normal(size=(300, 20)), csr_array(eye_array(300))
    form = ChangingForm(x)
    for _ in range(10):
        step = random_array((300, 300), density=0.01, rng=rng)
        matrix = csr_array(matrix + change * (step + step.T))
        expected = x.T @ matrix.toarray() @ x
        assert np.linalg.norm(form(matrix) - expected) < 1e-8 * np.linalg.norm(expected)


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_work_is_shared_among_as_many_threads_as_blas_has():
    both = threading.Barrier(2, timeout=10)
    with threadpool_limits(2):
        found = in_parallel(lambda item: (item, both.wait(), blas_threads()), range(4))
        assert blas_threads() == {2}
    assert [(item, threads) for item, _, threads in found] == [(item, {1}) for item in range(4)]
    with threadpool_limits(1):
        assert set(in_parallel(lambda _: threading.get_ident(), range(8))) == {
            threading.get_ident()
        }


def test_spare_cores_are_used_while_blas_has_one_thread():
    both = threading.Barrier(2, timeout=10)
    with threadpool_limits(2), without_blas_threads():
        assert blas_threads() == {1}
        assert sorted(in_parallel(lambda _: both.wait(), range(2))) == [0, 1]
    with threadpool_limits(1), spare_cores(2):
        assert sorted(in_parallel(lambda _: both.wait(), range(2))) == [0, 1]
