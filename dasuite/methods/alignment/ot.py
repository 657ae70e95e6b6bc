"""Optimal transport (Courty, Flamary, Tuia and Rakotomamonjy, TPAMI 2017).

    minimise <P, D> - reg entropy(P) + eta sum_j sum_c |P[class c, j]|_1^1/2

P (source x target rows) couples their uniform distributions, and D holds their squared distances.
Each source row moves to the mean of the target rows that it is coupled with. `entropic` has no
class term, and `linear` is instead the exact affine map between two Gaussians.

Departures: D is divided by its largest entry, and the class term is the paper's lp-l1 one, not its
group lasso.
"""

from collections import deque
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.fitted import Chain
from dasuite.methods.contract import Model, Size, Task
from dasuite.methods.embedding import Embedding
from dasuite.numerics.kernels import squared_distances
from dasuite.numerics.rows import class_sums

MAJORISATIONS = 10  # entropic problems that are solved for the class term
SMOOTHING = 1e-3  # added to a class's mass under the root, whose slope at 0 is infinite
SINKHORN_STEPS = 10_000
HISTORY = 20  # earlier steps from which the next one is extrapolated
TOLERANCE = 1e-9  # on the length of the error in the columns' sums
MISPLACED_MASS = 1e-3  # the most that is accepted once the steps have run out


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

    def extra_floats(self, size: Size) -> int:
        couplings = {"linear": 0, "entropic": 1, "class-regularised": 2}[self.transport]
        return super().extra_floats(size) + couplings * size.labelled * size.target

    def fit(self, task: Task) -> Iterator[Model]:
        Xs, Xt = task.labelled, task.target
        if self.transport == "linear":
            Zs, objective = gaussian_transport(Xs, Xt, self.reg), None
        else:
            P, objective = self.coupling(Xs, task.labels, Xt)
            Zs = P @ Xt / P.sum(axis=1, keepdims=True)
            del P  # The classifier may need the memory.
        yield self.classify(task, Zs, Xt, Chain(), objective=objective)

    def coupling(self, Xs: Matrix, y: Labels, Xt: Matrix) -> tuple[Matrix, float]:
        """P, and the objective's value there."""
        centre = Xt.mean(axis=0)  # A large offset would leave no digits for the differences.
        D = squared_distances(Xs - centre, Xt - centre)
        D /= D.max() or 1.0
        if self.transport == "entropic":
            return D, sinkhorn(D, self.reg)
        # The class term is concave. Each round replaces it by its tangent, of slope W (classes x
        # target rows), which leaves an entropic transport.
        classes = int(y.max()) + 1
        P, W = np.empty_like(D), np.zeros((classes, len(Xt)))
        for _ in range(MAJORISATIONS):
            np.take(self.eta * W, y, axis=0, out=P, mode="clip")  # This mode needs no buffer.
            P += D
            value = sinkhorn(P, self.reg)
            mass = class_sums(P, y, classes)
            objective = value + self.eta * float(np.sum(np.sqrt(mass) - W * mass))
            W = 1 / (2 * np.sqrt(mass + SMOOTHING))
        return P, objective


def gaussian_transport(Xs: Matrix, Xt: Matrix, reg: float) -> Matrix:
    """(Xs - its mean) A + the target's mean, with A = Cs^-1/2 (Cs^1/2 Ct Cs^1/2)^1/2 Cs^-1/2."""
    if Xs.shape[1] > len(Xs) + len(Xt):  # The map acts only within the span of the rows.
        Q = np.linalg.qr(np.vstack([Xs, Xt]).T)[0]
        return gaussian_transport(Xs @ Q, Xt @ Q, reg) @ Q.T
    Cs, Ct = (np.atleast_2d(np.cov(X.T, ddof=0)) for X in (Xs, Xt))
    # In the source's principal axes V, Cs^1/2 is the diagonal s.
    variances, V = np.linalg.eigh(Cs)
    s = np.sqrt(np.maximum(variances, 0) + reg)
    Ct = V.T @ Ct @ V + reg * np.eye(len(V))
    squares, U = np.linalg.eigh(s[:, None] * Ct * s)
    half = V / s @ U * np.maximum(squares, 0) ** (1 / 4)  # A is this times its transpose
    return (Xs - Xs.mean(axis=0)) @ (half @ half.T) + Xt.mean(axis=0)


@np.errstate(all="ignore")  # A step that overflows is not taken.
def sinkhorn(costs: Matrix, reg: float) -> float:
    """Overwrite `costs`, D, with the coupling P of least <P, D> - reg entropy(P), and return that.

    P = diag(u) exp(-D / reg) diag(v) has rows that sum to 1 / rows, and likewise its columns.
    """
    K = costs
    # u and v make up for a constant in any row or column, so take out what would underflow.
    row_least = K.min(axis=1)
    K -= row_least[:, None]
    column_least = K.min(axis=0)
    K -= column_least
    K *= -1 / reg
    np.exp(K, out=K)
    u, v = _scalings(K)
    if not np.abs(v * (u @ K) - 1 / len(v)).sum() < MISPLACED_MASS:
        raise ArithmeticError(f"the transport did not converge at reg = {reg}; raise reg")
    K *= u[:, None]
    K *= v
    return float(np.mean(row_least + reg * np.log(u)) + np.mean(column_least + reg * np.log(v)))


def _scalings(K: Matrix) -> tuple[Vector, Vector]:
    """Sinkhorn's iteration on log v, extrapolated from its last steps by Anderson's method.

    A plain step never lowers the dual objective. An extrapolation that does is discarded.
    """
    rows, columns = K.shape
    history: deque[tuple[Vector, Vector]] = deque(maxlen=HISTORY)
    log_v, best = -np.log(columns * K.sum(axis=0)), -np.inf
    for _ in range(SINKHORN_STEPS):
        v = np.exp(log_v)
        u = 1 / (rows * (K @ v))
        sums = v * (u @ K)
        dual, step = np.log(u).mean() + log_v.mean(), -np.log(columns * sums)
        if np.linalg.norm(sums - 1 / columns) < TOLERANCE:
            break
        if dual >= best - 1e-12 and np.isfinite(dual + step.sum()):
            best = dual
            history.append((log_v + step, step))
        elif len(history) > 1:
            history = deque([history[-1]], maxlen=HISTORY)
        else:
            break
        reached, steps = map(np.array, zip(*history, strict=True))
        changes = np.diff(steps, axis=0)
        weights = np.linalg.lstsq(changes.T, steps[-1], rcond=1e-10)[0]
        log_v = reached[-1] - weights @ np.diff(reached, axis=0)
    return u, v
