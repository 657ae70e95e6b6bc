"""The fitted maps of preprocessing. Those that keep a zero a zero also take sparse rows."""

from typing import Annotated, Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from dasuite.arrays import Indices, Matrix, Vector, is_sparse
from dasuite.errors import InputError
from dasuite.fitted import Map
from dasuite.numerics.rows import blocks, squared_lengths


class Proportions(Map, tag="Proportions"):
    """x / sum(x). An all-zero row stays as it is."""

    def __call__(self, rows: Matrix) -> Matrix:
        _require_histograms(rows, "sum")
        return _divide_rows(rows, rows.sum(axis=1))


class SquareRoots(Map, tag="SquareRoots"):
    def __call__(self, rows: Matrix) -> Matrix:
        _require_histograms(rows, "sqrt")
        return rows**0.5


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
        scaled = _divided(rows, self.sizes)
        values = scaled.data if is_sparse(scaled) else scaled
        np.arcsinh(values, out=values)
        return scaled


class DividedColumns(Map, tag="DividedColumns"):
    """x / spread in each column."""

    spread: Annotated[Vector, "width"]

    def __call__(self, rows: Any) -> Matrix:
        return _divided(rows, self.spread)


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
    """`rows @ others.T` for sparse rows. It is dense, so only a block is held in sparse form."""
    products, transposed = np.empty((rows.shape[0], others.shape[0])), others.T.tocsr()
    for block in blocks(*products.shape):
        products[block] = (rows[block] @ transposed).toarray()
    return products


def row_lengths(rows: Any) -> Vector:
    return np.sqrt((rows * rows).sum(axis=1) if is_sparse(rows) else squared_lengths(rows))


def _divide_rows(rows: Any, divisors: Vector) -> Any:
    return _divided(rows, np.where(divisors > 0, divisors, 1)[:, None])


def _divided(rows: Any, divisors: Matrix) -> Any:
    return csr_array(rows / divisors) if is_sparse(rows) else rows / divisors


def _require_histograms(rows: Matrix, step: str) -> None:
    if rows.min() < 0:
        raise InputError(
            f"there are negative values at the preprocess step '{step}', which is for histograms; "
            "correct them or leave that step out"
        )
