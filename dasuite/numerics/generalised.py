"""The largest eigenpairs of gain a = w cost a, for each form that the two matrices take.

Zero eigenvalues are left out, and the eigenvectors have no particular length.
"""

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.lanczos import ROUNDING, TOLERANCE, Operator, Spectrum, orthonormal_rows
from dasuite.numerics.low_rank import shrinkage
from dasuite.numerics.pencil import Pencil
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.spectra import few_of, gram, leading_eigenpairs, without_zeros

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

    An eigenvector is B^-1 Fy, y being one of F'B^-1 F. If that is large it is not formed: the y are
    sought in a subspace that grows by their residuals (Davidson's method), and whose best part is
    the next problem's start.
    """

    def __init__(self, F: Matrix, G: Matrix, count: int) -> None:
        self.F, self.G, self.count = F, G, count
        self.V, self.FV = F[:0], F.T[:0]  # rows: the subspace, and F times each

    def leading(self, diagonal: Vector) -> Spectrum:
        scale = 1 / np.sqrt(diagonal)
        Q = shrinkage(scale[:, None] * self.G, 1)  # B^-1 = scale (I - QQ') scale

        def solve(rows: Matrix) -> Matrix:
            scaled = scale * rows
            return scale * (scaled - (scaled @ Q) @ Q.T)

        if few_of(KEPT * self.count, self.F.shape[1]):
            w, FY = self._davidson(solve)
        else:
            scaled = scale[:, None] * self.F
            w, Y = leading_eigenpairs(gram(scaled) - gram(Q.T @ scaled), self.count)
            FY = Y.T @ self.F.T
        return without_zeros(Spectrum(w, solve(FY).T))

    def _davidson(self, solve: Operator) -> tuple[Vector, Matrix]:
        """The eigenvalues, and the Fy as rows. `solve` applies B^-1 to rows."""
        V, FV = self.V, self.FV
        if not len(V):
            V = orthonormal_rows(np.random.default_rng(0).normal(size=(self.count, V.shape[1])), V)
            FV = V @ self.F.T
        projected = solve(FV) @ FV.T
        while True:
            values, vectors = np.linalg.eigh(projected)
            w, Y = values[::-1][: self.count], vectors.T[::-1][: KEPT * self.count]
            FY = Y[: self.count] @ FV
            residuals = solve(FY) @ self.F - w[:, None] * (Y[: self.count] @ V)
            unsolved = np.linalg.norm(residuals, axis=1) > TOLERANCE * w + ROUNDING * w[0]
            if not unsolved.any() or len(V) == V.shape[1]:
                self.V, self.FV = Y @ V, Y @ FV
                return w, FY
            new = orthonormal_rows(residuals[unsolved], V)
            V, FV = np.vstack([V, new]), np.vstack([FV, new @ self.F.T])
            projected = np.pad(projected, (0, len(new)))  # only its lower triangle is read
            projected[-len(new) :] = solve(FV[-len(new) :]) @ FV.T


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
