"""Optimal transport (Courty, Flamary, Tuia and Rakotomamonjy, TPAMI 2017).

    minimise <P, D> - reg entropy(P) + eta sum_j sum_c |P[class c, j]|_1^1/2

P (source x target rows) couples their uniform distributions, and D holds their squared distances.
Each source row moves to the mean of the target rows that it is coupled with. `entropic` has no
class term, and `linear` is instead the exact affine map between two Gaussians.

Departures: D is divided by its largest entry, and the class term is the paper's lp-l1 one, not its
group lasso.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix
from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.rows import class_sums
from dasuite.numerics.transport import sinkhorn

MAJORISATIONS = 10
SMOOTHING = 1e-3  # added to a class's mass under the root, whose slope at 0 is infinite


class OT(Embedding):
    """Optimal transport of the source onto the target (Courty et al. 2017)."""

    transport: Annotated[
        Literal["entropic", "class-regularised", "linear"], Meta(description="The kind of map.")
    ] = "entropic"
    reg: Annotated[
        float,
        Meta(gt=0, description="Weight of the entropy; for linear, added to each covariance."),
    ] = 0.01
    eta: Annotated[float, Meta(ge=0, description="Weight of the class term.")] = 0.01

    @property
    def inactive(self) -> set[str]:
        return super().inactive | (set() if self.transport == "class-regularised" else {"eta"})

    def fit(self, task: Task) -> Iterator[Model]:
        Xs, Xt = task.labelled, task.target
        if self.transport == "linear":
            Zs, objective = gaussian_transport(Xs, Xt, self.reg), None
        else:
            P, objective = self.coupling(Xs, task.labels, Xt)
            Zs = P @ Xt / P.sum(axis=1, keepdims=True)
            del P  # the classifier may need the room
        yield self.classify(task, Zs, Xt, Chain(), objective=objective)

    def coupling(self, Xs: Matrix, y: Labels, Xt: Matrix) -> tuple[Matrix, float]:
        """P, and the objective's value there."""
        centre = Xt.mean(axis=0)  # a large offset would leave no digits for the differences
        D = squared_distances(Xs - centre, Xt - centre)
        D /= D.max() or 1.0
        if self.transport == "entropic":
            return D, sinkhorn(D, self.reg)
        # The class term is concave. Each round replaces it by its tangent, of slope W (classes x
        # target rows), which leaves an entropic transport.
        classes = int(y.max()) + 1
        P, W = np.empty_like(D), np.zeros((classes, len(Xt)))
        for _ in range(MAJORISATIONS):
            np.take(self.eta * W, y, axis=0, out=P, mode="clip")  # this mode needs no buffer
            P += D
            value = sinkhorn(P, self.reg)
            mass = class_sums(P, y, classes)
            objective = value + self.eta * float(np.sum(np.sqrt(mass) - W * mass))
            W = 1 / (2 * np.sqrt(mass + SMOOTHING))
        return P, objective

    def extra_floats(self, size: Size) -> int:
        matrices = {
            "entropic": size.labelled * size.target,
            "class-regularised": (2 * size.labelled + 4 * size.classes) * size.target,
            "linear": 9 * size.rank**2 + 2 * size.rows * size.width,
        }
        return super().extra_floats(size) + matrices[self.transport]


def gaussian_transport(Xs: Matrix, Xt: Matrix, reg: float) -> Matrix:
    """(Xs - its mean) A + the target's mean, with A = Cs^-1/2 (Cs^1/2 Ct Cs^1/2)^1/2 Cs^-1/2."""
    if Xs.shape[1] > len(Xs) + len(Xt):  # everything happens in the span of the rows
        Q = np.linalg.qr(np.vstack([Xs, Xt]).T)[0]
        in_span: Matrix = gaussian_transport(Xs @ Q, Xt @ Q, reg) @ Q.T
        return in_span
    Cs, Ct = (np.atleast_2d(np.cov(X.T, ddof=0)) for X in (Xs, Xt))
    # In the source's principal axes V, Cs^1/2 is the diagonal s.
    variances, V = np.linalg.eigh(Cs)
    s = np.sqrt(np.maximum(variances, 0) + reg)
    Ct = V.T @ Ct @ V + reg * np.eye(len(V))
    squares, U = np.linalg.eigh(s[:, None] * Ct * s)
    half = V / s @ U * np.maximum(squares, 0) ** (1 / 4)  # A is this times its transpose
    moved: Matrix = (Xs - Xs.mean(axis=0)) @ (half @ half.T) + Xt.mean(axis=0)
    return moved
