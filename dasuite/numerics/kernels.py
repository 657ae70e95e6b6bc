"""Non-linear kernels, built in place so that each holds one matrix."""

import numpy as np

from dasuite.arrays import Matrix
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import blocks, squared_lengths

SYMMETRIC_FROM = 200  # From this width, computing only half of XX' repays three more passes.
TILE_ROWS = 512  # This many rows of a kernel are computed at a time, to stay in the cache.


def squared_distances(left: Matrix, right: Matrix) -> Matrix:
    distances: Matrix
    if left is right and left.shape[1] >= SYMMETRIC_FROM:
        distances, halves = left @ left.T, squared_lengths(left) / 2
        distances -= halves
        distances -= halves[:, None]
        distances *= -2
    else:
        left, right = distance_factors(left, right)
        distances = left @ right.T
    np.maximum(distances, 0, out=distances)
    return distances


def distance_factors(left: Matrix, right: Matrix) -> tuple[Matrix, Matrix]:
    """Add two columns to each side, so that their product is the squared distances."""
    return (
        np.c_[left, squared_lengths(left), np.ones(len(left))],
        np.c_[-2 * right, np.ones(len(right)), squared_lengths(right)],
    )


def rbf(left: Matrix, right: Matrix, gamma: float) -> Matrix:
    """exp(-gamma |x - y|^2). On unit rows, gamma = 1/2 makes it exp(x.y - 1)."""
    return _decay(squared_distances(left, right), gamma)


def rbf_times(left: Matrix, right: Matrix, gamma: float, V: Matrix) -> Matrix:
    """`rbf` times V, in the precision of V, without holding the kernel."""
    left, right = (each.astype(V.dtype, copy=False) for each in distance_factors(left, right))
    left *= -gamma

    def for_rows(rows: Matrix) -> Matrix:
        product = np.zeros((len(rows), V.shape[1]))
        for tile in blocks(len(right), len(rows), least=rows.shape[1]):
            exponents = rows @ right[tile].T
            np.minimum(exponents, 0, out=exponents)
            product += np.exp(exponents, out=exponents) @ V[tile]
        return product

    return np.vstack(in_parallel(for_rows, np.split(left, range(TILE_ROWS, len(left), TILE_ROWS))))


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
