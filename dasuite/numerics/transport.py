"""Entropic optimal transport between uniform distributions, in a single matrix."""

from collections import deque

import numpy as np

from dasuite.arrays import Matrix, Vector

STEPS, HISTORY = 10_000, 20
TOLERANCE = 1e-9  # the aim, on the length of the error in the columns' sums
MISPLACED_MASS = 1e-3  # the most that is accepted once the steps have run out


@np.errstate(all="ignore")  # a step that overflows is not taken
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
    for _ in range(STEPS):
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
