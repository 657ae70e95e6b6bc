"""Ridge regression refitted under changing row weights, with leave-one-out fits in closed form.

    B = argmin sum_i w_i |x_i B - y_i|^2 + penalty |B|^2

X is rows x width and Y rows x outputs. A refit works on the rows whose weights have changed.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import squared_lengths

DUAL_ROWS_PER_COLUMN = 2.5  # With more rows than this, the primal form is faster.
MOST_ROWS = 0.8  # Once this fraction of the weights has changed, starting afresh is as quick.


class RidgeFit(NamedTuple):
    held_out: Matrix  # each row's fitted values had that row been left out
    coefficients: Callable[[], Matrix]  # B


def weighted_ridge(rows: Matrix, targets: Matrix, penalty: float) -> "DualRidge | PrimalRidge":
    dual = len(rows) < DUAL_ROWS_PER_COLUMN * rows.shape[1]
    return (DualRidge if dual else PrimalRidge)(rows, targets, penalty)


class DualRidge:
    """B = X'a, for a = GY and G = (XX' + penalty / w)^-1. Left out, row i misses by a_i / G_ii."""

    def __init__(self, rows: Matrix, targets: Matrix, penalty: float) -> None:
        self.rows, self.targets, self.penalty = rows, targets, penalty
        self.gram = rows @ rows.T
        self.solved: _DualSolution | None = None

    def fit(self, weights: Vector, ceilings: Vector) -> RidgeFit:
        """Fit with these weights, each of which must be at most its ceiling.

        This is quick while the `ceilings` stay the same and most weights equal their ceiling.
        """
        if np.mean(weights < ceilings) > MOST_ROWS:
            ceilings = weights
        noise = self.penalty / ceilings
        if self.solved is None or not np.array_equal(noise, self.solved.noise):
            self.solved = None  # The old solution is freed before the new one is made.
            self.solved = _DualSolution(self.gram, noise, self.targets)
        duals, diagonal = self.solved.with_more_noise(self.penalty / weights - noise)
        return RidgeFit(self.targets - duals / diagonal[:, None], lambda: (duals.T @ self.rows).T)


class _DualSolution:
    """GY and the diagonal of G, for G = (gram + diag(noise))^-1."""

    def __init__(self, gram: Matrix, noise: Vector, targets: Matrix) -> None:
        self.noise = noise
        self._root = inverse_root(add_to_diagonal(gram.copy(), noise))
        self.duals = _times(self._root, _times(self._root, targets), transposed=True)
        self.diagonal = squared_lengths(self._root.T)

    @cached_property
    def inverse(self) -> Matrix:
        """G. Computing it overwrites its triangular root."""
        inverse: Matrix = lapack.dlauum(self._root, lower=True, overwrite_c=True)[0].T
        inverse += inverse.T
        np.fill_diagonal(inverse, self.diagonal)
        return inverse

    def with_more_noise(self, added: Vector) -> tuple[Matrix, Vector]:
        """The duals and the diagonal after the noise of some rows S has grown by d.

        By Woodbury's identity, G becomes

        G - G[:, S] C^-1 G[S, :],    C = G[S, S] + diag(1 / d)
        """
        S, rest = np.flatnonzero(added > 0), np.flatnonzero(added <= 0)
        if not len(S):
            return self.duals, self.diagonal
        d, G_S = added[S], self.inverse[S]
        root = inverse_root(add_to_diagonal(G_S.take(S, axis=1), 1 / d))
        solved = _times(root, _times(root, self.duals[S]), transposed=True)
        coupling = G_S.take(rest, axis=1).T
        duals, diagonal = self.duals.copy(), self.diagonal.copy()
        duals[rest] -= blas.dgemm(1.0, coupling, solved)
        diagonal[rest] -= _quadratic_forms(root, coupling)
        # On S the subtraction would cancel to nothing as a weight vanishes. These forms do not.
        duals[S] = solved / d[:, None]
        diagonal[S] = (1 - squared_lengths(root.T) / d) / d
        return duals, diagonal


class PrimalRidge:
    """B = A^-1 X'WY, for A = X'WX + penalty I. Row i's leverage is h_i = w_i x_i A^-1 x_i'.

    Left out, a row misses by its residual over 1 - h_i.
    """

    def __init__(self, rows: Matrix, targets: Matrix, penalty: float) -> None:
        self.rows, self.targets, self.penalty = rows, targets, penalty
        self.weights: Vector = np.zeros(len(rows))
        self.scatter = np.zeros((rows.shape[1], rows.shape[1]))  # X'WX
        self.cross = np.zeros((rows.shape[1], targets.shape[1]))  # X'WY

    def fit(self, weights: Vector, ceilings: Vector) -> RidgeFit:
        """Ignores `ceilings`. It is quickest when few weights differ from the last fit's."""
        for sign in (1, -1):
            growth = sign * (weights - self.weights)
            changed = np.flatnonzero(growth > 0)
            scale, scaled = np.sqrt(growth[changed])[:, None], self.rows[changed]
            scaled *= scale
            self.scatter += sign * (scaled.T @ scaled)
            self.cross += sign * (scaled.T @ (scale * self.targets[changed]))
        self.weights = weights.copy()
        root = inverse_root(add_to_diagonal(self.scatter.copy(), self.penalty))
        B = _times(root, _times(root, self.cross), transposed=True)
        leverage = weights * _quadratic_forms(root, self.rows)
        residuals = self.targets - self.rows @ B
        return RidgeFit(self.targets - residuals / (1 - leverage)[:, None], lambda: B)


def _times(lower: Matrix, matrix: Matrix, transposed: bool = False) -> Matrix:
    """A triangular matrix, or its transpose, times `matrix`."""
    product: Matrix = blas.dtrmm(1.0, lower, matrix, lower=True, trans_a=transposed)
    return product


def _quadratic_forms(root: Matrix, rows: Matrix) -> Vector:
    """x R'R x' for each row x."""
    if rows.flags.f_contiguous:  # Either layout can be multiplied without being copied.
        return squared_lengths(blas.dtrmm(1.0, root, rows, side=True, lower=True, trans_a=True))
    return squared_lengths(_times(root, rows.T).T)
