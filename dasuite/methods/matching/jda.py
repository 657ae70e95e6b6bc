"""Joint Distribution Adaptation (Long, Wang, Ding, Sun and Yu, ICCV 2013).

    maximise tr(A'K'HKA) against tr(A'(K'MK + lambda I)A)

K (n x m) is the n unit rows of both domains, or their kernel; A is m x dim; H centres. M (n x n) is
the MMD of the two domains plus that of each class, the target's classes being the last iteration's
predictions. The rows of KA are scaled to unit length and classified. A holds the eigenvectors with
the largest w in

    K'HK a = w (K'MK + lambda I) a

The objective is tr(A'(K'MK + lambda I)A) at A'K'HKA = I, which is the sum of 1 / w. `tca` and `bda`
solve the same problem with another M.

Departure: the paper's constraint is A'K'HKA = I, but its table comes from eigenvectors of unit
length. That is the default; `scaling: variance` is the constraint as printed.
"""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding, refine
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim, Iterations, Lambda
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.basis import KernelBasis, LeadingBases, kernel_basis
from dasuite.numerics.kernels import KERNELS, kernel_times
from dasuite.numerics.mmd import joint_factor, times_factor
from dasuite.numerics.pencil import Pencil
from dasuite.numerics.rows import squared_lengths, unit_columns
from dasuite.numerics.spectra import use_block_lanczos

# If a smaller fraction of K's eigenvectors is needed, only those are computed.
LEADING_FRACTION = 1 / 28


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

    def extra_floats(self, size: Size) -> int:
        kernels = 0 if self.kernel not in KERNELS else 2 if self.eigenvectors_needed(size) else 5
        return super().extra_floats(size) + kernels * size.rows**2

    def eigenvectors_needed(self, size: Size) -> int | None:
        """How many of K's eigenvectors to compute, or None if it is faster to compute them all."""
        if self.kernel in KERNELS:
            rank = size.rows
        elif self.joint:
            return None  # The whole basis repays its cost over the iterations.
        else:
            rank = size.rank
        # There is one for each column of E, where M = EE', and one for the centring.
        needed = self.dim + 2 + (size.classes if self.joint else 0)
        return needed if use_block_lanczos(needed, rank, LEADING_FRACTION) else None


class JDA(MMDProjection):
    """Joint Distribution Adaptation (Long et al. 2013)."""

    joint: ClassVar[bool] = True

    iterations: Iterations = 10

    @property
    def class_weight(self) -> float:
        """The weight of the class terms in M; the marginal term has the rest."""
        return 0.5

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        problem = Eigenproblem(self, task, finish=UnitRows())
        first = problem.solve()
        yield first
        with_class_terms = partial(problem.solve, mu=self.class_weight)
        yield from refine(with_class_terms, first.labels, self.iterations - 1)


class Eigenproblem:
    """A task's eigenproblem, in a basis where K'K is diagonal. `finish` is applied to KA."""

    def __init__(self, method: MMDProjection, task: Task, finish: Map) -> None:
        self.method, self.task, self.finish = method, task, finish
        kernel, gamma = method.kernel, method.gamma
        size = Size(len(task.labels), len(task.target), task.target.shape[1], task.classes)
        domains = task.labelled, task.target
        self.basis: Callable[[Matrix], KernelBasis]
        if needed := method.eigenvectors_needed(size):
            bases = LeadingBases(np.vstack(domains), kernel, gamma, needed)
            self.basis, self.places = bases.containing, np.arange(size.rows)
        else:
            whole, self.places = task.shared.in_any_order(kernel_basis, domains, kernel, gamma)
            self.basis = lambda E: whole

    def solve(self, pseudo_labels: Labels | None = None, mu: float = 0.5) -> Model:
        """Without pseudo-labels, M is the marginal term alone."""
        task, method, places = self.task, self.method, self.places
        E = joint_factor(task.labels, pseudo_labels, len(task.target), task.classes, mu)
        yt = np.zeros(len(task.target), np.intp) if pseudo_labels is None else pseudo_labels
        order = np.argsort(places)  # The basis has the rows in its own order.
        E, groups = E[order], np.r_[task.labels, task.classes + yt][order]
        basis = self.basis(E)
        G = times_factor(basis.coordinates, E, groups)  # K'E
        dim = task.limit("dim", method.dim, basis.centred_rank)
        w, A = Pencil(basis.diagonal, basis.centring, method.lambda_, G).leading(dim)
        A = unit_columns(A)
        if method.scaling == "variance":  # a'K'HKa = w a'(K'MK + lambda I)a
            A /= np.sqrt(w * (method.lambda_ + squared_lengths(A.T @ G)))
        Zs, Zt = np.split(self.finish(basis.times(A))[places], [len(task.labels)])
        embed = Chain((UnitRows(), ThroughBasis(_to_basis(basis), A), self.finish))
        objective = float(np.sum(1 / w))
        return method.classify(task, Zs, Zt, embed, lambda: basis.original(A, places), objective)


class KernelProjection(Map, tag="KernelProjection"):
    """k(x) A, k(x) being the kernel between x and each landmark."""

    matrix: Annotated[Matrix, "landmarks x dim"]  # A
    landmarks: Annotated[Matrix, "landmarks x width"]
    kernel: str  # a key of KERNELS
    gamma: float

    def __call__(self, rows: Matrix) -> Matrix:
        return kernel_times(self.kernel, rows, self.landmarks, self.gamma, self.matrix)


class ThroughBasis(Map):
    """Takes rows to their coordinates in K's basis, and then multiplies those by A.

    Multiplying the two matrices out at each iteration would be slow, and storing the basis would
    make a model large. So they are multiplied when the map is first used, saved or pickled.
    """

    to_basis: Linear | KernelProjection
    A: Matrix

    @cached_property
    def multiplied(self) -> Map:
        return replace(self.to_basis, matrix=self.to_basis.matrix @ self.A)

    def __call__(self, rows: Matrix) -> Matrix:
        return self.multiplied(rows)

    def for_saving(self) -> Map:
        return self.multiplied

    def __reduce__(self) -> tuple[Any, ...]:
        return copy, (self.multiplied,)


def _to_basis(basis: KernelBasis) -> Linear | KernelProjection:
    if basis.landmarks is None:
        return Linear(basis.to_basis)
    return KernelProjection(basis.to_basis, basis.landmarks, basis.kernel, basis.gamma)
