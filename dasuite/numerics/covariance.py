"""Multiplying rows by a power of I + C / lambda, for a covariance C.

Decomposing a wide C is slow. If lambda is large beside C's eigenvalues, a short polynomial in C
stands for the power instead.
"""

from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.spectra import Spectrum, gram_spectrum, leading_eigenpairs

WIDE = 1000  # With fewer columns, an eigendecomposition is quick enough.
TOLERANCE = 1e-10  # of a polynomial that stands for the power
EIGH_PRODUCTS = 8  # An eigendecomposition and its use cost about this many square matrix products.
MAX_DEGREE = 200


class Covariance:
    """The rows' sample covariance divided by `shrinkage`, which is lambda."""

    def __init__(self, rows: Matrix, shrinkage: float) -> None:
        root = (rows - rows.mean(axis=0)) / np.sqrt(max(len(rows) - 1, 1) * shrinkage)
        self.matrix: Any = root.T @ root if WIDE <= rows.shape[1] <= len(rows) else None
        if self.matrix is None:
            self.spectrum = gram_spectrum(root)
        else:
            self.bound = 1.001 * leading_eigenpairs(self.matrix, 1).values.max(initial=TOLERANCE)

    @cached_property
    def spectrum(self) -> Spectrum:
        return leading_eigenpairs(self.matrix)

    def times_power(self, rows: Matrix, power: float) -> Matrix:
        """Multiply by (I + C / lambda)^power."""
        if self.matrix is not None:
            series = _power_series(self.bound, power)
            if len(series) <= min(MAX_DEGREE, EIGH_PRODUCTS * len(self.matrix) / len(rows)):
                # The eigenvalues of T lie in [-1, 1].
                T = add_to_diagonal(self.matrix * (2 / self.bound), -1)
                return _times_chebyshev(rows, T, series)
        values, vectors = self.spectrum
        growth = np.expm1(power * np.log1p(values))
        return _times_update(rows, vectors * np.sqrt(np.abs(growth)), np.sign(power))


def _times_update(rows: Matrix, S: Matrix, sign: float) -> Matrix:
    """The rows times I + sign SS'. BLAS forms SS' in half the time of another product."""
    (width, rank), result = S.shape, rows.copy()
    cost_if_formed, cost_if_apart = width * (rank + 2 * len(rows)), 4 * len(rows) * rank
    factors = [sign * (S @ S.T)] if cost_if_formed < cost_if_apart else [S, sign * S.T]

    def update(part: Matrix) -> None:
        part += reduce(np.matmul, factors, part)

    # Always halving the rows keeps the result the same with or without a spare core.
    in_parallel(update, np.array_split(result, 2))
    return result


def _power_series(bound: float, power: float) -> Vector:
    """Chebyshev coefficients of (1 + x)^power for x from 0 to `bound`, without negligible ones."""

    def function(t: Any) -> Any:
        return (1 + bound * (1 + t) / 2) ** power

    series: Any = chebyshev.chebinterpolate(function, MAX_DEGREE + 10)
    return chebyshev.chebtrim(series, TOLERANCE * min(function(-1), function(1))).astype(float)


def _times_chebyshev(rows: Matrix, T: Matrix, series: Vector) -> Matrix:
    """The rows times a Chebyshev series in T, by Clenshaw's recurrence."""
    later, current = np.zeros_like(rows), series[-1] * rows
    for coefficient in series[-2:0:-1]:
        later, current = current, coefficient * rows + 2 * (current @ T) - later
    return current if len(series) == 1 else series[0] * rows + current @ T - later
