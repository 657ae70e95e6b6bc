"""Adaptation Regularisation based Transfer Learning (Long, Wang, Ding, Pan and Yu, TKDE 2014).

    minimise |J(Y - KB)|^2 + eta tr(B'KB) + tr(B'K (lambda M + rho L) KB)
    so that   B = ((J + lambda M + rho L) K + eta I)^-1 Y

Z (n x width) is both domains' unit rows, and K = exp(-|z - z'|^2 / 2). J marks the labelled rows,
and Y (n x classes) is one-hot on them and zero elsewhere. M = EE' is the MMD matrix of `jda`. L is
the normalised Laplacian of a neighbour graph in which every row is also its own neighbour. A row's
class is that of its largest score in F = KB.

Departure, which the quoted digit figures share: the least-squares form is iterated from 1-NN's
labels. The authors make one pass, from logistic regression's.
"""

import math
from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.sparse import csr_array, diags_array, eye_array

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Map
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.embedding import refine
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Iterations, Neighbours
from dasuite.models.classifiers import Embedded, KernelScores
from dasuite.models.maps import UnitRows
from dasuite.numerics.graphs import laplacian, neighbour_graph
from dasuite.numerics.kernel_system import KernelSystem
from dasuite.numerics.kernels import rbf
from dasuite.numerics.mmd import joint_factor
from dasuite.numerics.neighbours import nearest
from dasuite.numerics.rows import one_hot

GAMMA = 0.5
# A class that scores 1 is (classes + 1)^3 times as likely as one that scores 0. The exponent was
# chosen by the log loss of target labels, from 2 to 60 classes. It changes no prediction.
ODDS_EXPONENT = 3


class KernelRegression(Method):
    """Kernel ridge regression on the source, with penalties on the MMD and on a graph."""

    lambda_: Annotated[float, Meta(ge=0, description="Weight of the MMD.")] = 10.0
    rho: Annotated[float, Meta(ge=0, description="Weight of the Laplacian.")] = 1.0
    eta: Annotated[float, Meta(gt=0, description="Ridge penalty.")] = 0.1
    neighbours: Neighbours = 10
    iterations: Iterations = 10

    @property
    def inactive(self) -> set[str]:
        return set() if self.rho else {"neighbours"}

    def extra_floats(self, size: Size) -> int:
        return 5 * size.rows**2 // 2

    def regress(self, task: Task, embed: Map, mu: Callable[[Labels], float]) -> Iterator[Model]:
        """`embed` gives Z, and `mu` gives the weight of M's class terms from the pseudo-labels."""
        ys, ns, nt = task.labels, len(task.labels), len(task.target)
        Z = np.vstack([embed(task.labelled), embed(task.target)])
        J = diags_array(np.repeat([1.0, 0.0], [ns, nt]))
        Y = np.pad(one_hot(ys, task.classes), ((0, nt), (0, 0)))
        graph = neighbour_graph(Z, self.neighbours)
        L = laplacian(graph + eye_array(ns + nt), "symmetric")
        system = KernelSystem(rbf(Z, Z, GAMMA), csr_array(J + self.rho * L), self.eta, Y)

        def step(yt: Labels) -> Model:
            E = np.sqrt(self.lambda_) * joint_factor(ys, yt, nt, task.classes, mu(yt))
            B, F = system.solve(E)
            return Model(
                labels=F[ns:].argmax(axis=1),
                predict=Embedded(embed, kernel_scores(Z, GAMMA, B)),
                embed=embed,
                arrays=lambda: {"Zs": Z[:ns], "Zt": Z[ns:], "B": B},
                objective=float(ns - np.vdot(Y, F)),  # equal to the objective at its minimum
            )

        yield from refine(step, ys[nearest(Z[ns:], Z[:ns])], self.iterations)


class ARTL(KernelRegression):
    """Adaptation Regularisation based Transfer Learning (Long et al. 2014)."""

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        yield from self.regress(task, UnitRows(), mu=lambda _: 0.5)


def kernel_scores(landmarks: Matrix, gamma: float, B: Matrix) -> KernelScores:
    """The classifier k(x) B, for B of shape landmarks x classes."""
    return KernelScores(landmarks, gamma, B, ODDS_EXPONENT * math.log(B.shape[1] + 1))
