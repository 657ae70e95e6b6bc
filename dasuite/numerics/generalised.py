"""The largest eigenpairs of gain a = w cost a, for each form that the two matrices take.

Zero eigenvalues are left out, and the eigenvectors have no particular length.
"""

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.lanczos import Operator, Spectrum, lanczos
from dasuite.numerics.low_rank import shrinkage
from dasuite.numerics.pencil import Pencil
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.spectra import leading_eigenpairs, without_zeros

LANCZOS_FRACTION = 1 / 25  # of the eigenpairs; it spares two full matrix products as well


def leading_against(gain: Matrix, cost: Matrix, count: int) -> Spectrum:
    """Both are whole matrices. `cost` is overwritten."""
    R = inverse_root(cost)
    if count <= LANCZOS_FRACTION * len(gain):
        found = without_zeros(lanczos(lambda V: R @ (V.T @ R @ gain).T, len(gain), count))
    else:
        found = leading_eigenpairs(R @ gain @ R.T, count)
    return Spectrum(found.values, R.T @ found.vectors)


def leading_against_diagonal(gain: Operator, diagonal: Vector, G: Matrix, count: int) -> Spectrum:
    """The gain is known by its products, and the cost is diag(d) + GG' for a thin G."""
    scale = 1 / np.sqrt(diagonal)[:, None]
    Q = shrinkage(scale * G, 1 / 2)

    def shrink(V: Matrix) -> Matrix:
        return V - Q @ (Q.T @ V)

    found = lanczos(lambda V: shrink(scale * gain(scale * shrink(V))), len(diagonal), count)
    values, vectors = without_zeros(found)
    return Spectrum(values, scale * shrink(vectors))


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
