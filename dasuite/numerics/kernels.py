"""Non-linear kernels, built in place so that each holds one matrix."""

from collections.abc import Iterator

import numpy as np

from dasuite.arrays import Matrix
from dasuite.numerics.rows import blocks, squared_lengths

SYMMETRIC_FROM = 200  # From this width, computing only half of XX' repays three more passes.


def squared_distances(left: Matrix, right: Matrix) -> Matrix:
    distances: Matrix
    if left is right and left.shape[1] >= SYMMETRIC_FROM:
        distances, halves = left @ left.T, squared_lengths(left) / 2
        distances -= halves
        distances -= halves[:, None]
        distances *= -2
    else:
        left, right = _distance_factors(left, right)
        distances = left @ right.T
    np.maximum(distances, 0, out=distances)
    return distances


def _distance_factors(left: Matrix, right: Matrix) -> tuple[Matrix, Matrix]:
    """Add two columns to each side, so that their product is the squared distances."""
    return (
        np.c_[left, squared_lengths(left), np.ones(len(left))],
        np.c_[-2 * right, np.ones(len(right)), squared_lengths(right)],
    )


def rbf(left: Matrix, right: Matrix, gamma: float) -> Matrix:
    """exp(-gamma |x - y|^2). On unit rows, gamma = 1/2 makes it exp(x.y - 1)."""
    return _decay(squared_distances(left, right), gamma)


def sam(left: Matrix, right: Matrix, gamma: float) -> Matrix:
    """exp(-gamma acos(x.y)^2), the spectral angle mapper, for unit rows."""
    angles = left @ right.T
    np.arccos(np.clip(angles, -1, 1, out=angles), out=angles)
    angles *= angles
    return _decay(angles, gamma)


def _decay(squares: Matrix, gamma: float) -> Matrix:
    squares *= -gamma
    np.exp(squares, out=squares)
    return squares


KERNELS = {"rbf": rbf, "sam": sam}


class SymmetricKernel:
    """The `rbf` kernel of some rows with themselves, of which only the upper half is held."""

    def __init__(self, rows: Matrix, gamma: float) -> None:
        left, right = _distance_factors(rows, rows)
        left *= -gamma
        self.strips: list[tuple[slice, Matrix]] = []
        for block in blocks(len(rows), len(rows)):
            exponents = left[block] @ right[block.start :].T
            self.strips.append((block, np.exp(exponents, out=exponents)))

    def __matmul__(self, V: Matrix) -> Matrix:
        product = np.zeros(V.shape[::-1])
        for block, strip in self.strips:
            product[:, block.stop :] += V[block].T @ strip[:, len(strip) :]
            product[:, block] += (strip @ V[block.start :]).T
        return product.T

    def columns(self) -> Iterator[tuple[slice, Matrix]]:
        """The whole matrix, a block of columns at a time."""
        for index, (block, strip) in enumerate(self.strips):
            above = [
                part[:, block.start - rows.start : block.stop - rows.start]
                for rows, part in self.strips[:index]
            ]
            yield block, np.vstack([*above, strip.T])
