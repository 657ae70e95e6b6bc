"""Adaptive Graph Embedding with Consistency and Specificity (Teng, Zheng, Wu, Teng and Zhang,
IEEE/CAA Journal of Automatica Sinica 2023).

    maximise tr(P'X'HXP) against tr(P'(X'(M + rho L)X + lambda I)P)

X (n x width) is the unit rows of both domains, P is width x dim, H centres, and M is the MMD matrix
of `bda`. S joins each row to its neighbours in its own domain, favouring those with its label, and
L is the normalised Laplacian of S + S'. M and L have unit Frobenius norm. Kernel ridge regression
from the source classifies Z, the unit rows of XP. Each iteration moves S towards the graph of Z.

These are the settings that the authors released. They do not give the figures in their log.
"""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.methods.contract import Method, Model, Size, Task
from dasuite.methods.embedding import embedded_model
from dasuite.methods.matching.kernel_scores import kernel_scores
from dasuite.methods.matching.penalised_projection import PenalisedProjection, projection_floats
from dasuite.methods.parameters import Dim, Iterations, Lambda, Neighbours
from dasuite.models.classifiers import KernelScores
from dasuite.numerics.adaptive_graph import AdaptiveGraph
from dasuite.numerics.graphs import laplacian, quadratic_form
from dasuite.numerics.kernels import rbf
from dasuite.numerics.ridge import solve_shifted
from dasuite.numerics.rows import one_hot


class AGECS(Method):
    """Adaptive Graph Embedding with Consistency and Specificity (Teng et al. 2023)."""

    dim: Dim = 50
    lambda_: Lambda = 0.1
    mu: Annotated[
        float,
        Meta(ge=0, le=1, description="Weight of each class's MMD; the marginal has the rest."),
    ] = 0.3
    rho: Annotated[float, Meta(ge=0, description="Weight of the Laplacian.")] = 5.0
    neighbours: Neighbours = 32
    rate: Annotated[
        float, Meta(ge=0, le=1, description="Fraction of each graph that an iteration replaces.")
    ] = 0.1
    gamma: Annotated[float, Meta(gt=0, description="Bandwidth of the classifier's kernel.")] = 1.0
    eta: Annotated[float, Meta(gt=0, description="Ridge penalty of the classifier.")] = 0.1
    iterations: Iterations = 10

    def fit(self, task: Task) -> Iterator[Model]:
        problem = PenalisedProjection(task, self.dim, self.lambda_)
        Zs, Zt, ys = problem.Xs, problem.Xt, task.labels
        yt = self.kernel_ridge(Zs, ys, task.classes)(Zt)
        source, target = (AdaptiveGraph(self.neighbours, self.rate) for _ in range(2))
        for _ in range(self.iterations):
            Ss, St = source.update(Zs, ys), target.update(Zt, yt)
            Ls, Lt = laplacian(Ss + Ss.T, "symmetric"), laplacian(St + St.T, "symmetric")
            XLX = quadratic_form(Ls, problem.Xs) + quadratic_form(Lt, problem.Xt)
            XLX *= self.rho / (np.linalg.norm(np.r_[Ls.data, Lt.data]) or 1)
            Zs, Zt, P, objective = found = problem.solve(XLX, yt, self.mu)
            classifier = self.kernel_ridge(Zs, ys, task.classes)
            model = embedded_model(
                classifier, Zs, Zt, found.embed, partial(np.asarray, P), objective
            )
            yield model
            yt = model.labels

    def kernel_ridge(self, Z: Matrix, labels: Labels, classes: int) -> KernelScores:
        B = solve_shifted(rbf(Z, Z, self.gamma), one_hot(labels, classes), self.eta)
        return kernel_scores(Z, self.gamma, B)

    def extra_floats(self, size: Size) -> int:
        edges = size.rows * min(self.neighbours * self.iterations, size.rows)
        return projection_floats(size, self.dim) + size.labelled**2 + 4 * edges
