"""A rough inverse of PK + eta I, for a Gaussian kernel K and a sparse P.

K is taken to be N W^-1 N' plus a multiple of I (Nystrom's method), N being its columns at some
landmarks and W its entries among them. Woodbury's identity then gives the inverse.
"""

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import Matrix
from dasuite.numerics.lanczos import Operator
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import squared_lengths

LANDMARK_FRACTION, MOST_LANDMARKS = 1 / 10, 3000
JITTER = 1e-8  # is added to W's diagonal, as duplicate landmarks make it singular


def preconditioner(K: Matrix, P: csr_array, eta: float) -> Operator:
    """Multiplies by a multiple of (PK + eta I)^-1, roughly. P is positive semi-definite."""
    count = min(MOST_LANDMARKS, int(LANDMARK_FRACTION * len(K)))
    landmarks = np.random.default_rng(0).permutation(len(K))[:count]
    W = add_to_diagonal(K[np.ix_(landmarks, landmarks)], JITTER)
    F = K[landmarks].T @ inverse_root(W).T  # FF' = N W^-1 N'
    left_out = max(1 - squared_lengths(F).mean(), 0)  # of K's diagonal
    R = inverse_root(add_to_diagonal(F.T @ (P @ F), eta + left_out * P.diagonal().mean()))
    return lambda V: V - P @ ((V.T @ F @ R.T @ R) @ F.T).T
