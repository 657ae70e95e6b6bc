"""Sparse codes S and a dictionary B, whose rows are atoms, such that SB is near the data Y."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas
from scipy.sparse import csr_array

from dasuite.arrays import Matrix, Vector

NEW_ROW_STEPS = 100


@dataclass(frozen=True)
class CodePenalty:
    """tr(S'(coupling + ee')S) + beta |S|_1."""

    coupling: csr_array  # symmetric
    e: Vector
    beta: float

    def __call__(self, S: Matrix) -> float:
        smooth = np.vdot(S, self.coupling @ S) + np.sum((self.e @ S) ** 2)
        return float(smooth + self.beta * np.abs(S).sum())


def improve_codes(S: Matrix, B: Matrix, Y: Matrix, penalty: CodePenalty, steps: int) -> Matrix:
    """Lower |Y - SB|^2 plus `penalty` by FISTA, restarting it whenever it would go uphill."""
    gram, correlations, e = B @ B.T, Y @ B.T, penalty.e
    # Gershgorin's bound on the curvature gives each row a safe step of its own.
    curvature = abs(penalty.coupling).sum(axis=1) + np.abs(e) * np.abs(e).sum()
    step = 1 / (curvature + np.linalg.eigvalsh(gram)[-1])[:, None]
    threshold = penalty.beta / 2 * step

    def descend(S: Matrix) -> tuple[float, Matrix]:
        """The objective less a constant, and S after a gradient step on its smooth part."""
        # Half the gradient. BLAS adds each term in place, where NumPy would pass over it thrice.
        slope = penalty.coupling @ S
        slope = blas.dgemm(1.0, gram.T, S.T, beta=1.0, c=slope.T, overwrite_c=True)
        slope = blas.dger(1.0, blas.dgemv(1.0, S.T, e), e, a=slope, overwrite_a=True).T
        slope -= correlations
        flat = S.ravel()
        smooth = blas.ddot(flat, slope.ravel()) - blas.ddot(flat, correlations.ravel())
        slope *= step
        return smooth + penalty.beta * blas.dasum(flat), np.subtract(S, slope, out=slope)

    best, descended = descend(S)
    earlier, age = descended, 0
    for _ in range(steps):
        # A gradient step is affine in S, so extrapolating after it saves an evaluation.
        trial = _shrink(_extrapolate(descended, earlier, age / (age + 3)), threshold)
        value, stepped = descend(trial)
        if value <= best:
            S, best, age = trial, value, age + 1
            earlier, descended = descended, stepped
        elif age:
            age = 0
        else:
            break
    return S


def code_new_rows(Y: Matrix, B: Matrix, edges: csr_array, known: Matrix, beta: float) -> Matrix:
    """For each row y, the s that minimises |y - sB|^2 + sum_j edge_j |s - known_j|^2 + beta |s|_1.

    Every row takes the same number of FISTA steps with no restart, so none depends on another.
    """
    degrees, neighbours = edges.sum(axis=1)[:, None], edges @ known
    gram, right_hand_side = B @ B.T, Y @ B.T + neighbours
    step = 1 / (degrees + np.linalg.eigvalsh(gram)[-1])
    # A row's degree bounds its curvature from below, which gives the best constant momentum.
    root = np.sqrt(degrees * step)
    most_momentum = (1 - root) / (1 + root)
    S = neighbours / np.where(degrees > 0, degrees, 1)
    earlier = S
    for age in range(NEW_ROW_STEPS):
        ahead = _extrapolate(S, earlier, np.minimum(age / (age + 3), most_momentum))
        ahead -= step * (ahead @ gram + degrees * ahead - right_hand_side)
        earlier, S = S, _shrink(ahead, beta / 2 * step)
    codes: Matrix = S
    return codes


def improve_atoms(B: Matrix, S: Matrix, Y: Matrix, bound: float, sweeps: int) -> Matrix:
    """Lower |Y - SB|^2 one atom at a time, keeping each squared length within `bound`."""
    B = B.copy()
    gram, cross = S.T @ S, S.T @ Y
    used = np.flatnonzero(gram.diagonal() > 0)
    for index in np.tile(used, sweeps):
        atom = B[index] + (cross[index] - gram[index] @ B) / gram[index, index]
        B[index] = atom / max(1.0, (atom @ atom / bound) ** 0.5)
    return B


def _extrapolate(latest: Matrix, earlier: Matrix, momentum: Matrix | float) -> Matrix:
    ahead = latest - earlier
    ahead *= momentum
    ahead += latest
    return ahead


def _shrink(S: Matrix, threshold: Matrix) -> Matrix:
    """Soft thresholding, in place."""
    clipped = np.maximum(S, -threshold)
    S -= np.minimum(clipped, threshold, out=clipped)
    return S
