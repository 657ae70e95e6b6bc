"""The eigenproblem that `tca`, `jda` and `bda` share: most variance for the least MMD."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding, undirected
from dasuite.methods.parameters import Dim, Lambda
from dasuite.numerics.basis import KernelBasis, kernel_basis
from dasuite.numerics.kernels import KERNELS
from dasuite.numerics.mmd import gap_part, joint_factor
from dasuite.numerics.pencil import Pencil
from dasuite.numerics.rows import squared_lengths, unit_columns


class MMDProjection(Embedding):
    """Keeps the `dim` eigenvectors A of K'HK a = w (K'MK + lambda I) a with the largest w."""

    kernel: Annotated[
        Literal["primal", "linear", "rbf", "sam"],
        Meta(description="K: the unit rows themselves (primal), or a kernel of them."),
    ] = "linear"
    dim: Dim = 100
    lambda_: Lambda = 1.0
    gamma: Annotated[float, Meta(gt=0, description="Bandwidth of rbf and sam.")] = 1.0
    scaling: Annotated[
        Literal["unit", "variance"],
        Meta(description="Eigenvectors of length 1 (as in the published tables) or variance 1."),
    ] = "unit"

    def project(
        self, task: Task, basis: KernelBasis, vectors: Matrix, finish: Callable[[Matrix], Matrix]
    ) -> Model:
        """The model that classifies `finish(KA)`."""
        source, target = (finish(rows @ vectors) for rows in basis.coordinates)

        def embed(rows: Matrix) -> Matrix:
            return finish(basis.encode(rows) @ (basis.to_basis @ vectors))

        return self.classify(task, source, target, embed, lambda: basis.original(vectors))

    def extra_floats(self, size: Size) -> int:
        if self.kernel in KERNELS:
            return 4 * size.rows**2
        return 4 * size.rows * min(self.dim, size.width, size.rows)


class Eigenproblem:
    """All of a task's eigenproblem that does not depend on pseudo-labels."""

    def __init__(self, method: MMDProjection, task: Task) -> None:
        self.method, self.task = method, task
        first, second = undirected(task)
        self.basis = task.shared(kernel_basis, method.kernel, method.gamma, first, second)
        self.centring = self.basis.centring()
        self.dim = task.limit("dim", method.dim, self.basis.centred_rank(self.centring))
        if first is not task.labelled:
            self.basis = replace(self.basis, coordinates=self.basis.coordinates[::-1])
        self.source_gap = gap_part(self.basis.coordinates[0], task.labels, task.classes)

    def solve(self, pseudo_labels: Labels | None = None, mu: float = 0.5) -> Matrix:
        """A, in the basis. Without pseudo-labels, M is the marginal term alone."""
        task, lambda_, split = self.task, self.method.lambda_, len(self.task.labels)
        factor = joint_factor(task.labels, pseudo_labels, len(task.target), task.classes, mu)
        groups = np.zeros(len(task.target), np.intp) if pseudo_labels is None else pseudo_labels
        target_gap = gap_part(self.basis.coordinates[1], groups, task.classes)
        gap = self.source_gap(factor[:split]) + target_gap(factor[split:])
        values, vectors = Pencil(self.basis.diagonal, self.centring, lambda_, gap).leading(self.dim)
        vectors = unit_columns(vectors)
        if self.method.scaling == "variance":  # a'K'HKa = w a'(K'MK + lambda I)a
            vectors /= np.sqrt(values * (lambda_ + squared_lengths(vectors.T @ gap)))
        return vectors
