"""Kernel ridge regression on a set of landmarks, for rows of which some have changing targets."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from dasuite.arrays import Indices, Matrix, Vector
from dasuite.numerics.kernels import rbf
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.rows import squared_lengths

JITTER = 1e-3  # keeps the landmarks' kernel invertible when some of them coincide


class LandmarkRidge:
    """Minimises sum_i weight_i |k(x_i) B - y_i|^2 + penalty tr(B' K B), K being the landmarks'.

    The first rows have the `known` targets. The others are free: their targets are guessed.
    """

    def __init__(
        self,
        rows: Matrix,
        marks: Indices,
        known: Matrix,
        weights: Vector,
        gamma: float,
        penalty: float,
    ) -> None:
        roots = np.sqrt(weights)[:, None]
        kernel = rbf(rows, rows[marks], gamma)
        self.known_normal = penalty * add_to_diagonal(kernel[marks], JITTER)
        split = len(known)
        labelled, self.free = kernel[:split] * roots[:split], kernel[split:]
        self.known_normal += labelled.T @ labelled
        self.known_pull = labelled.T @ (roots[:split] * known)
        self.weights = weights[split:, None]
        weighted = self.free * roots[split:]
        self.factor = _factor(self.known_normal + weighted.T @ weighted)
        whitened = solve_triangular(
            self.factor, weighted.T, lower=True, overwrite_b=True, check_finite=False
        )
        self.leverage = squared_lengths(whitened.T)[:, None]

    def known_only(self) -> Matrix:
        """The free rows' fitted values from the known targets alone."""
        return self.free @ cho_solve((_factor(self.known_normal.copy()), True), self.known_pull)

    def fit(self, guesses: Matrix) -> Matrix:
        """B, for these targets of the free rows."""
        pull = self.known_pull + self.free.T @ (self.weights * guesses)
        self.guesses = guesses
        self.coefficients: Matrix = cho_solve((self.factor, True), pull, check_finite=False)
        return self.coefficients

    def fitted(self, leave_out: bool) -> Matrix:
        """The free rows' values in the last fit; with `leave_out`, each as if it were absent."""
        values = self.free @ self.coefficients
        return (
            (values - self.leverage * self.guesses) / (1 - self.leverage) if leave_out else values
        )


def _factor(normal: Matrix) -> Matrix:
    return cholesky(normal.T, lower=True, overwrite_a=True, check_finite=False)
