"""Non-linear kernels, built in place so that each holds one matrix."""

import numpy as np

from dasuite.arrays import Matrix
from dasuite.numerics.parallel import in_parallel
from dasuite.numerics.rows import MIN_BLOCK_ROWS, blocks, in_blocks, squared_lengths


def squared_distances(left: Matrix, right: Matrix) -> Matrix:
    left, right = distance_factors(left, right)
    distances = left @ right.T
    return np.maximum(distances, 0, out=distances)


def distance_factors(left: Matrix, right: Matrix) -> tuple[Matrix, Matrix]:
    """Add two columns to each side, so that their product is the squared distances."""
    return (
        np.c_[left, squared_lengths(left), np.ones(len(left))],
        np.c_[-2 * right, np.ones(len(right)), squared_lengths(right)],
    )


def rbf(left: Matrix, right: Matrix, gamma: float) -> Matrix:
    """exp(-gamma |x - y|^2). On unit rows, gamma = 1/2 makes it exp(x.y - 1)."""
    if left is not right:
        return _decay(squared_distances(left, right), gamma)
    # Only the upper half of a symmetric kernel is computed.
    K, (left, right) = np.empty((len(left), len(left))), distance_factors(left, right)

    def fill(block: slice) -> None:
        strip = _decay(left[block] @ right[block.start :].T, gamma)
        K[block, block.start :], K[block.start :, block] = strip, strip.T

    in_parallel(fill, blocks(len(K), len(K)))
    return K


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
    np.maximum(squares, 0, out=squares)  # Rounding can leave a square below 0.
    squares *= -gamma
    return np.exp(squares, out=squares)


KERNELS = {"rbf": rbf, "sam": sam}
