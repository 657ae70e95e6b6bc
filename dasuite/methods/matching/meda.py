"""Manifold Embedded Distribution Alignment (Wang, Feng, Chen, Yu, Huang and Yu, ACM MM 2018).

    minimise |J(Y - KB)|^2 + eta tr(B'KB) + tr(B'K (lambda M + rho L) KB)

This is `artl` on the features of `gfk`. K (n x n) is the Gaussian kernel of their unit rows. J
marks the labelled rows, Y (n x classes) is one-hot on them, L is a normalised neighbour Laplacian,
and M is the MMD matrix of `bda`. Its mu is estimated again at each iteration, from how well a
linear SVM tells the domains apart, overall and within each class.

Departures: as in the authors' program, every row is also its own neighbour. Their SVM is MATLAB's
randomised one; this one has the squared hinge loss and is solved to convergence.
"""

from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.alignment.gfk import flow_root
from dasuite.methods.contract import Model, Task
from dasuite.methods.embedding import paired_axes
from dasuite.methods.matching.artl import KernelRegression
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim
from dasuite.models.maps import Linear, UnitRows
from dasuite.numerics.squared_hinge import squared_hinge_margins


class MEDA(KernelRegression):
    """Manifold Embedded Distribution Alignment (Wang et al. 2018)."""

    dim: Dim = 20
    mu: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(description="Weight of the class terms; estimated at each iteration if not given."),
    ] = None

    @property
    def inactive(self) -> set[str]:
        return super().inactive | (set() if self.lambda_ else {"mu"})

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        flow, given = Linear(flow_root(*paired_axes(task, self.dim))), self.mu
        embed = Chain((flow, UnitRows()))
        if given is not None:
            return self.regress(task, embed, lambda _: given)
        estimate = mu_estimator(flow(task.labelled), task.labels, flow(task.target))
        return self.regress(task, embed, estimate)


def mu_estimator(source: Matrix, ys: Labels, target: Matrix) -> Callable[[Labels], float]:
    """mu = dc / (dc + dm): the mean A-distance within classes, against the domains' own."""
    marginal = a_distance(source, target)

    def estimate(yt: Labels) -> float:
        conditional = np.mean([a_distance(source[ys == c], target[yt == c]) for c in np.unique(ys)])
        total = float(conditional + marginal)
        return conditional / total if total else 0.5

    return estimate


def a_distance(source: Matrix, target: Matrix) -> float:
    """2 (1 - 2 e), where e is the training error of a linear SVM that tells the two apart."""
    if not len(target):
        return 2.0  # With one side empty, there is no error to make.
    signs = np.repeat([-1.0, 1.0], [len(source), len(target)])
    error = np.mean(squared_hinge_margins(np.vstack([source, target]), signs) <= 0)
    return max(0.0, float(2 * (1 - 2 * error)))
