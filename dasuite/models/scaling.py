"""The fitted maps of preprocessing. Those that keep a zero a zero also take sparse rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from dasuite.arrays import AnyArray, Indices, Matrix, Vector, is_sparse
from dasuite.errors import InputError
from dasuite.fitted import Map
from dasuite.numerics.rows import blocks, squared_lengths

CACHED_CELLS = 1 << 15  # three arrays of this many floats stay in the processor's cache


class Proportions(Map):
    """x / sum(x). An all-zero row stays as it is."""

    def __call__(self, rows: Matrix) -> Matrix:
        _require_histograms(rows, "sum")
        return _divide_rows(rows, rows.sum(axis=1))


class SquareRoots(Map):
    def __call__(self, rows: Matrix) -> Matrix:
        _require_histograms(rows, "sqrt")
        return _with_values(rows, np.sqrt) if is_sparse(rows) else np.sqrt(rows)


class DampedLengths(Map):
    """x (typical / |x|)^power. A power below 1 brings lengths together, and can be undone."""

    typical: float = 1.0
    power: float = 1.0

    def __call__(self, rows: Matrix) -> Matrix:
        return _divide_rows(rows, (row_lengths(rows) / self.typical) ** self.power)


class Asinh(Map):
    """asinh(x / size) in each column: linear up to about `sizes`, and logarithmic beyond."""

    sizes: Vector

    def __call__(self, rows: Any) -> Matrix:
        if is_sparse(rows):
            return _with_values(rows, lambda values: np.arcsinh(values / self.sizes[rows.indices]))
        mapped, step = np.empty(rows.shape), max(1, CACHED_CELLS // rows.shape[1])
        for start in range(0, len(rows), step):
            # As log(|t| + sqrt(t^2 + 1)), which takes a third of the time of `np.arcsinh`.
            t = np.divide(rows[start : start + step], self.sizes, out=mapped[start : start + step])
            work = t * t
            work += 1
            np.sqrt(work, out=work)
            work += np.abs(t)
            np.copysign(np.log(work, out=work), t, out=t)
        return mapped


class DividedColumns(Map):
    """x / spread in each column."""

    spread: Vector

    def __call__(self, rows: Any) -> Matrix:
        if is_sparse(rows):
            return _with_values(rows, lambda values: values / self.spread[rows.indices])
        divided: Matrix = rows / self.spread
        return divided


class Standardised(Map):
    """(x - mean) / spread in each column."""

    mean: Vector
    spread: Vector | None = None

    def __call__(self, rows: Matrix) -> Matrix:
        centred = rows - self.mean
        if self.spread is not None:
            centred /= self.spread
        return centred


class KeptColumns(Map):
    """The columns at `places`, of sparse or dense rows, as a sparse or a dense matrix."""

    places: Indices
    sparse: bool

    def __call__(self, rows: Matrix) -> Matrix:
        kept: Any = csr_array(rows)[:, self.places]
        return kept if self.sparse else kept.toarray()  # type: ignore[no-any-return]


class SpanCoordinates(Map):
    """L^-1 B x: the coordinates of x in an orthonormal basis of the span of B's rows.

    B (r x width, sparse) is `basis`, and L (r x r, lower triangular) is `factor`, with LL' = BB'.
    Lengths and inner products within the span are kept.
    """

    basis: csr_array
    factor: Matrix

    def __call__(self, rows: Matrix) -> Matrix:
        products = inner_products(rows, self.basis)
        return solve_triangular(
            self.factor, products.T, lower=True, overwrite_b=True, check_finite=False
        ).T


def inner_products(rows: Any, others: csr_array) -> Matrix:
    """Dense `rows @ others.T`, in blocks: as a sparse matrix it would be larger."""
    products, columns = np.empty((rows.shape[0], others.shape[0])), others.T.tocsr()
    for block in blocks(*products.shape):
        products[block] = (rows[block] @ columns).toarray()
    return products


def row_lengths(rows: Any) -> Vector:
    lengths: Vector = np.sqrt(
        (rows * rows).sum(axis=1) if is_sparse(rows) else squared_lengths(rows)
    )
    return lengths


def _divide_rows(rows: Any, divisors: Vector) -> Matrix:
    safe = np.where(divisors > 0, divisors, 1)
    if is_sparse(rows):
        return _with_values(rows, lambda values: values / np.repeat(safe, np.diff(rows.indptr)))
    divided: Matrix = rows / safe[:, None]
    return divided


def _with_values(rows: Any, change: Callable[[AnyArray], AnyArray]) -> Matrix:
    changed: Any = csr_array((change(rows.data), rows.indices, rows.indptr), shape=rows.shape)
    return changed  # type: ignore[no-any-return]


def _require_histograms(rows: Matrix, step: str) -> None:
    if rows.min() < 0:
        raise InputError(
            f"there are negative values at the preprocess step '{step}', which is for histograms; "
            "correct them or leave that step out"
        )
