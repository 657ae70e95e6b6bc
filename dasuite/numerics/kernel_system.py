"""Solving ((P + EE')K + eta I) B = Y for many thin E. K is a Gaussian kernel and P is sparse.

Woodbury's identity leaves only A = PK + eta I to invert. A small A is factorised. A large one is
solved by minimising the residual over a growing set of directions, from a low-rank preconditioner.
Successive E differ little, so the directions are kept from one to the next.
"""

import numpy as np
from scipy.linalg import lu_factor, lu_solve, solve_triangular
from scipy.sparse import csr_array, eye_array

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.numerics.kernels import rbf, rbf_times
from dasuite.numerics.low_rank_kernel import Preconditioner
from dasuite.numerics.ridge import add_to_diagonal, solve_shifted
from dasuite.numerics.symmetric_kernel import SymmetricKernel

# A row's class is its largest score, so a typical entry of the residual must be far below the
# closest contest between two scores. The bounds are for a Y of zeros and ones.
SAFETY, TIGHTEST, LOOSEST = 30, 1e-10, 5e-6
ITERATE_FROM_ROWS, ROWS_PER_COLUMN = 8000, 500
DIRECTION_FRACTION = 1 / 5  # From this many directions per row, factorising is faster.
STEPS_PER_ROUND = 2  # between updates of Woodbury's amounts
CLOSE_CONTEST = 1e-3  # times B's largest entry: far more than single precision's error in a score
SINGLE_PRECISION_GAIN = 1e-4  # Products in single precision can shrink a residual about this far.


class KernelSystem:
    """P must be symmetric and positive semi-definite."""

    def __init__(self, K: SymmetricKernel, P: csr_array, eta: float, Y: Matrix) -> None:
        self.problem = K, csr_array(P), eta, Y
        self.solver: _Iterated | _Factorised | None = None
        if _is_large(Y):
            self.solver = _Iterated(*self.problem)

    def solve(self, E: Matrix) -> tuple[Matrix, Matrix]:
        """Return B and KB. If iterating stalls, the system is factorised from then on."""
        while True:
            self.solver = self.solver or _Factorised(*self.problem)
            if found := self.solver.solve(E):
                return found
            self.solver = None


def kernel_ridge(
    rows: Matrix, gamma: float, eta: float, Y: Matrix, queries: Matrix, guess: Matrix | None = None
) -> tuple[Matrix, Labels]:
    """The case P = I with no E. Return B, and the class that it scores best for each query."""
    if _is_large(Y):
        identity = csr_array(eye_array(len(Y)))
        solver = _Iterated(SymmetricKernel.of(rows, gamma), identity, eta, Y, guess)
        if found := _settle(solver, queries):
            return found
        del solver  # before the whole kernel takes as much memory
    B = solve_shifted(rbf(rows, rows, gamma), Y, eta)
    return B, rbf_times(queries, rows, gamma, B).argmax(axis=1)


def _settle(solver: "_Iterated", queries: Matrix) -> tuple[Matrix, Labels] | None:
    """Iterate until each query's class is certain. Only close contests are scored exactly."""
    K, no_E, allowed = solver.K, solver.Y[:, :0], LOOSEST
    if not solver.solve(no_E, allowed):
        return None
    scores = rbf_times(queries, K.rows, K.gamma, solver.B.astype(np.float32))
    close = _margins(scores) < CLOSE_CONTEST * max(1, np.abs(solver.B).max())
    while solver.solve(no_E, allowed):
        scores[close] = rbf_times(queries[close], K.rows, K.gamma, solver.B)
        if _allowed_residual(scores) >= allowed:
            return solver.B, scores.argmax(axis=1)
        allowed = max(_allowed_residual(scores) / 2, TIGHTEST)
    return None


def _is_large(Y: Matrix) -> bool:
    return len(Y) >= max(ITERATE_FROM_ROWS, ROWS_PER_COLUMN * Y.shape[1])


