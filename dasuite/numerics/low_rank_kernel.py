"""A Gaussian kernel as N W^-1 N' plus a multiple of I, to precondition its large systems.

N has few columns, of one of two kinds. The terms of the kernel's Taylor series suit rows that are
spread over many dimensions. Its values at some landmarks (Nystrom's method) suit rows that lie in
clusters or in few dimensions.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array

from dasuite.arrays import Matrix
from dasuite.numerics.kernels import rbf
from dasuite.numerics.quadratic_forms import quadratic_form
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import squared_lengths

COLUMN_FRACTION, MAX_COLUMNS = 1 / 6, 3000  # N's columns for each row, and in all
SAMPLE_ROWS = 100  # on which the landmarks are tried
LANDMARK_COST = 2  # They need double precision, so they must leave this many times less out.
JITTER = 1e-14  # This part of the trace is added, as duplicate landmarks make a kernel singular.


class LowRank(NamedTuple):
    N: Matrix
    W: Matrix
    left_out: float  # the mean of the kernel's diagonal, less that of N W^-1 N'


class Preconditioner:
    """A multiple of (PK + eta I)^-1, roughly. P is symmetric and positive semi-definite."""

    def __init__(self, rows: Matrix, gamma: float, P: csr_array, eta: float) -> None:
        N, W, left_out = low_rank_kernel(rows, gamma)
        self.P, self.N = P.astype(N.dtype), N
        shift = eta + max(left_out, 0) * P.diagonal().mean()
        core = shift * W + quadratic_form(self.P, N)
        rounding = len(core) * np.finfo(N.dtype).eps * core.diagonal()
        self.R = inverse_root(_steadied(add_to_diagonal(core, rounding)))

    def __call__(self, V: Matrix) -> Matrix:
        amounts = self.R.T @ (self.R @ (self.N.T @ V.astype(self.N.dtype)))
        solved: Matrix = V - self.P @ (self.N @ amounts.astype(self.N.dtype))
        return solved


def low_rank_kernel(rows: Matrix, gamma: float) -> LowRank:
    """Whichever kind is the better for these rows."""
    count = min(MAX_COLUMNS, int(COLUMN_FRACTION * len(rows)))
    terms = taylor_terms(rows, gamma, count)
    by_series = LowRank(terms, np.eye(terms.shape[1]), 1 - float(squared_lengths(terms).mean()))

    shuffled = np.random.default_rng(0).permutation(len(rows))
    landmarks, sample = rows[shuffled[:count]], rows[shuffled[-SAMPLE_ROWS:]]
    W = rbf(landmarks, landmarks, gamma)
    lower = cholesky(_steadied(W.copy()).T, lower=True, overwrite_a=True, check_finite=False)
    kept = solve_triangular(lower, rbf(landmarks, sample, gamma), lower=True, check_finite=False)
    left_out = 1 - float(squared_lengths(kept.T).mean())
    if LANDMARK_COST * left_out >= by_series.left_out:
        return by_series
    return LowRank(rbf(rows, landmarks, gamma), W, left_out)


def taylor_terms(rows: Matrix, gamma: float, most: int) -> Matrix:
    """At most `most` columns T, for which TT' is the kernel's series up to degree 0, 1 or 2.

    With x = sqrt(2 gamma) (row - mean), the kernel is exp(-|x|^2 / 2) exp(x.y) exp(-|y|^2 / 2).
    """
    x, width = (np.sqrt(2 * gamma) * (rows - rows.mean(axis=0))).astype(np.float32), rows.shape[1]
    constant = np.exp(-squared_lengths(x) / 2)[:, None]
    terms, linear = [constant], constant * x
    if 1 + width <= most:
        terms.append(linear)
    if (1 + width) * (2 + width) // 2 <= most:  # These make up (x.y)^2 / 2.
        terms += [linear * x * 0.5**0.5, *(linear[:, :j] * x[:, [j]] for j in range(width))]
    return np.hstack(terms)


def _steadied(matrix: Matrix) -> Matrix:
    return add_to_diagonal(matrix, JITTER * np.trace(matrix))
