"""Sparse codes S and a dictionary B, whose rows are atoms, such that SB is near the data Y."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from dasuite.arrays import Matrix, Vector

NEW_ROW_STEPS = 100


@dataclass(frozen=True)
class CodePenalty:
    """tr(S'(coupling + gap gap')S) - 2 <S, pull> + beta |S|_1."""

    coupling: csr_array  # symmetric
    gap: Vector
    beta: float
    pull: Matrix | float = 0.0


def improve_codes(
    codes: Matrix, atoms: Matrix, data: Matrix, penalty: CodePenalty, steps: int
) -> Matrix:
    """Lower |Y - SB|^2 plus `penalty` by FISTA, restarting it whenever it would go uphill."""
    gram, linear, gap = atoms @ atoms.T, data @ atoms.T + penalty.pull, penalty.gap

    def evaluate(codes: Matrix) -> tuple[float, Matrix]:
        """The objective less a constant, and half the gradient of its smooth part."""
        slope = codes @ gram
        slope += penalty.coupling @ codes
        slope += np.outer(gap, gap @ codes)
        slope -= linear
        sparsity = penalty.beta * np.abs(codes).sum()
        return float(np.vdot(codes, slope) - np.vdot(codes, linear) + sparsity), slope

    # Gershgorin's bound on the curvature gives each row a safe step of its own.
    curvature = abs(penalty.coupling).sum(axis=1) + np.abs(gap) * np.abs(gap).sum()
    step = 1 / (curvature + np.linalg.eigvalsh(gram)[-1])[:, None]
    threshold = penalty.beta / 2 * step
    best, slope = evaluate(codes)
    descended = earlier = codes - step * slope
    age = 0
    for _ in range(steps):
        # A gradient step is affine in S, so extrapolating after it saves an evaluation.
        trial = descended + age / (age + 3) * (descended - earlier)
        trial -= np.minimum(np.maximum(trial, -threshold), threshold)
        value, slope = evaluate(trial)
        if value <= best:
            codes, best, age = trial, value, age + 1
            earlier, descended = descended, codes - step * slope
        elif age:
            age = 0
        else:
            break
    return codes


def code_new_rows(
    data: Matrix, atoms: Matrix, edges: csr_array, known: Matrix, beta: float
) -> Matrix:
    """Codes for rows that `edges` join to rows whose codes are `known` and stay fixed."""
    degrees, pull = edges.sum(axis=1), edges @ known
    penalty = CodePenalty(csr_array(diags_array(degrees)), np.zeros(len(data)), beta, pull)
    start = pull / np.where(degrees > 0, degrees, 1)[:, None]
    return improve_codes(start, atoms, data, penalty, NEW_ROW_STEPS)


def improve_atoms(atoms: Matrix, codes: Matrix, data: Matrix, bound: float, sweeps: int) -> Matrix:
    """Lower |Y - SB|^2 one atom at a time, keeping each squared length within `bound`."""
    atoms = atoms.copy()
    gram, cross = codes.T @ codes, codes.T @ data
    used = np.flatnonzero(gram.diagonal() > 0)
    for index in np.tile(used, sweeps):
        atom = atoms[index] + (cross[index] - gram[index] @ atoms) / gram[index, index]
        atoms[index] = atom / max(1.0, (atom @ atom / bound) ** 0.5)
    return atoms
