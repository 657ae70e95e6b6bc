"""Ridge regression in the smaller of its two forms."""

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, cholesky, lapack

from dasuite.arrays import Matrix, Vector


def add_to_diagonal(matrix: Matrix, amount: float | Vector) -> Matrix:
    """Add in place, and return the same matrix."""
    matrix[np.diag_indices_from(matrix)] += amount
    return matrix


def inverse_root(matrix: Matrix) -> Matrix:
    """The triangular R with R'R = matrix^-1, for a positive definite matrix that it overwrites."""
    lower = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    root: Matrix = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
    return root


def times_triangle(R: Matrix, V: Matrix, transposed: bool = False) -> Matrix:
    """RV or R'V for a lower triangular R, in half the time of a plain product."""
    product: Matrix = blas.dtrmm(1.0, R, V, lower=True, trans_a=transposed)
    return product


def ridge(rows: Matrix, targets: Matrix, penalty: float) -> Matrix:
    """The B that minimises |XB - Y|^2 + penalty |B|^2."""
    if len(rows) < rows.shape[1]:
        return rows.T @ solve_shifted(rows @ rows.T, targets, penalty)
    return solve_shifted(rows.T @ rows, rows.T @ targets, penalty)


def solve_shifted(gram: Matrix, right_hand_side: Matrix, shift: float) -> Matrix:
    """(gram + shift I)^-1 times the right-hand side. `gram` is overwritten."""
    factor = cho_factor(add_to_diagonal(gram, shift).T, overwrite_a=True, check_finite=False)
    solved: Matrix = cho_solve(factor, right_hand_side, check_finite=False)
    return solved
