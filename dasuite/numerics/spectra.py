"""Symmetric eigenproblems and principal axes, largest first and cut off at the rank."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky, lapack, solve_triangular

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.lanczos import TOLERANCE, Operator, lanczos
from dasuite.numerics.lanczos import Spectrum as Spectrum
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.rows import in_blocks

RANK_TOLERANCE = 1e-13  # Eigenvalues this far below the largest are rounding error.
# The fastest solver depends on the matrix's size and on the fraction of its eigenpairs wanted.
LARGE, BEYOND_CACHE = 400, 1200
FEW_FRACTION = 1 / 8
GRAM_FREE_FRACTION = 1 / 40  # For fewer eigenpairs, forming X'X costs more than products with X.
CHECK_ERROR = 1e-6  # the rounding error of the check on ARPACK, relative to the largest eigenvalue


def fix_signs(vectors: Matrix) -> Matrix:
    """Make each column's largest entry positive, so that no solver's choice shows in a result."""
    return vectors * np.where(vectors.max(axis=0) < -vectors.min(axis=0), -1.0, 1.0)


def leading_eigenpairs(matrix: Matrix, count: int | None = None) -> Spectrum:
    """The largest `count` eigenpairs of a positive semi-definite matrix, zeros left out.

    Only its upper triangle is read.
    """
    size = len(matrix)
    if count and use_block_lanczos(count, size):
        whole = np.where(np.tri(size, dtype=bool), matrix.T, matrix)
        return without_zeros(lanczos(times_symmetric(whole), size, count))
    if count and size >= LARGE and count <= size * FEW_FRACTION:
        found = _by_arpack(matrix, count)
        if found and _none_is_missing(matrix, found):
            return found
    values, vectors = np.linalg.eigh(matrix.T)  # Unlike SciPy's, this lets other threads run.
    return without_zeros(Spectrum(values[::-1][:count], vectors[:, ::-1][:, :count]))


def leading_against(gain: Matrix, cost: Matrix, count: int) -> Spectrum:
    """The same for gain a = w cost a. `cost` is positive definite, and is overwritten."""
    L = cholesky(cost.T, lower=True, overwrite_a=True, check_finite=False)
    whitened = lapack.dsygst(gain.T, L, lower=True)[0]  # the lower triangle of L^-1 gain L^-T
    values, vectors = leading_eigenpairs(whitened.T, count)
    return Spectrum(values, solve_triangular(L, vectors, "T", lower=True, check_finite=False))


def use_block_lanczos(count: int, size: int, fraction: float = FEW_FRACTION) -> bool:
    """Whether that is the fastest way to `count` eigenpairs of a matrix of this size."""
    return size >= BEYOND_CACHE and count <= size * fraction


def times_symmetric(matrix: Matrix) -> Operator:
    return lambda V: (V.T @ matrix).T  # For a thin V, BLAS is faster this way round.


def without_zeros(spectrum: Spectrum) -> Spectrum:
    values, vectors = spectrum
    rank = np.count_nonzero(values > RANK_TOLERANCE * values.max(initial=0))
    return Spectrum(values[:rank], np.ascontiguousarray(vectors[:, :rank]))


def gram_operator(X: Matrix) -> Operator:
    """A function that multiplies by X'X, without forming it."""
    # Each block is used twice, and the second time it is still in the processor's cache.
    parts = in_blocks(X, X.shape[1])
    return lambda V: np.sum([(rows @ V).T @ rows for rows in parts], axis=0).T


def gram_spectrum(X: Matrix, count: int | None = None) -> Spectrum:
    """Eigenpairs of X'X, from the smaller of X'X and XX'."""
    rows, width = X.shape
    if count and use_block_lanczos(count, min(rows, width), GRAM_FREE_FRACTION):
        values, axes = without_zeros(lanczos(gram_operator(X), width, count))
    elif rows >= width:
        values, axes = leading_eigenpairs(X.T @ X, count)
    else:
        values, left = leading_eigenpairs(X @ X.T, count)
        axes = X.T @ (left / np.sqrt(values))
    return Spectrum(values, fix_signs(axes))


class Components(NamedTuple):
    """A principal component analysis."""

    mean: Vector
    scatter: Vector  # the sum of squares along each axis
    axes: Matrix


def principal_components(count: int | None, *parts: Matrix) -> Components:
    """At most `count` principal components of the stacked `parts`."""
    return centre_and_decompose(np.vstack(parts, dtype=float), count)


def centre_and_decompose(rows: Matrix, count: int | None) -> Components:
    """The same for one matrix, which is centred in place."""
    mean = rows.mean(axis=0)
    rows -= mean
    return Components(mean, *gram_spectrum(rows, count))


def scatter(rows: Matrix) -> Matrix:
    """X'HX, where H centres."""
    centred = rows - rows.mean(axis=0)
    return centred.T @ centred


def scatter_factor(rows: Matrix) -> Matrix:
    """An F for which FF' is the scatter of `rows`, no wider than the data's shorter side."""
    if len(rows) <= rows.shape[1]:
        return (rows - rows.mean(axis=0)).T
    packed, pivots, rank, _ = lapack.dpstrf(scatter(rows).T, lower=True, overwrite_a=True)
    return np.tril(packed)[np.argsort(pivots), :rank]


def _by_arpack(matrix: Matrix, count: int) -> Spectrum | None:
    """The largest eigenpairs, or None if it fails. It can miss a copy of a repeated eigenvalue."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    # A symmetric product reads only half of the matrix.
    times = LinearOperator(
        matrix.shape, lambda v: blas.dsymv(1.0, matrix.T, v, lower=True), dtype=float
    )
    start = np.random.default_rng(0).standard_normal(len(matrix))
    try:
        values, vectors = eigsh(times, count, which="LA", v0=start, tol=TOLERANCE)
    except ArpackError:
        return None
    return Spectrum(values[::-1], np.ascontiguousarray(vectors[:, ::-1]))


def _none_is_missing(matrix: Matrix, found: Spectrum) -> bool:
    """Whether every eigenvalue that was not found is clearly below the least that was.

    With the found pairs taken out of A, that is so if (least I - A) has a Cholesky factor.
    """
    values, vectors = found
    if values[-1] <= CHECK_ERROR * values[0]:
        return False
    scaled = (vectors * np.sqrt(values / values[0])).astype(np.float32)
    rest = np.divide(matrix, values[0], out=np.empty(matrix.shape, np.float32), casting="same_kind")
    rest = blas.ssyrk(1.0, scaled.T, -1.0, rest.T, trans=True, lower=True, overwrite_c=True)
    add_to_diagonal(rest, values[-1] / values[0] - CHECK_ERROR)
    return lapack.spotrf(rest, lower=True, clean=False, overwrite_a=True)[1] == 0
