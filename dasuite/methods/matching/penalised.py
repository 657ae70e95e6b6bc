"""The eigenproblem that `dice` and `agecs` share: that of `jda`, with one more penalty L.

    X'HX p = w (X'MX + X'LX + lambda I) p

X (n x width) is the unit rows of both domains, H centres, and M = EE' is the MMD matrix. P holds
the unit eigenvectors with the largest w, and Z is the unit rows of XP. The objective is the
right-hand side's trace at P'X'HXP = I, which is the sum of 1 / w.
"""

from typing import NamedTuple

import numpy as np

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Task
from dasuite.methods.matching.span import unit_span
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.ridge import add_to_diagonal
from dasuite.numerics.rows import unit_columns, unit_rows
from dasuite.numerics.spectra import fix_signs, leading_against, scatter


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
        self.Xs, self.Xt, _ = self.span = unit_span(task)
        self.XHX, _ = task.shared.in_any_order(scatter, (self.Xs, self.Xt))

    def solve(self, XLX: Matrix, pseudo_labels: Labels | None, mu: float = 0.5) -> Projection:
        """`mu` weighs M's class terms, and 1 - mu its marginal one. `XLX` is overwritten."""
        task, Xs, Xt = self.task, self.Xs, self.Xt
        E = joint_factor(task.labels, pseudo_labels, len(Xt), task.classes, mu)
        EX = E[: len(Xs)].T @ Xs + E[len(Xs) :].T @ Xt
        XLX += EX.T @ EX
        w, P = leading_against(self.XHX, add_to_diagonal(XLX, self.lambda_), self.dim)
        task.limit("dim", self.dim, len(w))
        P = fix_signs(unit_columns(P))
        Zs, Zt = unit_rows(Xs @ P), unit_rows(Xt @ P)
        return Projection(Zs, Zt, self.span.lift(P), float(np.sum(1 / w)))
