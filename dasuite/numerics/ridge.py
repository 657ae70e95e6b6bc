"""Ridge regression in the smaller of its two forms, and its leave-one-out fits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, cholesky, lapack

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.rows import squared_lengths

DUAL_ROWS_PER_COLUMN = 2  # With more rows than this, the primal form is quicker to refit.


class RidgeFit(NamedTuple):
    coefficients: Matrix  # B
    held_out: Matrix  # each row's fitted values had that row been left out


def add_to_diagonal(matrix: Matrix, amount: float | Vector) -> Matrix:
    """Add in place, and return the same matrix."""
    matrix[np.diag_indices_from(matrix)] += amount
    return matrix


def inverse_root(matrix: Matrix) -> Matrix:
    """The triangular R with R'R = matrix^-1, for a positive definite matrix that it overwrites."""
    lower = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]


def ridge(rows: Matrix, targets: Matrix, penalty: float) -> Matrix:
    """The B that minimises |XB - Y|^2 + penalty |B|^2."""
    if len(rows) < rows.shape[1]:
        return rows.T @ solve_shifted(rows @ rows.T, targets, penalty)
    return solve_shifted(rows.T @ rows, rows.T @ targets, penalty)


def solve_shifted(gram: Matrix, right_hand_side: Matrix, shift: float) -> Matrix:
    """(gram + shift I)^-1 times the right-hand side. `gram` is overwritten."""
    factor = cho_factor(add_to_diagonal(gram, shift).T, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right_hand_side, check_finite=False)


def ridge_for_targets(X: Matrix, weights: Vector, P: Matrix) -> Callable[[Matrix], RidgeFit]:
    """A function of Y that minimises sum_i w_i |x_i B - y_i|^2 + tr(B'PB).

    With the leverage h_i = w_i x_i (X'WX + P)^-1 x_i', row i's fit when it is left out is
    (x_i B - h_i y_i) / (1 - h_i). Rows of X beyond the weighted ones are only scored.
    """
    fitted, w = slice(len(weights)), weights[:, None]
    scaled = X[fitted] * np.sqrt(w)
    R = inverse_root(scaled.T @ scaled + P)
    h = squared_lengths(blas.dtrmm(1.0, R, scaled.T, lower=True).T)[:, None]

    def fit(Y: Matrix) -> RidgeFit:
        B = R.T @ (R @ (X[fitted].T @ (w * Y)))
        scores = X @ B
        scores[fitted] = (scores[fitted] - h * Y) / (1 - h)
        return RidgeFit(B, scores)

    return fit


def ridge_for_weights(X: Matrix, Y: Matrix, penalty: float) -> Callable[[Vector], RidgeFit]:
    """The same for P = penalty I, as a function of the weights.

    In the dual form, B = X'a for a = GY and G = (XX' + penalty / w)^-1. Left out, row i misses by
    a_i / G_ii.
    """
    if len(X) > DUAL_ROWS_PER_COLUMN * X.shape[1]:
        return lambda weights: ridge_for_targets(X, weights, penalty * np.eye(X.shape[1]))(Y)
    gram = X @ X.T

    def fit(weights: Vector) -> RidgeFit:
        R = inverse_root(add_to_diagonal(gram.copy(), penalty / weights))
        duals = R.T @ (R @ Y)
        return RidgeFit((duals.T @ X).T, Y - duals / squared_lengths(R.T)[:, None])

    return fit
