"""Symmetric eigenproblems and principal axes, largest first and cut off at the rank."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, lapack

from dasuite.arrays import Matrix, Vector

RANK_TOLERANCE = 1e-13  # eigenvalues this far below the largest are rounding error
# The fastest solver for a large matrix depends on the share of its eigenpairs that is wanted.
LARGE, LANCZOS_SHARE, SUBSET_SHARE = 400, 1 / 16, 1 / 6


class Spectrum(NamedTuple):
    values: Vector
    vectors: Matrix  # one per column


def fix_signs(vectors: Matrix) -> Matrix:
    """Make each column's largest entry positive, so that no solver's choice shows in a result."""
    return vectors * np.where(vectors.max(axis=0) < -vectors.min(axis=0), -1.0, 1.0)


def leading_eigenpairs(matrix: Matrix, count: int | None = None) -> Spectrum:
    """The largest `count` eigenpairs of a positive semi-definite matrix, zeros left out."""
    size = len(matrix)
    if count and size >= LARGE and count <= size * LANCZOS_SHARE and matrix.any():
        from scipy.sparse.linalg import eigsh

        start = np.random.default_rng(0).standard_normal(size)
        values, vectors = eigsh(matrix, k=count, which="LA", v0=start)
    elif count and size >= LARGE and count <= size * SUBSET_SHARE:
        values, vectors = eigh(
            matrix.T, subset_by_index=(size - count, size - 1), check_finite=False
        )
    else:
        values, vectors = np.linalg.eigh(matrix.T)  # unlike SciPy's, it lets other threads run
    rank = np.count_nonzero(values > RANK_TOLERANCE * values.max(initial=0))
    kept = slice(min(rank, count or rank))
    return Spectrum(values[::-1][kept], np.ascontiguousarray(vectors[:, ::-1][:, kept]))


def gram_spectrum(*parts: Matrix, count: int | None = None) -> Spectrum:
    """Eigenpairs of X'X for the stacked `parts`, from the smaller of X'X and XX'."""
    if sum(map(len, parts)) >= parts[0].shape[1]:
        gram = parts[0].T @ parts[0]
        for part in parts[1:]:
            gram += part.T @ part
        values, axes = leading_eigenpairs(gram, count)
    else:
        rows = np.vstack(parts)
        values, left = leading_eigenpairs(rows @ rows.T, count)
        axes = rows.T @ (left / np.sqrt(values))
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
    packed, pivots, rank, _ = lapack.dpstrf((centred.T @ centred).T, lower=True, overwrite_a=True)
    factor: Matrix = np.tril(packed)[np.argsort(pivots), :rank]
    return factor
