"""Solving ((P + EE')K + eta I) B = Y for many thin E. K is a Gaussian kernel and P is sparse.

Woodbury's identity leaves only A = PK + eta I to invert. A small A is factorised. A large one is
solved by minimising the residual over a growing set of directions, which a low-rank K suggests.
Successive E differ little, so the directions are kept from one to the next.
"""

import numpy as np
from scipy.linalg import lu_factor, lu_solve, solve_triangular
from scipy.sparse import csr_array

from dasuite.arrays import Matrix
from dasuite.numerics.graphs import quadratic_form
from dasuite.numerics.kernels import SymmetricKernel, rbf
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import unit_columns

TOLERANCE = 1e-8  # on each column's relative residual
ITERATE_FROM_ROWS, ROWS_PER_COLUMN = 3000, 400
LANDMARK_FRACTION, MAX_LANDMARKS = 1 / 6, 2000
DIRECTION_FRACTION = 1 / 4  # with this many directions per row, factorising is the faster
JITTER = 1e-9


class KernelSystem:
    """K is the kernel of `rows`. P must be symmetric and positive semi-definite."""

    def __init__(self, rows: Matrix, gamma: float, P: csr_array, eta: float, Y: Matrix) -> None:
        self.K, self.P, self.eta = SymmetricKernel(rows, gamma), csr_array(P), eta
        self.solver: _Factorised | _Iterated
        if len(rows) >= max(ITERATE_FROM_ROWS, ROWS_PER_COLUMN * Y.shape[1]):
            self.solver = _Iterated(self.K, self.P, eta, _Nystrom(rows, gamma, self.P, eta))
        else:
            self.solver = _Factorised(self.K, self.P, eta)
        self.B, self.KB = self._solve(Y)

    def solve(self, E: Matrix) -> tuple[Matrix, Matrix]:
        """B, and KB."""
        S, KS = self._solve(E)
        amounts = np.linalg.solve(add_to_diagonal(E.T @ KS, 1), E.T @ self.KB)
        return self.B - S @ amounts, self.KB - KS @ amounts

    def _solve(self, right_hand_side: Matrix) -> tuple[Matrix, Matrix]:
        while (found := self.solver(right_hand_side)) is None:
            del self.solver  # its memory is needed
            self.solver = _Factorised(self.K, self.P, self.eta)
        return found


class _Factorised:
    def __init__(self, K: SymmetricKernel, P: csr_array, eta: float) -> None:
        self.K, transposed = K, np.empty(P.shape)
        for block, columns in K.columns():
            transposed[block] = (P @ columns).T
        A = add_to_diagonal(transposed, eta).T
        self.factors = lu_factor(A, overwrite_a=True, check_finite=False)

    def __call__(self, right_hand_side: Matrix) -> tuple[Matrix, Matrix]:
        solved = lu_solve(self.factors, right_hand_side, check_finite=False)
        return solved, self.K @ solved


class _Nystrom:
    """eta A^-1, were K only N W^-1 N': N is its columns at some landmarks, W their kernel."""

    def __init__(self, rows: Matrix, gamma: float, P: csr_array, eta: float) -> None:
        count = min(MAX_LANDMARKS, int(LANDMARK_FRACTION * len(rows)))
        chosen = np.random.default_rng(0).choice(len(rows), count, replace=False)
        self.P, self.N = P, rbf(rows, rows[chosen], gamma)
        core = eta * self.N[chosen] + quadratic_form(P, self.N)
        self.R = inverse_root(add_to_diagonal(core, JITTER * core.diagonal().max()))

    def __call__(self, V: Matrix) -> Matrix:
        solved: Matrix = V - self.P @ (self.N @ (V.T @ self.N @ self.R.T @ self.R).T)
        return solved


class _Iterated:
    """Generalised conjugate residuals. The rows of D are the directions, and AD' = Q'R."""

    def __init__(self, K: SymmetricKernel, P: csr_array, eta: float, guess: _Nystrom) -> None:
        self.K, self.P, self.eta, self.guess = K, P, eta, guess
        room = int(DIRECTION_FRACTION * P.shape[0])
        self.D, self.KD, self.Q = np.empty((3, room, P.shape[0]))
        self.R, self.used = np.zeros((room, room)), 0

    def __call__(self, right_hand_side: Matrix) -> tuple[Matrix, Matrix] | None:
        """None if the directions run out first."""
        Y = unit_columns(right_hand_side)
        Q: Matrix = self.Q[: self.used]
        residual = Y - Q.T @ (Q @ Y)
        while True:
            directions, sizes, _ = np.linalg.svd(residual, full_matrices=False)
            unsolved = directions[:, sizes > TOLERANCE]
            if not unsolved.size:
                break
            if self.used + unsolved.shape[1] > len(self.Q):
                return None
            Q = self._add(self.guess(unsolved))
            residual -= Q.T @ (Q @ residual)
        used = slice(self.used)
        amounts = solve_triangular(self.R[used, used], self.Q[used] @ right_hand_side).T
        return (amounts @ self.D[used]).T, (amounts @ self.KD[used]).T

    def _add(self, D: Matrix) -> Matrix:
        """Takes these columns as directions, and returns Q's new rows."""
        old, new = slice(self.used), slice(self.used, self.used + D.shape[1])
        KD = self.K @ D
        AD = (self.P @ KD + self.eta * D).T
        for _ in range(2):  # the second pass removes what rounding left
            overlap = AD @ self.Q[old].T
            AD -= overlap @ self.Q[old]
            self.R[old, new] += overlap.T
        Q, self.R[new, new] = np.linalg.qr(AD.T)
        self.D[new], self.KD[new], self.Q[new], self.used = D.T, KD.T, Q.T, new.stop
        return self.Q[new]
