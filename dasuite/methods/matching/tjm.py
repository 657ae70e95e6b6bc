"""Transfer Joint Matching (Long, Wang, Ding, Sun and Yu, CVPR 2014).

    maximise tr(A'KHKA) against tr(A'KMKA) + lambda (|A_source|_2,1 + |A_target|^2)

X (n x width) is the unit rows of both domains, K = XX', A is n x dim, and H centres. M = ee' is the
marginal MMD. The 2,1-norm, which switches source rows off, is met by reweighting: lambda I becomes
lambda diag(g), with g_i = 1 / |row i of A| on source rows. KA is classified. The objective is the
right-hand side, for columns of KA with unit scatter.

Departure, which the published row shares: eigenvectors have unit length.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dasuite.arrays import Matrix, Vector
from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding, undirected
from dasuite.methods.matching.span import require_directions
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim, Iterations, Lambda
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.lanczos import ROUNDING, TOLERANCE, Operator, Spectrum, orthonormal_rows
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.pencil import shrinkage
from dasuite.numerics.quadratic_forms import single_if_small
from dasuite.numerics.rows import squared_lengths, unit_columns, unit_rows
from dasuite.numerics.spectra import SimilarMatrices, few_of, gram, scatter_factor, without_zeros

EPSILON = np.finfo(float).eps
KEPT = 4  # vectors carried over to the next iteration, for each one that is wanted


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
        first, second = undirected(task.labelled, task.target)
        F = task.shared(_centred_kernel_factor, first, second)
        if first is not task.labelled:  # The source's rows are last in F, and must come first.
            F = np.roll(F, ns, axis=0)
        pencil = ReweightedPencil(F, Ke, self.dim, ns)
        for _ in range(self.iterations):
            w, A = pencil.leading(self.lambda_ * g)
            task.limit("dim", self.dim, len(w))
            A = unit_columns(A)
            P = (A.T @ X).T
            Z = X @ P
            objective = self._objective(A / (Z.std(axis=0) * np.sqrt(len(Z))), Ke, ns)
            embed = Chain((UnitRows(), Linear(P)))
            yield self.classify(task, Z[:ns], Z[ns:], embed, partial(np.asarray, A), objective)
            g[:ns] = 1 / np.sqrt(squared_lengths(A[:ns]) + EPSILON)

    def _objective(self, A: Matrix, Ke: Matrix, ns: int) -> float:
        norms = np.sqrt(squared_lengths(A[:ns])).sum() + squared_lengths(A[ns:]).sum()
        return float(np.sum((Ke.T @ A) ** 2) + self.lambda_ * norms)

    def extra_floats(self, size: Size) -> int:
        subspace = size.rows * (12 * min(self.dim, size.rank) + 200)
        return super().extra_floats(size) + 6 * size.rank**2 + subspace


def _centred_kernel_factor(first: Matrix, second: Matrix) -> Matrix:
    """The F for which FF' = KHK, which is X (X'HX) X'."""
    X = unit_rows(np.vstack([first, second]))
    return X @ scatter_factor(X)


class ReweightedPencil:
    """Solves FF'a = w Ba, where B = diag(d) + GG', for a thin G and a series of similar d.

    Only the first `changing` entries of d may differ from one problem to the next.

    An eigenvector is B^-1 Fy, y being one of F'B^-1 F. If that is large it is not formed: the y are
    sought in a subspace that grows by their residuals (Davidson's method), and whose best part is
    the next problem's start.
    """

    def __init__(self, F: Matrix, G: Matrix, count: int, changing: int) -> None:
        self.F, self.G, self.count, self.changing = F, G, count, changing
        self.series = SimilarMatrices(count)
        self.fixed_part: Matrix | None = None  # of F' diag(d)^-1 F
        self.V, self.FV = F[:0], F.T[:0]  # rows: the subspace, and F times each

    def leading(self, diagonal: Vector) -> Spectrum:
        """The `count` largest eigenpairs that are not zero. The vectors may have any length."""
        scale = 1 / np.sqrt(diagonal)
        Q = shrinkage(scale[:, None] * self.G, 1)  # B^-1 = scale (I - QQ') scale

        def solve(rows: Matrix) -> Matrix:
            scaled = scale * rows
            return scale * (scaled - (scaled @ Q) @ Q.T)

        if few_of(KEPT * self.count, self.F.shape[1]):
            w, FY = self._davidson(solve)
        else:
            matrix = self._weighted_gram(scale)
            matrix -= gram((scale * Q.T) @ self.F)
            w, Y = self.series.leading_eigenpairs(matrix)
            FY = Y.T @ self.F.T
        return without_zeros(Spectrum(w, solve(FY).T))

    def _weighted_gram(self, scale: Vector) -> Matrix:
        """F' diag(scale^2) F."""
        if self.fixed_part is None:
            self.fixed_part = gram(scale[self.changing :, None] * self.F[self.changing :])
        # The reweighted rows soon weigh so little that single precision is enough for them.
        share = float(np.sum(scale[: self.changing] ** 2) / np.sum(scale**2))
        rows = scale[: self.changing, None] * self.F[: self.changing]
        matrix: Matrix = np.add(self.fixed_part, gram(single_if_small(rows, share)))
        return matrix

    def _davidson(self, solve: Operator) -> tuple[Vector, Matrix]:
        """The eigenvalues, and the Fy as rows. `solve` applies B^-1 to rows."""
        V, FV = self.V, self.FV
        if not len(V):
            V = orthonormal_rows(np.random.default_rng(0).normal(size=(self.count, V.shape[1])), V)
            FV = V @ self.F.T
        projected = solve(FV) @ FV.T
        while True:
            values, vectors = np.linalg.eigh(projected)
            w, Y = values[::-1][: self.count], vectors.T[::-1][: KEPT * self.count]
            FY = Y[: self.count] @ FV
            residuals = solve(FY) @ self.F - w[:, None] * (Y[: self.count] @ V)
            unsolved = np.linalg.norm(residuals, axis=1) > TOLERANCE * w + ROUNDING * w[0]
            if not unsolved.any() or len(V) == V.shape[1]:
                self.V, self.FV = Y @ V, Y @ FV
                return w, FY
            new = orthonormal_rows(residuals[unsolved], V)
            V, FV = np.vstack([V, new]), np.vstack([FV, new @ self.F.T])
            projected = np.pad(projected, (0, len(new)))  # Only its lower triangle is read.
            projected[-len(new) :] = solve(FV[-len(new) :]) @ FV.T
