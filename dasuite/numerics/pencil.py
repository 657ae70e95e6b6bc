"""The leading eigenvectors of a diagonal pencil with thin updates:

    (diag(d) - UU') a = w (ridge I + GG') a

Row i of that equation gives a_i = (Wc)_i / (d_i - ridge w), with W = [U G] and c short. So where
d_i lies well below the wanted ridge w, every wanted eigenvector is close to the span of
W / (s - d) for a few shifts s. Rayleigh-Ritz on that span and the leading coordinates is a small
problem. Its residual in the whole space decides whether to accept it or to try a larger one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, qr

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.rows import squared_lengths
from dasuite.numerics.spectra import Spectrum

TOLERANCE = 1e-8  # on each eigenpair's relative residual
ROUNDING = 1e-14  # a dense solver's residual, relative to the largest d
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
            found = self._rayleigh_ritz(head, tail, count)
            if self._is_solved_by(found):
                return found
            shifts, gap = shifts + shifts // 2, gap * np.sqrt(gap)

    def _rayleigh_ritz(self, head: int, tail: Matrix, count: int) -> Spectrum:
        """The best eigenpairs in the span of the first `head` coordinates and of `tail`."""

        def reduce(thin: Matrix) -> Matrix:
            return np.vstack([thin[:head], tail.T @ thin[head:]])

        rest = self.diagonal[head:, None]
        reduced = np.diag(np.r_[self.diagonal[:head], np.zeros(tail.shape[1])])
        reduced[head:, head:] = tail.T @ (rest * tail)
        small = Pencil(reduced.diagonal(), reduce(self.downdate), self.ridge, reduce(self.update))
        values, vectors = _dense(reduced, small, count)
        # Solving the tail's own rows again, given c and w, about squares the error.
        pull = self.downdate[head:] @ (small.downdate.T @ vectors)
        pull += self.update[head:] @ (small.update.T @ vectors * values)
        pull /= rest - self.ridge * values
        return Spectrum(values, np.vstack([vectors[:head], pull]))

    def _is_solved_by(self, found: Spectrum) -> bool:
        values, vectors = found
        right = self.update @ (self.update.T @ vectors)
        right += self.ridge * vectors
        right *= values
        residual = self.diagonal[:, None] * vectors
        residual -= self.downdate @ (self.downdate.T @ vectors)
        residual -= right
        error, scale, length = (np.sqrt(squared_lengths(m.T)) for m in (residual, right, vectors))
        return bool(np.all(error <= TOLERANCE * scale + ROUNDING * self.diagonal[0] * length))


def _rational_basis(diagonal: Vector, thin: Matrix, lowest: float, shifts: int) -> Matrix:
    """An orthonormal basis of W / (s - d), for shifts s spread from `lowest` upwards."""
    # Chebyshev nodes in log(s / (s - d_0)) are close to the best poles for this approximation.
    nodes = (1 + np.cos(np.pi * (np.arange(shifts) + 0.5) / shifts)) / 2
    poles = diagonal[0] / -np.expm1(nodes * np.log1p(-diagonal[0] / lowest))
    columns = np.vstack([thin.T / (pole - diagonal) for pole in poles]).T
    basis: Matrix = qr(columns, mode="economic", overwrite_a=True, check_finite=False)[0]
    return basis


def _dense(matrix: Matrix, pencil: Pencil, count: int) -> Spectrum:
    """Solve `pencil` with `matrix` in the place of diag(d)."""
    # (I + GG'/ridge)^-1/2 = I - QQ' in closed form, which a small ridge cannot make singular.
    directions, singular, _ = np.linalg.svd(pencil.update, full_matrices=False)
    shrink = directions * np.sqrt(1 - 1 / np.sqrt(1 + singular**2 / pencil.ridge))
    matrix = matrix - pencil.downdate @ pencil.downdate.T
    matrix -= shrink @ (shrink.T @ matrix)
    matrix -= (matrix @ shrink) @ shrink.T
    values, vectors = eigh(matrix.T, driver="evd", overwrite_a=True, check_finite=False)
    vectors = np.ascontiguousarray(vectors[:, ::-1][:, :count])
    return Spectrum(values[::-1][:count] / pencil.ridge, vectors - shrink @ (shrink.T @ vectors))
