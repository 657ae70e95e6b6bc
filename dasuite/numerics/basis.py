"""A kernel matrix K in the orthonormal basis that makes K'K diagonal.

The basis depends on the rows alone, not on labels or on how many dimensions are wanted.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from dasuite.arrays import Indices, Matrix, Vector
from dasuite.numerics.kernels import KERNELS
from dasuite.numerics.rows import unit_rows
from dasuite.numerics.spectra import RANK_TOLERANCE, fix_signs, gram_spectrum

CONSTANT_TOLERANCE = 1e-9


@dataclass(frozen=True)
class KernelBasis:
    eigenvalues: Vector  # of K, or its singular values for `primal`; falling in size
    coordinates: tuple[Matrix, Matrix]  # each domain's rows of K, in the basis
    to_basis: Matrix  # takes a unit row, or else its kernel with the landmarks, to coordinates
    landmarks: Matrix | None  # the unit rows, for a non-linear kernel
    kernel: str
    gamma: float

    @property
    def diagonal(self) -> Vector:
        """The diagonal of K'K."""
        return self.eigenvalues**2

    def encode(self, rows: Matrix) -> Matrix:
        """What `to_basis` multiplies, for any rows."""
        if self.landmarks is None:
            return unit_rows(rows)
        return KERNELS[self.kernel](unit_rows(rows), self.landmarks, self.gamma)

    def centring(self) -> Matrix:
        """The column u for which K'HK = K'K - uu'."""
        first, second = self.coordinates
        total: Matrix = (first.sum(axis=0) + second.sum(axis=0))[:, None]
        return total / math.sqrt(len(first) + len(second))

    def centred_rank(self, centring: Matrix) -> int:
        """The rank of K'HK: one less than K's if K's columns span the constant."""
        spanned = np.sum(centring[:, 0] ** 2 / self.diagonal)
        return len(self.diagonal) - bool(spanned > 1 - CONSTANT_TOLERANCE)

    def original(self, vectors: Matrix) -> Matrix:
        """The A for which KA equals the coordinates times `vectors`."""
        if self.kernel == "primal":
            return self.to_basis @ vectors
        # K is symmetric, so each basis vector is its column of coordinates over its eigenvalue.
        scaled = vectors / self.eigenvalues[:, None]
        return np.vstack([rows @ scaled for rows in self.coordinates])


def kernel_basis(kernel: str, gamma: float, first: Matrix, second: Matrix) -> KernelBasis:
    """The basis for the unit rows of two domains. `primal` and `linear` hold no n x n matrix."""
    first, second = unit_rows(first), unit_rows(second)
    if kernel in KERNELS:
        landmarks = np.vstack([first, second])
        gram = KERNELS[kernel](landmarks, landmarks, gamma)
        values, vectors = eigh(gram.T, driver="evd", overwrite_a=True, check_finite=False)
        kept = _significant(values)
        values, vectors = values[kept], fix_signs(vectors[:, kept])
        rows = vectors[: len(first)] * values, vectors[len(first) :] * values
        return KernelBasis(values, rows, vectors, landmarks, kernel, gamma)
    values, axes = gram_spectrum(first, second)
    if kernel == "linear":
        values = values[_significant(values)]
        axes = axes[:, : len(values)] * np.sqrt(values)
    else:
        values = np.sqrt(values)
    first = first @ axes  # one at a time, which frees each copy of the data early
    second = second @ axes
    return KernelBasis(values, (first, second), axes, None, kernel, gamma)


def _significant(eigenvalues: Vector) -> Indices:
    """Those that K'K can tell from zero, largest first. The `sam` kernel has negative ones."""
    squares = eigenvalues**2
    order = np.argsort(-squares, kind="stable")
    return order[: np.count_nonzero(squares > RANK_TOLERANCE * squares.max(initial=0))]