def _margins(scores: Matrix) -> Vector:
    """How far each row's best score is above its second."""
    margins: Vector = np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1)
    return margins


def _allowed_residual(scores: Matrix) -> float:
    """The size of a residual's typical entry that leaves each row's best score certain."""
    return float(np.clip(_margins(scores).min(initial=np.inf) / SAFETY, TIGHTEST, LOOSEST))


class _Factorised:
    """Solves with the LU factors of A."""

    def __init__(self, K: SymmetricKernel, P: csr_array, eta: float, Y: Matrix) -> None:
        self.K, transposed = K, np.empty(P.shape)
        for block, _ in K.strips:
            transposed[block] = (P @ K.whole_rows(block).T).T
        A = add_to_diagonal(transposed, eta).T
        self.factors = lu_factor(A, overwrite_a=True, check_finite=False)
        self.B = lu_solve(self.factors, Y, check_finite=False)
        self.KB = K @ self.B

    def solve(self, E: Matrix) -> tuple[Matrix, Matrix]:
        S = lu_solve(self.factors, E, check_finite=False)
        KS = self.K @ S
        amounts = _woodbury_amounts(E, KS, self.KB)
        return self.B - S @ amounts, self.KB - KS @ amounts


class _Iterated:
    """Iterative refinement: B is corrected in single precision, and checked in double.

    A product with K waits on memory, so in single precision it takes half the time.
    """

    def __init__(
        self, K: SymmetricKernel, P: csr_array, eta: float, Y: Matrix, guess: Matrix | None = None
    ) -> None:
        self.K, self.P, self.eta, self.Y = K, P, eta, Y
        self.directions = _Directions(K.in_single_precision(), P, eta)
        self.B, self.KB = (np.zeros_like(Y),) * 2 if guess is None else (guess, K @ guess)

    def solve(self, E: Matrix, loosest: float = LOOSEST) -> tuple[Matrix, Matrix] | None:
        """Return B and KB, or None if the corrections run out of directions or stop helping."""
        before = np.inf
        while True:
            residual = self.Y - self.P @ self.KB - E @ (E.T @ self.KB) - self.eta * self.B
            length = float(np.linalg.norm(residual, 2))
            allowed = min(_allowed_residual(self.KB), loosest) * np.sqrt(len(residual))
            if length <= allowed:
                return self.B, self.KB
            aim = max(allowed / 2, SINGLE_PRECISION_GAIN * length)
            correction = self.directions.solve(residual, E, aim) if length < before else None
            if correction is None:
                return None
            self.B = self.B + correction
            self.KB, before = self.K @ self.B, 0.9 * length


class _Directions:
    """Generalised conjugate residuals. The rows of D are the directions, and AD' = Q'R."""

    def __init__(self, K: SymmetricKernel, P: csr_array, eta: float) -> None:
        self.K, self.P, self.eta = K, P, eta
        self.precondition = Preconditioner(K.rows, K.gamma, P, eta)
        room = int(DIRECTION_FRACTION * len(K.rows))
        self.D, self.KD, self.Q = np.empty((3, room, len(K.rows)))
        self.R, self.used = np.zeros((room, room)), 0

    def solve(self, Y: Matrix, E: Matrix, allowed: float) -> Matrix | None:
        """A B whose residual is no longer than `allowed`, or None if that takes too many."""
        while True:
            used = slice(self.used)
            Q: Matrix = self.Q[used]
            solved = solve_triangular(self.R[used, used], Q @ np.c_[Y, E])
            B, S = np.hsplit(solved, [Y.shape[1]])  # as amounts of each direction
            amounts = _woodbury_amounts(self.KD[used] @ E, S, B)
            B = B - S @ amounts
            residual = Y - E @ amounts - ((self.R[used, used] @ B).T @ Q).T
            if not (unsolved := _longer_than(allowed, residual)).size:
                solution: Matrix = (B.T @ self.D[used]).T
                return solution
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
        self.R[old, new] = self.Q[old] @ AD.T
        AD -= self.R[old, new].T @ self.Q[old]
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
