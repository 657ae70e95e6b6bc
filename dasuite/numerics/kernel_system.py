"""Solving ((P + EE')K + eta I) B = Y for many thin E. K is a Gaussian kernel and P is sparse.

Woodbury's identity leaves only A = PK + eta I to invert. A small A is factorised. A large one is
solved by minimising the residual over a growing set of directions, from a low-rank preconditioner.
Successive E differ little, so the directions are kept from one to the next. Their products with K
are taken in single precision, in half the time, and the residual is checked in double.
"""

from typing import Any

import numpy as np
from scipy.linalg import lu_factor, lu_solve, solve_triangular
from scipy.sparse import csr_array, eye_array

from dasuite.arrays import Matrix
from dasuite.numerics.preconditioner import preconditioner
from dasuite.numerics.ridge import add_to_diagonal, solve_shifted

TOLERANCE = 1e-6  # on the root mean square of the residual, for a Y of zeros and ones
SINGLE_PRECISION_GAIN = 1e-4  # Products in single precision can shrink a residual about this far.
ITERATE_FROM_ROWS, ROWS_PER_COLUMN = 8000, 500
DIRECTION_FRACTION = 1 / 5  # From this many directions per row, factorising is faster.


class KernelSystem:
    """P must be symmetric and positive semi-definite."""

    def __init__(self, K: Matrix, P: csr_array, eta: float, Y: Matrix) -> None:
        self.K, self.P, self.eta, self.Y = K, P, eta, Y
        self.B = self.KB = np.zeros_like(Y)
        self.directions = _Directions(self.K, P, eta) if _is_large(Y) else None
        self.factors: Any = None

    def solve(self, E: Matrix) -> tuple[Matrix, Matrix]:
        """Return B and KB. If iterating stalls, the system is factorised from then on."""
        allowed, before = TOLERANCE * np.sqrt(len(self.Y)), np.inf
        while self.directions:
            residual = self.Y - self.P @ self.KB - E @ (E.T @ self.KB) - self.eta * self.B
            length = float(np.linalg.norm(residual, 2))
            if length <= allowed:
                return self.B, self.KB
            aim = max(allowed / 2, SINGLE_PRECISION_GAIN * length)
            correction = self.directions.solve(residual, E, aim)
            if correction is None or length > 0.9 * before:
                self.directions = None
            else:
                self.B = self.B + correction
                self.KB, before = (self.B.T @ self.K).T, length
        return self._factorised(E)

    def _factorised(self, E: Matrix) -> tuple[Matrix, Matrix]:
        if not self.factors:
            # LAPACK can overwrite only A's transpose, so that is what is factorised.
            transposed = add_to_diagonal(self.P @ self.K, self.eta).T
            self.factors = lu_factor(transposed, overwrite_a=True, check_finite=False)
        solved = lu_solve(self.factors, np.c_[self.Y, E], trans=1, check_finite=False)
        products = (solved.T @ self.K).T
        mixture = _woodbury_mixture(E.T @ products)
        return solved @ mixture, products @ mixture


def kernel_ridge(K: Matrix, eta: float, Y: Matrix) -> Matrix:
    """B, in the case P = I with no E. K may be overwritten."""
    if _is_large(Y):
        return KernelSystem(K, csr_array(eye_array(len(Y))), eta, Y).solve(Y[:, :0])[0]
    return solve_shifted(K, Y, eta)


def _is_large(Y: Matrix) -> bool:
    return len(Y) >= max(ITERATE_FROM_ROWS, ROWS_PER_COLUMN * Y.shape[1])


class _Directions:
    """Generalised conjugate residuals. The rows of D are the directions, and AD' = Q'R."""

    def __init__(self, K: Matrix, P: csr_array, eta: float) -> None:
        self.K, self.P, self.eta = K.astype(np.float32), P, eta
        self.precondition = preconditioner(K, P, eta)
        room = int(DIRECTION_FRACTION * len(K))
        self.D, self.KD, self.Q = np.empty((3, room, len(K)))
        self.R, self.used = np.zeros((room, room)), 0

    def solve(self, Y: Matrix, E: Matrix, allowed: float) -> Matrix | None:
        """A B whose residual is no longer than `allowed`, or None if that takes too many."""
        while True:
            used = slice(self.used)
            Q, R, KD = self.Q[used], self.R[used, used], self.KD[used]
            solved = solve_triangular(R, Q @ np.c_[Y, E])
            mixture = _woodbury_mixture((KD @ E).T @ solved)
            amounts = solved @ mixture  # of each direction in B
            residual = np.c_[Y, E] @ mixture - ((R @ amounts).T @ Q).T
            axes, lengths, _ = np.linalg.svd(residual, full_matrices=False)
            unsolved = axes[:, lengths > allowed]
            if not unsolved.size:
                return (amounts.T @ self.D[used]).T
            if self.used + unsolved.shape[1] > len(self.Q):
                return None
            self._add(self.precondition(unsolved).T)

    def _add(self, D: Matrix) -> None:
        old, new = slice(self.used), slice(self.used, self.used + len(D))
        KD = D.astype(np.float32) @ self.K
        AD = KD @ self.P + self.eta * D
        self.R[old, new] = self.Q[old] @ AD.T
        Q, self.R[new, new] = np.linalg.qr((AD - self.R[old, new].T @ self.Q[old]).T)
        self.D[new], self.KD[new], self.Q[new], self.used = D, KD, Q.T, new.stop


def _woodbury_mixture(products: Matrix) -> Matrix:
    """The C for which B = A^-1 [Y E] C, given E'K A^-1 [Y E]."""
    of_Y, of_E = np.hsplit(products, [products.shape[1] - len(products)])
    return np.vstack([np.eye(of_Y.shape[1]), -np.linalg.solve(np.eye(len(of_E)) + of_E, of_Y)])
