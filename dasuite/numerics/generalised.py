"""The largest eigenpairs of gain a = w cost a, for a positive definite cost."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.lanczos import ROUNDING, Spectrum
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.spectra import SimilarMatrices


@dataclass(frozen=True)
class Thin:
    """The symmetric matrix W diag(weights) W', where W has few columns."""

    columns: Matrix  # W
    weights: Vector  # of either sign

    def __add__(self, other: "Thin") -> "Thin":
        return Thin(np.c_[self.columns, other.columns], np.r_[self.weights, other.weights])

    def times(self, factor: float) -> "Thin":
        return Thin(self.columns, factor * self.weights)

    def dense(self) -> Matrix:
        return (self.columns * self.weights) @ self.columns.T


def leading_against(gain: Matrix, cost: Matrix, series: SimilarMatrices) -> Spectrum:
    """The largest eigenpairs that are not zero, as many as `series` wants. It overwrites `cost`."""
    L = cholesky(cost.T, lower=True, overwrite_a=True, check_finite=False)
    whitened = lapack.dsygst(gain.T, L, lower=True)[0]  # the lower triangle of L^-1 gain L^-T
    whitened = np.where(np.tri(len(L), dtype=bool), whitened, whitened.T)
    values, vectors = series.leading_eigenpairs(whitened)
    return Spectrum(values, solve_triangular(L, vectors, "T", lower=True, check_finite=False))


def leading_against_thin(
    gain: Vector, cost: Vector, thin: Thin, series: SimilarMatrices
) -> Spectrum:
    """The same for a diagonal gain, and a cost that is a positive diagonal plus `thin`.

    No large matrix is factorised. Divided on both sides by the root of its diagonal, the cost is
    I + Q diag(s) Q' for a thin, orthonormal Q. Its inverse is I - Q diag(s / (1 + s)) Q'.
    """
    root = np.sqrt(cost)[:, None]
    basis, coordinates = np.linalg.qr(thin.columns / root)
    s, rotation = np.linalg.eigh(Thin(coordinates, thin.weights).dense())
    if 1 + s.min() <= ROUNDING * max(1, s.max()):
        raise np.linalg.LinAlgError("the cost is not positive definite, to within rounding")
    Q, shrink = basis @ rotation, s / (1 + s)
    # An eigenvector is cost^-1 gain^1/2 y, y being one of gain^1/2 cost^-1 gain^1/2.
    ratio = np.sqrt(gain / cost)[:, None]
    matrix = add_to_diagonal(Thin(ratio * Q, -shrink).dense(), gain / cost)
    values, Y = series.leading_eigenpairs(matrix)
    Y = ratio * Y
    return Spectrum(values, (Y - (Q * shrink) @ (Q.T @ Y)) / root)
