"""X'LX for a sparse, symmetric L."""

import numpy as np
from scipy.sparse import csr_array

from dasuite.arrays import Matrix
from dasuite.numerics.parallel import in_parallel

STRIP = 128  # columns that are computed at a time
# A part of a sum that is this small is computed in single precision, which is twice as fast. That
# adds an error of about 1e-8 of the sum, or less.
SMALL_SHARE = 0.15


def quadratic_form(L: csr_array, X: Matrix) -> Matrix:
    """Only one triangle is computed, in strips, and it has the precision of X."""
    form = np.empty((X.shape[1], X.shape[1]), X.dtype)

    def fill(start: int) -> None:
        strip = slice(start, start + STRIP)
        form[strip, start:] = (L @ X[:, strip]).T @ X[:, start:]
        form[start:, strip] = form[strip, start:].T

    in_parallel(fill, range(0, len(form), STRIP))
    return form


def single_if_small(rows: Matrix, share: float) -> Matrix:
    """The rows in the precision that they need, given their share of a sum of products."""
    return rows.astype(np.float32) if share <= SMALL_SHARE else rows


class ChangingForm:
    """X'LX for one X and a series of similar L.

    A small change of L is multiplied out in single precision, and added to the last result.
    """

    def __init__(self, X: Matrix) -> None:
        self.X, self.single = X, X.astype(np.float32)
        self.L = csr_array((len(X), len(X)))
        self.form: Matrix = np.zeros((X.shape[1], X.shape[1]))

    def __call__(self, L: csr_array) -> Matrix:
        """The next call overwrites the result."""
        change, self.L = csr_array(L - self.L), L
        if np.linalg.norm(change.data) <= SMALL_SHARE * np.linalg.norm(L.data):
            self.form += quadratic_form(change.astype(np.float32), self.single)
        else:
            self.form = quadratic_form(L, self.X)
        return self.form
