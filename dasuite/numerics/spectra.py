"""Symmetric eigenproblems and principal axes, largest first and cut off at the rank."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from dasuite.arrays import Matrix, Vector
from dasuite.numerics.lanczos import Operator, lanczos
from dasuite.numerics.lanczos import Spectrum as Spectrum
from dasuite.numerics.parallel import in_parallel, without_blas_threads
from dasuite.numerics.rows import blocks
from dasuite.numerics.single_lanczos import none_is_missing, single_lanczos

RANK_TOLERANCE = 1e-13  # Eigenvalues this far below the largest are rounding error.
# The fastest solver depends on the matrix's size and on the fraction of its eigenpairs wanted.
LARGE, BEYOND_CACHE = 400, 1200
FEW_FRACTION = 1 / 8
GRAM_FREE_FRACTION = 1 / 40  # For fewer eigenpairs, forming X'X costs more than products with X.


def fix_signs(vectors: Matrix) -> Matrix:
    """Make each column's largest entry positive, so that no solver's choice shows in a result."""
    return vectors * np.where(vectors.max(axis=0) < -vectors.min(axis=0), -1.0, 1.0)


def leading_eigenpairs(matrix: Matrix, count: int | None = None) -> Spectrum:
    """The largest `count` eigenpairs of a positive semi-definite matrix, zeros left out."""
    return SimilarMatrices(count).leading_eigenpairs(matrix)


class SimilarMatrices:
    """Solves a series of matrices that are made from the same rows.

    An eigenvalue repeats only if the rows have a symmetry, which every matrix would share. So once
    Lanczos's answer has been checked for a lost copy, it is not checked again.
    """

    def __init__(self, count: int | None) -> None:
        self.count, self.may_repeat = count, True

    def leading_eigenpairs(self, matrix: Matrix) -> Spectrum:
        size, count = len(matrix), self.count
        if count and few_of(count, size):
            return without_zeros(lanczos(times_symmetric(matrix), size, count))
        if count and size >= LARGE and count <= size * FEW_FRACTION:
            found = single_lanczos(matrix, count)
            if found and (not self.may_repeat or none_is_missing(matrix, found)):
                self.may_repeat = False
                return without_zeros(found)
        values, vectors = all_eigenpairs(matrix)
        return without_zeros(Spectrum(values[:count], vectors[:, :count]))


def all_eigenpairs(matrix: Matrix) -> Spectrum:
    """A whole orthonormal basis of a positive semi-definite matrix, its zeros included."""
    values, vectors = np.linalg.eigh(matrix.T)  # Unlike SciPy's, this lets other threads run.
    return Spectrum(np.maximum(values[::-1], 0), np.ascontiguousarray(vectors[:, ::-1]))


def few_of(count: int, size: int, fraction: float = FEW_FRACTION) -> bool:
    """Whether block Lanczos is the fastest way to `count` eigenpairs of a matrix of this size."""
    return size >= BEYOND_CACHE and count <= size * fraction


def times_symmetric(matrix: Matrix) -> Operator:
    return lambda V: (V.T @ matrix).T  # For a thin V, BLAS is faster this way round.


def without_zeros(spectrum: Spectrum) -> Spectrum:
    values, vectors = spectrum
    rank = np.count_nonzero(values > RANK_TOLERANCE * values.max(initial=0))
    return Spectrum(values[:rank], np.ascontiguousarray(vectors[:, :rank]))


def gram(*parts: Matrix) -> Matrix:
    """X'X for the stacked `parts`."""
    total = parts[0].T @ parts[0]
    for part in parts[1:]:
        total += part.T @ part
    return total


def gram_operator(*parts: Matrix) -> Operator:
    """A function that multiplies by X'X for the stacked `parts`, without forming it."""
    # Each block is used twice, and the second time it is still in the processor's cache.
    cut = [part[block] for part in parts for block in blocks(*part.shape)]
    return lambda V: np.sum(in_parallel(lambda rows: (rows @ V).T @ rows, cut), axis=0).T


def gram_spectrum(*parts: Matrix, count: int | None = None) -> Spectrum:
    """Eigenpairs of X'X for the stacked `parts`, from the smaller of X'X and XX'."""
    rows, width = sum(map(len, parts)), parts[0].shape[1]
    if count and few_of(count, min(rows, width), GRAM_FREE_FRACTION):
        with without_blas_threads():
            values, axes = without_zeros(lanczos(gram_operator(*parts), width, count))
    elif rows >= width:
        values, axes = leading_eigenpairs(gram(*parts), count)
    else:
        X = np.vstack(parts)
        values, left = leading_eigenpairs(X @ X.T, count)
        axes = X.T @ (left / np.sqrt(values))
    return Spectrum(values, fix_signs(axes))


class Components(NamedTuple):
    """A principal component analysis."""

    mean: Vector
    scatter: Vector  # the sum of squares along each axis
    axes: Matrix

    def project(self, rows: Matrix) -> Matrix:
        return rows @ self.axes - self.mean @ self.axes

    def first(self, count: int) -> "Components":
        return Components(self.mean, self.scatter[:count], self.axes[:, :count])


def principal_components(count: int | None, *parts: Matrix) -> Components:
    """At most `count` principal components of the stacked `parts`."""
    mean = np.sum([part.sum(axis=0) for part in parts], axis=0) / sum(map(len, parts))
    return Components(mean, *gram_spectrum(*(part - mean for part in parts), count=count))


def scatter_factor(rows: Matrix) -> Matrix:
    """An F for which FF' is the scatter of `rows`, no wider than the data's shorter side."""
    centred: Matrix = rows - rows.mean(axis=0)
    if len(rows) <= rows.shape[1]:
        return centred.T
    packed, pivots, rank, _ = lapack.dpstrf(gram(centred).T, lower=True, overwrite_a=True)
    factor: Matrix = np.tril(packed)[np.argsort(pivots), :rank]
    return factor
