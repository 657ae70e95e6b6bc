"""Optimal transport (Courty, Flamary, Tuia and Rakotomamonjy, TPAMI 2017), through POT.

    minimise <P, D> - reg entropy(P) + eta sum_j sum_c |P[class c, j]|_1^1/2

P couples the uniform distributions on source and target rows, and D holds their squared distances.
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

SINKHORN_STEPS = 10_000
SINKHORN_TOLERANCE = 1e-8
MARGINAL_TOLERANCE = 1e-3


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

    def fit(self, task: Task) -> Iterator[Model]:
        if self.transport == "linear":
            from ot.da import LinearTransport

            affine = LinearTransport(reg=self.reg).fit(Xs=task.labelled, Xt=task.target)
            moved = affine.transform(Xs=task.labelled)
        else:
            plan = self.coupling(task.labelled, task.labels, task.target)
            moved = plan @ task.target / plan.sum(axis=1, keepdims=True)
        yield self.classify(task, moved, task.target, Chain())

    def coupling(self, source: Matrix, labels: Labels, target: Matrix) -> Matrix:
        import ot

        costs = squared_distances(source, target)
        costs /= costs.max() or 1.0
        rows, columns = ot.unif(len(source)), ot.unif(len(target))
        plan: Matrix
        if self.transport == "entropic":
            plan = ot.sinkhorn(
                rows,
                columns,
                costs,
                self.reg,
                "sinkhorn",
                SINKHORN_STEPS,
                SINKHORN_TOLERANCE,
                warn=False,
            )
        else:
            plan = ot.da.sinkhorn_lpl1_mm(
                rows, labels, columns, costs, self.reg, self.eta, numInnerItermax=SINKHORN_STEPS
            )
        # POT only warns when it underflows or stops early, and returns what it has.
        missed = np.abs(plan.sum(axis=1) - rows).sum() + np.abs(plan.sum(axis=0) - columns).sum()
        if not missed < MARGINAL_TOLERANCE:
            raise ArithmeticError(f"the transport did not converge at reg = {self.reg}; raise reg")
        return plan

    def extra_floats(self, size: Size) -> int:
        if self.transport == "linear":
            return 12 * size.width**2
        return (5 if self.transport == "entropic" else 8) * size.labelled * size.target
