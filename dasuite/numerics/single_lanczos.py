"""A few eigenpairs of a symmetric matrix that fits in the processor's cache.

There a product with one vector is cheap, and Lanczos's method needs half as many products one at a
time as it does in blocks. But a single vector sees only one copy of a repeated eigenvalue, so a
caller must check for a missing one, and have another solver to fall back on.
"""

import math
from functools import partial

import numpy as np
from scipy.linalg import blas, eigh_tridiagonal, lapack

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.lanczos import ROUNDING, TOLERANCE, Spectrum
from dasuite.numerics.ridge import add_to_diagonal

GROWTH = 1.08  # of the subspace, between tests of convergence
MOST_STEPS = 1 / 2  # as a fraction of the matrix's size; by then a dense solver is faster
CHECK_ERROR = 1e-6  # the check's rounding error, relative to the largest eigenvalue


def single_lanczos(matrix: Matrix, count: int) -> Spectrum | None:
    """The `count` largest eigenpairs, counting a repeated one once, or None if it stalls.

    Only the upper triangle of `matrix` is read.
    """
    size = len(matrix)
    steps = int(MOST_STEPS * size)
    basis, diagonal, beside = np.empty((steps, size)), np.empty(steps), np.empty(steps)
    vector = np.random.default_rng(0).standard_normal(size)
    length, next_test = float(np.linalg.norm(vector)), 3.0 * count
    for step in range(steps):
        basis[step] = vector / length
        vector = blas.dsymv(1.0, matrix.T, basis[step], lower=True)
        diagonal[step] = vector @ basis[step]
        # The product lies mostly along the last two vectors. Rounding leaves a little on the rest.
        for known in (basis[max(step - 1, 0) : step + 1], basis[: step + 1]):
            vector -= (known @ vector) @ known
        beside[step] = length = math.sqrt(vector @ vector)
        if not length > TOLERANCE * diagonal[0]:  # There are few distinct eigenvalues.
            return None
        if step >= next_test:
            next_test = GROWTH * step + 2
            small = _ritz_pairs(diagonal[: step + 1], beside[: step + 1], count)
            if small:
                return Spectrum(small.values, basis[: step + 1].T @ small.vectors)
    return None


def _ritz_pairs(diagonal: Vector, beside: Vector, count: int) -> Spectrum | None:
    """The largest eigenpairs of Lanczos's tridiagonal matrix, if they have all converged."""
    # The smallest of them is nearly always the last to converge, so it is tested alone first.
    solve, least = partial(eigh_tridiagonal, diagonal, beside[:-1]), len(diagonal) - count
    for eigenpairs in (partial(solve, select="i", select_range=(least, least)), solve):
        values, vectors = eigenpairs()
        values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
        if np.any(beside[-1] * np.abs(vectors[-1]) > TOLERANCE * values + ROUNDING * values[0]):
            return None
    return Spectrum(values, vectors)


def none_is_missing(matrix: Matrix, found: Spectrum) -> bool:
    """Whether every eigenvalue that was not found is below the least that was.

    With the found pairs taken out of A, that is so if (least I - A) has a Cholesky factor.
    """
    values, vectors = found
    if values[-1] <= CHECK_ERROR * values[0]:
        return False
    scaled = (vectors * np.sqrt(values / values[0])).astype(np.float32)
    rest = np.divide(matrix, values[0], out=np.empty(matrix.shape, np.float32), casting="same_kind")
    rest = blas.ssyrk(1.0, scaled.T, -1.0, rest.T, trans=True, lower=True, overwrite_c=True)
    add_to_diagonal(rest, values[-1] / values[0] - CHECK_ERROR)
    return bool(lapack.spotrf(rest, lower=True, clean=False, overwrite_a=True)[1] == 0)
