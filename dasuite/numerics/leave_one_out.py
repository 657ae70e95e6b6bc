"""Ridge regression whose fit to each row, had that row been left out, comes in closed form.

    B = argmin sum_i w_i |x_i B - y_i|^2 + tr(B'PB)

X is rows x width, Y rows x outputs and P width x width. With row i's leverage
h_i = w_i x_i (X'WX + P)^-1 x_i', its fit when left out is (x_i B - h_i y_i) / (1 - h_i).
"""

import numpy as np
from scipy.linalg.blas import dtrmm

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.ridge import inverse_root
from dasuite.numerics.rows import squared_lengths


class LeaveOneOutRidge:
    """One X, w and P, for many Y. The rows of X beyond those that have a weight are not fitted."""

    def __init__(self, X: Matrix, weights: Vector, P: Matrix) -> None:
        self.X, self.weights = X, weights[:, None]
        scaled = X[: len(weights)] * np.sqrt(self.weights)
        self.root = inverse_root(scaled.T @ scaled + P)
        whitened = dtrmm(1.0, self.root, scaled.T, lower=True, overwrite_b=True)
        self.leverage = squared_lengths(whitened.T)[:, None]

    def coefficients(self, Y: Matrix) -> Matrix:
        B: Matrix = self.root.T @ (self.root @ ((self.weights * Y).T @ self.X[: len(Y)]).T)
        return B

    def left_out(self, Y: Matrix, B: Matrix) -> Matrix:
        """The fit to every row of X by the others, B being `coefficients(Y)`."""
        fits = self.X @ B
        fits[: len(Y)] = (fits[: len(Y)] - self.leverage * Y) / (1 - self.leverage)
        return fits


def best_penalty(X: Matrix, Y: Matrix, weights: Vector, penalties: Vector) -> float:
    """The p for which P = pI leaves the least weighted squared error on rows left out."""
    roots = np.sqrt(weights)[:, None]
    X, Y = X * roots, Y * roots
    values, V = np.linalg.eigh(X.T @ X)
    U = X @ V
    UY, shrinkage = U.T @ Y, 1 / np.add.outer(penalties, values)
    errors = [
        np.sum(squared_lengths(Y - U @ (factors[:, None] * UY)) / (1 - leverage) ** 2)
        for factors, leverage in zip(shrinkage, shrinkage @ (U**2).T, strict=True)
    ]
    return float(penalties[np.argmin(errors)])
