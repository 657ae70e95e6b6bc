"""A two-class linear SVM for narrow rows, by Newton's method.

Hundreds of these fits take less time than importing scikit-learn, whose `LinearSVC` it equals.
"""

import numpy as np

from dasuite.arrays import Matrix, Vector

MAX_STEPS = 200
HALVINGS = 34  # of a step that does not lower the loss


def squared_hinge_margins(rows: Matrix, signs: Vector) -> Vector:
    """Each y w.x at the minimum of |w|^2 / 2 + sum max(0, 1 - y w.x)^2; x ends in a constant 1."""
    A: Matrix = np.c_[rows, np.ones(len(rows))] * signs[:, None]

    def loss(w: Vector) -> float:
        shortfall = np.maximum(1 - A @ w, 0)
        return float(w @ w / 2 + shortfall @ shortfall)

    w, half = np.zeros(A.shape[1]), np.eye(A.shape[1]) / 2
    for _ in range(MAX_STEPS):
        inside = A @ w < 1
        support = A[inside]
        hessian = support.T @ support
        # The second term keeps it invertible when the rows are huge and of low rank.
        hessian += half * max(1, 1e-14 * np.trace(hessian))
        newton = np.linalg.solve(hessian, support.sum(axis=0))
        margins = A @ newton
        if np.array_equal(margins < 1, inside):
            return margins
        before, steps = loss(w), (w + (newton - w) / 2**halvings for halvings in range(HALVINGS))
        w = next((each for each in steps if loss(each) < before), w)
        if loss(w) == before:
            break
    return A @ w
