"""Joint Geometrical and Statistical Alignment (Zhang, Li and Ogunbona, CVPR 2017).

    maximise    mu tr(B'St B) + beta tr(A'Sb A)
    against     MMD(Xs A, Xt B) + lambda |A - B|^2 + mu |B|^2 + beta tr(A'Sw A)

Xs and Xt are each domain's unit rows. A projects the source and B the target; each is width x dim.
Sb and Sw are the source's between- and within-class scatter, and St is the target's scatter. The
MMD is the joint one of `jda`, with M = EE'. The objective is the sum of the eigenvalues w, each
being that ratio for one column of [A; B].

Departure, which the published row shares: the stacked eigenvectors [A; B] have unit length.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import Embedding, refine
from dasuite.methods.matching.span import unit_span
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim, Iterations
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.lanczos import Spectrum
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.neighbours import nearest
from dasuite.numerics.pencil import Pencil, shrinkage
from dasuite.numerics.ridge import add_to_diagonal, inverse_root
from dasuite.numerics.rows import class_means, unit_columns, unit_rows
from dasuite.numerics.spectra import leading_eigenpairs, scatter_factor


class JGSA(Embedding):
    """Joint Geometrical and Statistical Alignment (Zhang et al. 2017)."""

    dim: Dim = 30
    beta: Annotated[float, Meta(ge=0, description="Weight of the source's class scatter.")] = 0.1
    lambda_: Annotated[float, Meta(gt=0, description="Weight of |A - B|^2.")] = 1.0
    mu: Annotated[float, Meta(gt=0, description="Weight of the target's variance.")] = 1.0
    iterations: Iterations = 10

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        ys, ns, C = task.labels, len(task.labels), task.classes
        first_guess = ys[nearest(unit_rows(task.target), unit_rows(task.labelled))]
        Xs, Xt, _ = span = unit_span(task)
        means = class_means(Xs, ys, C)
        residuals = Xs - means[ys]  # Sw is their Gram matrix.
        Fb = (means - Xs.mean(axis=0)).T * np.sqrt(np.bincount(ys))  # Sb = Fb Fb'
        pencil = CoupledPencil(
            np.sqrt(self.beta) * Fb,
            np.sqrt(self.mu) * scatter_factor(Xt),
            top=add_to_diagonal(self.beta * (residuals.T @ residuals), self.lambda_),
            coupling=self.lambda_,
            bottom=self.lambda_ + self.mu,
        )
        # Beyond the width, the eigenvectors set A against B, which pulls the domains apart.
        dim = task.limit("dim", self.dim, min(len(pencil.diagonal), Xs.shape[1]))

        def step(yt: Labels) -> Model:
            E = joint_factor(ys, yt, len(Xt), C)
            E /= np.linalg.norm(E[:, 0])
            w, AB = pencil.leading(Xs.T @ E[:ns], Xt.T @ E[ns:], dim)
            A, B = np.split(unit_columns(AB), 2)
            embed = Chain((UnitRows(), Linear(span.lift(B))))
            return self.classify(
                task,
                Xs @ A,
                Xt @ B,
                embed,
                lambda: np.vstack([span.lift(A), span.lift(B)]),
                float(w.sum()),
            )

        yield from refine(step, first_guess, self.iterations)


class CoupledPencil:
    """Solves gain a = w cost a for two stacked projections and a series of thin G:

        gain = [[Fa Fa', 0], [0, Fb Fb']]
        cost = [[top, -coupling I], [-coupling I, bottom I]] + GG'

    Whitening by the cost's fixed part, and diagonalising the gain there, is done once. Each G then
    leaves a diagonal matrix less a thin one.
    """

    def __init__(self, Fa: Matrix, Fb: Matrix, top: Matrix, coupling: float, bottom: float) -> None:
        """`top` is overwritten."""
        self.ratio, self.scale = coupling / bottom, 1 / np.sqrt(bottom)
        self.R = inverse_root(add_to_diagonal(top, -coupling * self.ratio))  # Schur's complement
        self.F = self._whiten(np.c_[Fa, 0 * Fb], np.c_[0 * Fa, Fb])
        self.diagonal, self.axes = leading_eigenpairs(self.F.T @ self.F)

    def leading(self, Ga: Matrix, Gb: Matrix, count: int) -> Spectrum:
        """The largest eigenpairs for G = [Ga; Gb]. Each eigenvector is stacked in the same way."""
        # An eigenvector is (I + GG')^-1 Fy, y being one of F'(I + GG')^-1 F.
        Q = shrinkage(self._whiten(Ga, Gb), 1)
        U = self.axes.T @ (Q.T @ self.F).T
        values, Y = Pencil(self.diagonal, U, 1.0, U[:, :0]).leading(count)
        upper, lower = np.split(self.F @ (self.axes @ Y) - Q @ (U.T @ Y), 2)
        A = self.R.T @ upper
        return Spectrum(values, np.vstack([A, self.ratio * A + self.scale * lower]))

    def _whiten(self, upper: Matrix, lower: Matrix) -> Matrix:
        return np.vstack([self.R @ (upper + self.ratio * lower), self.scale * lower])
