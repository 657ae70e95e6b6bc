"""Inverses of an easy matrix that a thin one has changed."""

import numpy as np

from dasuite.arrays import Matrix


def shrinkage(G: Matrix, power: float) -> Matrix:
    """The thin Q for which (I + GG')^-power = I - QQ'. No size of G can make it singular."""
    directions, singular, _ = np.linalg.svd(G, full_matrices=False)
    Q: Matrix = directions * np.sqrt(1 - (1 + singular**2) ** -power)
    return Q


def woodbury_amounts(V: Matrix, S: Matrix, B: Matrix) -> Matrix:
    """The C for which (A + UV')^-1 Y = B - SC, given S = A^-1 U and B = A^-1 Y."""
    amounts: Matrix = np.linalg.solve(np.eye(V.shape[1]) + V.T @ S, V.T @ B)
    return amounts
