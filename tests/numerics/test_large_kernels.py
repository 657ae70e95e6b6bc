"""The pieces that build, multiply and precondition a large kernel, and share out its blocks."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from dasuite.numerics import kernels, rows
from dasuite.numerics.parallel import BLAS_LOCK, in_parallel, spare_cores, without_scipys_threads
from dasuite.numerics.preconditioner import preconditioner


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_CELLS", 1)
    monkeypatch.setattr(rows, "MAX_BLOCK_CELLS", 3000)


def gaussian(left, right, gamma):
    return np.exp(-gamma * cdist(left, right, "sqeuclidean"))


def test_a_kernel_and_its_products_are_right_across_blocks(rng, small_blocks):
    x, v = rng.normal(size=(205, 4)), rng.normal(size=(205, 3))
    expected = gaussian(x, x, 0.3)
    np.testing.assert_allclose(kernels.rbf(x, x, 0.3), expected)
    np.testing.assert_allclose(kernels.kernel_times("rbf", x[:150], x, 0.3, v), expected[:150] @ v)


@pytest.mark.parametrize("dimensions", [3, 20])
def test_the_preconditioner_narrows_the_spectrum(rng, dimensions):
    x = rows.unit_rows(rng.normal(size=(900, dimensions)))[np.arange(900) % 800]
    kernel = gaussian(x, x, 0.5)
    system = kernel + 0.1 * np.eye(900)
    assert np.linalg.cond(system) > 1000
    assert np.linalg.cond(preconditioner(kernel, csr_array(eye_array(900)), 0.1)(system)) < 40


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
    with threadpool_limits(1), spare_cores(2):
        assert sorted(in_parallel(lambda _: both.wait(), range(2))) == [0, 1]


def test_only_the_thread_that_holds_the_lock_changes_blass_threads():
    """Otherwise one of two overlapping calls would restore the other's temporary count."""
    with threadpool_limits(2), ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(BLAS_LOCK.acquire).result()
        try:
            with without_scipys_threads():
                seen = [*in_parallel(lambda _: blas_threads(), range(4)), blas_threads()]
        finally:
            other_thread.submit(BLAS_LOCK.release).result()
    assert seen == [{2}] * 5
