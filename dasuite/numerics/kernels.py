"""Non-linear kernels, built in place so that each holds one matrix."""

import numpy as np

from dasuite.arrays import Matrix
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import MIN_BLOCK_ROWS, in_blocks, squared_lengths


def squared_distances(left: Matrix, right: Matrix) -> Matrix:
    # Two more columns on each side bring the squared lengths into the product.
    left = np.c_[left, squared_lengths(left), np.ones(len(left))]
    right = np.c_[-2 * right, np.ones(len(right)), squared_lengths(right)]
    distances = left @ right.T
    return np.maximum(distances, 0, out=distances)


def rbf(left: Matrix, right: Matrix, gamma: float) -> Matrix:
    """exp(-gamma |x - y|^2). On unit rows, gamma = 1/2 makes it exp(x.y - 1)."""
    return _decay(squared_distances(left, right), gamma)


def kernel_times(kernel: str, left: Matrix, right: Matrix, gamma: float, V: Matrix) -> Matrix:
    """One of the KERNELS times V, without holding it."""
    parts = in_blocks(left, len(right), least=max(right.shape[1], MIN_BLOCK_ROWS))
    return np.vstack(in_parallel(lambda rows: KERNELS[kernel](rows, right, gamma) @ V, parts))


def sam(left: Matrix, right: Matrix, gamma: float) -> Matrix:
    """exp(-gamma acos(x.y)^2), the spectral angle mapper, for unit rows."""
    angles = left @ right.T
    np.arccos(np.clip(angles, -1, 1, out=angles), out=angles)
    angles *= angles
    return _decay(angles, gamma)


def _decay(squares: Matrix, gamma: float) -> Matrix:
    squares *= -gamma
    return np.exp(squares, out=squares)


KERNELS = {"rbf": rbf, "sam": sam}
