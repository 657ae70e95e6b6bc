"""The leading eigenvectors of a diagonal pencil with thin updates:

    (diag(d) - UU') a = w (ridge I + GG') a

Row i of that equation gives a_i = (Wc)_i / (d_i - ridge w), with W = [U G] and c short. So where
d_i lies well below the wanted ridge w, every wanted eigenvector is close to the span of
W / (s - d) for a few shifts s. Rayleigh-Ritz on that span and the leading coordinates is a small
problem. Its residual in the whole space decides whether to accept it or to try a larger one.
"""

from dataclasses import dataclass

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.lanczos import ROUNDING, Spectrum
from dasuite.numerics.rows import squared_lengths

TOLERANCE = 1e-8  # on each eigenpair's relative residual
FIRST_SHIFTS = 5
FIRST_GAP = 1.2  # the least ratio of a wanted ridge w to a d outside the leading coordinates


@dataclass(frozen=True)
class Pencil:
    diagonal: Vector  # d: positive and falling
    downdate: Matrix  # U
    ridge: float
    update: Matrix  # G

    def leading(self, count: int) -> Spectrum:
        """The `count` largest eigenpairs, to TOLERANCE. The vectors have no particular length."""
        size = len(self.diagonal)
        thin = np.hstack([self.downdate, self.update])
        # Each thin column moves an eigenvalue down by one place at most.
        lowest = self.diagonal[min(count + thin.shape[1], size) - 1]
        shifts, gap = FIRST_SHIFTS, FIRST_GAP
        while True:
            head = int(np.count_nonzero(self.diagonal * gap >= lowest))
            if head + shifts * thin.shape[1] >= size:
                return _dense(np.diag(self.diagonal), self, count)
            tail = _rational_basis(self.diagonal[head:], thin[head:], lowest, shifts)
            found, residuals = self._rayleigh_ritz(thin, head, tail, count)
            allowed = TOLERANCE * self.ridge * found.values + ROUNDING * self.diagonal[0]
            if np.all(residuals <= allowed * np.sqrt(squared_lengths(found.vectors.T))):
                return found
            shifts, gap = shifts + shifts // 2, gap * np.sqrt(gap)

    def _rayleigh_ritz(
        self, W: Matrix, head: int, tail: Matrix, count: int
    ) -> tuple[Spectrum, Vector]:
        """The best eigenpairs in the span of the first `head` coordinates and of `tail`.

        With them come the lengths of their residuals in the whole space.
        """
        split = self.downdate.shape[1]
        thin = np.vstack([W[:head], tail.T @ W[head:]])
        rest = self.diagonal[head:, None]
        reduced = np.diag(np.r_[self.diagonal[:head], np.zeros(tail.shape[1])])
        reduced[head:, head:] = tail.T @ (rest * tail)
        small = Pencil(reduced.diagonal(), thin[:, :split], self.ridge, thin[:, split:])
        values, vectors = _dense(reduced, small, count)
        factors = np.where(np.arange(W.shape[1])[:, None] < split, 1, values)  # c = [U'a; wG'a]
        c = factors * (thin.T @ vectors)
        # Solving the tail's own rows again, given c and w, about squares the error.
        vectors = np.vstack([vectors[:head], W[head:] @ c / (rest - self.ridge * values)])
        # Every row now holds for that c, so the residual is W times the error in c.
        residuals = W @ (c - factors * (W.T @ vectors))
        return Spectrum(values, vectors), np.sqrt(squared_lengths(residuals.T))


def _rational_basis(diagonal: Vector, thin: Matrix, lowest: float, shifts: int) -> Matrix:
    """An orthonormal basis of W / (s - d), for shifts s spread from `lowest` upwards."""
    # Chebyshev nodes in log(s / (s - d_0)) are close to the best poles for this approximation.
    nodes = (1 + np.cos(np.pi * (np.arange(shifts) + 0.5) / shifts)) / 2
    poles = diagonal[0] / -np.expm1(nodes * np.log1p(-diagonal[0] / lowest))
    columns = np.vstack([thin.T / (pole - diagonal) for pole in poles]).T
    return np.linalg.qr(columns)[0]


def _dense(matrix: Matrix, pencil: Pencil, count: int) -> Spectrum:
    """Solve `pencil` with `matrix` in the place of diag(d)."""
    shrink = shrinkage(pencil.update / np.sqrt(pencil.ridge), 1 / 2)
    matrix = matrix - pencil.downdate @ pencil.downdate.T
    matrix -= shrink @ (shrink.T @ matrix)
    matrix -= (matrix @ shrink) @ shrink.T
    values, vectors = np.linalg.eigh(matrix.T)
    vectors = np.ascontiguousarray(vectors[:, ::-1][:, :count])
    return Spectrum(values[::-1][:count] / pencil.ridge, vectors - shrink @ (shrink.T @ vectors))


def shrinkage(G: Matrix, power: float) -> Matrix:
    """The thin Q for which (I + GG')^-power = I - QQ'. No size of G can make it singular."""
    directions, singular, _ = np.linalg.svd(G, full_matrices=False)
    return directions * np.sqrt(1 - (1 + singular**2) ** -power)
