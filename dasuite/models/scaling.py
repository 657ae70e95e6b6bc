"""The fitted maps of preprocessing. Those that keep a zero a zero also take sparse rows."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from dasuite.arrays import AnyArray, Indices, Matrix, Vector, is_sparse
from dasuite.errors import InputError
from dasuite.fitted import Map
from dasuite.numerics.rows import blocks, squared_lengths

COMMON_COLUMN = 0.05  # the fraction of rows beyond which a dense product is the faster


class Proportions(Map, tag="Proportions"):
    """x / sum(x). An all-zero row stays as it is."""

    def __call__(self, rows: Matrix) -> Matrix:
        _require_histograms(rows, "sum")
        return _divide_rows(rows, rows.sum(axis=1))


class SquareRoots(Map, tag="SquareRoots"):
    def __call__(self, rows: Matrix) -> Matrix:
        _require_histograms(rows, "sqrt")
        return _with_values(rows, np.sqrt) if is_sparse(rows) else np.sqrt(rows)


class DampedLengths(Map, tag="DampedLengths"):
    """x (typical / |x|)^power. A power below 1 brings lengths together, and can be undone."""

    typical: float = 1.0
    power: float = 1.0

    def __call__(self, rows: Matrix) -> Matrix:
        return _divide_rows(rows, (row_lengths(rows) / self.typical) ** self.power)


class Asinh(Map, tag="Asinh"):
    """asinh(x / size) in each column: linear up to about `sizes`, and logarithmic beyond."""

    sizes: Annotated[Vector, "width"]

    def __call__(self, rows: Any) -> Matrix:
        if is_sparse(rows):
            return _with_values(rows, lambda values: np.arcsinh(values / self.sizes[rows.indices]))
        scaled = rows / self.sizes
        return np.arcsinh(scaled, out=scaled)


class DividedColumns(Map, tag="DividedColumns"):
    """x / spread in each column."""

    spread: Annotated[Vector, "width"]

    def __call__(self, rows: Any) -> Matrix:
        if is_sparse(rows):
            return _with_values(rows, lambda values: values / self.spread[rows.indices])
        return rows / self.spread


class Standardised(Map, tag="Standardised"):
    """(x - mean) / spread in each column."""

    mean: Annotated[Vector, "width"]
    spread: Annotated[Vector, "width"] | None = None

    def __call__(self, rows: Matrix, overwrite: bool = False) -> Matrix:
        centred: Matrix = np.subtract(rows, self.mean, out=rows if overwrite else None)
        if self.spread is not None:
            centred /= self.spread
        return centred


class KeptColumns(Map, tag="KeptColumns"):
    """The columns at `places`, of sparse or dense rows, as a sparse or a dense matrix."""

    places: Indices
    sparse: bool

    def __call__(self, rows: Matrix) -> Matrix:
        kept: Any = csr_array(rows)[:, self.places]
        return kept if self.sparse else kept.toarray()


class SpanCoordinates(Map, tag="SpanCoordinates"):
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


def inner_products(rows: Any, others: Any) -> Matrix:
    """Dense `rows @ others.T`. The few columns that most rows use are multiplied as dense."""
    users = np.bincount(others.indices, minlength=others.shape[1])
    common = users > COMMON_COLUMN * others.shape[0] + 1
    dense, sparse = others[:, common].toarray().T, others[:, ~common].T.tocsr()
    own_dense, own_sparse = rows[:, common], rows[:, ~common]
    products = np.empty((rows.shape[0], others.shape[0]))
    for block in blocks(*products.shape):
        products[block] = own_dense[block].toarray() @ dense + own_sparse[block] @ sparse
    return products


def row_lengths(rows: Any) -> Vector:
    return np.sqrt((rows * rows).sum(axis=1) if is_sparse(rows) else squared_lengths(rows))


def _divide_rows(rows: Any, divisors: Vector) -> Matrix:
    safe = np.where(divisors > 0, divisors, 1)
    if is_sparse(rows):
        return _with_values(rows, lambda values: values / np.repeat(safe, np.diff(rows.indptr)))
    return rows / safe[:, None]


def _with_values(rows: Any, change: Callable[[AnyArray], AnyArray]) -> Matrix:
    changed: Any = csr_array((change(rows.data), rows.indices, rows.indptr), shape=rows.shape)
    return changed


def _require_histograms(rows: Matrix, step: str) -> None:
    if rows.min() < 0:
        raise InputError(
            f"there are negative values at the preprocess step '{step}', which is for histograms; "
            "correct them or leave that step out"
        )
