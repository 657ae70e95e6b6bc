"""A kernel matrix K in the orthonormal basis that makes K'K diagonal.

The whole basis depends on the rows alone, not on labels or on how many dimensions are wanted.
Where it would cost too much, `LeadingBases` gives the small part of it that one eigenproblem uses.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from dasuite.arrays import Indices, Matrix, Vector
from dasuite.numerics.kernels import KERNELS
from dasuite.numerics.lanczos import lanczos, resolvent_pairs
from dasuite.numerics.rows import unit_rows
from dasuite.numerics.spectra import (
    RANK_TOLERANCE,
    fix_signs,
    gram_operator,
    gram_spectrum,
    times_symmetric,
)

CONSTANT_TOLERANCE = 1e-9
BAND = 8  # The precision of a product is chosen for this many coordinates at a time.
# Coordinates that make up less than this fraction of a column's length are multiplied in single
# precision, which adds an error of about 1e-8.
SMALL_PART = 0.1
MARGIN = 2  # Finding this many times the eigenvectors that are needed shortens each Krylov space.


@dataclass(frozen=True, eq=False)
class KernelBasis:
    eigenvalues: Vector  # of K, or its singular values for `primal`; falling in size
    coordinates: Matrix  # the rows of K, in the basis
    to_basis: Matrix  # takes a unit row, or else its kernel with the landmarks, to coordinates
    landmarks: Matrix | None  # the unit rows, for a non-linear kernel
    kernel: str
    gamma: float

    @property
    def diagonal(self) -> Vector:
        """The diagonal of K'K."""
        return self.eigenvalues**2

    @cached_property
    def centring(self) -> Matrix:
        """The column u for which K'HK = K'K - uu'."""
        return self.coordinates.sum(axis=0)[:, None] / math.sqrt(len(self.coordinates))

    @property
    def centred_rank(self) -> int:
        """The rank of K'HK: one less than K's if K's columns span the constant."""
        spanned = np.sum(self.centring[:, 0] ** 2 / self.diagonal)
        return len(self.diagonal) - bool(spanned > 1 - CONSTANT_TOLERANCE)

    @cached_property
    def _single_precision(self) -> Matrix:
        return self.coordinates.astype(np.float32)

    def times(self, A: Matrix) -> Matrix:
        """The coordinates times A.

        The later coordinates add so little that single precision, which is twice as fast, leaves
        their part within the error of A itself.
        """
        bands = np.add.reduceat(self.diagonal[:, None] * A * A, np.arange(0, len(A), BAND))
        squares = np.cumsum(bands[::-1], axis=0)
        head = BAND * np.count_nonzero((squares > SMALL_PART**2 * squares[-1]).any(axis=1))
        product = self.coordinates[:, :head] @ A[:head]
        product += self._single_precision[:, head:] @ A[head:].astype(np.float32)
        return product

    def original(self, vectors: Matrix, places: Indices) -> Matrix:
        """The A for which KA is the coordinates times `vectors`, K having the rows at `places`."""
        if self.kernel == "primal":
            return self.to_basis @ vectors
        # K is symmetric, so each basis vector is its column of coordinates over its eigenvalue.
        return (self.coordinates @ (vectors / self.eigenvalues[:, None]))[places]


def kernel_basis(rows: Matrix, kernel: str, gamma: float) -> KernelBasis:
    """The basis for the unit rows, which overwrite `rows`. Only `rbf` and `sam` hold all of K."""
    X = unit_rows(rows, out=rows)
    if kernel in KERNELS:
        K = KERNELS[kernel](X, X, gamma)
        values, vectors = eigh(K.T, driver="evd", overwrite_a=True, check_finite=False)
        return _from_eigenpairs(X, kernel, gamma, values, vectors)
    values, axes = gram_spectrum(X)
    if kernel == "linear":
        values = values[_significant(values)]
        axes = axes[:, : len(values)] * np.sqrt(values)
    else:
        values = np.sqrt(values)
    return KernelBasis(values, X @ axes, axes, None, kernel, gamma)


class LeadingBases:
    """Bases for K'HK a = w (K'EE'K + lambda I) a, where E is thin and few a are wanted.

    Each a is (K'K - lambda w I)^-1 K' times a mixture of E's columns and the constant. So it needs
    K's leading eigenvectors, which are found once, and a short Krylov space of those columns.
    """

    def __init__(self, rows: Matrix, kernel: str, gamma: float, needed: int) -> None:
        """`needed` is the number of eigenvectors wanted, plus E's columns, plus one."""
        self.kernel, self.gamma = kernel, gamma
        self.X = X = unit_rows(rows)
        if kernel in KERNELS:
            self.times = times_symmetric(KERNELS[kernel](X, X, gamma))
        else:
            self.times = gram_operator(X.T)
        self.leading = lanczos(self.times, len(X), MARGIN * needed)
        self.shift = abs(self.leading.values[needed - 1])

    def containing(self, E: Matrix) -> KernelBasis:
        """A basis whose span contains the wanted eigenvectors for this E."""
        values, U = self.leading
        # If any of these is rounding error, so are all the rest.
        if abs(values[-1]) > RANK_TOLERANCE * abs(values[0]):
            tail = resolvent_pairs(self.times, U, np.c_[np.ones(len(E)), E], self.shift)
            values, U = np.r_[values, tail.values], np.hstack([U, tail.vectors])
        return _from_eigenpairs(self.X, self.kernel, self.gamma, values, U)


def _from_eigenpairs(
    X: Matrix, kernel: str, gamma: float, values: Vector, U: Matrix
) -> KernelBasis:
    """The basis from eigenpairs of the kernel, or of XX' for `primal`."""
    if kernel == "primal":  # K is X, whose singular values are the roots of those eigenvalues.
        values = np.sqrt(np.abs(values))
    kept = _significant(values)
    values, U = values[kept], fix_signs(U[:, kept])
    if kernel in KERNELS:
        return KernelBasis(values, U * values, U, X, kernel, gamma)
    axes = X.T @ (U / values if kernel == "primal" else U)
    return KernelBasis(values, U * values, axes, None, kernel, gamma)


def _significant(eigenvalues: Vector) -> Indices:
    """The indices of the eigenvalues whose squares are above rounding error, largest first.

    Size decides, because the `sam` kernel has negative eigenvalues.
    """
    squares = eigenvalues**2
    order = np.argsort(-squares, kind="stable")
    return order[: np.count_nonzero(squares > RANK_TOLERANCE * squares.max(initial=0))]
