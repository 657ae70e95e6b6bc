"""Multiplying rows by a power of I + C / lambda, for a covariance C, in the quickest way."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.spectra import Spectrum, leading_eigenpairs, principal_components

WIDE = 1000  # With fewer columns, an eigendecomposition is quick enough.
TOLERANCE = 1e-10  # of a polynomial that stands for the power
EIGH_PRODUCTS = 4  # An eigendecomposition takes about as long as this many square matrix products.
MAX_DEGREE = 200


@dataclass(frozen=True)
class DecomposedCovariance:
    """C / lambda, held as those of its eigenpairs that are not zero."""

    spectrum: Spectrum

    def times_power(self, rows: Matrix, power: float) -> Matrix:
        """Multiply by (I + C / lambda)^power, which is I + FF' or I - FF' for a thin F."""
        values, vectors = self.spectrum
        F = vectors * np.sqrt(np.abs(np.expm1(power * np.log1p(values))))
        (n, width), rank = rows.shape, len(values)
        square_is_quicker = width * (n + rank / 2) < 2 * n * rank
        factors = [F @ F.T] if square_is_quicker else [F, F.T]

        def for_rows(part: Matrix) -> Matrix:
            product: Matrix = part + np.sign(power) * reduce(np.matmul, factors, part)
            return product

        return np.vstack(in_parallel(for_rows, np.array_split(rows, 2)))


@dataclass(frozen=True)
class DenseCovariance:
    """C / lambda, as a matrix. Where a polynomial in it will do, it is never decomposed."""

    matrix: Matrix

    @cached_property
    def bound(self) -> float:
        """An upper bound on the eigenvalues."""
        return 1.001 * float(leading_eigenpairs(self.matrix, 1).values.max(initial=TOLERANCE))

    @cached_property
    def decomposed(self) -> DecomposedCovariance:
        return DecomposedCovariance(leading_eigenpairs(self.matrix))

    def times_power(self, rows: Matrix, power: float) -> Matrix:
        # The largest eigenvalue is at least this, which is often enough to rule a polynomial out.
        least = float(np.vdot(self.matrix, self.matrix) / (np.trace(self.matrix) or 1.0))
        fraction = len(rows) / len(self.matrix)
        if not (
            _is_quick(_power_series(least, power), fraction)
            and _is_quick(series := _power_series(self.bound, power), fraction)
        ):
            return self.decomposed.times_power(rows, power)
        T = self.matrix * (2 / self.bound)  # After the next line, its eigenvalues lie in [-1, 1].
        add_to_diagonal(T, -1)
        if fraction < 1 / 2:
            return _times_chebyshev(rows, T, series)
        return rows @ _polynomial(T, np.asarray(chebyshev.cheb2poly(series), dtype=float))


Covariance: TypeAlias = DecomposedCovariance | DenseCovariance


def covariance(rows: Matrix, shrinkage: float) -> Covariance:
    """The rows' sample covariance divided by `shrinkage`, which is lambda."""
    (n, width), divisor = rows.shape, max(len(rows) - 1, 1) * shrinkage
    if not WIDE <= width <= n:
        _, scatter, axes = principal_components(None, rows)
        return DecomposedCovariance(Spectrum(scatter / divisor, axes))
    centred = rows - rows.mean(axis=0)
    matrix = centred.T @ centred
    matrix /= divisor
    return DenseCovariance(matrix)


def _power_series(bound: float, power: float) -> Vector:
    """Chebyshev coefficients of (1 + x)^power for x from 0 to `bound`, without negligible ones."""
    nodes = chebyshev.chebpts1(MAX_DEGREE + 10)
    values = (1 + bound * (1 + nodes) / 2) ** power
    series = values @ chebyshev.chebvander(nodes, len(nodes) - 1) * (2 / len(nodes))
    series[0] /= 2
    return np.asarray(chebyshev.chebtrim(series, TOLERANCE * values.min()), dtype=float)


def _is_quick(series: Vector, rows_per_column: float) -> bool:
    """Whether evaluating the series is quicker than an eigendecomposition.

    Each term costs a product with the rows, or half a product of square matrices if that is less.
    """
    degree = len(series) - 1
    return degree <= MAX_DEGREE and (degree - 1) * min(rows_per_column, 1 / 2) <= EIGH_PRODUCTS


def _times_chebyshev(rows: Matrix, T: Matrix, series: Vector) -> Matrix:
    """The rows times a Chebyshev series in T, by Clenshaw's recurrence."""
    later, current = np.zeros_like(rows), series[-1] * rows
    for coefficient in series[-2:0:-1]:
        later, current = current, coefficient * rows + 2 * (current @ T) - later
    total: Matrix = current if len(series) == 1 else series[0] * rows + current @ T - later
    return total


def _polynomial(T: Matrix, coefficients: Vector) -> Matrix:
    """Evaluate a polynomial in the symmetric T. Horner's rule in T^2 halves the products."""
    a = np.zeros(max(len(coefficients) | 1, 3))
    a[: len(coefficients)] = coefficients
    square = T @ T.T
    total: Matrix = a[-1] * square
    for k in range(len(a) - 3, -1, -2):
        total += a[k + 1] * T
        add_to_diagonal(total, a[k])
        if k:
            total = total @ square
    return total
