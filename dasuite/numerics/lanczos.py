"""Eigenpairs of a symmetric matrix A that is known only by its products.

Lanczos's method in blocks: a product with 8 columns costs little more than one with a single
column, since each must read the whole matrix. SciPy's `eigsh` takes one column at a time.
The subspace grows until the residuals are small, at worst to the whole space, so it always ends.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from dasuite.arrays import Matrix, Vector

Operator: TypeAlias = Callable[[Matrix], Matrix]  # takes V to AV

TOLERANCE = 1e-9  # on relative residuals
ROUNDING = 1e-14  # a dense solver's residual, relative to the largest eigenvalue


class Spectrum(NamedTuple):
    values: Vector
    vectors: Matrix  # one per column


def lanczos(times: Operator, size: int, count: int, block: int = 0) -> Spectrum:
    """The `count` eigenpairs of the greatest magnitude, in that order."""
    block = block or (8 if count < 64 else 16)
    start = np.random.default_rng(0).standard_normal((size, block))
    space, wanted = _Krylov(times, start, known=start[:, :0]), 2.5 * count
    while True:
        space.grow_to(wanted)
        values, coordinates = space.ritz_pairs()
        values, coordinates = values[:count], coordinates[:, :count]
        sizes, rounding = np.abs(values), ROUNDING * abs(values[0])
        if np.all(space.residuals(coordinates) <= TOLERANCE * sizes + rounding):
            break
        wanted = 1.15 * len(space.basis)
    # A block finds only as many copies of a repeated eigenvalue as it has columns.
    repeated = sizes[:-block] - sizes[block - 1 : -1] <= 100 * rounding
    if np.any(repeated & (sizes[block:] > 100 * rounding)):
        return lanczos(times, size, count, block=count)
    return Spectrum(values, space.basis.T @ coordinates)


def resolvent_pairs(times: Operator, known: Matrix, thin: Matrix, shift: float) -> Spectrum:
    """Pairs that stand in for the rest of A's spectrum, beyond the eigenvectors `known`.

    With both sets, (sI - A)^-1 `thin` is right to TOLERANCE for every |s| of `shift` or more.
    """
    space = _Krylov(times, thin, known)
    allowed = TOLERANCE * np.linalg.norm(thin, axis=0)
    while True:
        space.grow_to(1.15 * len(space.basis) + 1)
        values, coordinates = space.ritz_pairs()
        parts = coordinates.T @ (space.basis @ thin)
        distances = np.maximum(shift - np.abs(values), ROUNDING * shift)
        if np.all(space.residuals(coordinates @ (parts / distances[:, None])) <= allowed):
            return Spectrum(values, space.basis.T @ coordinates)


class _Krylov:
    """An orthonormal basis of V, AV, AAV, ..., kept orthogonal to the eigenvectors `known`."""

    def __init__(self, times: Operator, start: Matrix, known: Matrix) -> None:
        self.times, self.known = times, known.shape[1]
        self.store = known.T  # the known vectors and then the basis, one in each row
        self.projected = np.empty((0, 0))  # the lower triangle of A in the basis
        self.outside = _outside(start.T, known.T)  # the part of the last product outside the basis

    @property
    def basis(self) -> Matrix:
        return self.store[self.known :]

    @property
    def is_whole(self) -> bool:
        return len(self.store) == self.store.shape[1]

    def grow_to(self, columns: float) -> None:
        while len(self.basis) < columns and not self.is_whole:
            new = orthonormal_rows(self.outside, self.store)
            self.store = np.vstack([self.store, new])
            product = self.times(new.T).T
            # By symmetry the product is orthogonal to all but the last two blocks.
            recent = self.basis[-len(new) - len(self.outside) :]
            inside = product @ recent.T
            self.outside = product - inside @ recent
            self.projected = np.pad(self.projected, (0, len(new)))
            self.projected[-len(new) :, -len(recent) :] = inside

    def ritz_pairs(self) -> Spectrum:
        values, coordinates = np.linalg.eigh(self.projected)
        order = np.argsort(-np.abs(values), kind="stable")
        return Spectrum(values[order], coordinates[:, order])

    def residuals(self, coordinates: Matrix) -> Vector:
        """For each vector v of the subspace, the length of the part of Av that lies outside it."""
        if self.is_whole:
            return np.zeros(coordinates.shape[1])
        return np.linalg.norm(coordinates[-len(self.outside) :].T @ self.outside, axis=1)


def orthonormal_rows(rows: Matrix, basis: Matrix) -> Matrix:
    """Rows orthogonal to the rows of `basis` that, with those, span the given ones.

    There are as many as were given, if there is room; random ones make up for a lack of rank.
    """
    size = rows.shape[1]
    new: Matrix = np.linalg.qr(rows[: size - len(basis)].T)[0].T
    rng = np.random.default_rng(len(basis))
    while True:  # One pass is enough unless the rows lie almost within the basis.
        new = _outside(new, basis)
        squares, axes = np.linalg.eigh(new @ new.T)
        lost = squares < 1e-12
        whitening: Matrix = axes / np.sqrt(np.where(lost, 1, squares))
        new = whitening.T @ new
        if squares[0] > 0.25:
            return new
        new[lost] = rng.standard_normal((np.count_nonzero(lost), size)) / np.sqrt(size)


def _outside(rows: Matrix, basis: Matrix) -> Matrix:
    return rows - (rows @ basis.T) @ basis
