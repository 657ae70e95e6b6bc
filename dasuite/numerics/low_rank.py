"""Inverses of an easy matrix that a thin one has changed."""

import numpy as np

from dasuite.arrays import Matrix


def shrinkage(G: Matrix, power: float) -> Matrix:
    """The thin Q for which (I + GG')^-power = I - QQ'. No size of G can make it singular."""
    directions, singular, _ = np.linalg.svd(G, full_matrices=False)
    Q: Matrix = directions * np.sqrt(1 - (1 + singular**2) ** -power)
    return Q
