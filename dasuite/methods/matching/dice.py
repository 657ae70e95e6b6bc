"""Domain-Irrelevant Class clustEring (Liang, He, Sun and Tan, TPAMI 2019).

    maximise tr(P'X'HXP) against tr(P'(X'(M + L)X + lambda I)P)

X (n x width) is the unit rows of both domains, P is width x dim, H centres, and M is the MMD matrix
of `jda`. L = blockdiag((I - Qs)^2, (I - Qt)^2) draws each class together, where Q averages a
domain's rows within each class. M and L have unit Frobenius norm. The first iteration has no
pseudo-labels, and so neither class terms in M nor Qt. The unit rows of XP are classified.

This is the paper's single projection, not its ensemble. As in its table, eigenvectors have unit
length, and 1e-4 is added to the size of each target class.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta
from scipy.linalg import cholesky, lapack, solve_triangular

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding, refine
from dasuite.methods.matching.span import unit_span
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Iterations, Lambda
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.lanczos import Spectrum
from dasuite.numerics.mmd import FactorProducts, joint_factor
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.rows import class_sums, unit_columns, unit_rows
from dasuite.numerics.spectra import fix_signs, gram, leading_eigenpairs

LEAST_DIM = 10  # the paper's setting for ten classes
TARGET_PADDING = 1e-4  # added to the size of each target class


class DICE(Embedding):
    """Domain-Irrelevant Class clustEring (Liang et al. 2019)."""

    dim: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="Dimensions of the subspace; auto is one per class, and at least 10."),
    ] = None
    lambda_: Lambda = 0.1
    iterations: Iterations = 10

    def dim_for(self, classes: int) -> int:
        return self.dim or max(LEAST_DIM, classes)

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        problem = PenalisedProjection(task, self.dim_for(task.classes), self.lambda_)
        Xs, Xt, XtXt = problem.Xs, problem.Xt, gram(problem.Xt)
        source_part = class_scatter(Xs, gram(Xs), task.labels, padding=0)

        def step(yt: Labels | None) -> Model:
            XLX, squared_norm = source_part
            if yt is not None:
                target_part = class_scatter(Xt, XtXt, yt, TARGET_PADDING)
                XLX, squared_norm = XLX + target_part[0], squared_norm + target_part[1]
            Zs, Zt, P, objective = found = problem.solve(XLX / (np.sqrt(squared_norm) or 1), yt)
            return self.classify(task, Zs, Zt, found.embed, lambda: P, objective)

        first = step(None)
        yield first
        yield from refine(step, first.labels, self.iterations - 1)

    def extra_floats(self, size: Size) -> int:
        own = projection_floats(size, self.dim_for(size.classes)) + 3 * size.rank**2
        return super().extra_floats(size) + own


def class_scatter(X: Matrix, XX: Matrix, labels: Labels, padding: float) -> tuple[Matrix, float]:
    """X'LX and |L|^2 for one domain's L = (I - Q)^2, given XX = X'X.

    On a class of m rows, L is the identity except along the constant, where it is `kept`.
    """
    _, groups, m = np.unique(labels, return_inverse=True, return_counts=True)
    kept = (padding / (m + padding)) ** 2
    removed = class_sums(X, groups, len(m)) * np.sqrt((1 - kept) / m)[:, None]
    return XX - gram(removed), float(np.sum(m - 1 + kept**2))


class Projection(NamedTuple):
    Zs: Matrix
    Zt: Matrix
    P: Matrix
    objective: float

    @property
    def embed(self) -> Chain:
        return Chain((UnitRows(), Linear(self.P), UnitRows()))


class PenalisedProjection:
    """The eigenproblem of `jda` with one more penalty L, which `agecs` also solves:

        X'HX p = w (X'MX + X'LX + lambda I) p

    P holds the unit eigenvectors with the largest w, and Z is the unit rows of XP. The objective is
    the right-hand side's trace at P'X'HXP = I, which is the sum of 1 / w.
    """

    def __init__(self, task: Task, dim: int, lambda_: float) -> None:
        self.task, self.dim, self.lambda_ = task, dim, lambda_
        self.Xs, self.Xt, _ = self.span = unit_span(task)
        mean = (self.Xs.sum(axis=0) + self.Xt.sum(axis=0)) / (len(self.Xs) + len(self.Xt))
        self.XHX = gram(self.Xs - mean, self.Xt - mean)
        self.XsE, self.XtE = (FactorProducts(X, task.classes) for X in (self.Xs, self.Xt))

    def solve(self, XLX: Matrix, pseudo_labels: Labels | None, mu: float = 0.5) -> Projection:
        """`mu` weighs M's class terms, and 1 - mu its marginal one. `XLX` is overwritten."""
        task, Xs, Xt, ns = self.task, self.Xs, self.Xt, len(self.Xs)
        E = joint_factor(task.labels, pseudo_labels, len(Xt), task.classes, mu)  # M = EE'
        XE = self.XsE(task.labels, E[:ns]) + self.XtE(pseudo_labels, E[ns:])
        XLX += XE @ XE.T
        w, P = leading_against(self.XHX, add_to_diagonal(XLX, self.lambda_), self.dim)
        task.limit("dim", self.dim, len(w))
        P = fix_signs(unit_columns(P))
        Zs, Zt = unit_rows(Xs @ P), unit_rows(Xt @ P)
        return Projection(Zs, Zt, self.span.lift(P), float(np.sum(1 / w)))


def projection_floats(size: Size, dim: int) -> int:
    return size.rows * size.width + 8 * size.rank**2 + 4 * size.rows * min(dim, size.rank)


def leading_against(gain: Matrix, cost: Matrix, count: int) -> Spectrum:
    """The largest eigenpairs of gain a = w cost a that are not zero. `cost` is overwritten."""
    L = cholesky(cost.T, lower=True, overwrite_a=True, check_finite=False)
    whitened = lapack.dsygst(gain.T, L, lower=True)[0]  # the lower triangle of L^-1 gain L^-T
    whitened = np.where(np.tri(len(L), dtype=bool), whitened, whitened.T)
    values, vectors = leading_eigenpairs(whitened, count)
    return Spectrum(values, solve_triangular(L, vectors, "T", lower=True, check_finite=False))
