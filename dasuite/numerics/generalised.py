"""The largest eigenpairs of gain a = w cost a, for each form that the two matrices take.

Zero eigenvalues are left out, and the eigenvectors have no particular length.
"""

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.lanczos import ROUNDING, TOLERANCE, Spectrum, orthonormal_rows
from dasuite.numerics.low_rank import shrinkage
from dasuite.numerics.pencil import Pencil
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.spectra import leading_eigenpairs, without_zeros

KEPT = 4  # vectors carried over to the next problem, for each one wanted


def leading_against(gain: Matrix, cost: Matrix, count: int) -> Spectrum:
    """Both are whole matrices. `cost` is overwritten."""
    L = cholesky(cost.T, lower=True, overwrite_a=True, check_finite=False)
    whitened = lapack.dsygst(gain.T, L, lower=True)[0]  # the lower triangle of L^-1 gain L^-T
    whitened = np.where(np.tri(len(L), dtype=bool), whitened, whitened.T)
    values, vectors = leading_eigenpairs(whitened, count)
    return Spectrum(values, solve_triangular(L, vectors, "T", lower=True, check_finite=False))


class ReweightedPencil:
    """The gain is FF' and the cost is B = diag(d) + GG', for a thin G and many similar d.

    An eigenvector is B^-1 Fy, y being one of F'B^-1 F. The y are sought in a subspace that grows by
    their residuals (Davidson's method), and whose best part is the next problem's start.
    """

    def __init__(self, F: Matrix, G: Matrix, count: int) -> None:
        self.F, self.G, self.count = F, G, min(count, F.shape[1])
        start = np.random.default_rng(0).standard_normal((F.shape[1], self.count))
        self.V = np.linalg.qr(start)[0].T  # rows: the subspace
        self.FV = self.V @ F.T

    def leading(self, diagonal: Vector) -> Spectrum:
        scale = 1 / np.sqrt(diagonal)
        Q = shrinkage(scale[:, None] * self.G, 1 / 2)

        def shrink(rows: Matrix) -> Matrix:
            return rows - (rows @ Q) @ Q.T

        V, FV = self.V, self.FV
        whitened = shrink(scale * FV)
        projected = whitened @ whitened.T
        while True:
            values, Y = np.linalg.eigh(projected)
            w, Y = values[::-1][: self.count], Y.T[::-1]
            A = scale * shrink(Y[: self.count] @ whitened)
            residuals = A @ self.F - w[:, None] * (Y[: self.count] @ V)
            unsolved = np.linalg.norm(residuals, axis=1) > TOLERANCE * w + ROUNDING * w[:1]
            if not unsolved.any() or len(V) == V.shape[1]:
                break
            new = orthonormal_rows(residuals[unsolved], V)
            V, FV = np.vstack([V, new]), np.vstack([FV, new @ self.F.T])
            whitened = np.vstack([whitened, shrink(scale * FV[-len(new) :])])
            projected = np.pad(projected, (0, len(new)))  # only its lower triangle is read
            projected[-len(new) :] = whitened[-len(new) :] @ whitened.T
        self.V, self.FV = Y[: KEPT * self.count] @ V, Y[: KEPT * self.count] @ FV
        return without_zeros(Spectrum(w, A.T))


class CoupledPencil:
    """Two projections solved for together, for many thin G:

        gain = [[Fa Fa', 0], [0, Fb Fb']]
        cost = [[top, -coupling I], [-coupling I, bottom I]] + GG'

    Whitening by the cost's fixed part, and diagonalising the gain there, is done once. Each G then
    leaves a diagonal matrix less a thin one.
    """

    def __init__(self, Fa: Matrix, Fb: Matrix, top: Matrix, coupling: float, bottom: float) -> None:
        """`top` is overwritten."""
        self.ratio, self.scale = coupling / bottom, 1 / np.sqrt(bottom)
        self.R = inverse_root(add_to_diagonal(top, -coupling * self.ratio))  # Schur's complement
        self.F = np.hstack([self._whiten(Fa, 0 * Fa), self._whiten(0 * Fb, Fb)])
        self.diagonal, self.axes = leading_eigenpairs(self.F.T @ self.F)

    @property
    def rank(self) -> int:
        return len(self.diagonal)

    def leading(self, Ga: Matrix, Gb: Matrix, count: int) -> Spectrum:
        """For G = [Ga; Gb]. Each eigenvector stacks its two parts likewise."""
        # An eigenvector is (I + GG')^-1 Fy, y being one of F'(I + GG')^-1 F.
        Q = shrinkage(self._whiten(Ga, Gb), 1)
        U = self.axes.T @ (Q.T @ self.F).T
        values, Y = Pencil(self.diagonal, U, 1.0, U[:, :0]).leading(count)
        upper, lower = np.split(self.F @ (self.axes @ Y) - Q @ (U.T @ Y), 2)
        A = (upper.T @ self.R).T
        return Spectrum(values, np.vstack([A, self.ratio * A + self.scale * lower]))

    def _whiten(self, upper: Matrix, lower: Matrix) -> Matrix:
        return np.vstack([self.R @ (upper + self.ratio * lower), self.scale * lower])
