"""Entropic optimal transport between uniform distributions, in a single matrix."""

import numpy as np

from dasuite.arrays import Matrix

STEPS = 10_000
TOLERANCE = 1e-9  # the aim, on the length of the error in the columns' sums
MISPLACED_MASS = 1e-3  # the most that is accepted once the steps have run out


def sinkhorn(costs: Matrix, reg: float) -> float:
    """Overwrite `costs`, D, with the coupling P of least <P, D> - reg entropy(P), and return that.

    P = diag(u) exp(-D / reg) diag(v) has rows that sum to 1 / rows, and likewise its columns.
    """
    K, (rows, columns) = costs, costs.shape
    # u and v make up for a constant in any row or column, so take out what would underflow.
    row_least = K.min(axis=1)
    K -= row_least[:, None]
    column_least = K.min(axis=0)
    K -= column_least
    K *= -1 / reg
    np.exp(K, out=K)
    with np.errstate(all="ignore"):
        sums = K.sum(axis=0)
        for _ in range(STEPS):
            v = 1 / (columns * sums)
            u = 1 / (rows * (K @ v))
            sums = u @ K
            errors = v * sums - 1 / columns
            if not np.linalg.norm(errors) > TOLERANCE:  # or it has overflowed
                break
    if not np.abs(errors).sum() < MISPLACED_MASS:
        raise ArithmeticError(f"the transport did not converge at reg = {reg}; raise reg")
    K *= u[:, None]
    K *= v
    return float(np.mean(row_least + reg * np.log(u)) + np.mean(column_least + reg * np.log(v)))
