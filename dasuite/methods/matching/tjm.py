"""Transfer Joint Matching (Long, Wang, Ding, Sun and Yu, CVPR 2014).

    maximise tr(A'KHKA) against tr(A'KMKA) + lambda (|A_source|_2,1 + |A_target|^2)

X (n x width) is the unit rows of both domains, K = XX', A is n x dim, and H centres. M = ee' is the
marginal MMD. The 2,1-norm, which switches source rows off, is met by reweighting: lambda I becomes
lambda diag(g), with g_i = 1 / |row i of A| on source rows. KA is classified. The objective is the
right-hand side, for columns of KA with unit scatter.

Departure, which the published row shares: eigenvectors have unit length.
"""

from collections.abc import Callable, Iterator

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import Embedding
from dasuite.methods.matching.span import require_directions
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim, Iterations, Lambda
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.lanczos import Spectrum, lanczos
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.pencil import shrinkage
from dasuite.numerics.rows import squared_lengths, unit_columns, unit_rows
from dasuite.numerics.spectra import (
    leading_eigenpairs,
    scatter_factor,
    use_block_lanczos,
    without_zeros,
)

EPSILON = np.finfo(float).eps


class TJM(Embedding):
    """Transfer Joint Matching (Long et al. 2014)."""

    dim: Dim = 20
    lambda_: Lambda = 1.0
    iterations: Iterations = 10

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        X, ns = unit_rows(np.vstack([task.labelled, task.target])), len(task.labels)
        require_directions(X)
        e = joint_factor(task.labels, None, len(task.target), task.classes)
        Ke, g = X @ (X.T @ e), np.ones(len(X))
        F, places = task.shared.in_any_order(_centred_kernel_factor, [X])
        leading = reweighted_solver(F[places], Ke, ns, self.dim)
        for _ in range(self.iterations):
            w, A = leading(self.lambda_ * g)
            task.limit("dim", self.dim, len(w))
            A = unit_columns(A)
            P = (A.T @ X).T
            Z = X @ P
            objective = self._objective(A / (Z.std(axis=0) * np.sqrt(len(Z))), Ke, ns)
            embed = Chain((UnitRows(), Linear(P)))
            yield self.classify(task, Z[:ns], Z[ns:], embed, A, objective)
            g[:ns] = 1 / np.sqrt(squared_lengths(A[:ns]) + EPSILON)

    def _objective(self, A: Matrix, Ke: Matrix, ns: int) -> float:
        norms = np.sqrt(squared_lengths(A[:ns])).sum() + squared_lengths(A[ns:]).sum()
        return float(np.sum((Ke.T @ A) ** 2) + self.lambda_ * norms)


def _centred_kernel_factor(X: Matrix) -> Matrix:
    """The F for which FF' = KHK, which is X (X'HX) X'."""
    return X @ scatter_factor(X)


def reweighted_solver(F: Matrix, G: Matrix, ns: int, count: int) -> Callable[[Vector], Spectrum]:
    """A function of d that gives the largest eigenpairs of FF'a = w Ba, for B = diag(d) + GG'.

    The entries of d beyond the first `ns` must be alike. An eigenvector is B^-1 Fy, y being one of
    F'B^-1 F. If that matrix is large, it is not formed.
    """
    width = F.shape[1]
    is_large = use_block_lanczos(count, width)
    of_target = 0 if is_large else F[ns:].T @ F[ns:]

    def leading(d: Vector) -> Spectrum:
        scale = 1 / np.sqrt(d[:, None])
        Q = scale * shrinkage(scale * G, 1)  # B^-1 = diag(1 / d) - QQ'

        def solved(Y: Matrix) -> Matrix:
            FY = (Y.T @ F.T).T
            return scale**2 * FY - Q @ (Q.T @ FY)

        if is_large:
            w, Y = without_zeros(lanczos(lambda Y: (solved(Y).T @ F).T, width, count))
        else:
            scaled, QF = scale[:ns] * F[:ns], Q.T @ F
            w, Y = leading_eigenpairs(scaled.T @ scaled + of_target / d[-1] - QF.T @ QF, count)
        return Spectrum(w, solved(Y))

    return leading
