"""Joint Geometrical and Statistical Alignment (Zhang, Li and Ogunbona, CVPR 2017).

    maximise    mu tr(B'St B) + beta tr(A'Sb A)
    against     MMD(Xs A, Xt B) + lambda |A - B|^2 + mu |B|^2 + beta tr(A'Sw A)

A projects the source and B the target. Sb and Sw are the source's between- and within-class
scatter, St the target's scatter, and the MMD is the joint one of `jda`.

Departure, which the published row shares: the stacked eigenvectors [A; B] have unit length.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.linalg import block_diag

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding, refine, undirected
from dasuite.methods.parameters import Dim, Iterations
from dasuite.models.training import train
from dasuite.numerics.basis import kernel_basis
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.pencil import Pencil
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

    def fit(self, task: Task) -> Iterator[Model]:
        source, target = unit_rows(task.labelled), unit_rows(task.target)
        first_guess = train("nn", source, task.labels)(target)
        span = None
        if len(source) + len(target) < source.shape[1]:  # the eigenvectors lie in the rows' span
            span = task.shared(kernel_basis, "primal", 1.0, *undirected(task)).to_basis
            source, target = source @ span, target @ span
        within = source - class_means(source, task.labels, task.classes)[task.labels]
        cost = _Cost(self.beta * (within.T @ within), self.lambda_, self.mu)

        # With the gain FF' and the cost C + GG', an eigenvector is (C + GG')^-1 F y. The y are
        # the eigenvectors of F'C^-1 F, which is diagonalised once, less a thin term.
        gain = block_diag(self._between(source, task), np.sqrt(self.mu) * scatter_factor(target))
        solved_gain = cost.solve(gain)
        diagonal, basis = leading_eigenpairs(gain.T @ solved_gain)
        dim = task.limit("dim", self.dim, len(diagonal))

        def step(pseudo_labels: Labels) -> Model:
            factor = joint_factor(task.labels, pseudo_labels, len(target), task.classes)
            factor /= np.linalg.norm(factor[:, 0])
            gap = np.vstack([source.T @ factor[: len(source)], target.T @ factor[len(source) :]])
            solved_gap = cost.solve(gap)
            woodbury = solved_gap @ inverse_root(add_to_diagonal(gap.T @ solved_gap, 1)).T
            downdate = basis.T @ (gain.T @ woodbury)
            vectors = Pencil(diagonal, downdate, 1.0, downdate[:, :0]).leading(dim).vectors
            both = unit_columns(solved_gain @ (basis @ vectors) - woodbury @ (downdate.T @ vectors))
            halves = np.split(both, 2)
            a, b = halves if span is None else (span @ half for half in halves)
            embedded = source @ halves[0], target @ halves[1]
            return self.classify(
                task, *embedded, lambda rows: unit_rows(rows) @ b, lambda: np.vstack([a, b])
            )

        yield from refine(step, first_guess, self.iterations)

    def _between(self, source: Matrix, task: Task) -> Matrix:
        """The thin factor of beta Sb."""
        offsets = class_means(source, task.labels, task.classes) - source.mean(axis=0)
        factor: Matrix = offsets.T * np.sqrt(self.beta * np.bincount(task.labels))
        return factor

    def extra_floats(self, size: Size) -> int:
        return 6 * min(size.rows, size.width) ** 2


class _Cost:
    """The fixed cost [[lambda I + beta Sw, -lambda I], [-lambda I, (lambda + mu) I]]."""

    def __init__(self, within: Matrix, lambda_: float, mu: float) -> None:
        self.corner = lambda_ + mu
        self.coupling = lambda_ / self.corner
        root = inverse_root(add_to_diagonal(within, mu * self.coupling))  # the Schur complement
        self.inverse = root.T @ root

    def solve(self, stacked: Matrix) -> Matrix:
        upper, lower = np.split(stacked, 2)
        solved = self.inverse @ (upper + self.coupling * lower)
        return np.vstack([solved, lower / self.corner + self.coupling * solved])
