"""Solving ((P + EE')K + eta I) B = Y for many thin E. K is a Gaussian kernel and P is sparse.

Woodbury's identity leaves only A = PK + eta I to invert. A small A is factorised. A large one is
solved by minimising the residual over a growing set of directions, from a low-rank preconditioner.
Successive E differ little, so the directions are kept from one to the next.
"""

import numpy as np
from scipy.linalg import lu_factor, lu_solve, solve_triangular
from scipy.sparse import csr_array

from dasuite.arrays import Matrix
from dasuite.numerics.graphs import quadratic_form
from dasuite.numerics.kernels import SymmetricKernel, rbf
from dasuite.numerics.ridge import add_to_diagonal, inverse_root

# A row's class is its largest score, so a typical entry of the residual must be far below the
# closest contest between two scores. The bounds are for a Y of zeros and ones.
SAFETY, TIGHTEST, LOOSEST = 30, 1e-10, 5e-6
ITERATE_FROM_ROWS, ROWS_PER_COLUMN = 8000, 500
LANDMARK_FRACTION, MAX_LANDMARKS = 1 / 6, 3000
DIRECTION_FRACTION = 1 / 5  # From this many directions per row, factorising is faster.
STEPS_PER_ROUND = 2  # between updates of Woodbury's amounts
JITTER = 1e-14  # This part of the trace is added, as duplicate landmarks make a kernel singular.


class KernelSystem:
    """K is the kernel of `rows`. P must be symmetric and positive semi-definite."""

    def __init__(self, rows: Matrix, gamma: float, P: csr_array, eta: float, Y: Matrix) -> None:
        self.problem = SymmetricKernel(rows, gamma), csr_array(P), eta, Y
        self.solver: _Iterated | _Factorised | None = None
        if len(rows) >= max(ITERATE_FROM_ROWS, ROWS_PER_COLUMN * Y.shape[1]):
            self.solver = _Iterated(*self.problem, _Nystrom(rows, gamma, csr_array(P), eta))

    def solve(self, E: Matrix) -> tuple[Matrix, Matrix]:
        """Return B and KB. If iterating stalls, the system is factorised from then on."""
        while True:
            self.solver = self.solver or _Factorised(*self.problem)
            if found := self.solver.solve(E):
                return found
            self.solver = None


class _Factorised:
    """Solves with the LU factors of A."""

    def __init__(self, K: SymmetricKernel, P: csr_array, eta: float, Y: Matrix) -> None:
        self.K, transposed = K, np.empty(P.shape)
        for block, columns in K.columns():
            transposed[block] = (P @ columns).T
        A = add_to_diagonal(transposed, eta).T
        self.factors = lu_factor(A, overwrite_a=True, check_finite=False)
        self.B = lu_solve(self.factors, Y, check_finite=False)
        self.KB = K @ self.B

    def solve(self, E: Matrix) -> tuple[Matrix, Matrix]:
        S = lu_solve(self.factors, E, check_finite=False)
        KS = self.K @ S
        amounts = _woodbury_amounts(E, KS, self.KB)
        return self.B - S @ amounts, self.KB - KS @ amounts


class _Nystrom:
    """The preconditioner: eta A^-1, with K replaced by its Nystrom approximation N W^-1 N'.

    N holds K's columns at some landmarks, and W is the kernel among the landmarks.
    """

    def __init__(self, rows: Matrix, gamma: float, P: csr_array, eta: float) -> None:
        count = min(MAX_LANDMARKS, int(LANDMARK_FRACTION * len(rows)))
        chosen = np.random.default_rng(0).choice(len(rows), count, replace=False)
        self.P, self.N = P, rbf(rows, rows[chosen], gamma)
        core = eta * self.N[chosen] + quadratic_form(P, self.N)
        self.R = inverse_root(add_to_diagonal(core, JITTER * np.trace(core)))

    def __call__(self, V: Matrix) -> Matrix:
        solved: Matrix = V - self.P @ (self.N @ (V.T @ self.N @ self.R.T @ self.R).T)
        return solved


class _Iterated:
    """Generalised conjugate residuals. The rows of D are the directions, and AD' = Q'R."""

    def __init__(
        self, K: SymmetricKernel, P: csr_array, eta: float, Y: Matrix, precondition: _Nystrom
    ) -> None:
        self.K, self.P, self.eta, self.Y, self.precondition = K, P, eta, Y, precondition
        room = int(DIRECTION_FRACTION * len(Y))
        self.D, self.KD, self.Q = np.empty((3, room, len(Y)))
        self.R, self.used = np.zeros((room, room)), 0

    def solve(self, E: Matrix) -> tuple[Matrix, Matrix] | None:
        """Return B and KB, or None if there is no room for as many directions as they need."""
        while True:
            used = slice(self.used)
            Q: Matrix = self.Q[used]
            KD = self.KD[used]
            solved = solve_triangular(self.R[used, used], Q @ np.c_[self.Y, E])
            B, S = np.hsplit(solved, [self.Y.shape[1]])  # as amounts of each direction
            amounts = _woodbury_amounts(KD @ E, S, B)
            B = B - S @ amounts
            residual = self.Y - E @ amounts - ((self.R[used, used] @ B).T @ Q).T
            KB = (B.T @ KD).T
            closest = np.ptp(np.sort(KB, axis=1)[:, -2:], axis=1).min() if self.used else np.inf
            allowed = np.clip(closest / SAFETY, TIGHTEST, LOOSEST) * np.sqrt(len(KB))
            if not (unsolved := _longer_than(allowed, residual)).size:
                return (B.T @ self.D[used]).T, KB
            for _ in range(STEPS_PER_ROUND):
                if self.used + unsolved.shape[1] > len(self.Q):
                    return None
                Q = self._add(self.precondition(unsolved))
                residual -= Q.T @ (Q @ residual)
                if not (unsolved := _longer_than(allowed, residual)).size:
                    break

    def _add(self, D: Matrix) -> Matrix:
        """Take these columns as directions, and return Q's new rows."""
        old, new = slice(self.used), slice(self.used, self.used + D.shape[1])
        KD = self.K @ D
        AD = (self.P @ KD + self.eta * D).T
        for _ in range(2):  # The second pass removes what rounding left.
            overlap = AD @ self.Q[old].T
            AD -= overlap @ self.Q[old]
            self.R[old, new] += overlap.T
        Q, self.R[new, new] = np.linalg.qr(AD.T)
        self.D[new], self.KD[new], self.Q[new], self.used = D.T, KD.T, Q.T, new.stop
        return self.Q[new]


def _longer_than(length: float, columns: Matrix) -> Matrix:
    """The orthonormal directions along which `columns` have more than this length."""
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    longer: Matrix = directions[:, lengths > length]
    return longer


def _woodbury_amounts(V: Matrix, S: Matrix, B: Matrix) -> Matrix:
    """The C for which (A + UV')^-1 Y = B - SC, given S = A^-1 U and B = A^-1 Y."""
    amounts: Matrix = np.linalg.solve(np.eye(V.shape[1]) + V.T @ S, V.T @ B)
    return amounts
