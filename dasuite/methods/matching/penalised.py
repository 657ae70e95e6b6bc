"""The eigenproblem that `dice` and `agecs` share: that of `jda`, with one more penalty L.

    X'HX p = w (X'MX + X'LX + lambda I) p

X (n x width) is the unit rows of both domains, H centres, and M = EE' is the MMD matrix. P holds
the unit eigenvectors with the largest w, and Z is the unit rows of XP. The objective is the
right-hand side's trace at P'X'HXP = I, which is the sum of 1 / w.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.fitted import Chain
from dasuite.methods.contract import Size, Task
from dasuite.methods.embedding import undirected
from dasuite.methods.matching.span import unit_span
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.generalised import Thin, leading_against, leading_against_thin
from dasuite.numerics.lanczos import Spectrum
from dasuite.numerics.mmd import FactorProducts, joint_factor
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.rows import unit_columns, unit_rows
from dasuite.numerics.spectra import SimilarMatrices, all_eigenpairs, fix_signs, gram


class Projection(NamedTuple):
    Zs: Matrix
    Zt: Matrix
    P: Matrix
    objective: float

    @property
    def embed(self) -> Chain:
        return Chain((UnitRows(), Linear(self.P), UnitRows()))


class PenalisedProjection:
    """One task's eigenproblem, to be solved for a series of penalties and pseudo-labels."""

    def __init__(self, task: Task, dim: int, lambda_: float) -> None:
        self.task, self.dim, self.lambda_ = task, dim, lambda_
        self.series = SimilarMatrices(dim)
        self.Xs, self.Xt, _ = self.span = unit_span(task)
        self.mean, self.XHX = task.shared(_scatter, *undirected(self.Xs, self.Xt))
        self.XsE, self.XtE = (FactorProducts(X, task.classes) for X in (self.Xs, self.Xt))

    def solve(self, XLX: Matrix, pseudo_labels: Labels | None, mu: float = 0.5) -> Projection:
        """`mu` weighs M's class terms, and 1 - mu its marginal one. `XLX` is overwritten."""
        XE = self._mmd_factor(pseudo_labels, mu)
        XLX += XE @ XE.T
        return self._project(
            leading_against(self.XHX, add_to_diagonal(XLX, self.lambda_), self.series)
        )

    def solve_thin(self, weight: float, rest: Thin, pseudo_labels: Labels) -> Projection:
        """`solve` for X'LX = weight X'HX + rest. On X's principal axes, X'HX is diagonal."""
        XE = self._mmd_factor(pseudo_labels)
        thin = rest + Thin(XE, np.ones(XE.shape[1]))
        if len(thin.weights) > len(self.XHX) / 2:  # With this many classes, it is not thin.
            return self.solve(weight * self.XHX + rest.dense(), pseudo_labels)
        scatter, axes = self._axes
        on_axes = Thin(axes.T @ thin.columns, thin.weights)
        w, P = leading_against_thin(scatter, weight * scatter + self.lambda_, on_axes, self.series)
        return self._project(Spectrum(w, axes @ P))

    @cached_property
    def _axes(self) -> Spectrum:
        return self.task.shared(all_eigenpairs, self.XHX)

    def _mmd_factor(self, pseudo_labels: Labels | None, mu: float = 0.5) -> Matrix:
        """X'E."""
        ys, ns = self.task.labels, len(self.Xs)
        E = joint_factor(ys, pseudo_labels, len(self.Xt), self.task.classes, mu)
        return self.XsE(ys, E[:ns]) + self.XtE(pseudo_labels, E[ns:])

    def _project(self, found: Spectrum) -> Projection:
        self.task.limit("dim", self.dim, len(found.values))
        P = fix_signs(unit_columns(found.vectors))
        Zs, Zt = unit_rows(self.Xs @ P), unit_rows(self.Xt @ P)
        return Projection(Zs, Zt, self.span.lift(P), float(np.sum(1 / found.values)))


def projection_floats(size: Size, dim: int) -> int:
    return size.rows * size.width + 8 * size.rank**2 + 4 * size.rows * min(dim, size.rank)


def _scatter(first: Matrix, second: Matrix) -> tuple[Vector, Matrix]:
    """The mean of both domains' rows, and X'HX."""
    mean = (first.sum(axis=0) + second.sum(axis=0)) / (len(first) + len(second))
    return mean, gram(first - mean, second - mean)
