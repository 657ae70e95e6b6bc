"""Ridge regression in the smaller of its two forms, with leave-one-out fits in closed form."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, lapack

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.rows import squared_lengths


def add_to_diagonal(matrix: Matrix, amount: float | Vector) -> Matrix:
    """In place; the matrix is returned for convenience."""
    matrix[np.diag_indices_from(matrix)] += amount
    return matrix


def inverse_root(matrix: Matrix) -> Matrix:
    """The triangular R with R'R = matrix^-1, for a positive definite matrix that it overwrites."""
    lower = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    root: Matrix = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
    return root


def ridge(rows: Matrix, targets: Matrix, penalty: float) -> Matrix:
    """The B that minimises |XB - Y|^2 + penalty |B|^2."""
    return reduce(np.matmul, ridge_factors(rows, targets, penalty))


def ridge_factors(rows: Matrix, targets: Matrix, penalty: float) -> list[Matrix]:
    """Matrices whose product is that B: two thin ones if there are fewer rows than columns."""
    wide = len(rows) < rows.shape[1]
    gram = rows @ rows.T if wide else rows.T @ rows
    factor = cho_factor(add_to_diagonal(gram, penalty).T, overwrite_a=True, check_finite=False)
    solved = cho_solve(factor, targets if wide else rows.T @ targets, check_finite=False)
    return [rows.T, solved] if wide else [solved]


class RidgeFit(NamedTuple):
    coefficients: Matrix
    held_out: Matrix  # each row's fitted values had that row been left out


class WeightedRidge:
    """Minimises sum_i weight_i |x_i B - y_i|^2 + penalty |B|^2 for many weightings of one X."""

    def __init__(self, rows: Matrix, penalty: float) -> None:
        self.rows = rows
        self.penalty = penalty
        self.gram = rows @ rows.T if len(rows) < 1.5 * rows.shape[1] else None

    def fit(self, targets: Matrix, weights: Vector) -> RidgeFit:
        if self.gram is not None:
            root = inverse_root(add_to_diagonal(self.gram.copy(), self.penalty / weights))
            duals = root.T @ (root @ targets)
            return RidgeFit(self.rows.T @ duals, targets - duals / squared_lengths(root.T)[:, None])
        scaled = self.rows * np.sqrt(weights)[:, None]
        root = inverse_root(add_to_diagonal(scaled.T @ scaled, self.penalty))
        coefficients = root.T @ (root @ (self.rows.T @ (weights[:, None] * targets)))
        leverage = squared_lengths(scaled @ root.T)[:, None]
        return RidgeFit(
            coefficients, targets - (targets - self.rows @ coefficients) / (1 - leverage)
        )
