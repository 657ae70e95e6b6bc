"""The eigenproblem that `tca`, `jda` and `bda` share: most variance for the least MMD.

    K'HK a = w (K'MK + lambda I) a

K (n x m) is the n unit rows of both domains, or their kernel. H centres, and M = EE' is the MMD
matrix. A (m x dim) holds the eigenvectors with the largest w, and Z = KA is the embedding.
The objective is tr(A'(K'MK + lambda I)A) at A'K'HKA = I, which is the sum of 1 / w.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Annotated, ClassVar, Literal, cast

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding, undirected
from dasuite.methods.parameters import Dim, Lambda
from dasuite.models.classifiers import Embedded
from dasuite.models.kernel_maps import KernelProjection
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.basis import KernelBasis, LeadingBases, kernel_basis
from dasuite.numerics.kernels import KERNELS
from dasuite.numerics.mmd import FactorProducts, joint_factor
from dasuite.numerics.pencil import Pencil
from dasuite.numerics.rows import squared_lengths, unit_columns
from dasuite.numerics.spectra import few_of

LEADING_FRACTION = 1 / 28  # when a smaller part of K's eigenvectors is needed, only it is found


class MMDProjection(Embedding):
    """Keeps the `dim` eigenvectors A of K'HK a = w (K'MK + lambda I) a with the largest w."""

    joint: ClassVar[bool] = False  # whether M has class terms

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

    @property
    def inactive(self) -> set[str]:
        return super().inactive | (set() if self.kernel in KERNELS else {"gamma"})

    def thin_columns(self, classes: int) -> int:
        """The columns of E, and one for the centring."""
        return 2 + (classes if self.joint else 0)

    def rank(self, size: Size) -> int:
        """The most that K's can be."""
        return size.rows if self.kernel in KERNELS else size.rank

    def eigenvectors_needed(self, size: Size) -> int | None:
        """How many of K's, if finding only those is faster than finding all."""
        if self.joint and self.kernel not in KERNELS:
            return None  # the whole basis repays its cost over the iterations
        needed = self.dim + self.thin_columns(size.classes)
        return needed if few_of(needed, self.rank(size), LEADING_FRACTION) else None

    def extra_floats(self, size: Size) -> int:
        n, rank, needed = size.rows, self.rank(size), self.eigenvectors_needed(size)
        pencil = min(rank, self.dim + 7 * self.thin_columns(size.classes))
        floats = n * size.width + 4 * n * min(self.dim, rank) + 4 * pencil**2
        if self.kernel in KERNELS:
            floats += n * size.width + (n * (n + 80 * needed) if needed else 4 * n**2)
        return super().extra_floats(size) + 6 * size.rank**2 + floats


class Eigenproblem:
    """A task's eigenproblem, in a basis where K'K is diagonal. `finish` is applied to KA."""

    def __init__(self, method: MMDProjection, task: Task, finish: Map) -> None:
        self.method, self.task, self.finish = method, task, finish
        kernel, gamma = method.kernel, method.gamma
        size = Size(len(task.labels), len(task.target), task.target.shape[1], task.classes)
        if needed := method.eigenvectors_needed(size):
            bases = LeadingBases(kernel, gamma, task.labelled, task.target, needed, method.joint)
            self.basis = bases.containing
        else:
            first, second = undirected(task)
            whole = task.shared(kernel_basis, kernel, gamma, first, second)
            if first is not task.labelled:
                whole = replace(whole, coordinates=whole.coordinates[::-1])
            self.basis = lambda E: whole
        self._products = lru_cache(maxsize=1)(
            lambda basis: [FactorProducts(rows, task.classes) for rows in basis.coordinates]
        )

    def solve(self, pseudo_labels: Labels | None = None, mu: float = 0.5) -> Model:
        """Without pseudo-labels, M is the marginal term alone."""
        task, lambda_, ns = self.task, self.method.lambda_, len(self.task.labels)
        E = joint_factor(task.labels, pseudo_labels, len(task.target), task.classes, mu)
        basis = self.basis(E)
        (KsE, KtE), u = self._products(basis), basis.centring  # K'HK = K'K - uu'
        G = KsE(task.labels, E[:ns]) + KtE(pseudo_labels, E[ns:])  # K'E
        dim = task.limit("dim", self.method.dim, basis.centred_rank)
        w, A = Pencil(basis.diagonal, u, lambda_, G).leading(dim)
        A = unit_columns(A)
        if self.method.scaling == "variance":  # a'K'HKa = w a'(K'MK + lambda I)a
            A /= np.sqrt(w * (lambda_ + squared_lengths(A.T @ G)))
        Zs, Zt = map(self.finish, basis.times(A))
        embed = Chain((UnitRows(), _to_basis(basis), Linear(A), self.finish))
        objective = float(np.sum(1 / w))
        return self.method.classify(task, Zs, Zt, embed, lambda: basis.original(A), objective)


def without_basis(model: Model) -> Model:
    """One of `solve`'s models with its two projections multiplied out, which makes it small."""
    unit, to_basis, project, finish = cast(Chain, model.embed).steps
    first, second = cast(Linear | KernelProjection, to_basis), cast(Linear, project)
    embed = Chain((unit, replace(first, matrix=first.matrix @ second.matrix), finish))
    return replace(model, embed=embed, predict=replace(cast(Embedded, model.predict), embed=embed))


def _to_basis(basis: KernelBasis) -> Linear | KernelProjection:
    if basis.landmarks is None:
        return Linear(basis.to_basis)
    return KernelProjection(basis.to_basis, basis.landmarks, basis.kernel, basis.gamma)
