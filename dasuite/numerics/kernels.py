"""Non-linear kernels, built in place so that each holds one matrix."""

import numpy as np

from dasuite.arrays import Matrix
from dasuite.numerics.rows import squared_lengths


def squared_distances(left: Matrix, right: Matrix) -> Matrix:
    # Two more columns make one product do it all, with no further pass over the result.
    distances: Matrix = (
        np.c_[left, squared_lengths(left), np.ones(len(left))]
        @ np.c_[-2 * right, np.ones(len(right)), squared_lengths(right)].T
    )
    np.maximum(distances, 0, out=distances)
    return distances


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
