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
from dasuite.numerics.basis import kernel_basis
from dasuite.numerics.kernels import KERNELS
from dasuite.numerics.mmd import joint_factor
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

    def solver(
        self, task: Task, finish: Callable[[Matrix], Matrix], mu: float = 0.5
    ) -> Callable[[Labels | None], Model]:
        """A function from pseudo-labels to the model that classifies `finish(KA)`."""
        first, second = undirected(task)
        basis = task.shared(kernel_basis, self.kernel, self.gamma, first, second)
        centring = basis.centring()
        dim = task.limit("dim", self.dim, basis.centred_rank(centring))
        if first is not task.labelled:
            basis = replace(basis, coordinates=basis.coordinates[::-1])

        def solve(pseudo_labels: Labels | None) -> Model:
            factor = joint_factor(task.labels, pseudo_labels, len(task.target), task.classes, mu)
            pencil = Pencil(basis.diagonal, centring, self.lambda_, basis.transposed_times(factor))
            values, vectors = pencil.leading(dim)
            vectors = unit_columns(vectors)
            if self.scaling == "variance":  # a'K'HKa = w a'(K'MK + lambda I)a
                vectors /= np.sqrt(
                    values * (self.lambda_ + squared_lengths(vectors.T @ pencil.update))
                )
            source, target = (finish(rows @ vectors) for rows in basis.coordinates)
            return self.classify(
                task,
                source,
                target,
                embed=lambda rows: finish(basis.encode(rows) @ (basis.to_basis @ vectors)),
                projection=lambda: basis.original(vectors),
            )

        return solve

    def extra_floats(self, size: Size) -> int:
        if self.kernel in KERNELS:
            return 4 * size.rows**2
        return 4 * size.rows * min(self.dim, size.width, size.rows)
